"""Cut excerpts of an archive into folders, ready to be labelled."""

import csv
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count as numbers
from pathlib import Path

import numpy as np

from soundscene.audio.clock import Clock
from soundscene.audio.excerpts import Origin, read_origin, write_excerpt
from soundscene.audio.find import find_recordings, recordings_under
from soundscene.audio.riff import read_wav_header
from soundscene.audio.samples import mix
from soundscene.choices import EXCERPTS
from soundscene.data.tables import as_cell, read_table
from soundscene.errors import DataError, UsageError
from soundscene.files import PathLike, check_writable, make_folder, replacing_text, safe_name
from soundscene.model.classifier import Model
from soundscene.progress import track
from soundscene.survey.candidates import Candidate, hear, measure, spread
from soundscene.survey.selection import choose

LEDGER = "excerpts.csv"
_COLUMNS = ("excerpt", "round", "source", "start", "end", "source_id")
EXCERPT_SECONDS = 5.0
MOST_EXCERPTS = 2000
CANDIDATES_EACH, LEAST_CANDIDATES = 10, 3000
# Quiet excerpts are written louder: they must be heard, and must outlast 16-bit rounding.
QUIET_PEAK = 0.25


@dataclass(frozen=True)
class Sample:
    excerpts: tuple[Path, ...]
    round: int
    problems: tuple[str, ...]


def sample(
    audio: PathLike | Iterable[PathLike],
    folder: PathLike,
    count: int = EXCERPTS,
    *,
    model: Model | None = None,
    seconds: float | None = None,
    seed: int = 0,
) -> Sample:
    """Add `count` excerpts to `folder`: varied ones, or with `model`, those it is least sure of."""
    output = Path(folder)
    if seconds is None:
        seconds = model.window.seconds if model else EXCERPT_SECONDS
    if not 1 <= count <= MOST_EXCERPTS or not 1 <= seconds <= 60:
        raise UsageError(f"take from 1 to {MOST_EXCERPTS:,} excerpts, of 1 to 60 seconds each.")
    inside = output.resolve()
    files = [file for file in find_recordings(audio) if inside not in file.resolve().parents]
    if not files:
        raise UsageError(f'all the recordings lie inside "{output}". Give a new folder as -o.')
    check_writable(make_folder(output) / LEDGER)
    ledger = _read_ledger(output / LEDGER)
    round_ = 1 + max((int(row[1]) for row in ledger if row[1].isdecimal()), default=0)

    problems: list[str] = []
    lengths, heard = measure(files, problems), []
    if lengths:
        wanted = max(CANDIDATES_EACH * count, LEAST_CANDIDATES)
        generator = np.random.default_rng([seed, round_])
        candidates = spread(lengths, wanted, seconds, _taken(output, ledger), generator)
        heard = hear(candidates, seconds, model, problems)
    if not heard:
        raise DataError(
            "no sound is left that has not been sampled. Add recordings to the archive."
        )
    chosen, clusters = choose(heard, count, seed % 2**32)

    fresh = (name for n in numbers(1) if not (output / (name := f"sound-{n:02}")).exists())
    names = [next(fresh) for _ in range(clusters.max() + 1)]
    written = []
    try:
        for each, cluster in track(zip(chosen, clusters, strict=True), "Writing", len(chosen)):
            path = _cut(each.candidate, output / (_as_folder(each.guess) or names[cluster]), round_)
            written.append(path)
            source, times = each.candidate.recording, (each.candidate.start, each.candidate.end)
            ledger.append(
                [path.name, str(round_), str(source.path), *map(str, times), source.identity]
            )
    finally:
        _write_ledger(output / LEDGER, ledger)
    return Sample(tuple(written), round_, tuple(problems))


def _as_folder(label: str | None) -> str | None:
    """A label is the model's text, and must not lead out of the folder."""
    forbidden = ':*?"<>|' if sys.platform == "win32" else ""
    return label and re.sub(rf"[/\\\x00-\x1f{forbidden}]|^\.", "_", label)


def _cut(candidate: Candidate, folder: Path, round_: int) -> Path:
    source, excerpt = candidate.recording, candidate.read()
    samples = mix(excerpt.samples, 2, excerpt.positions)
    peak = float(np.abs(samples).max()) + 1e-12
    samples = samples * (min(max(peak, QUIET_PEAK), 1.0) / peak)
    stem = f"round{round_}_{safe_name(source.path.stem)[:80]}_at_{candidate.start:g}s"
    paths = (folder / f"{stem}_{source.identity[-4:]}{'_' * n}.wav" for n in numbers())
    path = next(path for path in paths if not path.exists())
    make_folder(folder)
    clock = Clock(source.time_at(candidate.start), source.recorder)
    write_excerpt(path, samples, excerpt.sample_rate, candidate.origin, clock)
    return path


def _read_ledger(path: Path) -> list[list[str]]:
    if not path.exists():
        return []
    return [
        [str(row.number(name)) if name in ("start", "end") else row[name] for name in _COLUMNS]
        for row in read_table(path, {}, _COLUMNS)
    ]


def _write_ledger(path: Path, rows: list[list[str]]) -> None:
    if rows:
        with replacing_text(path) as stream:
            csv.writer(stream).writerows([map(as_cell, row) for row in (_COLUMNS, *rows)])


def _taken(folder: Path, ledger: list[list[str]]) -> dict[str, list[Origin]]:
    """The ledger knows the excerpts that were deleted, and the files know themselves without it."""
    taken = defaultdict(list)
    for *_, start, end, identity in ledger:
        taken[identity].append(Origin(identity, float(start), float(end)))
    for path in recordings_under(folder):
        with path.open("rb") as file:
            if origin := read_origin(read_wav_header(file)):
                taken[origin.identity].append(origin)
    return taken
