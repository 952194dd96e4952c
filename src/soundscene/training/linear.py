"""Systems that put a linear model on one vector for each window."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from soundscene.arrays import softmax
from soundscene.progress import track
from soundscene.training.calibration import HeldOut, best_temperature
from soundscene.training.discriminant import USUAL_SHRINKAGE, Discriminant, fit_discriminants
from soundscene.training.examples import Examples
from soundscene.training.inputs import Input
from soundscene.training.settings import default, setting
from soundscene.training.store import Features
from soundscene.training.system import Fit, Rehearsal, Run, Scores, Size, System

VECTOR = "vector"
SHRINKAGES = tuple(10 ** (half / 2) for half in range(-4, 4))
# Few clips say little, so the choice leans towards the usual value, within about this many decades.
SHRINKAGE_PRIOR_DECADES = 0.25


def _classify(discriminant: Discriminant, features: Features) -> Scores:
    return Scores(softmax(discriminant.logits(features[VECTOR])), features[VECTOR])


@dataclass(frozen=True, kw_only=True)
class LinearSystem(System):
    altered_copies: int = default(1, System, "altered_copies")
    shrinkage: float = setting(0.0, "Regularisation; 0 chooses it inside the training data.")

    @property
    def tries_every_fold(self) -> bool:
        return True

    def fit(self, examples: Examples, form: Input, run: Run) -> Fit:
        def fit_each(some: Examples, shrinkages: tuple[float, ...]) -> list[Discriminant]:
            return fit_discriminants(
                some.values(VECTOR), some.targets, some.label_count, shrinkages
            )

        candidates = (self.shrinkage,) if self.shrinkage else SHRINKAGES
        sides = [examples.sides(split) for split in examples.inner_splits(run.seed)]
        by_split = [
            [
                Rehearsal(partial(_classify, each), train, test)
                for each in fit_each(train, candidates)
            ]
            for train, test in track(sides, f"Training {self.name}", len(sides))
        ]
        trials = [HeldOut([row[index] for row in by_split]) for index in range(len(candidates))]
        best = int(np.argmin([_cost(*each) for each in zip(trials, candidates, strict=True)]))
        (final,) = fit_each(examples, (candidates[best],))
        weights = final.ridge.size
        parameters = weights + final.bias.size + 2 * final.centre.size
        size = Size(parameters, 4 * parameters, weights)
        return Fit(partial(_classify, final), trials[best].rehearsals, size)


def _cost(held_out: HeldOut, shrinkage: float) -> float:
    """The negative log posterior of a shrinkage."""
    prior = 0.5 * float(np.log10(shrinkage / USUAL_SHRINKAGE) / SHRINKAGE_PRIOR_DECADES) ** 2
    if not held_out.is_enough:
        return prior
    _, loss = best_temperature(held_out.probabilities, held_out.truth)
    return prior + loss * len(held_out.truth)
