"""Results kept on disk as they come, so that an interrupted run can go on."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from soundscene.errors import OutputError


class Journal:
    """One entry for each file, valid for one `version` of it. Without a path, it is temporary."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        with self._storing():
            try:
                self._open()
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                    raise
                self.discard()
                self._open()

    def _open(self) -> None:
        self._database = sqlite3.connect(self.path or "", isolation_level=None, timeout=1)
        self._database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = 1;"
            "CREATE TABLE IF NOT EXISTS entries (file BLOB PRIMARY KEY, version TEXT, entry TEXT);"
        )

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            is_busy = error.sqlite_errorname == "SQLITE_BUSY"
            advice = "Wait for the other run" if is_busy else "Free some space"
            raise OutputError(
                f'cannot write the journal "{self.path}": {error}. '
                f"{advice} and repeat the command; it resumes."
            ) from error

    def has(self, file: Path, version: str) -> bool:
        query = "SELECT 1 FROM entries WHERE file = ? AND version = ?"
        with self._storing():
            return bool(self._database.execute(query, (os.fsencode(file), version)).fetchone())

    def put(self, file: Path, version: str | None, entry: Any) -> None:
        """An entry without a version is done again by the next run."""
        row = (os.fsencode(file), version, json.dumps(entry))
        with self._storing():
            self._database.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", row)

    def get(self, file: Path) -> Any:
        query = "SELECT entry FROM entries WHERE file = ?"
        with self._storing():
            return json.loads(self._database.execute(query, (os.fsencode(file),)).fetchone()[0])

    def close(self) -> None:
        self._database.close()

    def discard(self) -> None:
        self.close()
        if self.path:
            for suffix in ("", "-wal"):
                self.path.with_name(self.path.name + suffix).unlink(missing_ok=True)
