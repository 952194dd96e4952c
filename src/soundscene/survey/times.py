"""A timeline's start_time, also after a spreadsheet has spelt it another way."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from soundscene.data.tables.rows import Row
from soundscene.errors import DataError

_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?\d\d(\d\d)?\b")
# Whatever a text leaves out comes from one of these, and so shows as a difference between them.
_FILLERS = (datetime(2000, 1, 1, 0, 0), datetime(2004, 3, 2, 1, 1))


def day_orders(texts: Iterable[str]) -> set[bool]:
    """Whether a table's dates have the day first: one answer if any date tells, or else both."""
    told = set()
    for match in filter(None, map(_DAY_AND_MONTH.match, texts)):
        if int(match[1]) > 12 or match[2] == ".":
            told.add(True)
        elif int(match[3]) > 12:
            told.add(False)
    return told or {True, False}


def has_seconds(text: str) -> bool:
    return bool(re.search(r"(?<![\d+-])\d\d?:\d\d:\d\d|T\d{6}", text))


def read_time(row: Row, orders: set[bool], hint: datetime | None) -> datetime:
    """`hint` is the time by the file's name, which settles a date that has two readings."""
    text = row["start_time"]
    readings = [time for time in _readings(text, orders) if 1900 < time.year < 3000]
    if len(readings) > 1 and hint:
        readings = [
            time for time in readings if abs(time.date() - hint.date()).days <= 1
        ] or readings
    if len(readings) == 1:
        return readings[0]
    cause = "is not a date with its time of day, like 2024-05-31T22:39:11"
    if readings:
        cause = f"may be {' or '.join(sorted(str(time.date()) for time in readings))}"
    raise DataError(
        f'{row.origin}: the start_time "{text}" {cause}. '
        "A spreadsheet may have changed it; use the file that timeline wrote."
    )


def _readings(text: str, orders: set[bool]) -> set[datetime]:
    if ":" not in text:
        return set()
    with suppress(ValueError):
        return {datetime.fromisoformat(text)}
    from dateutil.parser import parse

    # dateutil reads UTC+2 as POSIX does, two hours behind. People mean ahead.
    text = re.sub(r"(UTC|GMT)(?=[+-])", "", text)
    readings = set()
    for day_first in orders if _DAY_AND_MONTH.match(text) else {False}:
        with suppress(ValueError, OverflowError):
            first, second = (
                parse(text, default=each, dayfirst=day_first, tzinfos=_offset) for each in _FILLERS
            )
            if first == second:
                readings.add(first)
    return readings


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError(f"{name} is the name of several zones")
    return seconds
