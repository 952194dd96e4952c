"""Every window's features, computed once into a scratch file that all folds share."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event, Lock
from typing import IO

import numpy as np

from soundscene.arrays import Array, Floats, Ints
from soundscene.audio.windows import Window, cover, is_silent
from soundscene.data.clips import Clip
from soundscene.data.corpus import ClipsFailedError, Corpus
from soundscene.files import cache_folder, writing
from soundscene.parallel.cluster import map_cluster
from soundscene.parallel.failures import Failure, attempt
from soundscene.parallel.processes import WorkerDied, are_worth_starting, map_processes
from soundscene.parallel.threads import map_threads
from soundscene.progress import track
from soundscene.training.alterations import altered

# A worker sends a clip's features in one piece. A thread streams them to the file.
LONGEST_SENT_SECONDS = 600

Features = Mapping[str, Array]
FrontEnd = Callable[[Array], Features]
# Which copy of the clip the windows are (0 is the original), and their features.
Batch = tuple[int, Features]
_Job = tuple[int, Clip, str]


@dataclass(frozen=True)
class FeatureStore:
    """Row `order[i]` of each array is a window of clip `clip[i]`, in its copy `copy[i]`."""

    arrays: Mapping[str, Floats]
    order: Ints
    clip: Ints
    copy: Ints


@dataclass(frozen=True)
class Extractor:
    front_end: FrontEnd
    window: Window
    altered_copies: int
    seed: int
    has_encoder: bool

    def batches(self, clip: Clip, audio_digest: str) -> Iterator[Batch]:
        # Seeded by the audio, so that a clip's copies do not depend on its place in the data.
        generator = np.random.default_rng([self.seed, int(audio_digest, 16)])
        for windows in self._windows_with_sound(clip):
            yield 0, self.front_end(windows)
            for copy in range(1, self.altered_copies + 1):
                yield copy, self.front_end(altered(windows, self.window.sample_rate, generator))

    def _windows_with_sound(self, clip: Clip) -> Iterator[Floats]:
        has_sound = False
        with clip.open() as decoder:
            for _, batch in cover(decoder, self.window):
                if len(sounding := batch[~is_silent(batch)]):
                    has_sound = True
                    yield sounding
        if not has_sound:
            yield batch[:1]


class _Writer:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, Lock()
        self._files: dict[str, tuple[IO[bytes], tuple[int, ...]]] = {}
        self._rows: list[tuple[int, int]] = []
        self.stop = Event()

    def add(self, clip: int, batches: Iterable[Batch]) -> None:
        for copy, features in batches:
            if self.stop.is_set():
                return
            with self._lock, writing(self._folder):
                for name, values in features.items():
                    if name not in self._files:
                        # A file without a name vanishes even if the process is killed.
                        file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
                        self._files[name] = file, values.shape[1:]
                    self._files[name][0].write(np.ascontiguousarray(values, np.float32).data)
                self._rows += [(clip, copy)] * len(values)

    def finish(self) -> FeatureStore:
        arrays = {}
        for name, (file, shape) in self._files.items():
            with writing(self._folder), file:
                file.flush()
                mapped = np.memmap(file, np.float32, "r", shape=(len(self._rows), *shape))
            arrays[name] = np.asarray(mapped)
        # Workers finish in any order. Training must not depend on it.
        clip, copy = np.array(self._rows).T
        order = np.argsort(clip, kind="stable")
        return FeatureStore(arrays, order, clip[order], copy[order])


def compute_features(corpus: Corpus, extractor: Extractor, scheduler: str | None) -> FeatureStore:
    writer = _Writer(cache_folder("features"))
    jobs = [
        (index, replace(clip, path=clip.path.absolute()), facts.digest)
        for index, (clip, facts) in enumerate(zip(corpus.clips, corpus.facts, strict=True))
    ]

    def store_here(job: _Job) -> tuple[_Job, Failure | None]:
        return job, attempt(job[1].name, lambda: writer.add(job[0], extractor.batches(*job[1:])))

    def store_remote(
        finished: tuple[_Job, list[Batch] | Failure | WorkerDied],
    ) -> tuple[_Job, Failure | None]:
        job, batches = finished
        if isinstance(batches, WorkerDied):
            return job, Failure(batches.reason(job[1].name))
        if isinstance(batches, Failure):
            return job, batches
        writer.add(job[0], batches)
        return job, None

    def extract(job: _Job) -> list[Batch] | Failure:
        return attempt(job[1].name, lambda: list(extractor.batches(*job[1:])))

    are_short = max(facts.seconds for facts in corpus.facts) <= LONGEST_SENT_SECONDS
    done: Iterator[tuple[_Job, Failure | None]]
    if scheduler:
        done = map(store_remote, map_cluster(extract, jobs, scheduler))
    elif are_short and not extractor.has_encoder and are_worth_starting(len(jobs)):
        done = map(store_remote, map_processes(extract, jobs))
    else:
        done = map_threads(store_here, jobs, stop=writer.stop)
    finished = track(done, "Computing features", len(jobs))
    if reasons := {job[0]: failure.reason for job, failure in finished if failure}:
        raise ClipsFailedError(reasons)
    return writer.finish()
