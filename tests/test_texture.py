"""The texture statistics, on band envelopes whose modulation is known."""

import numpy as np
import pytest

from soundscene.features.texture import TextureStatistics

FRAMES, BANDS = 960, 64
FRAME, BAND = np.arange(FRAMES)[:, None], np.arange(BANDS)
# The statistics in their order, for 64 bands. Modulation is by rate, scale and group of bands.
SHAPES = {
    "level": (64,), "spread": (16,), "skew": (16,), "ripple": (2, 4, 8), "energy": (6, 5, 8),
    "sparsity": (6, 5, 8), "attack": (3, 16), "comodulation": (15 + 13 + 8,), "rhythm": (6, 4),
}  # fmt: skip


def statistics(swing):
    """For envelopes of 1 + `swing`, which the power is raised to give."""
    power = np.broadcast_to(1 + swing, (FRAMES, BANDS)) ** (1 / 0.15)
    (vector,) = TextureStatistics(FRAMES, BANDS)(power[None].astype(np.float32))
    ends = np.cumsum([np.prod(shape) for shape in SHAPES.values()])
    assert ends[-1] == len(vector) == 748
    parts = zip(SHAPES.items(), np.split(vector, ends[:-1]), strict=True)
    return {name: part.reshape(shape) for (name, shape), part in parts}


@pytest.mark.parametrize(("index", "period"), list(enumerate([3, 6, 12, 24, 48, 96])))
def test_a_modulation_peaks_at_its_rate(index, period):
    found = statistics(0.1 * np.sin(2 * np.pi * FRAME / period))
    assert (found["energy"][:, 0].argmax(axis=0) == index).all()
    # A sine of amplitude a has the variance a² / 2.
    np.testing.assert_allclose(np.exp(found["spread"]), 0.005, rtol=0.02)
    np.testing.assert_allclose(found["skew"], 0, atol=0.01)


@pytest.mark.parametrize(("index", "cycles"), [(2, 0.08), (3, 0.2), (4, 0.4)])
def test_a_moving_ripple_peaks_at_its_scale(index, cycles):
    found = statistics(0.1 * np.sin(2 * np.pi * (FRAME / 24 + cycles * BAND)))
    assert np.unravel_index(found["energy"][..., 4].argmax(), (6, 5)) == (3, index)


def test_a_modulation_shows_in_the_bands_that_have_it():
    found = statistics(0.1 * np.sin(2 * np.pi * FRAME / 12) * (BAND >= 56))
    assert found["energy"][2, 0].argmax() == 7


def test_strikes_have_a_sharp_attack_and_their_rhythm():
    strikes = 0.3 * np.exp(-(FRAME % 50) / 10)
    forwards, backwards = statistics(strikes), statistics(strikes[::-1])
    assert (forwards["attack"] > 0.2).all()
    np.testing.assert_allclose(backwards["attack"], -forwards["attack"], atol=0.01)
    # The octaves of lag start at 4, 8, 16 and 32 frames.
    assert (forwards["rhythm"][:3] < 0.1).all()
    assert (forwards["rhythm"][3] > 0.9).all()


def test_bands_that_move_together_are_comodulated():
    noise = np.random.default_rng(0).normal(0, 0.05, (FRAMES, BANDS))
    assert statistics(noise[:, :1])["comodulation"].min() > 0.99
    assert np.abs(statistics(noise)["comodulation"][15:]).max() < 0.15


def test_a_burst_is_sparser_than_steady_modulation():
    wave = 0.1 * np.sin(2 * np.pi * FRAME / 6)
    steady, burst = (statistics(each)["sparsity"][1, 0] for each in (wave, wave * (FRAME < 96)))
    # Mean power over squared mean amplitude is 1 if steady, and 10 for a tenth of the time.
    np.testing.assert_allclose(np.exp(steady), 1, rtol=0.1)
    np.testing.assert_allclose(np.exp(burst), 10, rtol=0.25)
