"""Wrong arguments, settings without effect, and files that fail in ways nobody foresaw."""

import math

import numpy as np
import pytest
from support import LABELS, RATE, noise, parse_csv

import soundscene
from soundscene import SoundsceneError
from soundscene.audio.decode import Decoder
from soundscene.systems import configure
from soundscene.training.extraction import Extractor

WRONG = [None, 3.5, math.inf, math.nan, -1, 10**400, "x\0", b"x", ["x", 3], {}, object()]


@pytest.fixture
def calls(model, model_file, scenes, tmp_path, monkeypatch):
    """Each public call, with arguments that are right."""
    monkeypatch.chdir(tmp_path)
    sound, clip = noise(1), scenes / "rain/rain0.wav"
    spectrum = {"samples": sound, "sample_rate": RATE, "views": ["mid"], "hop": 1024}
    # No data is there, so a call whose arguments pass ends at once, with an error of its own.
    scoring = {"data": "none", "seed": 0, "device": "cpu", "group_by": "auto"}
    return {
        soundscene.train: scoring | {"system": "texture", "bands": 32},
        soundscene.evaluate: scoring | {"model": model_file, "folds": 2},
        soundscene.compare: scoring | {"systems": [], "models": [], "predictions": []},
        soundscene.check: {"data": "none", "seed": 0, "group_by": "auto"},
        soundscene.sample: {"audio": "none", "folder": "out", "count": 1, "seconds": 2, "seed": 0},
        soundscene.load: {"path": model_file, "threads": 1},
        soundscene.read_audio: {"path": clip, "start": 0, "end": 1},
        model.save: {"path": "m.onnx", "overwrite": False},
        model.classify: {"audio": sound, "sample_rate": RATE, "unknown": True},
        model.timeline: {"audio": clip, "hop": 1, "min_duration": 1, "switch_penalty": 1},
        soundscene.features.cqt: spectrum | {"bins": 24, "lowest_hertz": 100},
        soundscene.features.mel: spectrum | {"bands": 8, "fft_size": 512, "highest_hertz": 4000},
        soundscene.features.compress: {"power": [[1.0]]},
        soundscene.features.enhance: {"image": [[1.0]]},
        soundscene.SceneClassifier().predict: {"X": []},
        soundscene.SceneClassifier().fit: {"X": [], "y": [1], "groups": []},
    }


def test_a_wrong_argument_never_raises_a_raw_error(calls):
    refusals = 0
    for call, right in calls.items():
        for change in [{name: value} for name in right for value in WRONG]:
            try:
                call(**right | change)
            except SoundsceneError:
                refusals += 1
            except Exception as error:
                raise AssertionError(f"{call.__name__} with {change}") from error
    assert refusals > 400


def test_the_error_names_the_argument_and_numpys_numbers_pass(model):
    with pytest.raises(SoundsceneError, match=r"hop cannot be '1'\. Give a finite number or None"):
        model.timeline(noise(1), RATE, hop="1")
    assert model.timeline(noise(3), np.int64(RATE), hop=np.float32(1), unknown=np.False_)


def test_the_longest_least_duration_gives_one_segment(cli, model_file, walk):
    finished = cli("timeline", model_file, walk, "--min-duration", "1e308", "--format", "csv")
    assert [(row["start"], row["end"]) for row in parse_csv(finished.out)] == [
        ("0.000000", "60.000000")
    ]


@pytest.mark.parametrize(
    ("system", "settings"),
    [
        ("xu2017", {"vote_weight": "precision"}),
        ("xu2017", {"training": "separate", "alpha": 0.5}),
        ("hao2018", {"validation": 0, "patience": 2}),
        ("dcase2018", {"fusion": "majority"}),
        ("compact", {"distillation": 1}),
        ("ensemble", {"texture.unknown": False}),
        ("ensemble", {"members": "texture,compact", "validation": 0.3}),
        ("ensemble", {"members": "texture,compact", "compact.distillation": 1}),
    ],
)
def test_a_setting_without_effect_is_refused(system, settings):
    with pytest.raises(SoundsceneError, match="would have no effect"):
        configure([system], settings)


def test_a_setting_that_used_to_be_overruled_takes_effect():
    (both,) = configure(["ensemble"], {"members": "texture,compact", "altered_copies": 3})
    assert [member.altered_copies for member in both.systems] == [3, 3]
    (one,) = configure(["ensemble"], {"members": "texture,compact", "compact.altered_copies": 5})
    assert one.altered_copies == 5
    assert configure(["hao2018"], {"validation": 0})[0].validation == 0
    assert configure(["xu2017"], {"fusion": "weighted"})[0].validation == 0.1


@pytest.mark.parametrize(
    "command",
    ["classify MODEL DATA", "timeline MODEL DATA", "train DATA -o m.onnx", "sample DATA -o out"],
)
def test_an_unforeseen_failure_costs_only_its_file(cli, model_file, scenes, monkeypatch, command):
    blocks = Decoder.blocks
    monkeypatch.setattr(Decoder, "blocks", lambda d: 1 / ("rain3" not in d.name) and blocks(d))
    finished = cli(*({"MODEL": model_file, "DATA": scenes}.get(w, w) for w in command.split()))
    assert (finished.status, finished.err.count("rain3.wav")) == (1, 1)
    assert "ZeroDivisionError" in finished.err
    assert any(text in finished.out for text in ("rain4.wav", "23 clips", "23 excerpts"))


def test_a_clip_that_fails_only_for_its_features_is_left_out_too(scenes, monkeypatch):
    batches = Extractor.batches

    def failing(extractor, clip, *rest):
        return 1 / ("rain3" not in clip.name) and batches(extractor, clip, *rest)

    monkeypatch.setattr(Extractor, "batches", failing)
    model, result = soundscene.train(scenes), soundscene.evaluate(scenes)
    assert (model.labels, model.metadata.training["clips"], result.clips) == (LABELS, 23, 23)
    assert "rain3.wav" in model.problems[0] == result.problems[0]
