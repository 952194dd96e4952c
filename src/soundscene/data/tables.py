"""Tables as people save them: any usual separator, a title on top, empty rows, or a workbook."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from soundscene.errors import DataError, some_of

MOST_ROWS = 2_000_000
MOST_BYTES = 1 << 30
HEADER_SEARCH_ROWS = 50
_SEPARATORS = ",\t;|"
# What a spreadsheet would run as a formula, also behind quotes that guard against that.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

Aliases = Mapping[str, Sequence[str]]
FILE_NAMES = (
    "file", "filename", "filepath", "path", "audio", "audiofile", "audiopath", "fname",
    "slicefilename", "recording", "clip", "wav",
)  # fmt: skip
LABEL_NAMES = ("label", "scenelabel", "scene", "class", "classname", "category", "target")


def as_cell(text: str) -> str:
    """Keep a spreadsheet from running `text`. Reading a table undoes it."""
    return f"'{text}" if _FORMULA.match(text) else text


def _from_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def fold_name(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


@dataclass(frozen=True)
class Row:
    """`cells` holds known columns under their usual names, and others under their headers."""

    origin: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def text(self, column: str) -> str:
        if not self[column]:
            raise DataError(f"{self.origin}: the {column} is empty. Fill it in, or delete the row.")
        return self[column]

    def number(self, column: str) -> float:
        try:
            value = float(self.text(column).replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise DataError(
                f'{self.origin}: the {column} "{self[column]}" is not a plain number. '
                "Write it like 12.5, with no unit and no thousands separator."
            )
        return value


def read_table(
    path: Path,
    aliases: Aliases,
    required: Sequence[str],
    headerless: Callable[[list[str]], Sequence[str] | None] = lambda cells: None,
    *,
    may_be_empty: bool = False,
) -> list[Row]:
    """Read the rows under the first header that has every `required` column.

    Without one, `headerless` may name the columns from the cells of a first row.
    """
    try:
        readings = _readings(path)
        for find_header in (_named_header(aliases, required), headerless):
            for reading in readings:
                rows = _filled(reading())
                for number, cells in islice(rows, HEADER_SEARCH_ROWS):
                    if header := find_header(cells):
                        first = [(number, cells)] if find_header is headerless else []
                        table = _rows(path, header, cells, first, rows)
                        if not (table or may_be_empty):
                            raise DataError(f'"{path}" has a header but no rows. Add some.')
                        return table
        found = next(_filled(readings[0]()), (0, []))[1]
    except csv.Error as error:
        raise DataError(f'"{path}" is not a table: {error}. Check its quotes.') from error
    if not found:
        raise DataError(f'"{path}" is empty. It needs the columns {", ".join(required)}.')
    raise DataError(
        f'"{path}" has no header with the columns {" and ".join(required)}; it starts with '
        f"{some_of(cell[:40] for cell in found)}. Name the columns in its first row."
    )


def read_text(path: Path) -> str:
    _check_file(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(f'"{path}" is not UTF-8 text. Save it as "CSV UTF-8" or .xlsx.') from error
    except OSError as error:
        raise DataError(f'"{path}" cannot be read: {error.strerror}.') from error


def _check_file(path: Path) -> None:
    if not path.exists():
        raise DataError(f'"{path}" does not exist. Check the path.')
    if path.stat().st_size > MOST_BYTES:
        raise DataError(f'"{path}" is over {MOST_BYTES >> 30} GiB, the limit for a table.')


def _readings(path: Path) -> list[Callable[[], Iterable[Sequence[str]]]]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return [sheet.copy for sheet in _sheets(path)] or [list]
    text = read_text(path)

    def split_at(separator: str) -> Callable[[], Iterable[Sequence[str]]]:
        return lambda: csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)

    return [split_at(separator) for separator in _SEPARATORS]


def _sheets(path: Path) -> list[list[list[str]]]:
    import openpyxl

    _check_file(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise ValueError(f"it unpacks to over {MOST_BYTES >> 30} GiB")
        with path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()
            return [
                [["" if value is None else str(value) for value in row] for row in sheet.values]
                for sheet in book.worksheets
            ]
    except Exception as error:  # openpyxl lets its XML and ZIP libraries' errors through.
        raise DataError(
            f'"{path}" cannot be read as a workbook: {error}. Save it again.'
        ) from error


def _filled(rows: Iterable[Sequence[str]]) -> Iterator[tuple[int, list[str]]]:
    for number, row in enumerate(rows, start=1):
        if any(cells := [_from_cell(cell.strip()) for cell in row]):
            yield number, cells


def _named_header(
    aliases: Aliases, required: Sequence[str]
) -> Callable[[list[str]], Sequence[str] | None]:
    def find(cells: list[str]) -> Sequence[str] | None:
        header, folded = list(cells), [fold_name(cell) for cell in cells]
        for column, names in aliases.items():
            if name := next((name for name in names if name in folded), None):
                header[folded.index(name)] = column
        return header if set(required) <= set(header) else None

    return find


def _rows(
    path: Path,
    header: Sequence[str],
    header_cells: list[str],
    first: list[tuple[int, list[str]]],
    rest: Iterator[tuple[int, list[str]]],
) -> list[Row]:
    if repeated := {name for name in header if name and header.count(name) > 1}:
        raise DataError(f'"{path}" has the column {some_of(repeated)} twice. Rename or delete one.')
    width = max(index for index, name in enumerate(header) if name) + 1
    rows = []
    for number, cells in (*first, *islice(rest, MOST_ROWS + 1)):
        origin = f"{path.name}, row {number}"
        is_comment = cells[0].startswith("#") and not any(cells[1:])
        if is_comment or (cells == header_cells and not first):
            continue
        if any(cells[max(width, len(header_cells)) :]):
            raise DataError(
                f"{origin}: there are more cells than the {width} columns. "
                "Put quotes around a value that holds the separator."
            )
        rows.append(Row(origin, {k: v for k, v in zip(header, cells, strict=False) if k}))
    if len(rows) > MOST_ROWS:
        raise DataError(f'"{path}" has over {MOST_ROWS:,} rows, which is the limit.')
    return rows
