"""Average precision: how well a tag's scores put the clips that have it first."""

import numpy as np

from soundscene.arrays import Flags, Floats
from soundscene.training.tags.calibration import checked


def average_precision(scores: Floats, is_there: Flags, weights: Floats | None = None) -> Floats:
    """One for each column of `weights`, which is `[rows, weightings]`. Ties share their place."""
    weights = np.ones((len(scores), 1)) if weights is None else weights
    order = np.argsort(-scores, kind="stable")
    falling, weights, hits = -scores[order], weights[order], np.flatnonzero(is_there[order])
    last_tied = np.searchsorted(falling, falling[hits], side="right") - 1  # [hits]
    given = np.cumsum(weights, axis=0)[last_tied]  # [hits, weightings]
    found = np.cumsum(weights[hits], axis=0)[np.searchsorted(hits, last_tied, side="right") - 1]
    precisions: Floats = (weights[hits] * found / given).sum(axis=0) / weights[hits].sum(axis=0)
    return precisions


def can_be_scored(tags: Floats) -> Flags:
    """`[tags]`: those that are there in some rows, and absent in some."""
    scorable: Flags = (tags == 1).any(axis=0) & (tags == 0).any(axis=0)
    return scorable


def mean_average_precision(scores: Floats, tags: Floats) -> float | None:
    """Of `[rows, tags]`, over the tags that can be scored."""
    some = can_be_scored(tags)
    each = [average_precision(*own) for own in checked(scores[:, some], tags[:, some])]
    return float(np.mean(each)) if each else None
