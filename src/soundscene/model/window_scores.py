"""What a model says of each window of a recording."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class WindowScores:
    """A model's answers for some windows. `starts` are in samples at the model's rate."""

    starts: Ints
    probabilities: Floats
    novelty: Floats
    silent: Flags

    def __getitem__(self, window: int) -> "WindowScores":
        return WindowScores(*(own[window : window + 1] for own in vars(self).values()))

    @classmethod
    def joined(cls, parts: Iterable["WindowScores"]) -> "WindowScores":
        # One growing buffer: a small array for every batch would take several times the memory.
        values, width = array("d"), 0
        for part in parts:
            rows = np.column_stack([part.starts, part.novelty, part.silent, part.probabilities])
            values.frombytes(rows.astype(float).tobytes())
            width = rows.shape[1]
        table = np.frombuffer(values).reshape(-1, width)
        return cls(table[:, 0].astype(int), table[:, 3:], table[:, 1], table[:, 2] > 0)
