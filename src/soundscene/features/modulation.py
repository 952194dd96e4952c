"""Filters over a mel spectrogram: ripples across its bands, and wavelets along its time."""

from collections.abc import Sequence

import numpy as np

from soundscene.arrays import Array, Floats

# In frames. At 100 frames a second, these are rates from 33 Hz down to 1 Hz. The short ones
# are filtered apart, because in the blocks of the long ones they would be mostly zeros.
PERIODS = ((3, 6, 12), (24, 48, 96))
# Closer outputs would cost half as much again, and were no more accurate on either real set.
SHORTEST_HOP = 6
# In cycles a band, each with the bands between its outputs: a broad filter needs fewer.
SCALES = {0.0: 4, 0.03: 8, 0.08: 4, 0.2: 2, 0.4: 2}


def pooling(size: int, groups: int) -> Floats:
    """`[size, groups]`: overlapping triangular averages."""
    distances = np.abs(np.arange(size)[:, None] - _centres(size, groups))
    weights = np.maximum(1 - distances * groups / size, 0)
    averages: Floats = (weights / weights.sum(axis=0)).astype(np.float32)
    return averages


def ripple_filters(bands: int, groups: int) -> tuple[list[Floats], Floats]:
    """Gabor filters `[bands, outputs]`, real and imaginary, and their pooling into groups."""
    filters, averages = [], []
    for index, (scale, spacing) in enumerate(SCALES.items()):
        count = -(-bands // spacing)
        offsets = np.arange(bands)[:, None] - _centres(bands, count)
        bell = np.exp(-0.5 * (offsets / (min(0.4 / scale, 12) if scale else 2)) ** 2)
        bell /= bell.sum(axis=0)
        wave = bell * np.exp(2j * np.pi * scale * offsets)
        filters.append(wave - bell * wave.sum(axis=0) if scale else wave)
        averages.append(np.kron(np.arange(len(SCALES)) == index, pooling(count, groups)))
    # The tails would be denormal in float32, which slows some processors a hundredfold.
    return _parts(np.hstack(filters).round(9)), np.vstack(averages)


def rate_filters(periods: Sequence[int]) -> tuple[list[Floats], Floats]:
    """Wavelets of two cycles for a block of the longest period, and the weights that sum them.

    The wavelets, real and imaginary, are `[outputs, 3 blocks]`: the block and its neighbours. Their
    output is narrow-band, so one every half cycle is enough. The weights are `[periods, outputs]`.
    """
    block = max(periods)
    hops = {period: max(SHORTEST_HOP, period // 2) for period in periods}
    period, hop, centre = np.array(
        [(period, hop, at) for period, hop in hops.items() for at in range(0, block, hop)]
    ).T[..., None]
    cycles = (np.arange(-block, 2 * block) - centre) / period
    envelope = np.where(np.abs(cycles) < 1, np.cos(np.pi * cycles / 2) ** 2, 0)
    sums = ((period == np.array(periods)) * hop).T
    return _parts(envelope * np.exp(2j * np.pi * cycles) / period), sums.astype(np.float32)


def _centres(size: int, count: int) -> Floats:
    return (np.arange(count) + 0.5) * size / count - 0.5


def _parts(filters: Array) -> list[Floats]:
    return [part.astype(np.float32) for part in (filters.real, filters.imag)]
