"""From windows to what a classifier is given. Nothing here is learnt from the user's clips."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from soundscene.arrays import Array
from soundscene.audio.windows import Window
from soundscene.training.size import Size

VECTOR = "vector"

Features = Mapping[str, Array]


@dataclass(frozen=True)
class FrontEnd:
    """Maps `[batch, channels, samples]` to named features, on the array API.

    One that `runs_torch` fills every core, or the GPU, by itself, so it gets no worker processes.
    """

    compute: Callable[[Array], Features]
    runs_torch: bool = False

    def __call__(self, waveform: Array) -> Features:
        return self.compute(waveform)


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """Maps `[batch, channels, samples]` to `[batch, features]`, on the array API.

    Vectors can be compared, and share a head, only if their encoders have the same `digest`.
    """

    encode: Callable[[Array], Array]
    window: Window
    digest: str
    size: Size = Size()
    runs_torch: bool = False

    def __call__(self, waveform: Array) -> Array:
        return self.encode(waveform)

    def as_front_end(self) -> FrontEnd:
        return FrontEnd(lambda waveform: {VECTOR: self(waveform)}, self.runs_torch)
