"""Each tag's curve from scores to probabilities, and its threshold, from held-out scores."""

from collections.abc import Iterator

import numpy as np

from soundscene.arrays import Flags, Floats, sigmoid

# A slope and an offset. With nothing held out, a score of a half is a probability of a half.
USUAL_CURVE = np.array([10.0, -5.0])
USUAL_THRESHOLD = 0.5
# How far the curve of all tags may stray from the usual one, and a tag's own from that of all.
SHARED_SPREAD, OWN_SPREAD = np.array([5.0, 3.0]), np.array([2.0, 0.7])
# Under this, a tag that is hardly learnt would be given everywhere.
LEAST_THRESHOLD = 0.3
# A false alarm counts this much against a miss. A sound is rarer in the field than in training.
FALSE_ALARM_WEIGHT = 1.5


def checked(scores: Floats, tags: Floats) -> Iterator[tuple[Floats, Flags]]:
    """For each tag, the scores of the rows where it was checked, and where it is there."""
    for own, truth in zip(scores.T, tags.T, strict=True):
        is_checked = ~np.isnan(truth)
        yield own[is_checked], truth[is_checked] == 1


def fit_curves(scores: Floats, tags: Floats) -> Floats:
    """`[2, tags]`, by Platt's scaling. A tag with few examples keeps close to the others' curve."""
    is_checked = ~np.isnan(tags)
    shared = _curve(scores[is_checked], tags[is_checked] == 1, USUAL_CURVE, SHARED_SPREAD)
    return np.column_stack([_curve(*own, shared, OWN_SPREAD) for own in checked(scores, tags)])


def _curve(scores: Floats, is_there: Flags, prior: Floats, spread: Floats) -> Floats:
    from scipy.optimize import minimize

    inputs = np.column_stack([scores, np.ones(len(scores))])

    def loss_and_gradient(curve: Floats) -> tuple[float, Floats]:
        logits, strayed = inputs @ curve, (curve - prior) / spread
        loss = np.logaddexp(0, logits).sum() - logits @ is_there + strayed @ strayed / 2
        return float(loss), (sigmoid(logits) - is_there) @ inputs + strayed / spread

    # A higher score never means a lower probability.
    best: Floats = minimize(loss_and_gradient, prior, jac=True, bounds=[(1, None), (None, None)]).x
    return best


def best_threshold(probabilities: Floats, is_there: Flags) -> float:
    """The one that gives the highest F-score.

    For calibrated probabilities it follows from that score (Lipton, Elkan and Narayanaswamy 2014),
    which is far steadier than the cut at which a few clips happened to reach it.
    """
    if is_there.all() or not is_there.any():
        return USUAL_THRESHOLD
    found = np.cumsum(is_there[np.argsort(-probabilities)])
    given = np.arange(1, len(found) + 1)
    threshold = np.max(FALSE_ALARM_WEIGHT * found / (FALSE_ALARM_WEIGHT * given + found[-1]))
    return round(max(float(threshold), LEAST_THRESHOLD), 3)
