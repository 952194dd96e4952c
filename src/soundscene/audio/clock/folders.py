"""Which of a file's folders stands for its site."""

import re
from datetime import timedelta
from pathlib import Path

from soundscene.audio.clock.names import read_name
from soundscene.audio.clock.prefixes import has_frontier_labs_time, names_no_recorder
from soundscene.audio.clock.spellings import MONTH_NAME

_YEAR, _MM, _DD = r"(?:19[7-9]|20[0-4])\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_NAMED = rf"(?:{_MM}[-_. ]?)?{MONTH_NAME}"
_MONTH = rf"{_YEAR}[-_. ]?(?:{_MM}|{_NAMED})|(?:{_MM}[-_. ]|{MONTH_NAME}[-_. ]?){_YEAR}"
_DAY = (
    rf"{_YEAR}{_MM}{_DD}|(?:{_DD}{_MM}|{_MM}{_DD}){_YEAR}"
    rf"|{_YEAR}[-_. ]\d\d?[-_. ]\d\d?|\d\d?[-_. ]\d\d?[-_. ]{_YEAR}"
    rf"|{_YEAR}[-_ ]?{MONTH_NAME}[-_ ]?\d\d?|\d\d?[-_ ]?{MONTH_NAME}[-_ ]?(?:{_YEAR}|\d\d)"
    rf"|{MONTH_NAME}[-_ ]?\d\d?,?[-_ ]{_YEAR}|\d\dY\d\dM\d\d"
)
_TIME = r"(?:[-_T ]?\d\d[-_.]?\d\d(?:[-_.]?\d\d)?)?"
_MOMENT = rf"(?:{_DAY}){_TIME}"
_DATE = re.compile(
    rf"(?P<year>{_YEAR})|(?P<month>{_MONTH})|{_MOMENT}(?:(?:[-_ ]+|[-_ ]to[-_ ]){_MOMENT})?"
    # Beside a name, a short date could be a serial, so it counts only by itself.
    rf"|(?:[0-3]\d{_MM}{_DD}|\d\d[-.]\d\d[-.]\d\d){_TIME}"
    r"|(?i:day|night|week)[-_ ]?\d+"
)
_DATE_AND_NAME = re.compile(rf"{_MOMENT}[-_ ]+(?P<after>.+)|(?P<before>.+?)[-_ ]+{_MOMENT}")
_MADE_BY_RECORDERS = re.compile(
    r"(?i:data|audio|recordings|wav|flac|stereo|multi|rec_file|folder[_ ]?(?:\d\d|[a-e])"
    r"|zoom\d{4}|swift(?:one)?_\d{3})|4CH|MTR|MUSIC|SOUND|VOICE|RECORDER|PRIVATE|SONY|PROJ\d{3}"
    r"|[FMP]?\d{6}_\d{3}(?:\.TAKE)?|[./\\]*"
)
# What Frontier Labs' recorders put after the day: a schedule's name, a position, or both.
_SCHEDULE = re.compile(r"STUDY|AAO|.*\d\.\d+[-+ ]+\d+\.\d+[\]_]?")
# In a tree such as 2024/05/31, what a bare number stands for below a folder of each unit.
_UNIT_BELOW = {"year": "month", "month": "day", "day": "hour"}
_LARGEST = {"month": 12, "day": 31, "hour": 23}


def recorder_folder(path: Path) -> Path:
    """The nearest folder that is not one of dates, or one that recorders make by themselves.

    A folder with a date and a name, such as `20240531_north`, is given as `north`, so that a
    site's days stay together. The result therefore need not exist.
    """
    site, unit = Path(), ""
    for folder in reversed(path.parents):
        if unit in _UNIT_BELOW and _counts(folder.name, _UNIT_BELOW[unit], path):
            unit = _UNIT_BELOW[unit]
        elif date := _DATE.fullmatch(folder.name):
            unit = date.lastgroup or ""
        else:
            name, unit = _site_name(folder.name, path.stem), ""
            site = folder.parent / name if name else site
    return site


def _counts(name: str, unit: str, path: Path) -> bool:
    """Whether a folder is a month, day or hour. In 2024/12/20240531_060000.wav, 12 is a site."""
    if unit == "month" and re.fullmatch(_NAMED, name):
        return True
    if not (name.isdecimal() and len(name) <= 2 and int(name) <= _LARGEST[unit]):
        return False
    if not (start := read_name(path).start):
        return True
    # A night's folder, or one in another zone, may be a day off.
    return int(name) in {getattr(start + timedelta(days), unit) for days in (-1, 0, 1)}


def _site_name(folder: str, stem: str) -> str:
    if _MADE_BY_RECORDERS.fullmatch(folder):
        return ""
    if not (match := _DATE_AND_NAME.fullmatch(folder)):
        return folder
    name = match["after"] or match["before"]
    is_frontier_labs = has_frontier_labs_time(stem) or re.search("_rec(?![a-z])", stem.lower())
    is_its_day = bool(match["after"]) and folder[:8] in stem
    if (is_frontier_labs and is_its_day) or _SCHEDULE.fullmatch(name):
        return ""
    is_generic = names_no_recorder(name) or _MADE_BY_RECORDERS.fullmatch(name)
    return "" if is_generic and not name.isdecimal() else name
