"""Keep one wild feature from deciding an answer alone."""

from dataclasses import dataclass
from typing import Self

from soundscene.arrays import Array, Floats, constant, namespace

# A feature is bent to stay within this many standard deviations.
REACH = 3.0


@dataclass(frozen=True)
class Limiter:
    centre: Floats  # [features]
    gain: Floats  # [features]

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        spread = vectors.std(axis=0)
        return cls(vectors.mean(axis=0), 1 / (REACH * (spread + 1e-3 * spread.mean() + 1e-12)))

    def scaled(self, vectors: Array) -> Array:
        """As if limited, but without the bend."""
        return (vectors - constant(self.centre, like=vectors)) * constant(self.gain, like=vectors)

    def __call__(self, vectors: Array) -> Array:
        return namespace(vectors).tanh(self.scaled(vectors))
