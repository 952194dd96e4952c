"""The checksums of the outputs written on this machine, which tell whether one was edited.

They are kept in the cache, so that nothing is added to the user's folders. Without them, only a
file's content can tell its origin.
"""

import hashlib
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from soundscene.errors import OutputError
from soundscene.files import cache_folder, digest

_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS outputs (place TEXT, checksum TEXT, kind TEXT, UNIQUE (place, checksum));
CREATE INDEX IF NOT EXISTS by_checksum ON outputs (checksum);
"""


def remember(draft: Path, path: Path, kind: str) -> None:
    """Called before `draft` becomes `path`, so that a kill in between leaves both known."""
    _query("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)", _place(path), _checksum(draft), kind)


def kind_written(path: Path) -> str | None:
    """The kind of the output that had exactly this content, wherever it was written."""
    row = _query("SELECT kind FROM outputs WHERE checksum = ?", _checksum(path))
    return row[0] if row else None


def was_written_at(path: Path) -> bool:
    return bool(_query("SELECT 1 FROM outputs WHERE place = ?", _place(path)))


def _place(path: Path) -> str:
    return digest(str(path.resolve()))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def _query(statement: str, *values: str) -> Any:
    """The first row. A cache that cannot be used must not cost the output itself."""
    with suppress(sqlite3.Error, OutputError):
        location = cache_folder("outputs") / "history.sqlite"
        with closing(sqlite3.connect(location, isolation_level=None)) as database:
            database.executescript(_SCHEMA)
            return database.execute(statement, values).fetchone()
    return None
