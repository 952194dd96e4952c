"""Splits of clips into training and testing that keep every group whole."""

from dataclasses import dataclass, replace

import numpy as np

from soundscene.arrays import Flags, Ints
from soundscene.choices import FOLDS
from soundscene.data.corpus import Corpus
from soundscene.errors import DataError, counted, some_of
from soundscene.parallel.state import ignoring_warnings


@dataclass(frozen=True)
class Split:
    """`train` and `test` are indices of clips."""

    name: str
    train: Ints
    test: Ints


@dataclass(frozen=True)
class Protocol:
    """The splits that a score comes from, and what the user should know about them."""

    splits: tuple[Split, ...]
    description: str
    notes: tuple[str, ...]


def groups_per_label(targets: Ints, groups: Ints, labels: int = 0) -> Ints:
    return np.bincount(np.unique(np.stack([targets, groups]), axis=1)[0], minlength=labels)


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


def given_splits(corpus: Corpus) -> list[Split]:
    """The data's own folds, exactly as they are listed."""
    names = {fold for clip in corpus.clips for fold in clip.folds}
    splits = []
    for name in sorted(names, key=lambda name: (len(name), name)):
        trains = [
            name not in c.folds if c.trains_in is None else name in c.trains_in
            for c in corpus.clips
        ]
        tests = [name in clip.folds for clip in corpus.clips]
        splits.append(Split(name, np.flatnonzero(trains), np.flatnonzero(tests)))
    return splits


def without_neighbours(split: Split, corpus: Corpus) -> Split:
    """Leave out of training what was recorded next to a test clip, unless a label needs it."""
    near, other = corpus.grouping.neighbours.T
    is_near = np.isin(split.train, near[np.isin(other, split.test)])
    targets = corpus.targets[split.train]
    return replace(split, train=split.train[~is_near | ~np.isin(targets, targets[~is_near])])


def leaking(split: Split, identities: Ints) -> Flags:
    """Which training clips share their group or their audio with a test clip."""
    return np.isin(identities[split.train], identities[split.test])


def evaluation_protocol(corpus: Corpus, seed: int, folds: int = FOLDS) -> Protocol:
    notes = []
    if splits := given_splits(corpus):
        source = corpus.dataset.public_name or "the data"
        description = f"cross-validation on {counted(len(splits), 'fold')} of {source}"
        if any(clip.is_held_out for clip in corpus.clips):
            description = f"tested on the data's {splits[0].name} split"
        leaks = [leaking(split, corpus.groups) for split in splits]
        leaked = len({int(i) for s, leak in zip(splits, leaks, strict=True) for i in s.train[leak]})
        shared = f"The folds put a group or its audio on both sides ({counted(leaked, 'clip')}."
        if leaked and corpus.dataset.public_name:
            notes.append(f"{shared} Official folds are used as they are.")
        elif leaked:
            notes.append(f"{shared} Such clips were left out of training for that fold.")
            splits = [
                Split(split.name, split.train[~leak], split.test)
                for split, leak in zip(splits, leaks, strict=True)
            ]
        splits = [_without_unlearnt(split, corpus) for split in splits]
    else:
        splits = grouped_splits(corpus.targets, corpus.groups, folds, seed)
        description = (
            f"cross-validation on {counted(len(splits), 'stratified fold')} of whole groups"
        )

    splits = [split for split in splits if len(split.test)]
    if not corpus.dataset.public_name:
        splits = [without_neighbours(split, corpus) for split in splits]
    tested = {int(target) for split in splits for target in corpus.targets[split.test]}
    untested = [label for number, label in enumerate(corpus.labels) if number not in tested]
    if len(tested) < 2:
        raise DataError(
            f'"{corpus.dataset.source}" is enough to train on, but not to score: '
            f"{some_of(untested)} cannot be tested on a group or fold that training has not heard "
            f"({corpus.grouping.description}). "
            "Add a second, separate recording of each label, or if these are separate takes, "
            "say so with --group-by file."
        )
    if untested:
        notes.append(
            f"Not scored: {some_of(untested, 20)}. A label needs recordings from two separate "
            "groups to be tested; add another."
        )
    return Protocol(tuple(splits), description, tuple(notes))


def _without_unlearnt(split: Split, corpus: Corpus) -> Split:
    learnt = np.unique(corpus.targets[split.train])
    is_testable = np.isin(corpus.targets[split.test], learnt) & (len(learnt) > 1)
    return Split(split.name, split.train, split.test[is_testable])
