"""A dataset made ready for use: its readable clips, with their labels as numbers and groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from soundscene.arrays import Flags, Floats, Ints
from soundscene.data.clips import UNKNOWN, Clip, Dataset
from soundscene.data.corpus.facts import Facts
from soundscene.data.corpus.groups import Grouping, find_groups
from soundscene.data.corpus.truth import GroundTruth
from soundscene.files import digest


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
