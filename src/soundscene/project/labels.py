"""labels.csv: the user's answers. A spreadsheet may edit it at any time."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from filelock import FileLock

from soundscene.data.clips import CHECK, Clip
from soundscene.data.readers.file_index import FileIndex
from soundscene.data.readers.manifest import COLUMNS, listed_clips
from soundscene.data.readers.tag_columns import TAGS
from soundscene.data.tables.editing import EditedTable, columns_of
from soundscene.errors import DataError, OutputError, counted, some_of
from soundscene.files import absolute, open_text, replacing, writing
from soundscene.index.entries import Entry
from soundscene.index.folder import LABELS
from soundscene.index.store import Index
from soundscene.progress import log
from soundscene.project.journal import Change, journalled, latest_revision, savings_since

RECORDING = "recording_key"
HEADER = ("file", "start", "end", "label", "purpose", RECORDING)
_ALIASES = {**COLUMNS, **{name: (name.replace("_", ""),) for name in HEADER if name not in COLUMNS}}
_REVISION = re.compile(r"revision[_ .](\d{1,18})", re.IGNORECASE)


def start_labels(project: Path) -> None:
    with writing(project), (project / LABELS).open("a", encoding="utf-8") as file:
        if not file.tell():
            file.write(",".join([*HEADER, f"revision_{latest_revision(project)}"]) + "\n")


def label_columns(project: Path) -> Sequence[str]:
    path = project / LABELS
    return columns_of(path, _ALIASES, ("file",)) if path.exists() else HEADER


def _revision_column(columns: Sequence[str]) -> re.Match[str] | None:
    return next(filter(None, map(_REVISION.fullmatch, columns)), None)


def _lock(project: Path) -> AbstractContextManager[object]:
    """Readers take it too, since they open the file once for its header and again for its rows."""
    return FileLock(project / f".{LABELS}.lock") if os.access(project, os.W_OK) else nullcontext()


def read_labels(index: Index) -> list[tuple[Clip, Entry | None]]:
    """Each row, and its recording if the index has that. Its path is where that is now."""
    with _lock(index.project):
        column = _revision_column(label_columns(index.project))
        if not column or int(column[1]) >= latest_revision(index.project):
            return list(_listed(index))
    change_labels(index)
    with _lock(index.project):
        return list(_listed(index))


def _listed(index: Index) -> Iterator[tuple[Clip, Entry | None]]:
    path = index.project / LABELS
    files = cache(lambda: FileIndex(entry.path for entry in index.entries))
    for clip in _clips_of(path, path.read_bytes()) if path.exists() else ():
        keyed = index.by_key.get(clip.columns.get(RECORDING, ""))
        # A row that was copied to another file may still have the old one's key.
        entry = keyed if keyed and keyed.path.name == clip.path.name else None
        entry = entry or index.by_file.get(str(absolute(clip.path)))
        if entry is None and not clip.path.is_file():
            if len(found := files().ending_in(clip.name)) > 1:
                raise DataError(
                    f'{clip.origin}: "{clip.name}" could be {some_of(map(str, found))}. '
                    "Write its folder too."
                )
            entry = index.by_file[str(found[0])] if found else None
        columns = {
            name: cell
            for name, cell in clip.columns.items()
            if name != RECORDING and not _REVISION.fullmatch(name)
        }
        yield replace(clip, path=entry.path if entry else clip.path, columns=columns), entry


@lru_cache(maxsize=1)
def _clips_of(path: Path, content: bytes) -> list[Clip]:
    """The studio reads each version of the file twice: to show it, and to change it."""
    return listed_clips(path, may_be_empty=True)


def as_unchanged(clip: Clip, entry: Entry | None) -> Change:
    """A row as a change that leaves it as it is."""
    label = clip.label if clip.label_column else clip.columns.get(TAGS, "")
    cells = {**clip.columns, "group": clip.group or "", "fold": clip.fold}
    own = {name: cell for name, cell in cells.items() if cell and name != TAGS}
    file, key = (entry.file, entry.key) if entry else (str(absolute(clip.path)), "")
    return Change(file, key, clip.start, clip.end, clip.is_check, label, label, own)


def change_labels(
    index: Index,
    plan: Callable[[list[Change]], Iterable[Change]] = lambda rows: (),
    *,
    label_column: str | None = None,
) -> int | None:
    """Make the changes that `plan` gives for the rows as they are. They are then on the disk.

    Whatever else the file holds stays as it is. Gives the revision that they were made to, by
    which they can be undone, or `None` if there were none.
    """
    project, path = index.project, index.project / LABELS
    with writing(project), _lock(project):
        start_labels(project)
        rows, before = _Rows(index), latest_revision(project)
        if column := _revision_column(rows.table.columns):
            missed = (each for own in savings_since(project, int(column[1])) for each in own)
            if count := sum(map(rows.apply, missed)):
                message = "%s was saved from an older copy. Its edits are kept, and %s put back."
                log.info(message, LABELS, counted(count, "later answer"))
        changes = [change for change in list(plan(rows.all())) if rows.apply(change)]
        if label_column and label_column not in rows.table.columns:
            rows.table.name_column(rows.label_column, label_column)
        with journalled(project, changes) as revision:
            rows.table.name_column(column and column[0], f"revision_{revision}")
            _save(path, rows.table.text)
    return before if changes else None


def _save(path: Path, text: str) -> None:
    try:
        with replacing(path) as draft, open_text(draft) as stream:
            stream.write(text)
    except OutputError as error:
        if isinstance(error.__cause__, PermissionError):
            raise OutputError(
                f'"{path}" may not be written. If a spreadsheet has it open, close that.'
            ) from error
        raise


class _Rows:
    """The file's table, with the numbers of its rows by their place."""

    def __init__(self, index: Index) -> None:
        self._path = index.project / LABELS
        self.table = EditedTable(self._path, _ALIASES, ("file",))
        self.label_column = TAGS if "label" not in self.table.columns else "label"
        self._by_place: dict[object, dict[int, Change]] = defaultdict(dict)
        for clip, entry in _listed(index):
            row = as_unchanged(clip, entry)
            self._by_place[row.place][int(clip.origin.rpartition(" ")[2])] = row

    def all(self) -> list[Change]:
        return [row for own in self._by_place.values() for row in own.values()]

    def apply(self, change: Change) -> bool:
        """Only if the row is still as the change expects, so the user's own edits win."""
        own = self._by_place[change.place]
        number = next((n for n, row in own.items() if row.after == change.before), None)
        if change.before == change.after or (change.before is not None and number is None):
            return False
        if number is None:
            number = self.table.add(self._cells(change))
        elif change.after is None:
            self.table.delete(number)
            del own[number]
            return True
        else:
            self.table.change(number, self.label_column, change.after)
        own[number] = replace(change, before=change.after)
        return True

    def _cells(self, change: Change) -> dict[str, str]:
        cells = {"file": change.file, self.label_column: change.after or ""}
        cells |= {"purpose": CHECK} if change.is_check else {}
        cells |= {"start": f"{change.start:.10g}"} if change.start or change.end else {}
        cells |= {"end": f"{change.end:.10g}"} if change.end else {}
        if lost := sorted(set(cells) - set(self.table.columns)):
            raise DataError(f'"{self._path}" has no column {some_of(lost)}. Add it to the header.')
        return {**change.cells, **cells, RECORDING: change.key}
