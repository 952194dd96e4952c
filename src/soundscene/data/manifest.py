"""DATA as a table of files and labels."""

import re
from pathlib import Path

from soundscene.audio.find import EXTENSIONS
from soundscene.data.clips import Clip, clean_label
from soundscene.data.tables import FILE_NAMES, LABEL_NAMES, Row, read_table
from soundscene.errors import DataError

COLUMNS = {
    "file": FILE_NAMES,
    "label": LABEL_NAMES,
    "group": ("group", "groupid", "identifier", "fsid", "srcfile"),
    "fold": ("fold",),
    "start": ("start", "starts", "startsec", "startseconds", "starttime", "onset", "begin"),
    "end": ("end", "ends", "endsec", "endseconds", "endtime", "stop"),
    "offset": ("offset",),
}


def dcase_columns(cells: list[str]) -> list[str] | None:
    """Name the columns of a DCASE list, which has no header and starts with a file."""
    if not 2 <= len(cells) <= 3 or Path(cells[0]).suffix.lower() not in EXTENSIONS:
        return None
    return ["file", "label", "group"][: len(cells)]


def read_rows(path: Path) -> list[Row]:
    return read_table(path, COLUMNS, ("file", "label"), dcase_columns)


def file_name(row: Row) -> str:
    if "\0" in row["file"]:
        raise DataError(f"{row.origin}: the file's name holds a NUL. Save the table again.")
    return row.text("file").replace("\\", "/").removeprefix("./")


def read_manifest(path: Path) -> list[Clip]:
    # A DCASE split lists its files from the dataset's root.
    root = path.parent.parent if path.parent.name == "evaluation_setup" else path.parent
    return [_clip(row, root) for row in read_rows(path)]


def _clip(row: Row, root: Path) -> Clip:
    start = row.number("start") if row["start"] else 0.0
    # After an onset, an offset is the end. Alone, other tools use the word for the start.
    if row["offset"] and not row["start"]:
        raise DataError(f'{row.origin}: "offset" alone is ambiguous. Name it start or end.')
    end = next((row.number(column) for column in ("end", "offset") if row[column]), None)
    if start < 0 or (end is not None and end <= start):
        until = "the end" if end is None else f"{end:g}"
        raise DataError(
            f"{row.origin}: the clip runs from {start:g} to {until}. "
            "Give seconds, with the start at 0 or later and before the end."
        )
    # Spreadsheets turn 1 into 1.0 in a column with an empty cell.
    name, fold = file_name(row), re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", row["fold"])
    return Clip(
        path=root / name,
        name=name,
        label=clean_label(row.text("label")),
        group=row["group"] or None,
        folds=(fold,) if fold else (),
        start=start,
        end=end,
        columns={name: value for name, value in row.cells.items() if name not in COLUMNS},
        origin=row.origin,
    )
