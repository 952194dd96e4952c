"""Cut excerpts of an archive into folders, ready to be labelled."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count as numbers
from pathlib import Path

import numpy as np

from soundscene.arguments import checks_arguments
from soundscene.audio.clock import Clock
from soundscene.audio.excerpts import without_excerpts, write_excerpt
from soundscene.audio.find import find_recordings
from soundscene.audio.mixing import mixed
from soundscene.audio.windows import Window
from soundscene.choices import DEFAULT_SYSTEM, EXCERPTS
from soundscene.errors import DataError, UsageError
from soundscene.files import PathLike, make_folder, safe_name
from soundscene.loading import load
from soundscene.model.classifier import Model
from soundscene.progress import track
from soundscene.survey.candidates import Candidate, embed_candidates, measure, spread
from soundscene.survey.ledger import Ledger
from soundscene.survey.selection import choose
from soundscene.systems import system_named
from soundscene.training.encoder import Encoder
from soundscene.training.inputs import InputSpec
from soundscene.training.linear.system import LinearSystem
from soundscene.training.system import Run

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


@checks_arguments
def sample(
    audio: PathLike | Iterable[PathLike],
    folder: PathLike,
    count: int = EXCERPTS,
    *,
    model: Model | PathLike | None = None,
    seconds: float | None = None,
    seed: int = 0,
) -> Sample:
    """Add `count` excerpts to `folder`: varied ones, or with `model`, those it is least sure of."""
    output = Path(folder)
    if not isinstance(model, Model | None):
        model = load(model)
    if seconds is None:
        seconds = model.window.seconds if model else EXCERPT_SECONDS
    if not 1 <= count <= MOST_EXCERPTS or not 1 <= seconds <= 60:
        raise UsageError(f"take from 1 to {MOST_EXCERPTS:,} excerpts, of 1 to 60 seconds each.")
    if seed < 0:
        raise UsageError(f"the seed must be a whole number from 0 up, not {seed}.")
    inside = output.resolve()
    files = [file for file in find_recordings(audio) if inside not in file.resolve().parents]
    if not files:
        raise UsageError(f'all the recordings lie inside "{output}". Give a new folder as -o.')
    files, ledger = without_excerpts(files), Ledger(make_folder(output))
    round_ = ledger.next_round

    problems: list[str] = []
    lengths, embedded = measure(files, problems), []
    if lengths:
        wanted = max(CANDIDATES_EACH * count, LEAST_CANDIDATES)
        generator = np.random.default_rng([seed, round_])
        candidates = spread(lengths, wanted, seconds, ledger.taken, generator)
        embedded = embed_candidates(candidates, _default_encoder(seconds), model, problems)
    if not embedded:
        raise DataError(
            "no sound is left that has not been sampled. Add recordings to the archive."
        )
    chosen, clusters = choose(embedded, count, seed % 2**32)

    fresh = (name for n in numbers(1) if not (output / (name := f"sound-{n:02}")).exists())
    names = [next(fresh) for _ in range(clusters.max() + 1)]
    written: dict[Path, Candidate] = {}
    try:
        for each, cluster in track(zip(chosen, clusters, strict=True), "Writing", len(chosen)):
            path = _cut(each.candidate, output / (_as_folder(each.guess) or names[cluster]), round_)
            written[path] = each.candidate
    finally:
        ledger.add(written)
    return Sample(tuple(written), round_, tuple(problems))


def _default_encoder(seconds: float) -> Encoder:
    system = system_named(DEFAULT_SYSTEM)
    assert isinstance(system, LinearSystem)
    window = Window(system.sample_rate, 1, round(seconds * system.sample_rate))
    return system.build_encoder(InputSpec(window, system.sample_rate / 2), Run())


def _as_folder(label: str | None) -> str | None:
    """A label is the model's text, and must not lead out of the folder."""
    forbidden = ':*?"<>|' if sys.platform == "win32" else ""
    return label and re.sub(rf"[/\\\x00-\x1f{forbidden}]|^\.", "_", label)


def _cut(candidate: Candidate, folder: Path, round_: int) -> Path:
    source, excerpt = candidate.recording, candidate.read()
    samples = np.concatenate(list(mixed(excerpt, 2)), axis=1)
    peak = float(np.abs(samples).max()) + 1e-12
    samples = samples * (min(max(peak, QUIET_PEAK), 1.0) / peak)
    stem = f"round{round_}_{safe_name(source.path.stem)[:80]}_at_{candidate.start:g}s"
    paths = (folder / f"{stem}_{source.identity[-4:]}{'_' * n}.wav" for n in numbers())
    path = next(path for path in paths if not path.exists())
    make_folder(folder)
    clock = Clock(source.time_at(candidate.start), source.recorder)
    write_excerpt(path, samples, excerpt.sample_rate, candidate.origin, clock)
    return path
