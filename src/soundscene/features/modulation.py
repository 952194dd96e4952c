"""Filters over a mel spectrogram: ripples across its bands, and wavelets along its time."""

import numpy as np

from soundscene.arrays import Floats

# In frames. At 100 frames a second, these are rates from 33 Hz down to 1 Hz.
PERIODS = (3, 6, 12, 24, 48, 96)
# In cycles a band.
SCALES = (0.0, 0.03, 0.08, 0.2, 0.4)
BLOCK_FRAMES = max(PERIODS)


def pooling(size: int, groups: int) -> Floats:
    """`[size, groups]`: overlapping triangular averages."""
    centres = (np.arange(groups) + 0.5) * size / groups - 0.5
    weights = np.maximum(1 - np.abs(np.arange(size)[:, None] - centres) * groups / size, 0)
    averages: Floats = (weights / weights.sum(axis=0)).astype(np.float32)
    return averages


def ripple_filters(bands: int) -> Floats:
    """`[bands, (real, imaginary) × scales × every second band]`: Gabor filters."""
    offsets = np.arange(bands)[:, None] - np.arange(0, bands, 2)
    filters = []
    for scale in SCALES:
        bell = np.exp(-0.5 * (offsets / (min(0.4 / scale, 12) if scale else 2)) ** 2)
        bell /= bell.sum(axis=0)
        wave = bell * np.exp(2j * np.pi * scale * offsets)
        filters.append(wave - bell * wave.sum(axis=0) if scale else wave)
    joined = np.hstack(filters)
    # The tails would be denormal in float32, which slows some processors a hundredfold.
    return np.hstack([joined.real, joined.imag]).round(9).astype(np.float32)


def rate_filters() -> tuple[Floats, Floats]:
    """Wavelets of two cycles for one block of frames, and the weights that sum each period's.

    A wavelet's output is narrow-band, so one every half cycle is enough. The first matrix is
    `[(real, imaginary) × outputs, 3 blocks]`, the block and its neighbours; the second is
    `[periods, outputs]`.
    """
    hops = {period: max(3, period // 2) for period in PERIODS}
    period, hop, centre = np.array(
        [(period, hop, at) for period, hop in hops.items() for at in range(0, BLOCK_FRAMES, hop)]
    ).T[..., None]
    cycles = (np.arange(-BLOCK_FRAMES, 2 * BLOCK_FRAMES) - centre) / period
    envelope = np.where(np.abs(cycles) < 1, np.cos(np.pi * cycles / 2) ** 2, 0)
    wavelets = envelope * np.exp(2j * np.pi * cycles) / period
    sums = ((period == np.array(PERIODS)) * hop).T
    return np.vstack([wavelets.real, wavelets.imag]).astype(np.float32), sums.astype(np.float32)
