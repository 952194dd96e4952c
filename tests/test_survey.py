import numpy as np
import pytest
from support import LABELS, parse_csv, scene, write_table, write_wav

import soundscene
from soundscene.data.corpus import read_corpus
from soundscene.data.layouts import read_dataset

HEADER = ["file", "start", "end", "label", "confidence", "level_dbfs", "start_time"]


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    """Twelve hours of rain, but for one of cafe and one of forest."""
    folder = tmp_path_factory.mktemp("card")
    for hour in range(12):
        label = {3: "cafe", 8: "forest"}.get(hour, "rain")
        write_wav(folder / f"M_20240601_{hour:02}0000.wav", scene(label, 0, hour, seconds=16))
    return folder


def picked(folder):
    rows = parse_csv((folder / "excerpts.csv").read_text())
    return [(int(row["source"][-10:-8]), float(row["start"])) for row in rows]


def test_a_sample_covers_rare_scenes_and_sorts_them_apart(cli, card, tmp_path):
    assert cli("sample", card, "-o", "out", "-n", 24, "--seconds", 2).status == 0
    hours = {path: int(path.name.split("_")[3][:2]) for path in tmp_path.glob("out/*/*.wav")}
    folders = [{path.parent for path, hour in hours.items() if hour == rare} for rare in (3, 8)]
    of_rain = {path.parent for path, hour in hours.items() if hour not in (3, 8)}
    assert len(hours) == 24
    assert all(folders)
    assert not (folders[0] & folders[1]) | (of_rain & (folders[0] | folders[1]))


def test_excerpts_keep_their_source_after_renaming(card, tmp_path):
    excerpts = soundscene.sample(card, tmp_path, 30, seconds=2).excerpts
    hours = [hour for hour, _ in picked(tmp_path)]
    (tmp_path / "moved").mkdir()
    for number, path in enumerate(excerpts):
        path.rename(tmp_path / f"moved/{number:02}.wav")
    corpus = read_corpus(read_dataset(tmp_path))
    assert (
        len(set(zip(corpus.groups, hours, strict=True)))
        == len(set(hours))
        == corpus.groups.max() + 1
    )
    assert [facts.recording.clock.start.hour for facts in corpus.facts] == hours


def test_a_second_round_repeats_nothing_and_touches_nothing(card, model, tmp_path):
    first = soundscene.sample(card, tmp_path, 40, seconds=2).excerpts
    first[0].unlink()
    before = {path: path.read_bytes() for path in first[1:]}
    second = soundscene.sample(card, tmp_path, 40, model=model).excerpts
    assert len(set(picked(tmp_path))) == 80
    assert before == {path: path.read_bytes() for path in before}
    assert all(path.parent.name == model.classify(path).most_probable for path in second)


def test_a_model_asks_about_what_it_does_not_know(model, tmp_path):
    for number, label in enumerate([*LABELS * 3, "train"]):
        write_wav(tmp_path / f"card/{label}{number}.wav", scene(label, number % 3, 1, seconds=8))
    excerpts = soundscene.sample(tmp_path / "card", tmp_path / "out", 2, model=model).excerpts
    assert any("train" in path.name for path in excerpts)


def summary(cli, tmp_path, segments, *options):
    rows = [
        [file, 0, seconds, label, 1, level, time] for file, seconds, label, level, time in segments
    ]
    finished = cli(
        "summary", write_table(tmp_path / "t.csv", [HEADER, *rows]), "--format", "csv", *options
    )
    return parse_csv(finished.out), finished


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
    [("2024-10-26T22:00:00", 25, "2024-10-27"), ("2024-03-30T23:00:00+00:00", 23, "2024-03-31")],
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
