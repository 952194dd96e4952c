"""Excerpts spread evenly over an archive, of which only these are ever decoded."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from soundscene.arrays import Floats
from soundscene.audio.decode import open_decoder
from soundscene.audio.excerpts import Origin
from soundscene.audio.recording import Recording
from soundscene.audio.sources import MemorySource
from soundscene.audio.windows import Window, cover, is_silent
from soundscene.files import absolute
from soundscene.model.classifier import Model
from soundscene.parallel.failures import Failure, attempt
from soundscene.parallel.threads import map_threads
from soundscene.progress import log, track
from soundscene.systems.texture import Texture
from soundscene.training.inputs import Input
from soundscene.training.linear import VECTOR
from soundscene.training.system import Run

R = TypeVar("R")

# For each recording's identity, the excerpts that were taken from it.
Taken = Mapping[str, Sequence[Origin]]


@dataclass(frozen=True)
class Candidate:
    recording: Recording
    start: float
    end: float

    @property
    def origin(self) -> Origin:
        return Origin(self.recording.identity, self.start, self.end)

    def read(self) -> MemorySource:
        with open_decoder(self.recording.path, start=self.start, end=self.end) as decoder:
            return decoder.in_memory()

    @property
    def occasions(self) -> tuple[object, ...]:
        """What a varied sample should not repeat: the file, recorder, day and hour."""
        recording, time = self.recording, self.recording.time_at(self.start)
        return recording.path, recording.recorder, *((time.date(), time.hour) if time else ())


@dataclass(frozen=True)
class Heard:
    """`doubt` is from 0 to 1, and 1 for a sound that the model finds unknown."""

    candidate: Candidate
    vector: Floats
    guess: str | None = None
    doubt: float = 1.0


def measure(files: Sequence[Path], problems: list[str]) -> dict[Recording, float]:
    """The seconds of each recording. Copies of one count once."""

    def read(path: Path) -> tuple[str, Recording, float]:
        with open_decoder(path) as decoder:
            recording = Recording.of(absolute(path), decoder)
            return recording.identity, recording, decoder.seconds

    attempts = map_threads(lambda path: attempt(str(path), lambda: read(path)), files)
    found = _successes(track(attempts, "Listing recordings", len(files)), problems)
    return dict({identity: (recording, seconds) for identity, recording, seconds in found}.values())


def spread(
    lengths: Mapping[Recording, float],
    count: int,
    seconds: float,
    taken: Taken,
    generator: np.random.Generator,
) -> list[Candidate]:
    """One excerpt from each of `count` equal stretches of the archive, less those already taken."""
    recordings = list(lengths)
    slots = np.array([max(int(length / seconds + 1e-3), 1) for length in lengths.values()])
    ends, total = np.cumsum(slots), int(slots.sum())
    bounds = np.linspace(0, total, min(count, total) + 1).astype(int)
    candidates = []
    for slot in generator.integers(bounds[:-1], bounds[1:]):
        index = int(np.searchsorted(ends, slot, side="right"))
        recording, start = recordings[index], float(slot - ends[index] + slots[index]) * seconds
        end = min(start + seconds, lengths[recording])
        earlier = taken.get(recording.identity, ())
        if not any(start < each.end - 0.01 and each.start < end - 0.01 for each in earlier):
            candidates.append(Candidate(recording, start, end))
    return candidates


def hear(
    candidates: Sequence[Candidate], seconds: float, model: Model | None, problems: list[str]
) -> list[Heard]:
    """Describe each candidate's sound. Digital silence is left out."""
    system = Texture()
    window = Window(system.sample_rate, 1, round(seconds * system.sample_rate))
    describe = system.front_end(Input(window, system.highest_hertz), Run())
    judge = model and model.on_one_core

    def listen(candidate: Candidate) -> Heard | None:
        excerpt = candidate.read()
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

    attempts = map_threads(lambda c: attempt(str(c.recording.path), lambda: listen(c)), candidates)
    return list(filter(None, _successes(track(attempts, "Listening", len(candidates)), problems)))


def _successes(results: Iterable[R | Failure], problems: list[str]) -> list[R]:
    found = list(results)
    for reason in dict.fromkeys(each.reason for each in found if isinstance(each, Failure)):
        log.error("%s", reason)
        problems.append(reason)
    return [each for each in found if not isinstance(each, Failure)]
