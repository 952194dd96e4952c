"""DATA as long recordings with Audacity label files or Raven selection tables beside them."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from soundscene.data.clips import Clip, clean_label
from soundscene.data.tables import LABEL_NAMES, Row, read_table, read_text
from soundscene.errors import DataError, counted
from soundscene.progress import log

# What the two programs, and people, put after a recording's name.
_ENDING = re.compile(r"((\.table\.\d+)?\.selections|[._ -]labels?)?\.txt$", re.IGNORECASE)
_NUMBER = re.compile(r"-?[\d.,]+(e[+-]?\d+)?", re.IGNORECASE)
_RAVEN_COLUMNS = {
    "selection": ("selection",),
    "start": ("begintimes",),
    "end": ("endtimes",),
    "label": ("annotation", *LABEL_NAMES, "species", "commonname", "tags", "tag"),
    "recording": ("beginfile",),
    "offset": ("fileoffsets",),
}
Span = tuple[float, float | None, str, str]


def find_tracks(recordings: Sequence[Path]) -> dict[Path, list[Path]]:
    """The label files beside each recording that has any."""
    by_name: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for folder in {recording.parent for recording in recordings}:
        for path in sorted(folder.iterdir()):
            if _ENDING.search(path.name):
                by_name[folder, _ENDING.sub("", path.name).casefold()].append(path)
    tracks = {}
    for recording in recordings:
        names = (recording.stem.casefold(), recording.name.casefold())
        beside = [path for name in names for path in by_name.get((recording.parent, name), [])]
        if found := [path for path in beside if _kind(path)]:
            tracks[recording] = found
    return tracks


def _kind(path: Path) -> str | None:
    """Other text files lie beside recordings too: notes, transcripts, licences."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        start = file.read(4096).replace("\0", "").lstrip("\ufffd")
    if "begin time" in start.casefold():
        return "raven"
    return "audacity" if any(map(_is_label, start.splitlines())) else None


def read_track(track: Path, recording: Path, name: str) -> list[Clip]:
    spans = _raven(track, recording) if _kind(track) == "raven" else _audacity(track)
    # Raven repeats a selection for each view and channel.
    unique = {span[:3]: span for span in spans if span[2]}
    regions = [span for span in unique.values() if span[1] != span[0]]
    points = sorted(span for span in unique.values() if span[1] == span[0])
    if points and regions:
        log.warning("%s: passed over %s.", track.name, counted(len(points), "point label"))
    elif points:
        log.warning("%s has only point labels. Each is taken to last until the next.", track.name)
        ends = [*(start for start, *_ in points[1:]), None]
        regions = [(p[0], end, *p[2:]) for p, end in zip(points, ends, strict=True) if end != p[0]]
    return [
        Clip(path=recording, name=name, label=label, start=start, end=end, origin=origin)
        for start, end, label, origin in regions
    ]


def _span(row: Row, shift: float = 0.0) -> Span:
    start, end = row.number("start") + shift, row.number("end") + shift
    if end < start:
        raise DataError(f"{row.origin}: the label ends before it starts. Correct its times.")
    return max(start, 0.0), max(end, 0.0), clean_label(row["label"]), row.origin


def _cells(line: str) -> list[str]:
    """Audacity writes tabs, but a spreadsheet may have saved the file since."""
    separator = next((each for each in "\t;" if each in line), ",")
    return [cell.strip() for cell in next(csv.reader([line.strip()[:10_000]], delimiter=separator))]


def _is_label(line: str) -> bool:
    times = _cells(line)[:2]
    return len(times) == 2 and all(map(_NUMBER.fullmatch, times))


def _audacity(track: Path) -> Iterator[Span]:
    has_begun = False
    for number, line in enumerate(read_text(track).splitlines(), start=1):
        cells = _cells(line)
        # A line that starts with a backslash holds the frequencies of the label above it.
        if any(cells) and not cells[0].startswith(("\\", "#")):
            has_begun = has_begun or (len(cells) > 2 and any(map(_NUMBER.fullmatch, cells[:2])))
            if has_begun:
                named = zip(("start", "end", "label"), cells, strict=False)
                yield _span(Row(f"{track.name}, line {number}", dict(named)))


def _raven(track: Path, recording: Path) -> Iterator[Span]:
    for row in read_table(track, _RAVEN_COLUMNS, ("start", "end", "label"), may_be_empty=True):
        if not row["offset"]:
            yield _span(row)
        # In a table for a sequence of files, times run on from the start of the first.
        elif row["recording"].casefold() in ("", recording.name.casefold()):
            yield _span(row, row.number("offset") - row.number("start"))
