"""A ridge regression for each tag, on the rows where that tag was checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Array, Floats, constant, matmul
from soundscene.training.linear.limiter import REACH, Limiter
from soundscene.training.linear.ridge import Ridge, ridges

MOST_STEPS, TOLERANCE = 100, 1e-3


@dataclass(frozen=True)
class Regression:
    """Its scores are near 0 where a tag is absent, and towards 1 where it is there."""

    limiter: Limiter
    weights: Floats  # [features, tags]
    bias: Floats  # [tags]

    def __call__(self, vectors: Array) -> Array:
        return matmul(self.limiter(vectors), self.weights) + constant(self.bias, like=vectors)


def fit_regressions(
    vectors: Floats, tags: Floats, shrinkages: Sequence[float]
) -> Iterator[Regression]:
    """From `[rows, features]` and `[rows, tags]`, which has NaN for not checked."""
    limiter = Limiter.of(vectors)
    data = limiter(vectors)
    centre = data.mean(axis=0)
    # With this, the scatter is that of features with a spread of about 1.
    scale = np.float32(REACH / np.sqrt(len(data)))
    data -= centre
    data *= scale
    for ridge in ridges(data, shrinkages):
        complete = _completed(ridge, tags)
        mean = complete.mean(axis=0)
        weights = scale * ridge.weights(complete - mean)
        yield Regression(limiter, weights, mean - centre @ weights)


def _completed(ridge: Ridge, tags: Floats) -> Floats:
    """Give each unchecked cell the value that the regression then predicts for it.

    Such a cell has no error, so it has no say (Healy and Westmacott 1956). That equals a fit on
    each tag's own rows, but one factorisation serves all the tags.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    is_unchecked = np.isnan(tags)
    complete = np.nan_to_num(tags).astype(np.float32)
    if not (count := int(is_unchecked.sum())):
        return complete

    def errors(targets: Floats) -> Floats:
        centred = targets - targets.mean(axis=0)
        left: Floats = (centred - ridge.data @ ridge.weights(centred))[is_unchecked]
        return left

    def errors_from(values: Floats) -> Floats:
        targets = np.zeros_like(complete)
        targets[is_unchecked] = values
        return errors(targets)

    operator = LinearOperator((count, count), errors_from, dtype=np.float32)
    complete[is_unchecked], _ = cg(operator, -errors(complete), rtol=TOLERANCE, maxiter=MOST_STEPS)
    return complete
