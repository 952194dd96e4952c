"""Which clips belong to one take, and so must stay on one side of every split."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np

from soundscene.arrays import Ints
from soundscene.audio.clock import read_clock
from soundscene.data.clips import Clip, clean_label
from soundscene.data.duplicates import similar_pairs
from soundscene.data.facts import Facts
from soundscene.data.public import DCASE_NAME, TUT_NAME
from soundscene.errors import UsageError, counted, did_you_mean

Pair = tuple[int, int]

SAME_TAKE_GAP = timedelta(minutes=30)
_TAKE_IN_NAME = (
    DCASE_NAME,
    TUT_NAME,
    re.compile(r"\d-(?P<place>\d+)-[A-Z](-\d+)?"),  # ESC-50
    re.compile(r"(?!(19|20)\d\d-\d\d-\d\d-)(?P<place>\d+)-\d+-\d+-\d+"),  # UrbanSound8K
    re.compile(r"(?P<place>\d+)__.+__.+"),  # a download from Freesound
    re.compile(r"(?P<place>.+?)[-_ .]+(seg|segment|part|piece|chunk|slice|split)[-_ ]?\d+", re.I),
)


def same_audio(clips: Sequence[Clip], facts: Sequence[Facts]) -> Ints:
    """A number for each clip, which its copies share."""
    exact = _sharing(None if each.is_silent else each.digest for each in facts)
    seconds = np.array([each.seconds for each in facts])
    similar = similar_pairs([each.fingerprint for each in facts], seconds)
    return _connect(len(clips), [*exact, *similar, *_overlaps(clips)])


def find_groups(
    clips: Sequence[Clip], facts: Sequence[Facts] | None, copies: Ints, group_by: str = "auto"
) -> tuple[Ints, str]:
    """A group number for each clip, and a sentence on how the groups were found."""
    signs: dict[str, Iterable[Pair]]
    if group_by == "auto":
        unsorted = [index for index, clip in enumerate(clips) if clip.group is None]
        signs = {
            "the group column": _sharing(clip.group for clip in clips),
            "parts of one file": _sharing(None if c.group else c.path for c in clips),
            "the excerpts' sources": _sharing(
                each.recording.origin and each.recording.origin.identity for each in facts or ()
            ),
            "file names": _sharing(None if c.group else _take_in_name(c) for c in clips),
            "subfolders": _sharing(None if c.group else _subfolder(c) for c in clips),
            "recorder times": _close_in_time(clips, facts, unsorted),
        }
    else:
        signs = {f"--group-by {group_by}": _sharing(_chosen_keys(clips, group_by))}
    if group_by != "none":
        signs["copies of the same audio"] = _sharing(copies.tolist())
    pairs = {sign: list(found) for sign, found in signs.items()}
    groups = _connect(len(clips), [pair for found in pairs.values() for pair in found])
    if used := [sign for sign, found in pairs.items() if found]:
        return groups, f"{counted(int(groups.max()) + 1, 'group')}, from {' and '.join(used)}"
    reason = "--group-by none" if group_by == "none" else "no sign that any two are one take"
    return groups, f"each clip is its own group ({reason})"


def _chosen_keys(clips: Sequence[Clip], group_by: str) -> list[Hashable]:
    if group_by in ("none", "file", "folder"):
        return [{"file": c.path, "folder": c.path.parent}.get(group_by) for c in clips]
    rows = [
        {name.casefold(): value for name, value in {**clip.columns, "group": clip.group}.items()}
        for clip in clips
    ]
    if any(keys := [row.get(group_by.casefold()) or None for row in rows]):
        return list(keys)
    known = ["auto", "none", "file", "folder", *clips[0].columns]
    raise UsageError(
        f'cannot group by "{group_by}": the data has no such column.'
        f"{did_you_mean(group_by, known)} Choose from {', '.join(known)}."
    )


def _sharing(keys: Iterable[Hashable]) -> Iterator[Pair]:
    first: dict[Hashable, int] = {}
    for index, key in enumerate(keys):
        if key is not None and first.setdefault(key, index) != index:
            yield first[key], index


def _connect(count: int, pairs: Sequence[Pair]) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.array(pairs, dtype=int).reshape(-1, 2).T
    links = coo_array((np.ones(len(pairs)), tuple(ends)), shape=(count, count))
    numbers: Ints = connected_components(links, directed=False)[1]
    return numbers


def _overlaps(clips: Sequence[Clip]) -> Iterator[Pair]:
    order = sorted(
        range(len(clips)), key=lambda index: (str(clips[index].path), clips[index].start)
    )
    furthest = order[0]
    for index in order[1:]:
        clip, end = clips[index], clips[furthest].end or np.inf
        is_same_file = clip.path == clips[furthest].path
        if is_same_file and clip.start < end - 1e-3:
            yield furthest, index
        if not is_same_file or (clip.end or np.inf) > end:
            furthest = index


def _take_in_name(clip: Clip) -> str | None:
    for pattern in _TAKE_IN_NAME:
        if match := pattern.fullmatch(clip.path.stem):
            return match["place"]
    return None


def _subfolder(clip: Clip) -> Hashable:
    folders = [clean_label(part) for part in PurePosixPath(clip.name).parts[:-1]]
    if clip.label in folders[:-1]:
        return tuple(folders[: folders.index(clip.label) + 2])
    return None


def _close_in_time(
    clips: Sequence[Clip], facts: Sequence[Facts] | None, indices: Iterable[int]
) -> Iterator[Pair]:
    days: dict[Hashable, list[tuple[datetime, datetime, int]]] = defaultdict(list)
    for index in indices:
        clip = clips[index]
        clock = facts[index].recording.clock if facts else read_clock(clip.path)
        if clock.start:
            start = clock.start.replace(tzinfo=None) + timedelta(seconds=clip.start)
            end = start + timedelta(seconds=facts[index].seconds if facts else 0)
            # A recorder without a name is known only by its folder below the label.
            days[clock.recorder or _subfolder(clip), clock.start.date()].append((start, end, index))
    for takes in days.values():
        for (_, end, earlier), (start, _, later) in pairwise(sorted(takes)):
            if start - end <= SAME_TAKE_GAP:
                yield earlier, later
