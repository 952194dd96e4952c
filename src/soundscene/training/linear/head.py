"""The linear head. It is fitted on vectors, targets and groups, with no audio at hand."""

import numpy as np

from soundscene.arrays import Floats, Ints
from soundscene.parallel.threads import map_threads
from soundscene.progress import track
from soundscene.training.calibrated import Calibrated, calibrate
from soundscene.training.calibration import HeldOutScores, best_temperature
from soundscene.training.encoder import VECTOR
from soundscene.training.examples import Examples
from soundscene.training.fit import Fit, HeldOutFit
from soundscene.training.linear.classifier import LinearClassifier
from soundscene.training.linear.discriminant import USUAL_SHRINKAGE, Discriminant, fit_discriminants
from soundscene.training.size import Size

SHRINKAGES = tuple(10 ** (half / 2) for half in range(-4, 4))
# Few clips say little, so the choice leans towards the usual value, within about this many decades.
SHRINKAGE_PRIOR_DECADES = 0.25


def fit_head(vectors: Floats, targets: Ints, groups: Ints, *, seed: int = 0) -> Calibrated:
    """Fit and calibrate a head on `[rows, features]`, and give it its novelty."""
    examples = Examples.of_vectors(vectors, targets, groups)
    return calibrate(fit_linear(examples, seed=seed), examples)


def fit_linear(examples: Examples, *, shrinkage: float = 0.0, seed: int = 0) -> Fit:
    """Without `shrinkage`, it is chosen on inner folds of whole groups."""
    candidates = (shrinkage,) if shrinkage else SHRINKAGES

    def fit_each(some: Examples) -> list[LinearClassifier]:
        usual, *others = fit_discriminants(
            some.values(VECTOR), some.targets, some.label_count, (USUAL_SHRINKAGE, *candidates)
        )
        return [LinearClassifier(each, usual) for each in others]

    sides = [examples.sides(split) for split in examples.inner_splits(seed)]
    parts = [examples, *(train for train, _ in sides)]
    finals, *by_split = track(map_threads(fit_each, parts), "Fitting the head", len(parts))
    trials = [
        HeldOutScores(
            [HeldOutFit(own[index], *side) for own, side in zip(by_split, sides, strict=True)]
        )
        for index in range(len(candidates))
    ]
    best = int(np.argmin([_cost(*each) for each in zip(trials, candidates, strict=True)]))
    return Fit(finals[best], trials[best].held_out_fits, _size(finals[best].discriminant))


def _cost(held_out: HeldOutScores, shrinkage: float) -> float:
    """The negative log posterior of a shrinkage."""
    prior = 0.5 * float(np.log10(shrinkage / USUAL_SHRINKAGE) / SHRINKAGE_PRIOR_DECADES) ** 2
    if not held_out.is_enough:
        return prior
    _, loss = best_temperature(held_out.probabilities, held_out.truth)
    return prior + loss * len(held_out.truth)


def _size(discriminant: Discriminant) -> Size:
    weights = discriminant.ridge.size
    parameters = weights + discriminant.bias.size + 2 * discriminant.centre.size
    return Size(parameters, 4 * parameters, weights)
