"""Excerpts spread evenly over an archive, of which only these are ever decoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import numpy as np

from soundscene.arrays import Floats
from soundscene.audio.clock import Clock, recorder_name
from soundscene.audio.decode import open_recording
from soundscene.audio.sources import MemorySource
from soundscene.audio.windows import Window, cover, is_silent
from soundscene.errors import AudioError
from soundscene.files import digest
from soundscene.model.classifier import Model
from soundscene.parallel.threads import map_threads
from soundscene.progress import log, track
from soundscene.systems.texture import Texture
from soundscene.training.linear import VECTOR
from soundscene.training.system import Input, Run

# The start and end, in seconds, of each excerpt that was taken from a recording.
Taken = Mapping[str, Sequence[tuple[float, float]]]


@dataclass(frozen=True)
class Source:
    """`identity` stays the same when the archive is moved or copied."""

    path: Path
    identity: str
    seconds: float
    clock: Clock | None


@dataclass(frozen=True)
class Candidate:
    source: Source
    start: float
    end: float

    def read(self) -> MemorySource:
        with open_recording(self.source.path, start=self.start, end=self.end) as recording:
            return recording.in_memory()

    @property
    def occasions(self) -> tuple[object, ...]:
        """What a varied sample should not repeat: the file, recorder, day and hour."""
        clock = self.source.clock
        if clock is None:
            return self.source.path, self.source.path.parent
        time = clock.start + timedelta(seconds=self.start)
        return self.source.path, clock.recorder, time.date(), time.hour


@dataclass(frozen=True)
class Heard:
    """`doubt` is from 0 to 1, and 1 for a sound that the model finds unknown."""

    candidate: Candidate
    vector: Floats
    guess: str | None = None
    doubt: float = 1.0


def list_sources(files: Sequence[Path], problems: list[str]) -> list[Source]:
    def measure(path: Path) -> Source | str:
        try:
            with open_recording(path) as recording:
                clock, blocks = recording.clock, recording.blocks()
                first = next(blocks)
                seconds = recording.stated_seconds or (
                    (first.shape[1] + sum(block.shape[1] for block in blocks))
                    / recording.sample_rate
                )
        except AudioError as error:
            return str(error)
        identity = f"{path.name} {digest(first.tobytes())[:8]}"
        return Source(
            path, identity, seconds, clock and replace(clock, recorder=recorder_name(path, clock))
        )

    found = list(track(map_threads(measure, files), "Listing recordings", len(files)))
    _note([each for each in found if isinstance(each, str)], problems)
    return list({each.identity: each for each in found if isinstance(each, Source)}.values())


def spread(
    sources: Sequence[Source],
    count: int,
    seconds: float,
    taken: Taken,
    generator: np.random.Generator,
) -> list[Candidate]:
    """One excerpt from each of `count` equal stretches of the archive, less those already taken."""
    slots = np.array([max(int(source.seconds / seconds + 1e-3), 1) for source in sources])
    ends, total = np.cumsum(slots), int(slots.sum())
    bounds = np.linspace(0, total, min(count, total) + 1).astype(int)
    candidates = []
    for slot in generator.integers(bounds[:-1], bounds[1:]):
        index = int(np.searchsorted(ends, slot, side="right"))
        source, start = sources[index], float(slot - ends[index] + slots[index]) * seconds
        end = min(start + seconds, source.seconds)
        if not any(start < b - 0.01 and a < end - 0.01 for a, b in taken.get(source.identity, ())):
            candidates.append(Candidate(source, start, end))
    return candidates


def hear(
    candidates: Sequence[Candidate], seconds: float, model: Model | None, problems: list[str]
) -> list[Heard]:
    """Describe each candidate's sound. Digital silence is left out."""
    system = Texture()
    window = Window(system.sample_rate, 1, round(seconds * system.sample_rate))
    describe = system.front_end(Input(window, system.highest_hertz), Run())
    judge = model and model.on_one_core

    def listen(candidate: Candidate) -> Heard | str | None:
        try:
            excerpt = candidate.read()
        except AudioError as error:
            return str(error)
        samples = next(cover(excerpt, window))[1][:1]
        if is_silent(samples)[0]:
            return None
        heard = Heard(candidate, describe(samples)[VECTOR][0])
        if judge is None:
            return heard
        prediction = judge.classify_source(excerpt)
        second, first = sorted(prediction.probabilities.values())[-2:]
        doubt = 1 - (first - second) if prediction.label in judge.labels else 1.0
        return replace(heard, guess=prediction.most_probable, doubt=doubt)

    found = list(track(map_threads(listen, candidates), "Listening", len(candidates)))
    _note([each for each in found if isinstance(each, str)], problems)
    return [each for each in found if isinstance(each, Heard)]


def _note(reasons: Sequence[str], problems: list[str]) -> None:
    for reason in dict.fromkeys(reasons):
        log.error("%s", reason)
        problems.append(reason)
