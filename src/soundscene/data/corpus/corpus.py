"""A dataset made ready for use: its readable clips, with their labels as numbers and groups."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from soundscene.arrays import Flags, Floats, Ints
from soundscene.audio.decode import warn_of_damage
from soundscene.data.clips import UNKNOWN, Clip, Dataset
from soundscene.data.corpus.facts import Facts, InspectJob
from soundscene.data.corpus.groups import Grouping, check_group_by, find_groups, same_audio
from soundscene.data.corpus.truth import GroundTruth
from soundscene.data.readers.merging import as_one
from soundscene.data.tagging import NONE, merged
from soundscene.errors import DataError, counted, some_of
from soundscene.files import digest
from soundscene.parallel.files import results_of
from soundscene.parallel.jobs import Failure
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.progress import log

MOST_LABELS = 1000
MOST_PROBLEMS_SHOWN = 20


R = TypeVar("R")
C = TypeVar("C", bound="Corpus")


class ClipsFailedError(DataError):
    """Clips that could be read once failed later. `reasons` has their indices in the corpus."""

    def __init__(self, reasons: Mapping[int, str]) -> None:
        super().__init__(next(iter(reasons.values())))
        self.reasons = reasons


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """`facts` is empty if the audio was not read. Clips with one number in `copies` are alike."""

    dataset: Dataset
    clips: tuple[Clip, ...]
    facts: tuple[Facts, ...]
    copies: Ints
    group_by: str
    unreadable: tuple[tuple[Clip, str], ...] = ()

    @cached_property
    def grouping(self) -> Grouping:
        """Found among these clips alone, so a subset is grouped as if the others did not exist."""
        return find_groups(self.clips, self.facts, self.copies, self.group_by)

    @property
    def groups(self) -> Ints:
        return self.grouping.groups

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Clips labelled (unknown) are counter-examples, and no label of their own."""
        return tuple(sorted({clip.label for clip in self.clips} - {UNKNOWN}))

    @cached_property
    def targets(self) -> Ints:
        numbers = {label: number for number, label in enumerate((*self.labels, UNKNOWN))}
        return np.array([numbers[clip.label] for clip in self.clips], dtype=int)

    @cached_property
    def members(self) -> Flags:
        """`[clips, labels]`: which clips have each label."""
        members: Flags = self.targets[:, None] == np.arange(len(self.labels))
        return members

    @cached_property
    def groups_per_label(self) -> Ints:
        return np.array([len(np.unique(self.groups[own])) for own in self.members.T], int)

    @cached_property
    def digest(self) -> str:
        """Changes when any audio, label or group does."""
        audio = [(each.digest, each.sample_rate, each.is_stereo) for each in self.facts]
        return digest(audio, self.labels, self.targets.tobytes(), self.groups.tobytes())

    @cached_property
    def truth(self) -> GroundTruth:
        return GroundTruth(
            labels=self.labels,
            targets=self.targets,
            groups=self.groups,
            neighbours=self.grouping.neighbours,
            digest=self.digest,
        )

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(reason for _, reason in self.unreadable)

    def subset(self, indices: Ints | Sequence[int]) -> Self:
        chosen = np.asarray(indices, dtype=int)
        return replace(
            self,
            clips=tuple(self.clips[index] for index in chosen),
            facts=tuple(self.facts[index] for index in chosen) if self.facts else (),
            copies=self.copies[chosen],
        )


@dataclass(frozen=True, kw_only=True)
class TagCorpus(Corpus):
    """Its `labels` are the tags that some clip has."""

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({tag for clip in self.clips for tag in clip.tags.present}))

    @cached_property
    def tags(self) -> Floats:
        """`[clips, labels]`: 1, 0, or NaN for not checked."""
        return self.tag_targets(self.labels)

    def tag_targets(self, tags: Sequence[str]) -> Floats:
        rows = [clip.tags.targets(tags) for clip in self.clips]
        return np.array(rows, np.float32).reshape(len(rows), len(tags))

    @cached_property
    def members(self) -> Flags:
        members: Flags = self.tags == 1
        return members

    @cached_property
    def targets(self) -> Ints:
        """Each clip's rarest tag, by which splits are stratified. Background comes last."""
        rarity = self.members / self.members.sum(axis=0)
        rarest: Ints = np.column_stack([rarity, ~rarity.any(axis=1)]).argmax(axis=1)
        return rarest

    @cached_property
    def truth(self) -> GroundTruth:
        return replace(super().truth, tags=self.tags)


def _kind_of(dataset: Dataset) -> type[Corpus]:
    return TagCorpus if dataset.has_tags else Corpus


def as_listed(dataset: Dataset, group_by: str = "auto") -> Corpus:
    """For scoring predictions, which needs no audio."""
    copies = np.arange(len(dataset.clips))
    kind = _kind_of(dataset)
    return kind(dataset=dataset, clips=dataset.clips, facts=(), copies=copies, group_by=group_by)


