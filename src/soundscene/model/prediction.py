"""What a model says of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from soundscene.arrays import Floats


@dataclass(frozen=True)
class Prediction:
    """`label` may be "(silence)" or "(unknown)". `confidence` is the highest probability."""

    label: str
    confidence: float
    probabilities: dict[str, float]
    novelty: float | None = field(default=None, repr=False)

    @classmethod
    def of(cls, labels: Sequence[str], probabilities: Floats) -> "Prediction":
        best = int(probabilities.argmax())
        shares = dict(zip(labels, probabilities.tolist(), strict=True))
        return cls(labels[best], float(probabilities[best]), shares)

    def as_record(self) -> dict[str, Any]:
        """The fields of the JSON Lines outputs."""
        return {name: getattr(self, name) for name in ("label", "confidence", "probabilities")}

    @property
    def most_probable(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)
