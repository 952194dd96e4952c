"""Times and recorders in names and folders. The tables of docs/recorders.md are the test's rows."""

from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from support import ROOT

from soundscene.audio.clock import read_clock, recorder_folder


def documented(heading):
    page = (ROOT / "docs/recorders.md").read_text(encoding="utf-8")
    table = next(part for part in page.split("\n\n") if part.startswith(heading))
    rows = (line.strip("|").split("|") for line in table.splitlines()[2:])
    return [[cell.strip(" `\N{EN DASH}") for cell in row] for row in rows]


def start_of(name):
    start = read_clock(Path(name)).start
    return start and start.isoformat(" ")


@pytest.mark.parametrize(("maker", "name", "start", "recorder"), documented("| Made by |"))
def test_each_documented_name_gives_its_time_and_recorder(maker, name, start, recorder):
    clock = read_clock(Path(name))
    assert start_of(name) == (datetime.fromisoformat(start).isoformat(" ") if start else None)
    assert (clock.recorder, clock.doubt) == (recorder, "")
    assert clock.resolution == (60 if start and start[16:17] != ":" else 1)
    assert clock.is_triggered == ("triggered" in maker)


@pytest.mark.parametrize(("name", "readings"), documented("| Example | Readings |"))
def test_a_name_with_two_readings_gives_both_and_no_time(name, readings):
    clock = read_clock(Path(name))
    assert (clock.start, clock.doubt) == (None, readings)


@pytest.mark.parametrize(("path", "site"), documented("| Path | Recorder |"))
def test_each_documented_path_gives_its_site(path, site):
    assert recorder_folder(Path(path)).name == site


@pytest.mark.parametrize("folder", ["OWL_101112", "May", "5678", "plot-01-02-03", "Data2"])
def test_a_site_that_resembles_a_date_is_still_a_site(folder):
    assert recorder_folder(Path("survey", folder, "a.wav")) == Path("survey", folder)


@pytest.mark.parametrize(
    ("ending", "zone"),
    [
        ("_UTC", "+00:00"),
        ("_+0545", "+05:45"),
        (" [-0330]", "-03:30"),
        ("+10", "+10:00"),
        (" GMT-3", "-03:00"),
        ("_Zoom", ""),
        ("_Z", ""),
        ("-01", ""),
        ("-070000", ""),
        ("_-10.00000+140.00000", ""),
        ("-20240531_070000", ""),
        ("_AM12", ""),
        (".5AFCD4F4", ""),
    ],
)
def test_only_a_zone_after_the_time_is_read_as_one(ending, zone):
    assert start_of(f"20240531_060000{ending}.wav") == f"2024-05-31 06:00:00{zone}"


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("2024-05-31 12.05.11 AM", "2024-05-31 00:05:11"),
        ("2024-05-31 12.05.11\N{NARROW NO-BREAK SPACE}PM", "2024-05-31 12:05:11"),
        ("2024-05-31_6-05-11_pm", "2024-05-31 18:05:11"),
        ("20240531_240000", "2024-06-01 00:00:00"),
        ("20240531_0600-0700", "2024-05-31 06:00:00"),
        ("north_2024_20240531_060000", "2024-05-31 06:00:00"),
        ("pond_101112_20240531_060000", "2024-05-31 06:00:00"),
        ("31052024_100105_100205", "2024-05-31 10:01:05"),
        ("pond_180801_1630", "2018-08-01 16:30:00"),
        ("round1_POND_20240531_060000_at_35s_ab12", "2024-05-31 06:00:35"),
    ],
)
def test_awkward_times_are_read(name, start):
    assert start_of(f"{name}.wav") == start


@pytest.mark.parametrize(
    "name",
    [
        *("20241399_000000", "20240531_256100", "2024-05-31_2024-06-01", "2024-05-31_1000Hz"),
        *("1-100032-A-0", "180128-4-10-12", "03-01-06-01-02-01-12", "19-121123-0005"),
        *("5f3a9c1e", "00044347", "DEADBEEF", "ZOOM0001", "20240531/000007"),
    ],
)
def test_other_numbers_are_no_time(name):
    clock = read_clock(Path(f"{name}.wav"))
    assert (clock.start, clock.doubt, clock.recorder) == (None, "", "")


@pytest.mark.parametrize("prefix", ["REC", "Recording 12", "Voice 001", "ZOOM0001", "SM4", "007"])
def test_a_word_or_a_running_number_is_no_recorder(prefix):
    assert read_clock(Path(f"{prefix}_20240531_223911.wav")).recorder == ""


@seed(0)
@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2099, 1, 1)),
    st.sampled_from(["%Y%m%d_%H%M%S", "%Y-%m-%dT%H-%M-%S", "%Y%m%d%H%M%S", "%Y.%m.%d %I.%M.%S %p"]),
    st.sampled_from(["%z", "_%z", "(%z)", " [%z]"]),
    st.integers(-24, 28),
    st.sampled_from(["pond", "Swift2", "north_2024", "A-12"]),
)
def test_a_time_that_is_written_into_a_name_is_read_back(time, form, zone_form, halves, recorder):
    time = time.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=30 * halves)))
    clock = read_clock(Path(f"{recorder}_{time:{form}{zone_form}}.wav"))
    assert (clock.start.isoformat(), clock.recorder) == (time.isoformat(), recorder)


@seed(0)
@given(st.lists(st.sampled_from([*"0129_-+./TZ(²٣", "2024", "0531", "2359", "PM", "May", "UTC"])))
def test_no_name_raises_or_gives_both_a_time_and_a_doubt(pieces):
    path = Path("".join(pieces) + ".wav")
    clock = read_clock(path)
    assert not (clock.start and clock.doubt)
    assert recorder_folder(path).name in str(path)
