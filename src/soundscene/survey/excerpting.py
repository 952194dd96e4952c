"""Write excerpts into a folder, and note them in its ledger."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from soundscene.audio.clock import Clock
from soundscene.audio.excerpts import write_excerpt
from soundscene.audio.mixing import mixed
from soundscene.errors import AudioError
from soundscene.files import make_folder, safe_name
from soundscene.progress import log, track
from soundscene.survey.candidates import Candidate
from soundscene.survey.ledger import Ledger

# Quiet excerpts are written louder: they must be heard, and must outlast 16-bit rounding.
QUIET_PEAK = 0.25


def write_excerpts(
    ledger: Ledger,
    filed: Sequence[tuple[Candidate, str]],
    problems: list[str],
    *,
    are_checks: bool = False,
    are_ranked: bool = False,
) -> tuple[Path, ...]:
    """Each goes into the subfolder of its name. Ranked ones are numbered, so that they sort."""
    written: dict[Path, Candidate] = {}
    try:
        for rank, (candidate, name) in enumerate(track(filed, "Writing", len(filed)), start=1):
            prefix = f"round{ledger.next_round}_" + f"{rank:0{len(str(len(filed)))}}_" * are_ranked
            try:
                folder = ledger.path.parent / _as_folder(name)
                written[_cut(candidate, folder, prefix, is_check=are_checks)] = candidate
            except AudioError as error:
                log.error("%s", error)
                problems.append(str(error))
    finally:
        ledger.add(written)
    return tuple(written)


def fresh_names(folder: Path, pattern: str, wanted: int) -> list[str]:
    free = (name for n in count(1) if not (folder / (name := pattern.format(n))).exists())
    return [next(free) for _ in range(wanted)]


def _as_folder(label: str) -> str:
    """A label is the model's text, and must not lead out of the folder."""
    forbidden = ':*?"<>|' if sys.platform == "win32" else ""
    return re.sub(rf"[/\\\x00-\x1f{forbidden}]|^\.", "_", label)


def _cut(candidate: Candidate, folder: Path, prefix: str, *, is_check: bool) -> Path:
    source, excerpt = candidate.recording, candidate.read()
    samples = np.concatenate(list(mixed(excerpt, 2)), axis=1)
    peak = float(np.abs(samples).max()) + 1e-12
    samples = samples * (min(max(peak, QUIET_PEAK), 1.0) / peak)
    stem = f"{prefix}{safe_name(source.path.stem)[:80]}_at_{candidate.start:g}s"
    paths = (folder / f"{stem}_{source.identity[-4:]}{'_' * n}.wav" for n in count())
    path = next(path for path in paths if not path.exists())
    make_folder(folder)
    origin = replace(candidate.origin, is_check=is_check, recorder=source.recorder * is_check)
    clock = Clock(source.time_at(candidate.start), source.recorder)
    write_excerpt(path, samples, excerpt.sample_rate, origin, clock)
    return path
