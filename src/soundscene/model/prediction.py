"""What a model says of a recording."""

from dataclasses import dataclass, field
from typing import Any

from soundscene.tabular import Tabular


@dataclass(frozen=True)
class Prediction(Tabular):
    """`label` may be "(silence)" or "(unknown)". `confidence` is the highest probability.

    Only a tag model gives `tags`. Its `label` is those joined by ";", or "(none)".
    """

    label: str
    confidence: float
    probabilities: dict[str, float]
    novelty: float | None = field(default=None, repr=False)
    tags: tuple[str, ...] | None = field(default=None, repr=False)

    def as_record(self) -> dict[str, Any]:
        """The fields of the JSON Lines outputs."""
        if self.tags is not None:
            return {"tags": list(self.tags), "probabilities": self.probabilities}
        return {
            name: getattr(self, name)
            for name in ("label", "confidence", "probabilities", "novelty")
        }

    def records(self) -> list[dict[str, Any]]:
        ranked = sorted(self.probabilities.items(), key=lambda item: -item[1])
        return [{"label": label, "probability": share} for label, share in ranked]

    def _caption(self) -> str:
        return self.label

    @property
    def most_probable(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)
