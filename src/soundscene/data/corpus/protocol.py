"""The splits that a corpus is scored on: its own, or else folds of whole groups."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from soundscene.arrays import Flags, Ints
from soundscene.choices import FOLDS
from soundscene.data.corpus.corpus import Corpus, TagCorpus
from soundscene.data.corpus.splits import Split, grouped_splits, without_neighbours
from soundscene.errors import DataError, counted, some_of


@dataclass(frozen=True)
class EvaluationProtocol:
    """The splits that a score comes from, and what the user should know about them."""

    splits: tuple[Split, ...]
    description: str
    notes: tuple[str, ...]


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


def leaking(split: Split, identities: Ints) -> Flags:
    """Which training clips share their group or their audio with a test clip."""
    return np.isin(identities[split.train], identities[split.test])


def evaluation_protocol(corpus: Corpus, seed: int, folds: int = FOLDS) -> EvaluationProtocol:
    notes = []
    if splits := given_splits(corpus):
        source = corpus.dataset.public_name or "the data"
        description = f"cross-validation on {counted(len(splits), 'fold')} of {source}"
        if any(clip.is_held_out for clip in corpus.clips):
            description = f"tested on the data's {splits[0].name} split"
        leaks = [leaking(split, corpus.groups) for split in splits]
        leaked = len({int(i) for s, leak in zip(splits, leaks, strict=True) for i in s.train[leak]})
        shared = f"The folds put a group or its audio on both sides ({counted(leaked, 'clip')})."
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
        splits = [without_neighbours(split, corpus.truth) for split in splits]
    is_tested = np.zeros(len(corpus.labels), bool)
    for split in splits:
        is_tested |= corpus.members[split.test].any(axis=0) & corpus.members[split.train].any(
            axis=0
        )
    untested = list(compress(corpus.labels, ~is_tested))
    if is_tested.sum() < (1 if isinstance(corpus, TagCorpus) else 2):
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
    return EvaluationProtocol(tuple(splits), description, tuple(notes))


def _without_unlearnt(split: Split, corpus: Corpus) -> Split:
    if isinstance(corpus, TagCorpus):
        return split if corpus.members[split.train].any() else replace(split, test=split.test[:0])
    learnt = np.unique(corpus.targets[split.train])
    # A counter-example can be tested even where training had none.
    known = np.union1d(learnt, [len(corpus.labels)])
    is_testable = np.isin(corpus.targets[split.test], known) & (len(known) > 2)
    return Split(split.name, split.train, split.test[is_testable])
