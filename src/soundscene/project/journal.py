"""Every change that soundscene has made to labels.csv, a line for each saving.

A spreadsheet saves the file as it was when it was opened, and so drops the answers given since.
The header of labels.csv therefore names its revision, which is how long this journal was at the
time. Whatever the journal has beyond that is missing from the file, and is done again.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

JOURNAL = ".labels.journal"


@dataclass(frozen=True)
class Change:
    """The row of one stretch goes from `before` to `after`. `None` stands for no row.

    `key` is that of its recording, if the index has it. `cells` are the user's own columns.
    """

    file: str
    key: str
    start: float
    end: float | None
    is_check: bool
    before: str | None = None
    after: str | None = None
    cells: Mapping[str, str] = field(default_factory=dict)

    @property
    def place(self) -> object:
        return self.key or self.file, round(self.start, 2), round(self.end or 0, 2), self.is_check

    def inverse(self) -> "Change":
        return replace(self, before=self.after, after=self.before)


def latest_revision(project: Path) -> int:
    path = project / JOURNAL
    return path.stat().st_size if path.exists() else 0


def savings_since(project: Path, revision: int) -> Iterator[list[Change]]:
    if revision >= latest_revision(project):
        return
    with (project / JOURNAL).open("rb") as file:
        file.seek(revision)
        for line in file:
            # A kill can leave half a line. Its answers were never reported as saved.
            with suppress(ValueError, TypeError):
                yield [Change(**record) for record in json.loads(line)]


@contextmanager
def journalled(project: Path, changes: Sequence[Change]) -> Iterator[int]:
    """Yield the new revision. If the block fails, the changes are taken back."""
    with (project / JOURNAL).open("ab") as file:
        before = file.tell()
        try:
            if changes:
                file.write(b"\n" + json.dumps([vars(change) for change in changes]).encode())
                file.flush()
                os.fsync(file.fileno())
            yield file.tell()
        except BaseException:
            file.truncate(before)
            raise
