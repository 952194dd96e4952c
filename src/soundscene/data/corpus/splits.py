"""Splits of clips into training and testing that keep every group whole."""

from dataclasses import dataclass, replace

import numpy as np

from soundscene.arrays import Ints
from soundscene.data.corpus.truth import GroundTruth
from soundscene.parallel.state import ignoring_warnings


@dataclass(frozen=True)
class Split:
    """`train` and `test` are indices of clips."""

    name: str
    train: Ints
    test: Ints


def groups_per_label(targets: Ints, groups: Ints) -> Ints:
    return np.bincount(np.unique(np.stack([targets, groups]), axis=1)[0])


def grouped_splits(targets: Ints, groups: Ints, folds: int, seed: int) -> list[Split]:
    """Stratified folds of whole groups. There are none if under two labels can be tested."""
    from sklearn.model_selection import StratifiedGroupKFold

    spread = groups_per_label(targets, groups)
    # The only group of a label must always train, or the label could not be learnt.
    free = np.flatnonzero(~np.isin(groups, groups[spread[targets] < 2]))
    if len(np.unique(targets[free])) < 2:
        return []
    folds = min(folds, int(groups_per_label(targets[free], groups[free]).max()))
    if folds < 2:
        return []
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed % 2**32)
    with ignoring_warnings(UserWarning):
        tests = [free[test] for _, test in splitter.split(free, targets[free], groups[free])]
    splits: list[Split] = []
    for test in tests:
        is_test = np.isin(np.arange(len(targets)), test)
        unlearnt = ~np.isin(targets, targets[~is_test])
        is_test &= ~np.isin(groups, groups[unlearnt])
        if is_test.any():
            name = str(len(splits) + 1)
            splits.append(Split(name, np.flatnonzero(~is_test), np.flatnonzero(is_test)))
    return splits


def validation_split(targets: Ints, groups: Ints, share: float, seed: int) -> Split | None:
    """Set aside whole groups that hold about `share` of the clips, of as many labels as can be."""
    splits = grouped_splits(targets, groups, max(round(1 / share), 2), seed) if share else []
    wanted = share * len(targets)
    return max(
        splits,
        key=lambda split: (len(np.unique(targets[split.test])), -abs(len(split.test) - wanted)),
        default=None,
    )


def without_neighbours(split: Split, truth: GroundTruth) -> Split:
    """Leave out of training what was recorded next to a test clip, unless a label needs it."""
    near, other = truth.neighbours.T
    is_near = np.isin(split.train, near[np.isin(other, split.test)])
    targets = truth.targets[split.train]
    return replace(split, train=split.train[~is_near | ~np.isin(targets, targets[~is_near])])
