"""Segments in every format."""

import io
import json
import math
import os
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal, TextIO

from soundscene.errors import OutputError, UsageError, printable, some_of
from soundscene.files import check_writable, make_folder, write_text
from soundscene.model.timeline import Segment
from soundscene.outputs.text import Number, opened, write_aligned, write_delimited

Format = Literal["table", "csv", "jsonl", "audacity", "raven"]
Timelines = Iterable[tuple[str, Sequence[Segment]]]
BY_SUFFIX: dict[str, Format] = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".selections.txt": "raven",
    ".txt": "audacity",
}
# These formats have no column for the file, so each recording gets its own.
TRACK_SUFFIXES: dict[Format, str] = {"audacity": ".txt", "raven": ".selections.txt"}
COLUMNS = ("file", "start", "end", "label", "confidence", "level_dbfs", "start_time")
_RAVEN_COLUMNS = (
    "Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)",
    "High Freq (Hz)", "Annotation", "Confidence", "Begin File",
)  # fmt: skip


def as_record(file: str, segment: Segment) -> dict[str, Any]:
    """JSON has no −inf, so the level of digital silence is null."""
    time, level = segment.start_time, segment.level_dbfs
    return {"file": file, **vars(segment)} | {
        "level_dbfs": round(level, 2) if math.isfinite(level) else None,
        "start_time": time and time.isoformat(timespec="milliseconds"),
    }


def clock_time(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def write_timelines(
    stream: TextIO,
    form: Format,
    timelines: Timelines,
    top_hertz: float,
) -> None:
    rows = ((file, segment) for file, segments in timelines for segment in segments)
    if form == "jsonl":
        stream.writelines(json.dumps(as_record(*row)) + "\n" for row in rows)
    elif form == "csv":
        write_delimited(stream, chain([COLUMNS], (_csv_cells(*row) for row in rows)))
    elif form == "table":
        write_aligned(stream, COLUMNS, (_table_cells(*row) for row in rows))
    elif form == "audacity":
        stream.writelines(f"{s.start:.6f}\t{s.end:.6f}\t{printable(s.label)}\n" for _, s in rows)
    else:
        selections = (_raven_cells(number, *row, top_hertz) for number, row in enumerate(rows, 1))
        write_delimited(stream, chain([_RAVEN_COLUMNS], selections), "\t")


def _csv_cells(file: str, segment: Segment) -> list[str]:
    return [
        file,
        *(Number.of(time, ".6f") for time in (segment.start, segment.end)),
        segment.label,
        Number.of(segment.confidence, ".4f"),
        Number.of(segment.level_dbfs, ".2f"),
        as_record(file, segment)["start_time"] or "",
    ]


def _table_cells(file: str, segment: Segment) -> list[str]:
    return [
        file,
        *(Number(clock_time(time)) for time in (segment.start, segment.end)),
        segment.label,
        Number.of(segment.confidence, ".0%"),
        Number.of(segment.level_dbfs, ".1f"),
        segment.start_time.isoformat(" ", "seconds") if segment.start_time else "",
    ]


def _raven_cells(number: int, file: str, segment: Segment, top_hertz: float) -> list[str]:
    _, start, end, label, confidence, *_ = _csv_cells(file, segment)
    band = ("0", f"{top_hertz:g}")
    return [
        str(number),
        "Spectrogram 1",
        "1",
        start,
        end,
        *band,
        label,
        confidence,
        Path(file).name,
    ]


class Destination:
    """Where timelines go: standard output, one file, or a folder with a file for each recording."""

    def __init__(self, output: Path | None, form: Format, files: Sequence[Path]) -> None:
        self.output, self.form, self.is_folder = output, form, False
        self._tracks: dict[str, Path] = {}
        if form not in TRACK_SUFFIXES:
            return
        if output is not None and (output.is_dir() or not (output.suffix or output.exists())):
            self.is_folder, self._tracks = True, _track_paths(files, output, form)
            check_writable(make_folder(output) / "labels")
        elif len(files) > 1:
            raise UsageError(f"a {form} file holds one recording. Give a folder: -o labels/")
        elif output is not None:
            self._tracks = {str(files[0]): output}

    def write(self, timelines: Timelines, top_hertz: float, *, overwrite: bool) -> None:
        if not self._tracks:
            with opened(self.output) as stream:
                write_timelines(stream, self.form, timelines, top_hertz)
            return
        kept = []
        for file, segments in timelines:
            text, path = io.StringIO(), self._tracks[file]
            write_timelines(text, self.form, [(file, segments)], top_hertz)
            # A label file beside its recording is training data, which may hold hours of work.
            beside = Path(file).with_suffix(TRACK_SUFFIXES[self.form])
            is_precious = beside.exists() and path.exists() and path.samefile(beside)
            if is_precious and not overwrite and path.read_bytes() != text.getvalue().encode():
                kept.append(str(path))
            else:
                write_text(make_folder(path.parent) / path.name, text.getvalue())
        if kept:
            raise OutputError(
                f"kept {some_of(kept)}, which may hold your corrections. "
                "Write to another folder, or add --overwrite."
            )


def _track_paths(files: Sequence[Path], folder: Path, form: Format) -> dict[str, Path]:
    """Each recording's own label file in `folder`, laid out as the recordings are."""
    places = {str(file): Path(os.path.normpath(file.absolute())) for file in files}
    root = os.path.commonpath([place.parent for place in places.values()])
    paths = {
        name: folder / place.relative_to(root).with_suffix(TRACK_SUFFIXES[form])
        for name, place in places.items()
    }
    owners: dict[Path, str] = {}
    for name, path in paths.items():
        if places[other := owners.setdefault(path, name)] != places[name]:
            raise UsageError(f'"{other}" and "{name}" would share "{path}". Rename one of them.')
    return paths
