"""Which files in a folder are recordings."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from soundscene.errors import AudioError
from soundscene.files import PathLike

EXTENSIONS = frozenset(
    ".3g2 .3ga .3gp .aac .ac3 .aif .aifc .aiff .amr .ape .au .avi .bwf .caf .flac .m4a .m4b .m4v "
    ".mka .mkv .mov .mp2 .mp3 .mp4 .mts .oga .ogg .opus .rf64 .w64 .wav .wave .weba .webm .wma "
    ".wmv .wv".split()
)
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir"})


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def recordings_under(folder: Path, ancestors: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every recording below `folder`, in the order of their names. Links are followed."""
    if (real := folder.resolve()) in ancestors:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise AudioError(f'the folder "{folder}" cannot be read: {error.strerror}.') from error
    for entry in entries:
        if is_hidden(entry.name):
            continue
        path = folder / entry.name
        if entry.is_dir():
            yield from recordings_under(path, (*ancestors, real))
        elif path.suffix.lower() in EXTENSIONS:
            yield path


def find_recordings(inputs: PathLike | Iterable[PathLike]) -> list[Path]:
    """Named files as they are, and the recordings in named folders."""
    paths = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))
    found = [
        file for path in paths for file in (recordings_under(path) if path.is_dir() else [path])
    ]
    if not found:
        names = ", ".join(f'"{path}"' for path in paths)
        raise AudioError(f"there are no recordings in {names or 'the list'}. Check the path.")
    return found
