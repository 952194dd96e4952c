"""Audacity's label files: a start, an end and a text on each line, with no header."""

import re
from collections.abc import Iterator
from pathlib import Path

from soundscene.data.clips import Clip
from soundscene.data.readers.regions import region
from soundscene.data.tables.rows import Row
from soundscene.data.tables.sheets import read_lines, split_line
from soundscene.errors import DataError
from soundscene.progress import log

_NUMBER = re.compile(r"[-−+]?[\d.,]+(e[+-]?\d+)?", re.IGNORECASE)
_STARTS_AS_A_TIME = re.compile(r"[-−+.,]?\d")


def is_audacity_line(line: str) -> bool:
    cells = _cells(line)
    is_point = "\t" in line and len(cells) == 2
    times = cells[:1] if is_point else cells[:2]
    return len(cells) > 1 and any(times) and all(_NUMBER.fullmatch(time) for time in times if time)


def read_audacity(path: Path, recording: Path) -> Iterator[Clip]:
    has_begun = False
    for number, line in enumerate(read_lines(path), start=1):
        cells, origin = _cells(line), f"{path.name}, line {number}"
        # A line that starts with a backslash holds the frequencies of the label above it.
        is_comment = line.startswith("#") and not any(map(_NUMBER.fullmatch, cells[1:2]))
        if not cells or cells[0].startswith("\\") or is_comment:
            continue
        if not has_begun and _is_title(cells):
            log.warning('%s: passed over "%s" as a title.', origin, line.strip()[:40])
            continue
        has_begun = True
        if len(cells) == 2 and not _NUMBER.fullmatch(cells[1]):
            cells = [cells[0], *cells]  # A point label may leave out its end.
        # BirdNET adds its confidence. Anything else may be part of the label or of a time.
        if "\t" not in line and not all(map(_NUMBER.fullmatch, cells[3:])):
            raise DataError(
                f"{origin}: there are more cells than a start, an end and a label. "
                "Separate the three with tabs."
            )
        row = Row(origin, dict(zip(("start", "end", "label"), cells, strict=False)))
        yield region(row, recording, row["label"])


def _is_title(cells: list[str]) -> bool:
    times = cells[:2]
    return len(cells) == 1 or (any(times) and not any(map(_STARTS_AS_A_TIME.match, times)))


def _cells(line: str) -> list[str]:
    """Audacity writes tabs, but a spreadsheet may have saved the file since."""
    readings = [split_line(line, separator) for separator in ("\t", ";", "|", ",")]
    # The right separator follows a time; the others may be part of the label.
    timed = (
        cells for cells in readings if cells[1:] and _NUMBER.fullmatch(cells[0].strip() or "0")
    )
    divided = (cells for cells in readings if cells[1:])
    cells = [cell.strip() for cell in next(timed, None) or next(divided, readings[0])]
    while cells and not cells[-1]:
        cells.pop()
    return cells
