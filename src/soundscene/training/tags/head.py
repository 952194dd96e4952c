"""The head for tags. It is fitted on vectors, tags and splits, with no audio at hand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Array, Flags, Floats, Ints, sigmoid
from soundscene.parallel.threads import map_threads
from soundscene.progress import track
from soundscene.training.size import Size
from soundscene.training.tags.calibration import best_threshold, checked, fit_curves
from soundscene.training.tags.precision import mean_average_precision
from soundscene.training.tags.regression import Regression, fit_regressions

# The first suits most data. The others are for a few examples of a tag, with a wide vector.
SHRINKAGES = (0.3, 1.5, 7.5)
# Another shrinkage has to beat the first by this much.
WORTHWHILE_PRECISION = 0.005


@dataclass(frozen=True)
class TagHead:
    """Row `held_out[i]` got `probabilities[i]` from a head like it that had not learnt that row."""

    logits: Regression
    thresholds: tuple[float, ...]
    held_out: Ints
    probabilities: Floats

    def __call__(self, vectors: Array) -> Array:
        return sigmoid(self.logits(vectors))

    @property
    def size(self) -> Size:
        weights = self.logits.weights
        parameters = weights.size + self.logits.bias.size + 2 * len(weights)
        return Size(parameters, 4 * parameters, weights.size)


def fit_tag_head(
    vectors: Floats, tags: Floats, splits: Sequence[tuple[Flags, Flags]], *, shrinkage: float = 0.0
) -> TagHead:
    """`tags` is `[rows, tags]`, with NaN for not checked. A split is rows to learn and to test."""
    shrinkages = (shrinkage,) if shrinkage else SHRINKAGES

    def held_out_scores(split: tuple[Flags, Flags]) -> Floats:
        """`[shrinkages, test rows, tags]`"""
        train, test = split
        fitted = fit_regressions(vectors[train], tags[train], shrinkages)
        return np.stack([each(vectors[test]) for each in fitted])

    nothing = np.zeros((len(shrinkages), 0, tags.shape[1]), np.float32)
    parts = track(map_threads(held_out_scores, splits), "Fitting the head", len(splits))
    by_shrinkage = np.concatenate([nothing, *parts], axis=1)
    rows = np.concatenate([np.zeros(0, int), *(np.flatnonzero(test) for _, test in splits)])
    truth = tags[rows]
    merits = np.array([mean_average_precision(each, truth) or 0 for each in by_shrinkage])
    merits[0] += WORTHWHILE_PRECISION
    best = int(merits.argmax())

    slopes, offsets = fit_curves(by_shrinkage[best], truth).astype(np.float32)
    probabilities = sigmoid(by_shrinkage[best] * slopes + offsets)
    (scores,) = fit_regressions(vectors, tags, [shrinkages[best]])
    logits = Regression(scores.limiter, scores.weights * slopes, scores.bias * slopes + offsets)
    thresholds = tuple(best_threshold(*own) for own in checked(probabilities, truth))
    return TagHead(logits, thresholds, rows, probabilities)
