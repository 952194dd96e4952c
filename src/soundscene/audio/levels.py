"""The level of a recording over time, measured while it streams past."""

import math
from array import array
from collections.abc import Iterator

import numpy as np

from soundscene.arrays import Floats
from soundscene.audio.sources import Source

TICKS_A_SECOND = 4


def decibels(mean_square: float) -> float:
    """Relative to full scale: a full-scale sine has −3 dB, and digital silence −inf."""
    return 10 * math.log10(mean_square) if mean_square > 0 else -math.inf


class Meter:
    """A source that passes another one through, and keeps the energy of each tick of it."""

    def __init__(self, source: Source) -> None:
        self.source, self.sample_rate = source, source.sample_rate
        self.positions = source.positions
        self.tick = source.sample_rate // TICKS_A_SECOND
        self.samples = 0
        self._energies = array("f")

    def blocks(self) -> Iterator[Floats]:
        # Whole ticks are summed at once, so that the sums do not depend on the block size.
        rest = None
        for block in self.source.blocks():
            self.samples += block.shape[1]
            held = block if rest is None else np.concatenate([rest, block], axis=1)
            whole = held.shape[1] // self.tick * self.tick
            self._add(held[:, :whole].reshape(len(held), -1, self.tick))
            rest = held[:, whole:]
            yield block
        if rest is not None and rest.size:
            self._add(rest[:, None])

    def _add(self, ticks: Floats) -> None:
        self._energies.extend(np.vecdot(ticks, ticks).mean(axis=0).tolist())

    def silence_from(self, start: int, limit: int) -> int:
        """How far whole ticks of zeros reach from the sample `start` towards `limit`."""
        step = self.tick if limit > start else -self.tick
        while (
            abs(limit - start) >= self.tick
            and not self._energies[min(start, start + step) // self.tick]
        ):
            start += step
        return start

    def level(self, start: int, end: int) -> float:
        """Between two samples, each on a tick or at the end."""
        ticks = self._energies[start // self.tick : -(-end // self.tick)]
        return decibels(math.fsum(ticks) / max(end - start, 1))
