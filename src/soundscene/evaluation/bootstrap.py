"""How far a score would move with other recordings. Whole groups are redrawn, never clips."""

from collections.abc import Iterator

import numpy as np

from soundscene.arrays import Flags, Floats, Ints

DRAWS = 2000
_DRAWS_AT_ONCE = 100
ERROR_RATE = 0.05


def group_weights(groups: int, draws: int) -> Iterator[Floats]:
    """Rubin's smooth weights, as `[groups, some draws]`. No rare label drops out of a draw."""
    generator = np.random.default_rng(0)
    for _ in range(draws // _DRAWS_AT_ONCE):
        yield generator.exponential(size=(groups, _DRAWS_AT_ONCE))


def _redrawn_macro_accuracies(truth: Ints, groups: Ints, answers: list[Flags]) -> Floats:
    """`[systems, draws]`, with the same draws for every system."""
    from scipy.sparse import coo_array

    groups = np.unique(groups, return_inverse=True)[1]
    support, *right = (
        coo_array((values.astype(float), (truth, groups))).tocsr()
        for values in (np.ones(len(truth)), *answers)
    )
    scores = []
    for weights in group_weights(int(groups.max()) + 1, DRAWS):
        totals = support @ weights
        occurs = totals[:, 0] > 0
        scores.append([((each @ weights)[occurs] / totals[occurs]).mean(axis=0) for each in right])
    return np.concatenate(scores, axis=1)


def interval(truth: Ints, groups: Ints, is_right: Flags) -> tuple[float, float]:
    """A 95 % interval of the macro accuracy."""
    (scores,) = _redrawn_macro_accuracies(truth, groups, [is_right])
    return interval_of(scores, groups)


def interval_of(scores: Floats, groups: Ints) -> tuple[float, float]:
    low, high = np.quantile(scores, [ERROR_RATE / 2, 1 - ERROR_RATE / 2])
    # Redrawing cannot show a mistake that never occurred, so a few groups would look certain.
    # Wilson's interval for that many trials is the least doubt that is left.
    trials, score, z = len(np.unique(groups)), float(scores.mean()), 1.96
    spread = z * np.sqrt(max(score * (1 - score), 0) / trials + (z / trials) ** 2 / 4)
    wilson = (score + z**2 / trials / 2 + np.array([-spread, spread])) / (1 + z**2 / trials)
    return max(float(min(low, wilson[0])), 0.0), min(float(max(high, wilson[1])), 1.0)


def difference_interval(
    truth: Ints, groups: Ints, first: Flags, second: Flags, comparisons: int
) -> tuple[float, float]:
    """Of the first's macro accuracy less the second's, widened for the number of comparisons."""
    scores = _redrawn_macro_accuracies(truth, groups, [first, second])
    # Only groups on which the two differ are evidence, and a handful of them is weak evidence.
    evidence = len(np.unique(groups[first != second]))
    return interval_of_difference(scores[0] - scores[1], evidence, comparisons)


def interval_of_difference(
    differences: Floats, evidence: int, comparisons: int
) -> tuple[float, float]:
    from scipy.special import stdtrit

    reach = stdtrit(max(evidence - 1, 1), 1 - ERROR_RATE / 2 / comparisons) * differences.std()
    return max(float(differences.mean() - reach), -1.0), min(float(differences.mean() + reach), 1.0)
