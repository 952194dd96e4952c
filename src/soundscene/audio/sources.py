"""Audio that can be read in blocks, wherever it comes from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from soundscene.arrays import Floats

BLOCK_SAMPLES = 1 << 16


class Source(Protocol):
    """Audio that can be read once, in blocks of `[channels, samples]`."""

    @property
    def sample_rate(self) -> int: ...
    @property
    def positions(self) -> tuple[str, ...]: ...
    def blocks(self) -> Iterator[Floats]: ...


@dataclass(frozen=True)
class MemorySource:
    samples: Floats
    sample_rate: int
    positions: tuple[str, ...] = ()

    def blocks(self) -> Iterator[Floats]:
        for start in range(0, self.samples.shape[1], BLOCK_SAMPLES):
            yield self.samples[:, start : start + BLOCK_SAMPLES]


class Watched:
    """Passes a source through, and tells `report` how many `seconds` of it have gone by."""

    def __init__(self, source: Source, report: Callable[[float], None] = lambda _: None) -> None:
        self.source, self.report = source, report
        self.sample_rate, self.positions = source.sample_rate, source.positions
        self.seconds = 0.0

    def blocks(self) -> Iterator[Floats]:
        samples = 0
        for block in self.source.blocks():
            samples += block.shape[1]
            self.seconds = samples / self.sample_rate
            self.report(self.seconds)
            yield block
