"""Change an index. Whenever this stops, the catalogue tells only of rows that are on the disk."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from uuid import uuid4

from soundscene.arrays import Floats, Ints
from soundscene.files import writing
from soundscene.index.entries import Entry
from soundscene.index.folder import INDEX
from soundscene.index.space import Space
from soundscene.index.store import (
    CATALOGUE,
    COLUMNS,
    ENCODER,
    NAMES,
    Index,
    connected,
    row_files,
    stated_facts,
)

_TABLES = (
    "create table facts (name text primary key, value)",
    f"create table recordings ({', '.join(COLUMNS)}, primary key (key))",
    "create table levels (key text primary key, energies blob)",
    "create table former_files (file blob primary key, key text)",
)
# The rows of removed recordings are cleared away once they are this share of all.
MOST_UNUSED_SHARE = 0.2


@dataclass(frozen=True)
class Encoded:
    """A recording as a worker hands it over."""

    entry: Entry
    vectors: Ints
    scales: Floats
    energies: Floats
    damage: tuple[str, ...] = ()


def create_index(project: Path, space: Space) -> None:
    """The folder appears whole, or not at all."""
    draft = project / f".{INDEX}.draft"
    shutil.rmtree(draft, ignore_errors=True)
    with writing(project):
        draft.mkdir()
        _append(draft / ENCODER, [space.encoder])
        for path in (draft / CATALOGUE, *row_files(project, 0)):
            (draft / path.name).touch()
        with connected(project, draft) as database:
            for statement in _TABLES:
                database.execute(statement)
            _state(
                database,
                encoder=space.digest,
                window=json.dumps(asdict(space.window)),
                width=space.width,
                whitening=space.whitening.astype("<f4").tobytes(),
                generation=0,
                rows=0,
            )
        draft.rename(project / INDEX)


def add_recordings(project: Path, recordings: Sequence[Encoded]) -> None:
    """One whose key is there already takes the old one's place."""
    with connected(project) as database:
        facts = stated_facts(database)
    row, (vectors, scales) = facts["rows"], row_files(project, facts["generation"])
    with writing(project):
        _append(vectors, (each.vectors.tobytes() for each in recordings), row * facts["width"])
        _append(scales, (each.scales.astype("<f4").tobytes() for each in recordings), row * 4)
    with connected(project) as database:
        for each in recordings:
            _put(database, replace(each.entry, first_row=row))
            energies = each.energies.astype("<f4").tobytes()
            database.execute("replace into levels values (?, ?)", [each.entry.key, energies])
            row += each.entry.windows
        _state(database, rows=row)


def move_recordings(project: Path, moves: Sequence[tuple[Entry, Entry]]) -> None:
    """Each pair is an entry as it was, and as it is."""
    with connected(project) as database:
        for old, new in moves:
            former = [os.fsencode(old.file), old.key]
            database.execute("replace into former_files values (?, ?)", former)
            _put(database, new)
        _state(database)


def remove_recordings(project: Path, entries: Sequence[Entry]) -> None:
    with connected(project) as database:
        for table in ("recordings", "levels", "former_files"):
            database.executemany(f"delete from {table} where key = ?", [[e.key] for e in entries])
        _state(database)


def compact(index: Index) -> None:
    """Copy the rows that are in use to new files, if that is worth it."""
    project, used = index.project, sum(entry.windows for entry in index.entries)
    generation = index.facts["generation"]
    if used < (1 - MOST_UNUSED_SHARE) * index.rows:
        generation, row = generation + 1, 0
        with writing(project):
            reads = index.vectors, index.scales
            for path, read in zip(row_files(project, generation), reads, strict=True):
                _append(path, (read(entry.rows).tobytes() for entry in index.entries))
        with connected(project) as database:
            for entry in index.entries:
                _put(database, replace(entry, first_row=row))
                row += entry.windows
            _state(database, generation=generation, rows=row)
    for path in (*(project / INDEX).glob("vectors-*"), *(project / INDEX).glob("scales-*")):
        # Windows keeps a file that a search still has open. It goes the next time.
        with suppress(OSError):
            if path not in row_files(project, generation):
                path.unlink()


def _append(path: Path, pieces: Iterable[bytes], after: int = 0) -> None:
    """Whatever a stopped run left beyond the first `after` bytes is cut off first."""
    with path.open("ab") as file:
        if path.stat().st_size > after:
            file.truncate(after)
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())


def _put(database: sqlite3.Connection, entry: Entry) -> None:
    values = [os.fsencode(getattr(entry, c)) if c in NAMES else getattr(entry, c) for c in COLUMNS]
    database.execute(f"replace into recordings values ({', '.join('?' * len(values))})", values)


def _state(database: sqlite3.Connection, **facts: object) -> None:
    """Readers know by the revision that something has changed."""
    stated = (facts | {"revision": uuid4().hex}).items()
    database.executemany("replace into facts values (?, ?)", stated)
