"""The ready-made tags."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from sounds import RATE, sound
from support import parse_csv, shares, write_wav

import soundscene
from soundscene.everyday import graph
from soundscene.everyday.tags import TAGS

PROMISED = (
    "speech crowd music footsteps birds insects frogs dog livestock rain wind thunder water fire "
    "traffic aircraft train siren horn bells machinery chainsaw gunshot"
).split()


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SOUNDSCENE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def named_classes(small_yamnet, monkeypatch):
    """The stand-in's classes, repeated under AudioSet's names."""
    read, names = graph.read_weights, tuple(name for own in TAGS.values() for name in own)

    def renamed(content):
        weights = read(content)
        columns = np.arange(len(names)) % len(weights.class_bias)
        matrix, bias = weights.class_weights[:, columns], weights.class_bias[columns]
        return replace(weights, class_names=names, class_weights=matrix, class_bias=bias)

    monkeypatch.setattr(graph, "read_weights", renamed)


def test_it_is_built_once_and_saved_like_any_model(cli, named_classes, small_yamnet, tmp_path):
    clip = write_wav(tmp_path / "a.wav", sound(["hum"], 0), RATE)
    first = cli("classify", "everyday", clip, "--format", "csv")
    assert set(parse_csv(first.out)[0]) >= {f"p_{tag}" for tag in PROMISED}
    assert "not calibrated for your place" in first.err
    small_yamnet.write_bytes(b"no longer needed")
    assert cli("download", "everyday").status == 0
    saved, named = soundscene.load("everyday.onnx"), soundscene.load("everyday")
    np.testing.assert_array_equal(shares(saved.classify(clip)), shares(named.classify(clip)))
    assert "format 2" in cli("info", "everyday").out


def test_a_file_of_that_name_wins(cli, model_file, tmp_path):
    shutil.copy(model_file, tmp_path / "everyday")
    assert soundscene.load("everyday").system == "texture"


def test_a_forest_has_birds_by_day_and_none_at_night(cli, real_yamnet, real_data):
    assert cli("timeline", "everyday", real_data / "forest", "-o", "t.csv").status == 0
    rows = parse_csv(cli("summary", "t.csv", "--by", "hour-of-day", "--format", "csv").out)
    birds = np.array([float(row["share_birds"]) for row in rows])
    assert birds[[23, 0, 1, 2]].max() == 0
    assert birds[5:10].mean() > 0.7
