from dataclasses import replace

import ndonnx
import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FIXTURES, noise, tone

from soundscene import SoundsceneError, features, read_audio
from soundscene.features import cqt, enhance, fourier, mel
from soundscene.features.mel_bands import baseline_mel
from soundscene.fusion import RULES, fuse, vote_weights
from soundscene.model.graph import IR_VERSION

VIEWS = ("left", "right", "mid", "side")


@pytest.mark.parametrize("name", ["bus", "park"])
def test_the_cqt_matches_yaafe(real_data, name):
    (spectrum,) = cqt(*read_audio(real_data / f"yaafe/{name}.flac"))
    errors = np.abs(20 * np.log10(spectrum / np.load(real_data / f"yaafe/{name}.npy")))
    assert spectrum.shape == (108, 188)
    assert np.median(errors) <= 0.05
    assert np.percentile(errors, 95) <= 0.3


@pytest.mark.parametrize("rate", [8000, 44_100, 96_000])
def test_a_tone_peaks_in_the_bin_of_its_pitch_at_half_its_amplitude(rate):
    spectrum = cqt(tone(440, 4, rate), rate)[0]
    middle = spectrum[len(spectrum) // 2]
    assert middle.argmax() == 52  # 24 * log2(440 / 98)
    assert middle.max() == pytest.approx(0.25, rel=0.01)


def test_the_mel_of_each_view_equals_librosas_on_nearly_mono_audio():
    stored = np.load(FIXTURES / "librosa_mel.npz")
    for ours, theirs in zip(mel(stored["stereo"], 48_000, views=VIEWS), stored["hao"], strict=True):
        np.testing.assert_allclose(ours.T, theirs, atol=1e-5 * theirs.max(), rtol=0)


def test_the_2017_baselines_mel_equals_librosas():
    stored = np.load(FIXTURES / "librosa_mel.npz")
    transform = replace(baseline_mel(44_100), magnitude=True, equal_area=False)
    (ours,) = transform(stored["stereo"][None], ["mid"])
    np.testing.assert_allclose(ours[0].T, stored["baseline"], rtol=1e-3)


@pytest.mark.parametrize("transform", [cqt, mel])
def test_views_equal_the_transforms_of_their_signals(transform):
    left, right = stereo = noise(1, 44_100, channels=2)
    direct = transform([left, right, (left + right) / 2, (left - right) / 2], 44_100)
    np.testing.assert_allclose(
        transform(stereo.T, 44_100, views=VIEWS), direct, atol=1e-5, rtol=1e-4
    )


@pytest.mark.parametrize("transform", [cqt, mel])
@pytest.mark.parametrize("samples", [3 * 65_536, 3 * 65_536 + 1, 150_001])
def test_long_audio_in_pieces_equals_one_shot(monkeypatch, transform, samples):
    signal = noise(5, 44_100)[:, :samples]
    whole = transform(signal, 44_100)
    monkeypatch.setattr(features, "PIECE_SAMPLES", 65_536)
    np.testing.assert_allclose(transform(signal, 44_100), whole, atol=1e-6, rtol=1e-4)


@pytest.mark.parametrize(
    ("size", "hop", "channels"), [(6, 7, 1), (400, 160, 1), (704, 441, 2), (1888, 944, 2)]
)
def test_the_graphs_fourier_transform_equals_numpys(size, hop, channels):
    random = np.random.default_rng(0)
    signal = random.standard_normal((2, channels, size + 3 * hop - 1), np.float32)
    cut = np.stack([signal[..., n * hop : n * hop + size] for n in range(3)], axis=2)
    taper = random.random(size)
    argument = ndonnx.argument(shape=("batch", *signal.shape[1:]), dtype=ndonnx.float32)
    graph = ndonnx.build({"signal": argument}, {"parts": fourier.spectrum(argument, taper, hop, 3)})
    graph.ir_version = IR_VERSION
    (parts,) = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"signal": signal})
    expected = np.fft.rfft(cut * taper)[..., :-1].transpose(3, 1, 0, 2).reshape(-1, channels, 6)
    np.testing.assert_allclose(parts[: size // 2] + 1j * parts[size // 2 :], expected, atol=1e-4)


def test_enhancement_follows_the_papers_equations():
    expected = np.log([[1e-6 / 4, (1 + 1e-6) / 4], [(2 + 1e-6) / 4, (3 + 1e-6) / 4]])
    np.testing.assert_allclose(enhance(np.array([[1.0, 2.0], [3.0, 4.0]])), expected)
    assert enhance(np.zeros((2, 2))).tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize("options", [{"views": ["centre"]}, {"views": "mid"}, {"hop": 0}])
def test_wrong_options_are_refused(options):
    with pytest.raises(SoundsceneError, match=next(iter(options))):
        mel(noise(1), 22_050, **options)


VOTERS = np.array([[[0.6, 0.4], [0.6, 0.4], [0.1, 0.9]]])


@pytest.mark.parametrize(
    ("rule", "first"),
    [
        ("mean", 1.3 / 3),
        ("geometric", 1 / (1 + (0.144 / 0.036) ** (1 / 3))),
        ("majority", 2 / 3),
        ("weighted", 0.5 / 1.3),
    ],
)
def test_each_fusion_rule_gives_what_its_definition_does(rule, first):
    weights = np.array([[0.2, 1], [0.3, 1], [1, 0.8]])
    assert fuse(VOTERS, rule, weights)[0, 0] == pytest.approx(first, abs=2e-3)


def test_the_mean_breaks_a_tied_vote():
    assert fuse(VOTERS[:, 1:], "majority").argmax() == 1


@given(st.integers(0, 999), st.sampled_from(RULES))
def test_fusion_sums_to_one_and_ignores_a_voter_that_abstains(seed, rule):
    random = np.random.default_rng(seed)
    voters, weights = random.dirichlet([0.3] * 4, (2, 3)), random.random((4, 4))
    fused = fuse(voters, rule, weights[:3])
    np.testing.assert_allclose(fused.sum(axis=1), 1)
    with_abstainer = np.concatenate([voters, np.zeros((2, 1, 4))], axis=1)
    np.testing.assert_allclose(fuse(with_abstainer, rule, weights), fused, atol=1e-7)


def test_a_class_with_few_validation_clips_takes_the_macro_f1():
    truth, predicted = np.array([0] * 5 + [1]), np.array([0, 0, 0, 0, 1, 1])
    np.testing.assert_allclose(vote_weights(truth, predicted, 2), [8 / 9, (8 / 9 + 2 / 3) / 2])
    assert vote_weights(truth, predicted, 2, "precision")[0] == 1
