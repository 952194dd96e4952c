"""Find the recording that a table means by a name without its folder or extension."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from soundscene.audio.find import recordings_under

_FOLDER_OF_TABLES = re.compile(
    r"(meta|metadata|label|annotation|truth|selection|table|csv)s?$", re.IGNORECASE
)


def recordings_near(table: Path) -> list[Path]:
    """Those below the table, or if it lies in a folder such as `metadata`, below the one above."""
    folder = table.parent
    found = list(recordings_under(folder))
    if found or not _FOLDER_OF_TABLES.search(folder.resolve().name):
        return found
    return list(recordings_under(folder.parent if folder.name not in ("", "..") else folder / ".."))


def relative_name(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/")).parts or ("",)


def _folders_in_common(written: str, path: Path) -> int:
    """How many folders agree, counted back from the file."""
    ours, theirs = (_parts(name.casefold())[-2::-1] for name in (written, str(path.absolute())))
    differ = (count for count, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b)
    return next(differ, min(len(ours), len(theirs)))


class FileIndex:
    def __init__(self, recordings: Iterable[Path]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in recordings:
            for name in (path.name, path.stem):
                self._by_name[_parts(name.casefold())[-1]].append(path)

    def ending_in(self, written: str) -> list[Path]:
        """The recordings whose path ends as `written` does, with or without the extension."""
        folders = len(_parts(written)) - 1
        named = self._by_name.get(_parts(written.casefold())[-1], [])
        return [path for path in named if _folders_in_common(written, path) == folders]

    def closest_to(self, written: str) -> list[Path]:
        """The best matches for a path on another computer. The file may have been converted."""
        name = PurePosixPath(_parts(written.casefold())[-1])
        named = self._by_name.get(name.name) or self._by_name.get(name.stem, [])
        most = max((_folders_in_common(written, path) for path in named), default=0)
        return [path for path in named if _folders_in_common(written, path) == most]
