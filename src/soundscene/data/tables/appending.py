"""Add rows to a table that the user may have edited, and change nothing else in it."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from soundscene.data.tables.rows import Aliases, as_cell, find_header
from soundscene.data.tables.sheets import read_lines, sheets_of


def with_rows_added(
    path: Path, aliases: Aliases, required: Sequence[str], rows: Sequence[Mapping[str, str]]
) -> str:
    """The text of a CSV table as it is, then `rows`, in those of their columns that it has."""
    header = find_header(path, sheets_of(path), aliases, required, None)
    text = "".join(read_lines(path, encoding="utf-8", newline=""))
    line_end = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    added = io.StringIO()
    if not text.endswith(("\r", "\n")):
        added.write(line_end)
    csv.writer(added, delimiter=header.sheet.separator, lineterminator=line_end).writerows(
        [as_cell(row.get(column, "")) for column in header.columns] for row in rows
    )
    return text + added.getvalue()


def columns_of(path: Path, aliases: Aliases, required: Sequence[str]) -> Sequence[str]:
    return find_header(path, sheets_of(path), aliases, required, None).columns
