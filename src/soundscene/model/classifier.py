"""A trained model, and what it says of a recording."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike as OsPath
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from soundscene.arrays import Floats
from soundscene.audio.decode import MemorySource, Source, open_recording, warn_of_damage
from soundscene.audio.samples import as_samples, checked_rate
from soundscene.audio.windows import Window, cover, is_silent
from soundscene.data.clips import SILENCE, UNKNOWN
from soundscene.errors import ModelError, UsageError
from soundscene.files import PathLike, check_writable, replacing
from soundscene.model.metadata import Metadata
from soundscene.model.runtime import Runtime
from soundscene.parallel.threads import cores

MOST_MODEL_BYTES = (1 << 31) - 1

Audio = PathLike | ArrayLike


@dataclass(frozen=True)
class Prediction:
    """`label` may be "(silence)" or "(unknown)". `confidence` is the highest probability."""

    label: str
    confidence: float
    probabilities: dict[str, float]
    novelty: float | None = field(default=None, repr=False)

    @property
    def most_probable(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)


class Model:
    """A model file in memory. It is safe to share between threads."""

    def __init__(self, content: bytes, *, name: str = "model", threads: int | None = None) -> None:
        self.content, self.name = content, name
        self.runtime = Runtime(content, name, threads or cores())
        self.metadata: Metadata = self.runtime.metadata
        self.window: Window = self.runtime.window
        # Files that training could not read. They are told to the caller, never saved.
        self.problems: tuple[str, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        return self.metadata.labels

    @property
    def system(self) -> str:
        return self.metadata.system

    @property
    def sample_rate(self) -> int:
        return self.window.sample_rate

    def __repr__(self) -> str:
        return f"Model(system={self.system!r}, labels={list(self.labels)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.content,)

    def save(self, path: PathLike) -> None:
        check_writable(Path(path))
        with replacing(Path(path)) as draft:
            draft.write_bytes(self.content)

    def classify(
        self, audio: Audio, sample_rate: int | None = None, *, unknown: bool = True
    ) -> Prediction:
        """Label a file, or an array with its `sample_rate`, as a whole.

        With `unknown=False`, a sound unlike the training data gets its most probable label.
        """
        with open_audio(audio, sample_rate) as source:
            return self.classify_source(source, unknown=unknown)

    def classify_source(self, source: Source, *, unknown: bool = True) -> Prediction:
        # Row 0 sums the windows with sound, row 1 the silent ones. The last column is novelty.
        totals, counts = np.zeros((2, len(self.labels) + 1)), np.zeros(2)
        for batch in cover(source, self.window):
            silent = is_silent(batch)
            kinds = np.stack([~silent, silent])
            totals += kinds @ np.column_stack(self.runtime(batch))
            counts += kinds.sum(axis=1)
        row = 0 if counts[0] else 1
        *probabilities, novelty = totals[row] / counts[row]
        return self.prediction(np.array(probabilities), novelty, silent=row == 1, unknown=unknown)

    def prediction(
        self, probabilities: Floats, novelty: float, *, silent: bool, unknown: bool
    ) -> Prediction:
        best, threshold = int(probabilities.argmax()), self.metadata.unknown_threshold
        is_unknown = unknown and threshold is not None and novelty > threshold
        return Prediction(
            SILENCE if silent else UNKNOWN if is_unknown else self.labels[best],
            float(probabilities[best]),
            dict(zip(self.labels, probabilities.tolist(), strict=True)),
            None if threshold is None else float(novelty),
        )


@contextmanager
def open_audio(audio: Audio, sample_rate: int | None) -> Iterator[Source]:
    if isinstance(audio, str | OsPath):
        with open_recording(Path(audio)) as recording:
            yield recording
        warn_of_damage(recording.name, recording.damage)
    elif sample_rate is None:
        raise UsageError("an array of samples needs its rate. Pass sample_rate=48_000, say.")
    else:
        yield MemorySource(as_samples(audio), checked_rate(sample_rate))


def load(path: PathLike, *, threads: int | None = None) -> Model:
    """Open a model file. It runs on `threads` cores, by default on all."""
    file = Path(path)
    try:
        if file.stat().st_size > MOST_MODEL_BYTES:
            raise ModelError(f'"{file}" is over 2 GiB, so it is not a model file. Check the path.')
        content = file.read_bytes()
    except OSError as error:
        raise ModelError(
            f'the model "{file}" cannot be read: {error.strerror}. '
            'Check the path, or make one with "soundscene train".'
        ) from error
    return Model(content, name=str(file), threads=threads)
