from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import parse_csv
from timelines import seconds_of, summary, timeline

from soundscene.survey.summary import summarise


def test_shares_and_energy_mean_levels_by_hour(cli, tmp_path):
    segments = [
        ("A_20240601_105000.wav", 900, "rain", -20, "2024-06-01T10:50:00"),
        ("A_20240601_113000.wav", 900, "(silence)", "-inf", "2024-06-01T11:30:00"),
        ("A_20240601_130000.wav", 60, "wind", -40, "2024-06-01T13:00:00"),
        ("pond/20240601/20240601_100000T.WAV", 60, "wind", -40, "2024-06-01T10:00:00"),
    ]
    rows, finished = summary(cli, tmp_path, segments, "--plot", "survey.png")
    cells = [
        [r[c] for c in ("recorder", "hour", "seconds", "share_rain", "triggered")] for r in rows
    ]
    assert cells == [
        ["A", "2024-06-01T10:00", "600.000", "1.0000", ""],
        ["A", "2024-06-01T11:00", "1200.000", "0.2500", ""],
        ["A", "2024-06-01T12:00", "0.000", "", ""],
        ["A", "2024-06-01T13:00", "60.000", "0.0000", ""],
        ["pond", "2024-06-01T10:00", "60.000", "0.0000", "yes"],
    ]
    assert float(rows[1]["level_dbfs"]) == pytest.approx(-20 + 10 * np.log10(0.25), abs=0.01)
    assert "Triggered" in finished.err
    assert (tmp_path / "survey.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("start", "hours", "day"),
    [("2024-10-26T22:00:00Z", 25, "2024-10-27"), ("2024-03-30T23:00:00+00:00", 23, "2024-03-31")],
)
def test_a_day_on_which_the_clocks_change_has_its_real_length(cli, tmp_path, start, hours, day):
    segments, zone = [("a.wav", hours * 3600, "rain", -20, start)], ("--timezone", "Europe/Paris")
    (row,), _ = summary(cli, tmp_path, segments, *zone, "--by", "day")
    assert (row["day"], float(row["seconds"])) == (day, hours * 3600)
    by_hour, _ = summary(cli, tmp_path, segments, *zone)
    assert len({row["hour"] for row in by_hour}) == hours
    by_time, _ = summary(cli, tmp_path, segments, *zone, "--by", "hour-of-day")
    assert float(by_time[2]["seconds"]) == (hours - 23) * 3600


def test_summary_reads_what_timeline_writes(cli, model_file, walk):
    for name in ("t.csv", "t.jsonl"):
        cli("timeline", model_file, walk, "-o", name)
        rows = parse_csv(cli("summary", name, name, "--by", "day", "--format", "csv").out)
        assert [(row["recorder"], float(row["seconds"])) for row in rows] == [("MOTH", 30)] * 2


def test_recordings_without_a_clock_are_named(cli, tmp_path):
    _, finished = summary(cli, tmp_path, [("walk.wav", 60, "rain", -20, "")])
    assert (finished.status, 'no start_time for "walk.wav"' in finished.err) == (1, True)


@st.composite
def surveys(draw):
    """Rows of timelines, and the seconds that each recorder recorded."""
    rows, recorded = [], {}
    for recorder in draw(st.sets(st.sampled_from(["north", "south", "S4A1"]), min_size=1)):
        time = datetime(2024, 3, 30, 22, 58, 11)
        for _ in range(draw(st.integers(1, 4))):
            lengths = draw(st.lists(st.integers(1, 20_000), min_size=1, max_size=4))
            bounds = np.cumsum([0, *lengths]) / 4
            for start, end in pairwise(bounds):
                label, began = draw(st.sampled_from("ab")), time + timedelta(seconds=start)
                file = f"/media/CARD/{time:%Y%m%d_%H%M%S}.WAV"
                rows.append([file, start, end, label, f"{began.isoformat()}+00:00", recorder])
            recorded[recorder] = recorded.get(recorder, 0) + bounds[-1]
            time += timedelta(seconds=int(np.ceil(bounds[-1])) + draw(st.integers(0, 4000)))
    return rows, recorded


