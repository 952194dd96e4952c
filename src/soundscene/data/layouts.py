"""Tell which form DATA has, and list its clips."""

from pathlib import Path

from soundscene.audio.find import EXTENSIONS, is_hidden, recordings_under
from soundscene.data.clips import SILENCE, UNKNOWN, Clip, Dataset, clean_label
from soundscene.data.manifest import read_manifest
from soundscene.data.public import read_public
from soundscene.errors import DataError, counted
from soundscene.files import PathLike
from soundscene.progress import log

_FORMS = (
    "Give a folder with a subfolder for each label, or a table with the columns file and label."
)


def read_dataset(data: PathLike) -> Dataset:
    path = Path(data)
    if not path.exists():
        raise DataError(f'"{path}" does not exist. {_FORMS}')
    if path.is_file() and path.suffix.lower() in EXTENSIONS:
        raise DataError(f'"{path}" is a single recording. {_FORMS}')
    if public := read_public(path) or _read_wrapped_public(path):
        return public
    clips = _read_folders(path) if path.is_dir() else read_manifest(path)
    # These are answers that every model gives by itself, so they cannot be learnt as labels.
    kept = tuple(clip for clip in clips if clip.label not in (SILENCE, UNKNOWN))
    if len(kept) < len(clips):
        passed_over = counted(len(clips) - len(kept), "clip")
        log.warning("Passed over %s labelled %s or %s.", passed_over, SILENCE, UNKNOWN)
    if not kept:
        raise DataError(f'"{path}" has no labelled recordings. {_FORMS}')
    return Dataset(path, kept)


def _read_wrapped_public(path: Path) -> Dataset | None:
    """Archives unpack into a folder of their own, inside the one that the user chose."""
    if not path.is_dir():
        return None
    folders = [child for child in path.iterdir() if child.is_dir() and not is_hidden(child.name)]
    return read_public(folders[0]) if len(folders) == 1 else None


def _read_folders(root: Path) -> list[Clip]:
    clips, loose = [], 0
    for path in recordings_under(root):
        relative = path.relative_to(root)
        if len(relative.parts) > 1:
            label = clean_label(relative.parts[0])
            clips.append(Clip(path=path, name=relative.as_posix(), label=label))
        else:
            loose += 1
    if loose and clips:
        log.warning('Passed over %s in no label\'s folder of "%s".', counted(loose, "file"), root)
    return clips
