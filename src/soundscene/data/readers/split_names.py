"""Data that comes divided into train, validation and test, by folders, files or a column."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from soundscene.data.clips import Clip, SplitName
from soundscene.data.tables.rows import fold_name, words_of
from soundscene.progress import log

Folders = tuple[str, ...]

_SPLITS: dict[str, SplitName] = {
    "train": "train", "training": "train",
    "val": "validation", "valid": "validation", "validation": "validation",
    "validate": "validation", "dev": "validation", "development": "validation",
    "test": "test", "testing": "test", "eval": "test", "evaluate": "test", "evaluation": "test",
    "holdout": "test", "heldout": "test",
}  # fmt: skip
_FILLER = re.compile(r"(audio|wav|clip|file|sound|soundscape|recording|data|set|split)s?|\d+")


def split_called(name: str) -> SplitName:
    """The split that the whole of `name` stands for, as in `Val` or `test_set`."""
    return _SPLITS.get(re.sub(r"(set|data|split)$", "", fold_name(name)), "")


def split_within(name: str) -> SplitName:
    """The split that one word of `name` stands for, as in `audio_train`."""
    found = {split for word in (name, *words_of(name)) if (split := split_called(word))}
    return found.pop() if len(found) == 1 else ""


def folders_of(name: str) -> Folders:
    return tuple(name.split("/")[:-1])


def shared_depth(paths: Iterable[Folders]) -> int:
    """How many folders wrap all of `paths`."""
    levels = map(set, zip(*paths, strict=False))
    return len(list(takewhile(lambda names: len(names) == 1, levels)))


def find_split_folders(folders: Iterable[Folders]) -> dict[Folders, tuple[SplitName, Folders]]:
    """For each path of folders, its split, and the folders that are left to name its label.

    It is empty if no folder is a split. Splits lie above the labels or just below them.
    """
    paths = set(folders)
    # Folders that wrap everything, such as audio/, may lie above the splits or below one.
    shared = shared_depth(paths)
    highest = 0 if len(paths) > 1 else max(shared - 1, 0)
    for depth in range(shared, highest - 1, -1):
        if splits := _splits_above_labels({path[depth:] for path in paths if path[depth:]}):
            return {path: _divided(path[depth:], splits) for path in paths}
    below = {path: split_called("".join(path[shared + 1 : shared + 2])) for path in paths}
    if len(set(below.values()) - {""}) < 2:
        return {}
    return {path: (split, path[shared:]) for path, split in below.items()}


def _divided(path: Folders, splits: Mapping[str, SplitName]) -> tuple[SplitName, Folders]:
    if path and path[0] in splits:
        return splits[path[0]], path[1:]
    # Beside a training folder, another folder is neither a label nor a split.
    return "", () if "train" in splits.values() else path


def _splits_above_labels(paths: set[Folders]) -> dict[str, SplitName]:
    # An empty name among a folder's children stands for recordings that lie directly in it.
    children: dict[str, set[str]] = defaultdict(set)
    for name, *rest in paths:
        children[name].add(rest[0] if rest else "")
    worded = {name: split_within(name) for name in children}
    if all(worded.values()) and len(set(worded.values())) > 1 and _name_parts(children):
        return worded
    # Among other folders, a name such as test_tone is a label, unless it holds the same labels
    # as the folder of another split.
    called = {
        name: split
        for name, split in worded.items()
        if split and (split_called(name) or _has_twin(name, worded, children))
    }
    return {
        name: split
        for name, split in called.items()
        if split == "test" or _holds_labels(name, children, len(called) > 1)
    }


def _name_parts(children: Mapping[str, set[str]]) -> bool:
    """Tell esc_train and esc_test, which differ only in the split, from train_horn and lab_test."""
    splits_of: dict[tuple[str, ...], set[SplitName]] = defaultdict(set)
    for name, own in children.items():
        words = [] if split_called(name) else words_of(name)
        rest = tuple(word for word in words if not (split_called(word) or _FILLER.fullmatch(word)))
        if not rest and not (name.casefold() == "train" and "" in own):
            return True
        splits_of[rest].add(split_within(name))
    return any(len(splits) > 1 for splits in splits_of.values())


def _has_twin(name: str, splits: Mapping[str, SplitName], children: Mapping[str, set[str]]) -> bool:
    others = (other for other, split in splits.items() if split not in ("", splits[name]))
    return any((children[name] & children[other]) - {""} for other in others)


def _holds_labels(name: str, children: Mapping[str, set[str]], has_other_split: bool) -> bool:
    """Tell the split `train` from the label `train`, beside `bus` and `tram`."""
    is_label_of_a_split = any(
        name in children[other] for other in children if other != name and split_called(other)
    )
    if "" in children[name] or is_label_of_a_split:
        return False
    return has_other_split or len(children) == 1 or bool(children[name] & children.keys())


def with_split_as_fold(clips: Sequence[Clip]) -> list[Clip]:
    """Make one fold, which tests on the test split, or else validation, and trains on the rest."""
    splits = {clip.split for clip in clips}
    if "test" in splits:
        tested = "test"
    elif "validation" in splits and len(splits) > 1:
        tested = "validation"
    else:
        return list(clips)
    if any(set(clip.folds) - {tested} for clip in clips):
        log.warning("The data has both folds and a %s split. The folds are not used.", tested)
    return [
        replace(clip, folds=(tested,), trains_in=frozenset())
        if clip.split == tested
        else replace(clip, folds=(), trains_in=frozenset([tested]))
        for clip in clips
    ]
