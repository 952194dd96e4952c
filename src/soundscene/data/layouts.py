"""Tell which form DATA has, and list its clips."""

from pathlib import Path

from soundscene.audio.find import EXTENSIONS, is_hidden, recordings_under
from soundscene.data.clips import SILENCE, UNKNOWN, Clip, Dataset, clean_label
from soundscene.data.manifest import read_manifest
from soundscene.data.public import read_public
from soundscene.data.tracks import find_tracks, read_track
from soundscene.errors import DataError, counted
from soundscene.files import PathLike
from soundscene.progress import log

_FORMS = (
    "Give a folder with a subfolder for each label, or a table with the columns file and label."
)


def read_dataset(data: PathLike | Dataset) -> Dataset:
    if isinstance(data, Dataset):
        return data
    path = Path(data)
    if not path.exists():
        raise DataError(f'"{path}" does not exist. {_FORMS}')
    if public := read_public(path) or _read_wrapped_public(path):
        return public
    if path.is_dir():
        clips = _read_folder(path, list(recordings_under(path)))
    elif path.suffix.lower() in EXTENSIONS:
        clips = _read_folder(path.parent, [path])
    else:
        clips = read_manifest(path)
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


def _read_folder(root: Path, recordings: list[Path]) -> list[Clip]:
    names = {path: path.relative_to(root).as_posix() for path in recordings}
    tracks = find_tracks(recordings)
    marked = [
        clip
        for path, own in tracks.items()
        for each in own
        for clip in read_track(each, path, names[path])
    ]
    filed = [
        Clip(path=path, name=name, label=clean_label(name.partition("/")[0]))
        for path, name in names.items()
        if "/" in name and path not in tracks
    ]
    # Beside label files, folders are more often cards or days, unless they bear the labels' names.
    if marked and not {clip.label for clip in marked} & {clip.label for clip in filed}:
        filed = []
    if (marked or filed) and (unlabelled := len(recordings) - len(tracks) - len(filed)):
        lack = "with no label file beside it" if marked else "in no label's folder"
        log.warning('Passed over %s of "%s" %s.', counted(unlabelled, "recording"), root, lack)
    return filed + marked
