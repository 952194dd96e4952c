"""Copies of training audio as another microphone would have recorded it."""

import numpy as np

from soundscene.arrays import Floats

# Twice as much helps no more on another microphone, and costs four points on street scenes.
OCTAVE_SPREAD_DECIBELS = 2.0


def altered(windows: Floats, sample_rate: int, generator: np.random.Generator) -> Floats:
    """Give each of `[batch, channels, samples]` a smooth random equaliser."""
    import scipy.fft

    size = scipy.fft.next_fast_len(windows.shape[-1], real=True)
    octaves = np.log2(np.fft.rfftfreq(size, 1 / sample_rate).astype(np.float32) + 1)
    knots = np.arange(5, 16)
    spectra = scipy.fft.rfft(windows, size)
    for spectrum in spectra:
        gains = 10 ** (generator.normal(0, OCTAVE_SPREAD_DECIBELS, len(knots)) / 20)
        spectrum *= np.interp(octaves, knots, gains).astype(np.float32)
    copies: Floats = scipy.fft.irfft(spectra, size)[..., : windows.shape[-1]]
    return copies