@given(surveys(), st.data(), st.sampled_from([None, "Europe/Paris", "+05:45"]))
def test_the_seconds_are_the_recorded_ones_in_any_order_split_or_repetition(
    tmp_path, survey, data, zone
):
    rows, recorded = survey
    repeated = data.draw(st.lists(st.sampled_from(rows), max_size=10))
    shuffled = data.draw(st.permutations(rows + repeated))
    homes = [data.draw(st.integers(0, 2)) for _ in shuffled]
    paths = [
        timeline(
            tmp_path / f"{n}.csv", *(r for r, h in zip(shuffled, homes, strict=True) if h == n)
        )
        for n in set(homes)
    ]
    assert seconds_of(*paths, paths[0], zone=zone) == recorded


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M",
        "%Y-%m-%d %H:%M:00",
        "%d.%m.%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d %b %Y %H:%M",
    ],
)
@pytest.mark.parametrize("file", ["walk.wav", "20240531_223911.wav"])
def test_times_that_a_spreadsheet_has_rounded_or_respelt_lose_no_row(tmp_path, spelling, file):
    began = datetime(2024, 5, 31, 22, 39, 11)
    rows = [
        [f"pond/{file}", at, at + 10, "ab"[at % 20 > 0], f"{began + timedelta(0, at):{spelling}}"]
        for at in range(0, 120, 10)
    ]
    survey = summarise([timeline(tmp_path / "t.csv", *rows)])
    ((hour, tally),) = survey.hours["pond"].items()
    assert (hour, tally.by_label) == (datetime(2024, 5, 31, 22), {"a": 60, "b": 60})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2024 10:00", "may be 2024-01-02 or 2024-02-01"),
        ("2024-01-02", "not a date with its time"),
        ("39:11.0", "not a date with its time"),
        ("10:39:11", "not a date with its time"),
        ("45443.94", "not a date with its time"),
    ],
)
def test_a_time_that_cannot_be_known_is_refused(cli, tmp_path, text, cause):
    finished = cli("summary", timeline(tmp_path / "t.csv", ["a.wav", 0, 5, "rain", text]))
    assert (finished.status, "row 2" in finished.err, cause in finished.err) == (1, True, True)


@pytest.mark.parametrize(
    ("options", "hour"),
    [
        (["--timezone", "Europe/Paris"], "2024-05-31T06:00"),
        (["--timezone", "Europe/Paris", "--clock", "UTC"], "2024-05-31T08:00+02:00"),
        (["--timezone", "UTC", "--clock", "+01:00"], "2024-05-31T05:00+00:00"),
        (["--clock", "America/Lima"], "2024-05-31T06:00-05:00"),
    ],
)
def test_a_clock_without_a_zone_is_shifted_only_when_its_zone_is_given(
    cli, tmp_path, options, hour
):
    segments = [("S4A1_20240531_060000.wav", 60, "birds", -20, "2024-05-31T06:00:00")]
    assert [row["hour"] for row in summary(cli, tmp_path, segments, *options)[0]] == [hour]


def test_a_real_card_is_one_recorder_and_all_its_seconds(cli, model_file, real_data):
    assert cli("timeline", model_file, real_data / "forest", "-o", "t.csv").status == 0
    rows = parse_csv(cli("summary", "t.csv", "--format", "csv").out)
    assert ({row["recorder"] for row in rows}, len(rows)) == ({"S4A03895"}, 24)
    assert sum(float(row["seconds"]) for row in rows) == pytest.approx(960, abs=0.1)


def test_an_hour_that_a_clock_change_skips_is_still_counted(tmp_path):
    rows = [[f"pond/{hour}.wav", 0, 60, "rain", f"2024-03-31T0{hour}:30:01"] for hour in (2, 3)]
    assert seconds_of(timeline(tmp_path / "t.csv", *rows), clock="Europe/Berlin") == {"pond": 120}
