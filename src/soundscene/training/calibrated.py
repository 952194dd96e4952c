"""A classifier as it ships: with its temperature and its novelty, both from held-out groups."""

from dataclasses import dataclass

from soundscene.arrays import Array
from soundscene.training.calibration import HeldOutScores, temper
from soundscene.training.encoder import Features
from soundscene.training.examples import Examples
from soundscene.training.fit import Classifier, Fit
from soundscene.training.linear.novelty import Novelty, fit_novelty


@dataclass(frozen=True)
class Calibrated:
    """There is no `temperature` and no `novelty` if too few groups could be held out."""

    classifier: Classifier
    held_out: HeldOutScores
    temperature: float | None = None
    novelty: Novelty | None = None

    def __call__(self, features: Features) -> tuple[Array, Array | None]:
        """The probabilities `[batch, labels]`, and the novelty `[batch]`."""
        scores = self.classifier(features)
        probabilities = temper(scores.probabilities, self.temperature or 1.0)
        return probabilities, self.novelty(scores.embedding) if self.novelty else None


def calibrate(fit: Fit, examples: Examples, *, with_novelty: bool = True) -> Calibrated:
    held_out = HeldOutScores(fit.held_out_fits)
    if not held_out.is_enough:
        return Calibrated(fit.classifier, held_out)
    novelty = fit_novelty(fit.classifier, examples, held_out) if with_novelty else None
    return Calibrated(fit.classifier, held_out, held_out.temperature(), novelty)
