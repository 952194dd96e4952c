"""The readings of Hao et al., int8, and what a small validation set may not decide."""

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import LABELS, needs_torch, shares, write_table

import soundscene
from soundscene.data.corpus.reading import read_usable
from soundscene.data.readers.layouts import read_dataset
from soundscene.features import enhance
from soundscene.systems import configure
from soundscene.training.preparation import prepare
from soundscene.training.system import Run

SMALL = {"width": 0.07, "steps": 2, "sample_rate": 16_000, "window": 1, "batch_size": 8}


@given(st.integers(0, 99), st.lists(st.booleans(), min_size=1, max_size=12))
def test_only_digital_silence_raises_the_floor_of_the_enhancement(seed, is_silent):
    is_silent = np.array([*is_silent, False])
    image = np.random.default_rng(seed).uniform(0.1, 9, (len(is_silent), 5)) * ~is_silent[:, None]
    floor = 0.1 * image.max() if is_silent.any() else 0
    expected = np.log((image - image.min() + 1e-6 + floor) / image.max())
    np.testing.assert_allclose(enhance(image), expected, atol=1e-6)


def fitted(scenes, **settings):
    run, (system,) = Run(calibrate=False), configure(["hao2018"], SMALL | {"epochs": 1} | settings)
    prepared = prepare(system, read_usable(read_dataset(scenes)), run)
    return system.fit(prepared.examples, prepared.spec, run), prepared.examples


@needs_torch
def test_all_bands_share_one_mean_and_one_spread(scenes):
    fit, examples = fitted(scenes, views="mid", validation=0)
    images = examples.values("mid")
    standard = fit.classifier.voters["mid"].standardise(images)
    np.testing.assert_allclose(standard, (images - images.mean()) / images.std(), atol=1e-3)


@needs_torch
@pytest.mark.parametrize("least", [50, 1])
def test_few_validation_clips_choose_no_epoch_and_weigh_no_vote(scenes, least, monkeypatch):
    said = []
    monkeypatch.setattr("soundscene.training.voters.LEAST_VALIDATION_CLIPS", least)
    monkeypatch.setattr("soundscene.progress.log.info", lambda _, text: said.append(text))
    monkeypatch.setattr("soundscene.training.voters.vote_weights", lambda *_: np.full(3, 0.5))
    fit, _ = fitted(scenes, views="left,right")
    is_tuned = least == 1
    assert [bool(curve.validation) for curve in fit.curves] == [is_tuned] * 2
    assert fit.classifier.weights.tolist() == [[0.5 if is_tuned else 1] * 3] * 2
    assert fit.held_out_fits[0].is_tuned == is_tuned
    for words in ("keeps its last", "weigh the same"):
        assert " ".join(said).count(words) == (0 if is_tuned else 1)


@needs_torch
def test_int8_is_what_is_scored_and_shipped_and_keeps_the_labels(scenes, tmp_path):
    rows = [[scenes / f"{x}/{x}{n}.wav", x, "1" * (n > 5)] for x in LABELS for n in range(8)]
    header = ["file", "label", "fold"]
    both = write_table(tmp_path / "both.csv", [header, *rows])
    training = write_table(tmp_path / "train.csv", [header, *(row for row in rows if not row[2])])
    settings = SMALL | {"views": "mid", "epochs": 8, "learning_rate": 0.01}
    in_floats, in_bytes = (
        soundscene.evaluate(both, "hao2018", int8=int8, **settings).predictions.probabilities
        for int8 in (False, True)
    )
    model = soundscene.train(training, "hao2018", int8=True, **settings)
    shipped = [shares(model.classify(file)) for file, _, fold in rows if fold]
    gap = np.abs(in_floats - in_bytes).max()
    assert 0 < gap < 0.1
    np.testing.assert_array_equal(in_bytes.argmax(axis=1), in_floats.argmax(axis=1))
    np.testing.assert_allclose(shipped, in_bytes, atol=gap / 2)
    proto = onnx.load_from_string(model.content)
    assert [(each.domain, each.version) for each in proto.opset_import] == [("", 21)]
    # Seven products in each direction's two steps with the input, four with the state, six after.
    assert [node.op_type for node in proto.graph.node].count("QLinearConv") == 2 * (7 + 4) + 6
