"""The rules that turn several voters' probabilities into one answer."""

from typing import get_args

import numpy as np

from soundscene.arrays import (
    TINY,
    Array,
    Floats,
    Ints,
    constant,
    namespace,
    normalise,
    peak,
    softmax,
)
from soundscene.choices import Rule, Weighting

RULES: tuple[Rule, ...] = get_args(Rule)

TIE_BREAKING_SHARE = 1e-3
LEAST_CLIPS_FOR_CLASS_WEIGHT = 5


def fuse(probabilities: Array, rule: Rule, weights: Floats | None = None) -> Array:
    """Fuse `[batch, voters, labels]` into `[batch, labels]`.

    `weights` is `[voters, labels]`, for the weighted vote. A voter abstains by giving all zeros.
    """
    xp = namespace(probabilities)
    # A voter that would abstain alone still has to answer.
    say = normalise(xp.sum(probabilities, axis=-1) + 1e-12)[..., None]
    if rule == "geometric":
        return softmax(xp.sum(xp.log(probabilities + TINY) * say, axis=1))
    mean = xp.sum(probabilities * say, axis=1)
    if rule == "mean":
        return normalise(mean + TINY)
    is_top = probabilities == peak(probabilities, axis=-1, keepdims=True)
    votes = normalise(xp.astype(is_top, probabilities.dtype))
    if rule == "weighted" and weights is not None:
        votes = votes * constant(weights, like=votes)
    return normalise(xp.sum(votes * say, axis=1) + TIE_BREAKING_SHARE * mean + TINY)


def vote_weights(truth: Ints, predicted: Ints, labels: int, weighting: Weighting = "f1") -> Floats:
    """One voter's weight for each label, from its answers on validation clips."""
    if not len(truth):
        return np.ones(labels)
    support = np.bincount(truth, minlength=labels)
    claimed = np.bincount(predicted, minlength=labels)
    right = np.bincount(truth[truth == predicted], minlength=labels)
    f1 = 2 * right / np.maximum(support + claimed, 1)
    macro_f1 = f1[support + claimed > 0].mean()
    if weighting == "macro_f1":
        return np.full(labels, macro_f1)
    per_class = f1 if weighting == "f1" else right / np.maximum(claimed, 1)
    return np.where(support >= LEAST_CLIPS_FOR_CLASS_WEIGHT, per_class, macro_f1)
