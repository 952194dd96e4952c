"""Copies of training audio as another microphone would have recorded it."""

import numpy as np

from soundscene.arrays import Floats

OCTAVE_SPREAD_DECIBELS = 4.0
LOW_CUT_HERTZ = (45, 180)


def altered(windows: Floats, sample_rate: int, generator: np.random.Generator) -> Floats:
    """Give each of `[batch, channels, samples]` a smooth random equaliser and a low cut."""
    import scipy.fft

    size = scipy.fft.next_fast_len(windows.shape[-1], real=True)
    octaves = np.log2(np.fft.rfftfreq(size, 1 / sample_rate).astype(np.float32) + 1)
    knots = np.arange(5, 16)
    spectra = scipy.fft.rfft(windows, size)
    for spectrum in spectra:
        gains = 10 ** (generator.normal(0, OCTAVE_SPREAD_DECIBELS, len(knots)) / 20)
        corner = float(generator.uniform(*np.log2(LOW_CUT_HERTZ)))
        low_cut = 1 / np.sqrt(1 + np.exp2(4 * (corner - octaves)))
        spectrum *= np.interp(octaves, knots, gains).astype(np.float32) * low_cut
    copies: Floats = scipy.fft.irfft(spectra, size)[..., : windows.shape[-1]]
    return copies