def read_corpus(dataset: Dataset, group_by: str = "auto") -> Corpus:
    """Read every clip once. Unreadable ones are set aside with their reasons."""
    check_group_by(dataset.clips, group_by)
    read = list(
        zip(
            dataset.clips,
            results_of(InspectJob(), dataset.clips, RuntimeOptions(), "Reading clips"),
            strict=True,
        )
    )
    unreadable = tuple(
        (clip, _placed(clip, each.reason)) for clip, each in read if isinstance(each, Failure)
    )
    clips = tuple(clip for clip, result in read if isinstance(result, Facts))
    facts = tuple(result for _, result in read if isinstance(result, Facts))
    if not clips:
        raise DataError(f'no clip of "{dataset.source}" can be read. The first: {unreadable[0][1]}')
    if dataset.has_tags:
        clips, facts = _with_copies_merged(clips, facts)
    return _kind_of(dataset)(
        dataset=dataset,
        clips=clips,
        facts=facts,
        copies=same_audio(clips, facts),
        group_by=group_by,
        unreadable=unreadable,
    )


def _with_copies_merged(
    clips: Sequence[Clip], facts: Sequence[Facts]
) -> tuple[tuple[Clip, ...], tuple[Facts, ...]]:
    """A recording that was copied into the folders of several tags has them all."""
    by_audio = defaultdict(list)
    for index, each in enumerate(facts):
        by_audio[index if each.is_silent else each.digest].append(index)
    kept = []
    for same in by_audio.values():
        listings = [clips[index] for index in same]
        kept.append(replace(as_one(listings), tagging=merged([each.tags for each in listings])))
    return tuple(kept), tuple(facts[same[0]] for same in by_audio.values())


def _placed(clip: Clip, reason: str) -> str:
    return f"{clip.origin}: {reason}" if clip.origin else reason


def _report_faults(corpus: Corpus) -> None:
    for problem in corpus.problems[:MOST_PROBLEMS_SHOWN]:
        log.error("%s", problem)
    if (more := len(corpus.problems) - MOST_PROBLEMS_SHOWN) > 0:
        log.error('%s more cannot be read. "soundscene check" lists all.', counted(more, "clip"))
    for clip, facts in zip(corpus.clips, corpus.facts, strict=False):
        warn_of_damage(clip.name, facts.damage)
    for alike in similar_labels(corpus.labels):
        log.warning(
            "%s count as separate labels. If they are one, spell them alike.", some_of(alike)
        )


def similar_labels(labels: Iterable[str]) -> list[list[str]]:
    """Sets of labels that differ only in case or spacing."""
    spellings = defaultdict(list)
    for label in labels:
        spellings[re.sub(r"[\s_-]", "", label.casefold())].append(label)
    return [alike for alike in spellings.values() if len(alike) > 1]


def _check_labels(clips: Sequence[Clip], subject: str) -> None:
    labels = sorted({label for clip in clips for label in clip.tags.present} - {UNKNOWN})
    if any(clip.tagging for clip in clips):
        _check_tags(clips, labels, subject)
    elif len(labels) < 2:
        found = f"only the label {some_of(labels)}" if labels else "no label"
        raise DataError(f"{subject} has {found}. Add examples of at least two labels.")
    if len(labels) > MOST_LABELS:
        raise DataError(
            f"{subject} has {len(labels):,} labels, and the limit is {MOST_LABELS:,}. "
            "Check that the label column holds labels."
        )


def _check_tags(clips: Sequence[Clip], tags: Sequence[str], subject: str) -> None:
    if not tags:
        raise DataError(f"{subject} has no tag. Add examples of at least one.")
    if always := [t for t in tags if not any(c.tags.targets([t]) == [0] for c in clips)]:
        raise DataError(
            f"{subject} has no clip without {some_of(always)}, so there is nothing to tell it "
            f'from. Add some background, in a folder or as regions called "{NONE}".'
        )


def read_usable(dataset: Dataset, group_by: str = "auto", *, for_training: bool = True) -> Corpus:
    """The clips that are readable and not silent. The user is told of the others."""
    if for_training:
        _check_labels(dataset.clips, f'"{dataset.source}"')
    corpus = read_corpus(dataset, group_by)
    _report_faults(corpus)
    is_silent = np.array([facts.is_silent for facts in corpus.facts])
    if is_silent.any():
        names = some_of(corpus.clips[index].key for index in np.flatnonzero(is_silent))
        log.warning("Left out %s of digital silence: %s.", counted(is_silent.sum(), "clip"), names)
    usable = corpus.subset(np.flatnonzero(~is_silent))
    if for_training or not usable.clips:
        _check_labels(usable.clips, f'the usable audio of "{dataset.source}"')
    return usable


def despite_failures(work: Callable[[C], R], corpus: C) -> R:
    """Do the work, and if some clips fail in the course of it, do it again without them."""
    try:
        return work(corpus)
    except ClipsFailedError as error:
        rest = corpus.subset([i for i in range(len(corpus.clips)) if i not in error.reasons])
        if len(rest.labels) < min(len(corpus.labels), 2):
            raise
        failed = [(corpus.clips[index], reason) for index, reason in error.reasons.items()]
    for _, reason in failed:
        log.error("%s", reason)
    return despite_failures(work, replace(rest, unreadable=(*corpus.unreadable, *failed)))
