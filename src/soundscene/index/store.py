"""Read an index: a SQLite catalogue of recordings, and flat files with a row for each window.

Rows are appended before the catalogue tells of them, so a reader never meets half a recording.
"""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from soundscene.arrays import Floats, Ints
from soundscene.audio.levels import Levels
from soundscene.audio.windows import Window
from soundscene.errors import DataError, OutputError
from soundscene.files import absolute
from soundscene.index.entries import Entry
from soundscene.index.folder import INDEX, DamagedIndexError, Plan
from soundscene.index.space import Space

CATALOGUE, ENCODER = "catalogue.sqlite", "encoder.onnx"
COLUMNS = tuple(each.name for each in fields(Entry))
# A file's name need not be UTF-8, which SQLite's text must be.
NAMES = ("file", "identity", "recorder")
WAIT_SECONDS = 60
# Vectors that stay mapped are searched twice as fast the next time. More than this would take a
# laptop's memory, so they are mapped piece by piece.
MOST_KEPT_BYTES = 640 << 20


@contextmanager
def connected(project: Path, folder: Path | None = None) -> Iterator[sqlite3.Connection]:
    """One transaction. `folder` is that of an index which is still being made."""
    address = f"{absolute((folder or project / INDEX) / CATALOGUE).as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(address, WAIT_SECONDS, uri=True)) as database, database:
            database.execute("begin")
            yield database
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY")):
            raise OutputError(f'cannot write "{project}": {error}. Free some space.') from error
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise DataError(f'"{project}" is held by another program. Close that.') from error
        raise DamagedIndexError(project, error) from error


def row_files(project: Path, generation: int) -> tuple[Path, Path]:
    """The vectors as int8 `[rows, width]`, and their inverse lengths as float32."""
    return (
        project / INDEX / f"vectors-{generation}.i8",
        project / INDEX / f"scales-{generation}.f32",
    )


def stated_facts(database: sqlite3.Connection) -> dict[str, Any]:
    return dict(database.execute("select name, value from facts"))


class Index:
    """The index as it stood when it was opened. Its entries are in the order of their rows."""

    def __init__(self, project: Path) -> None:
        self.project, self.plan = project, Plan.read(project)
        if not (project / INDEX).exists():
            raise DataError(f'"{project}" has no recordings yet. Add some with "soundscene index".')
        try:
            with connected(project) as database:
                self.facts = stated_facts(database)
                query = f"select {', '.join(COLUMNS)} from recordings order by first_row"
                self.entries = list(map(_entry, database.execute(query)))
            self.rows, self.width = int(self.facts["rows"]), int(self.facts["width"])
            self._files = row_files(project, int(self.facts["generation"]))
            for path, row_bytes in zip(self._files, (self.width, 4), strict=True):
                if path.stat().st_size < self.rows * row_bytes:
                    raise ValueError(f"{path.name} is cut short")
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise DamagedIndexError(project, error) from error

    @property
    def revision(self) -> str:
        """Changes whenever the index does."""
        return str(self.facts["revision"])

    def refreshed(self) -> Self:
        with connected(self.project) as database:
            is_same = stated_facts(database) == self.facts
        return self if is_same else type(self)(self.project)

    @cached_property
    def space(self) -> Space:
        try:
            whitening = np.frombuffer(self.facts["whitening"], "<f4").reshape(self.width, -1)
            window = Window(**json.loads(self.facts["window"]))
            space = Space((self.project / INDEX / ENCODER).read_bytes(), window, whitening)
            if space.digest != self.facts["encoder"]:
                raise ValueError(f"{ENCODER} has changed")
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise DamagedIndexError(self.project, error) from error
        return space

    @cached_property
    def first_rows(self) -> Ints:
        return np.array([entry.first_row for entry in self.entries], int)

    @cached_property
    def in_order(self) -> list[Entry]:
        """By their paths, since workers finish in any order."""
        return sorted(self.entries, key=lambda entry: entry.path.parts)

    @cached_property
    def unused_rows(self) -> list[slice]:
        """Those of recordings that were removed or have changed."""
        ends = [0, *(entry.rows.stop for entry in self.entries)]
        gaps = zip(ends, [*self.first_rows.tolist(), self.rows], strict=True)
        return [slice(end, start) for end, start in gaps if end < start]

    @cached_property
    def by_key(self) -> dict[str, Entry]:
        return {entry.key: entry for entry in self.entries}

    @cached_property
    def by_file(self) -> dict[str, Entry]:
        """By each path that a recording has or had. The latest recording at a path wins."""
        by_key = self.by_key
        with connected(self.project) as database:
            moves = database.execute("select file, key from former_files").fetchall()
        former = {os.fsdecode(file): by_key[key] for file, key in moves if key in by_key}
        return former | {entry.file: entry for entry in self.entries}

    def vectors(self, rows: slice) -> Ints:
        """`[rows, width]`, mapped from the file."""
        if self.rows * self.width <= MOST_KEPT_BYTES:
            return self._all_vectors[rows]
        vectors: Ints = self._mapped(self._files[0], np.int8, rows, self.width)
        return vectors

    def vectors_at(self, rows: Ints) -> Ints:
        """`[rows, width]`, copied."""
        if not len(rows):
            return np.zeros((0, self.width), np.int8)
        first = int(rows.min())
        return self.vectors(slice(first, int(rows.max()) + 1))[rows - first]

    @cached_property
    def _all_vectors(self) -> Ints:
        vectors: Ints = self._mapped(self._files[0], np.int8, slice(0, self.rows), self.width)
        return vectors

    def scales(self, rows: slice) -> Floats:
        scales: Floats = self._mapped(self._files[1], np.dtype("<f4"), rows, 1)[:, 0]
        return scales

    def _mapped(self, path: Path, dtype: Any, rows: slice, width: int) -> Any:
        offset = rows.start * width * np.dtype(dtype).itemsize
        try:
            return np.asarray(np.memmap(path, dtype, "r", offset, (rows.stop - rows.start, width)))
        except FileNotFoundError as error:
            raise DataError(
                f'recordings were just removed from "{self.project}". Retry.'
            ) from error

    def levels(self, entries: list[Entry]) -> Iterator[Levels]:
        with connected(self.project) as database:
            query = "select energies from levels where key = ?"
            found = [database.execute(query, [entry.key]).fetchone() for entry in entries]
        for entry, row in zip(entries, found, strict=True):
            if row is None:
                raise DataError(f'"{entry.file}" was just removed from "{self.project}". Retry.')
            yield Levels(entry.sample_rate, entry.samples, np.frombuffer(row[0], "<f4"))


def _entry(row: tuple[Any, ...]) -> Entry:
    values = dict(zip(COLUMNS, row, strict=True))
    for name in NAMES:
        values[name] = os.fsdecode(values[name])
    return Entry(**values)
