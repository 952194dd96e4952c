"""Random checks, and the shares that they correct."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sounds import RATE, sound
from support import parse_csv, write_table, write_wav
from timelines import HEADER

import soundscene
from soundscene import SoundsceneError
from soundscene.survey.correction import corrected


@pytest.mark.parametrize("share", [0.02, 0.2, 0.5])
def test_the_interval_covers_the_truth_and_beats_the_checks_alone(share):
    generator = np.random.default_rng(1)
    truth = generator.random((2000, 100)) < share
    said = generator.random(truth.shape) < np.where(truth, 0.9, 0.15)
    biased = 0.9 * share + 0.15 * (1 - share)
    found = [corrected(biased, s * 1.0, t) for s, t in zip(said, truth, strict=True)]
    assert np.mean([each.low <= share <= each.high for each in found]) >= 0.93
    assert np.mean([each.share for each in found]) == pytest.approx(share, abs=0.005)
    alone = np.diff(binomtest(round(100 * share), 100).proportion_ci(method="wilson"))
    assert np.mean([each.high - each.low for each in found]) < alone


@given(st.floats(0, 1), st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1))
def test_a_share_lies_in_its_interval_and_that_in_the_scale(model_share, checks):
    said, truth = map(np.array, zip(*checks, strict=True))
    found = corrected(model_share, said, truth)
    assert 0 <= found.low <= found.share <= found.high + 1e-12 <= 1 + 1e-9


@pytest.fixture
def two_sites(tmp_path):
    """Files of the same names. At each site, the model hears rain for the first 300 s of 600."""
    rows = []
    for take, site in enumerate(("north", "south")):
        file = write_wav(tmp_path / f"card/{site}/20240601_000000.wav", sound([], take, 600), RATE)
        rows += [[file, 0, 300, "rain", 1, -20 - take, ""], [file, 300, 600, "dry", 1, -20, ""]]
    return write_table(tmp_path / "t.csv", [HEADER, *rows])


def test_random_checks_correct_each_recorders_share_and_never_train(cli, two_sites, tmp_path):
    assert cli("sample", "card", "-o", "checks", "--random", "-n", "80").status == 0
    drawn = parse_csv((tmp_path / "checks/excerpts.csv").read_text())
    cells = Counter(("north" in row["source"], float(row["start"]) // 150) for row in drawn)
    assert list(cells.values()) == [10] * 8
    assert "no answered checks" in cli("summary", two_sites, "--checked", "checks").err
    for row in drawn:
        is_wet = float(row["start"]) < (150 if "north" in row["source"] else 450)
        (folder := tmp_path / "checks" / ("rain" if is_wet else "dry")).mkdir(exist_ok=True)
        (tmp_path / "checks/(unchecked)" / row["excerpt"]).rename(folder / row["excerpt"])
    soundscene.sample(tmp_path / "card", tmp_path / "checks", 5)
    options = ["--checked", "checks", "--by", "recorder"]
    rows = parse_csv(cli("summary", two_sites, *options, "--format", "csv").out)
    for row, truth in zip(rows, (0.25, 0.75), strict=True):
        low, share, high = (float(row[f"{name}_rain"]) for name in ("low", "share", "high"))
        assert (share, row["checks"], low < truth < high < low + 0.3) == (truth, "40", True)
    north = write_table(
        tmp_path / "n.csv", [r.split(",") for r in two_sites.read_text().splitlines()[:3]]
    )
    assert soundscene.summary(north, checked=tmp_path / "checks").records()[0]["checks"] == 40
    assert "25% (" in cli("summary", two_sites, *options).out
    by_minute = cli(
        "summary", two_sites, "--checked", "checks", "--by", "minute", "--format", "csv"
    )
    assert "20 of 20 rows have too few checks" in by_minute.err
    assert {row["low_rain"] for row in parse_csv(by_minute.out)} == {""}
    assert "the model's alone" in cli("summary", two_sites).err
    assert "rain" not in soundscene.train(tmp_path / "checks").labels


def test_a_projects_checks_correct_the_shares_of_tags(wood, card, tmp_path):
    file = card / "A_20240601_000000.wav"
    spans = [(0, 20, "hum"), (10, 20, "owl"), (20, 40, "(none)")]
    timeline = write_table(tmp_path / "t.csv", [HEADER, *([file, *s, 1, -20, ""] for s in spans)])
    wood.label(f"{file}@30-32", ["hum"])
    with pytest.raises(SoundsceneError, match="no answered checks"):
        soundscene.summary(timeline, checked=wood.folder)
    for start in range(0, 40, 2):
        tags = ["hum"] * (start < 30) + ["owl"] * (10 <= start < 20)
        wood.label(f"{file}@{start}-{start + 2}", tags, check=True)
    (row,) = soundscene.summary(timeline, "day", checked=wood.folder).records()
    assert [row[f"share_{tag}"] for tag in ("hum", "owl", "(none)")] == [0.75, 0.25, 0.25]
    assert row["low_owl"] < 0.25 < row["high_owl"]
