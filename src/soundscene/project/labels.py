"""labels.csv: the user's answers. It is only ever appended to, and a spreadsheet may edit it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from soundscene.data.clips import Clip
from soundscene.data.readers.file_index import FileIndex
from soundscene.data.readers.manifest import COLUMNS, listed_clips
from soundscene.data.tables.appending import columns_of, with_rows_added
from soundscene.errors import DataError, some_of
from soundscene.files import absolute, open_text, replacing, writing
from soundscene.index.entries import Entry
from soundscene.index.folder import LABELS
from soundscene.index.store import Index

RECORDING = "recording_key"
HEADER = ("file", "start", "end", "label", "purpose", RECORDING)
_ALIASES = {**COLUMNS, **{name: (name.replace("_", ""),) for name in HEADER if name not in COLUMNS}}


def start_labels(project: Path) -> None:
    with writing(project), (project / LABELS).open("a", encoding="utf-8") as file:
        if not file.tell():
            file.write(",".join(HEADER) + "\n")


def add_labels(project: Path, rows: Sequence[Mapping[str, str]]) -> None:
    """They are on the disk when this returns. Whatever else the file holds stays as it is."""
    path = project / LABELS
    with writing(project), FileLock(project / f".{LABELS}.lock"):
        start_labels(project)
        columns = set(columns_of(path, _ALIASES, ("file",)))
        name = "label" if "label" in columns else "tags"
        rows = [{name if key == "label" else key: v for key, v in row.items()} for row in rows]
        if lost := {key for row in rows for key, v in row.items() if v} - columns - {RECORDING}:
            raise DataError(
                f'"{path}" has no column {some_of(sorted(lost))}. Add it to the header.'
            )
        with replacing(path) as draft, open_text(draft) as stream:
            stream.write(with_rows_added(path, _ALIASES, ("file",), rows))


def read_labels(index: Index) -> Iterator[tuple[Clip, Entry | None]]:
    """Each row, and its recording if the index has that. Its path is where that is now."""
    by_key, path = {entry.key: entry for entry in index.entries}, index.project / LABELS
    files = FileIndex(entry.path for entry in index.entries)
    for clip in listed_clips(path, may_be_empty=True) if path.exists() else ():
        keyed = by_key.get(clip.columns.get(RECORDING, ""))
        # A row that was copied to another file may still have the old one's key.
        entry = keyed if keyed and keyed.path.name == clip.path.name else None
        entry = entry or index.by_file.get(str(absolute(clip.path)))
        if entry is None and not clip.path.is_file():
            if len(found := files.ending_in(clip.name)) > 1:
                raise DataError(
                    f'{clip.origin}: "{clip.name}" could be {some_of(map(str, found))}. '
                    "Write its folder too."
                )
            entry = index.by_file[str(found[0])] if found else None
        columns = {name: cell for name, cell in clip.columns.items() if name != RECORDING}
        yield replace(clip, path=entry.path if entry else clip.path, columns=columns), entry
