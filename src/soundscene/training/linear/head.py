"""The linear head. It is fitted on vectors, targets and groups, with no audio at hand."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from soundscene.arrays import Floats, Ints, softmax
from soundscene.parallel.threads import map_threads
from soundscene.progress import track
from soundscene.training.calibrated import Calibrated, calibrate
from soundscene.training.calibration import HeldOutScores, best_temperature
from soundscene.training.encoder import VECTOR, Features
from soundscene.training.examples import Examples
from soundscene.training.fit import Fit, HeldOutFit, Scores
from soundscene.training.linear.discriminant import USUAL_SHRINKAGE, Discriminant, fit_discriminants
from soundscene.training.linear.experts import fit_experts

SHRINKAGES = tuple(10 ** (quarter / 4) for quarter in range(-4, 5))
# Few clips say little, so the choice leans towards the usual value, within about this many decades.
SHRINKAGE_PRIOR_DECADES = 0.25


def fit_head(vectors: Floats, targets: Ints, groups: Ints, *, seed: int = 0) -> Calibrated:
    """Fit and calibrate a head on `[rows, features]`, and give it its novelty."""
    examples = Examples.of_vectors(vectors, targets, groups)
    return calibrate(fit_linear(examples, seed=seed), examples)


def fit_linear(examples: Examples, *, shrinkage: float = 0.0, seed: int = 0) -> Fit:
    """Without `shrinkage`, it is chosen on inner folds of whole groups."""
    sides = [examples.sides(split) for split in examples.inner_splits(seed)]
    fit_one = partial(fit_experts, shrinkage=shrinkage or _best_shrinkage(sides))
    parts = [examples, *(train for train, _ in sides)]
    final, *others = track(map_threads(fit_one, parts), "Fitting the head", len(parts))
    held_out_fits = [HeldOutFit(each, *side) for each, side in zip(others, sides, strict=True)]
    return Fit(final, held_out_fits, final.size)


def _best_shrinkage(sides: Sequence[tuple[Examples, Examples]]) -> float:
    """The likeliest, judged on the originals alone. Every expert then takes it."""
    plain = [(train.members().originals(), unseen.members().originals()) for train, unseen in sides]

    def fit_each(train: Examples) -> list[Discriminant]:
        return fit_discriminants(train.values(VECTOR), train.targets, train.label_count, SHRINKAGES)

    by_split = list(map_threads(fit_each, [train for train, _ in plain]))
    costs = []
    for index, shrinkage in enumerate(SHRINKAGES):
        fits = [
            HeldOutFit(partial(_classify, own[index]), *side)
            for own, side in zip(by_split, plain, strict=True)
        ]
        costs.append(_cost(HeldOutScores(fits), shrinkage))
    return SHRINKAGES[int(np.argmin(costs))]


def _classify(discriminant: Discriminant, features: Features) -> Scores:
    return Scores(softmax(discriminant.logits(features[VECTOR])), features[VECTOR])


def _cost(held_out: HeldOutScores, shrinkage: float) -> float:
    """The negative log posterior of a shrinkage."""
    prior = 0.5 * float(np.log10(shrinkage / USUAL_SHRINKAGE) / SHRINKAGE_PRIOR_DECADES) ** 2
    if not held_out.is_enough:
        return prior
    _, loss = best_temperature(held_out.probabilities, held_out.truth)
    return prior + loss * len(held_out.truth)
