"""Change some rows of a table that the user may have edited, and nothing else in it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from soundscene.data.tables.rows import Aliases, as_cell, find_header
from soundscene.data.tables.sheets import read_lines, sheets_of

BYTE_ORDER_MARK = "\ufeff"


class EditedTable:
    """A CSV table's text. Rows are numbered from 1, as in the origins of `read_table`."""

    def __init__(self, path: Path, aliases: Aliases, required: Sequence[str]) -> None:
        self._header = header = find_header(path, sheets_of(path), aliases, required, None)
        self.columns = list(header.columns)
        text = "".join(read_lines(path, encoding="utf-8", newline=""))
        self._mark = BYTE_ORDER_MARK * text.startswith(BYTE_ORDER_MARK)
        self._line_end = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        if not text.endswith(("\r", "\n")):
            text += self._line_end
        self._rows = list(self._split(text.removeprefix(self._mark)))
        self._titles = list(header.cells)

    def _split(self, text: str) -> Iterator[tuple[list[str], str]]:
        """Each row's cells, and its text as it was written."""
        lines, reached = list(io.StringIO(text, newline="")), 0
        reader = csv.reader(lines, delimiter=self._header.sheet.separator, skipinitialspace=True)
        for cells in reader:
            yield cells, "".join(lines[reached : reader.line_num])
            reached = reader.line_num

    def _row(self, cells: Iterable[str]) -> tuple[list[str], str]:
        own, text = list(cells), io.StringIO()
        separator = self._header.sheet.separator
        csv.writer(text, delimiter=separator, lineterminator=self._line_end).writerow(own)
        return own, text.getvalue()

    def add(self, cells: Mapping[str, str]) -> int:
        """In those of its columns that the table has. Gives the new row's number."""
        self._rows.append(self._row(as_cell(cells.get(column, "")) for column in self.columns))
        return len(self._rows)

    def change(self, number: int, column: str, text: str) -> None:
        cells = self._rows[number - 1][0]
        cells = cells + [""] * (len(self.columns) - len(cells))
        cells[self.columns.index(column)] = as_cell(text)
        self._rows[number - 1] = self._row(cells)

    def delete(self, number: int) -> None:
        """The other rows keep their numbers."""
        self._rows[number - 1] = [], ""

    def name_column(self, column: str | None, title: str) -> None:
        """Rename a column, or with `None`, add an empty one."""
        old = list(self._titles)
        at = self.columns.index(column) if column else len(self.columns)
        self.columns[at : at + 1] = self._titles[at : at + 1] = [title]
        # Tables that were pasted together repeat their header.
        for number, (cells, _) in enumerate(self._rows):
            if len(cells) == len(old) and [cell.strip() for cell in cells] == old:
                self._rows[number] = self._row(self._titles)

    @property
    def text(self) -> str:
        return self._mark + "".join(text for _, text in self._rows)


def with_rows_added(
    path: Path, aliases: Aliases, required: Sequence[str], rows: Sequence[Mapping[str, str]]
) -> str:
    table = EditedTable(path, aliases, required)
    for row in rows:
        table.add(row)
    return table.text


def columns_of(path: Path, aliases: Aliases, required: Sequence[str]) -> Sequence[str]:
    return find_header(path, sheets_of(path), aliases, required, None).columns
