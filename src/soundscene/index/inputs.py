"""AUDIO that may name projects."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from soundscene.audio.find import find_recordings
from soundscene.errors import DataError
from soundscene.files import PathLike
from soundscene.index.folder import is_project

if TYPE_CHECKING:
    from soundscene.index.store import Index


def only_index(given: Sequence[PathLike]) -> "Index | None":
    """That of the project, if nothing else is given."""
    return _index_at(given[0]) if len(given) == 1 else None


def recordings_in(given: Sequence[PathLike]) -> list[Path]:
    """As `find_recordings`, but a project stands for its recordings."""
    expanded: list[PathLike] = []
    for each in given:
        index = _index_at(each)
        expanded += dict.fromkeys(entry.path for entry in index.in_order) if index else [each]
    return find_recordings(expanded)


def _index_at(place: object) -> "Index | None":
    if not (isinstance(place, str | os.PathLike) and is_project(Path(place))):
        return None
    from soundscene.index.store import Index

    if not (index := Index(Path(place))).entries:
        raise DataError(f'"{place}" has no recordings yet. Add some with "soundscene index".')
    return index
