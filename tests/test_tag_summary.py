"""Shares and events, from timelines of tags."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import parse_csv, write_table
from timelines import HEADER

from soundscene.survey.summary import summarise

ONE, NEXT = "pond/20240601_055900.wav", "pond/20240601_060100.wav"
ROWS = [
    (ONE, 0, 120, "rain"),
    (ONE, 10, 20, "owl"),
    (ONE, 50, 70, "owl"),
    (NEXT, 0, 30, "rain"),
    (NEXT, 30, 60, "(none)"),
]


def timeline(path, rows):
    return write_table(path, [HEADER, *([*row, 1, -20, ""] for row in rows)])


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("recorder", [(180, 30, 150, 2, 1)]),
        ("file", [(120, 30, 120, 2, 1), (60, 0, 30, 0, 0)]),
        ("hour", [(60, 20, 60, 2, 1), (120, 10, 90, 0, 0)]),
        ("minute", [(60, 20, 60, 2, 1), (60, 10, 60, 0, 0), (60, 0, 30, 0, 0)]),
    ],
)
def test_each_tag_has_its_share_and_its_events(cli, tmp_path, by, expected):
    path = timeline(tmp_path / "t.csv", ROWS)
    for _ in range(2):
        assert cli("summary", path, path, "--by", by, "-o", "s.csv", "--plot", "s.png").status == 0
    rows = parse_csv((tmp_path / "s.csv").read_text())
    assert list(rows[0])[-7:] == [
        *("share_owl", "share_rain", "share_(none)", "level_dbfs", "triggered"),
        *("events_owl", "events_rain"),
    ]
    for row, (seconds, owl, rain, *events) in zip(rows, expected, strict=True):
        shares = [float(row[name]) for name in ("seconds", "share_owl", "share_rain", "level_dbfs")]
        assert shares == pytest.approx([seconds, owl / seconds, rain / seconds, -20], abs=1e-4)
        assert [int(row["events_owl"]), int(row["events_rain"])] == events


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1), st.randoms())
def test_the_order_of_the_rows_changes_no_share(tmp_path_factory, seconds, random):
    truth = np.array([*seconds, (False, False)])
    rows = []
    for tag, own in zip(("a", "b", "(none)"), (*truth.T, ~truth.any(axis=1)), strict=True):
        changes = np.flatnonzero(np.diff(own, prepend=False, append=False)).reshape(-1, 2)
        rows += [(ONE, start, end, tag) for start, end in changes]
    random.shuffle(rows)
    survey = summarise([timeline(tmp_path_factory.mktemp("t") / "t.csv", rows)], by="recorder")
    (tally,) = survey.periods["pond"].values()
    assert [tally.share("a"), tally.share("b")] == pytest.approx(truth.mean(axis=0))
    assert tally.events["a"] == sum(row[3] == "a" for row in rows)


def test_timelines_that_disagree_or_are_of_two_kinds_are_refused(cli, tmp_path):
    path = timeline(tmp_path / "t.csv", ROWS)
    assert "disagree" in cli("summary", path, timeline(tmp_path / "u.csv", ROWS[::2])).err
    scenes = timeline(tmp_path / "v.csv", [("b/20240601_000000.wav", 0, 5, "(unknown)")])
    assert "one at a time" in cli("summary", path, scenes).err


def test_files_without_a_time_can_be_summed_up_by_file(cli, tmp_path):
    path = timeline(tmp_path / "t.csv", [("a.wav", 0, 5, "park"), ("b.wav", 0, 7, "tram")])
    finished = cli("summary", path, "--by", "file", "--format", "csv")
    rows = [(row["file"], row["share_park"]) for row in parse_csv(finished.out)]
    assert (finished.status, rows) == (0, [("a.wav", "1.0000"), ("b.wav", "0.0000")])
