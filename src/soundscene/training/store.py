"""Every window's features, in a scratch file that all folds share."""

import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Lock
from typing import IO

import numpy as np

from soundscene.arrays import Floats, Ints
from soundscene.files import writing
from soundscene.training.encoder import Features

# Which copy of the clip the windows are (0 is the original), and their features.
FeatureBatch = tuple[int, Features]


@dataclass(frozen=True)
class FeatureStore:
    """Row `order[i]` of each array is a window of clip `clip[i]`, in its copy `copy[i]`."""

    arrays: Mapping[str, Floats]
    order: Ints
    clip: Ints
    copy: Ints


class FeatureWriter:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, Lock()
        self._files: dict[str, tuple[IO[bytes], tuple[int, ...]]] = {}
        self._rows: list[tuple[int, int]] = []
        self.stop = Event()

    def add(self, clip: int, batches: Iterable[FeatureBatch]) -> None:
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
