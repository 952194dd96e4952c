"""A classifier as it ships: with its temperature and its novelty, both from held-out groups."""

from dataclasses import dataclass

from soundscene.arrays import Array
from soundscene.training.calibration import HeldOutScores, temper
from soundscene.training.encoder import Features
from soundscene.training.examples import Examples
from soundscene.training.fit import Classifier, Fit, Scores
from soundscene.training.linear.novelty import Novelty, fit_novelty


@dataclass(frozen=True)
class Calibrated:
    """With too few groups to hold out, it has no `temperature`, and perhaps no `novelty`."""

    classifier: Classifier
    held_out: HeldOutScores
    temperature: float | None = None
    novelty: Novelty | None = None

    def __call__(self, features: Features) -> tuple[Array, Array | None]:
        """The probabilities `[batch, labels]`, and the novelty `[batch]`."""
        return self.of_scores(self.classifier(features))

    def of_scores(self, scores: Scores) -> tuple[Array, Array | None]:
        probabilities = temper(scores.probabilities, self.temperature or 1.0)
        return probabilities, self.novelty(scores.embedding) if self.novelty else None


def calibrate(fit: Fit, examples: Examples, *, with_novelty: bool = True) -> Calibrated:
    held_out = HeldOutScores(fit.held_out_fits)
    temperature = held_out.temperature() if held_out.is_enough else None
    novelty = fit_novelty(fit.classifier, examples, held_out) if with_novelty else None
    return Calibrated(fit.classifier, held_out, temperature, novelty)
