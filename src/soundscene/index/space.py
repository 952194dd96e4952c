"""The frozen encoder of an index, and how its vectors are compared."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from soundscene.arrays import Floats, Ints
from soundscene.audio.windows import Window, is_silent
from soundscene.files import digest
from soundscene.model.metadata import INPUT
from soundscene.model.session import open_session
from soundscene.parallel.runtime import RuntimeOptions

BYTE = 127


@dataclass(frozen=True, eq=False)
class Space:
    """`encoder` is an ONNX graph from windows to whole numbers that fit a byte.

    Heads take those as they are. A search compares them after `whitening`, which is a matrix.
    """

    encoder: bytes = field(repr=False)
    window: Window
    whitening: Floats = field(repr=False)

    @property
    def width(self) -> int:
        return len(self.whitening)

    @cached_property
    def digest(self) -> str:
        return digest(self.encoder)

    def encode(self, windows: Floats) -> Ints:
        """`[batch, width]`. Digital silence, and nothing else, is all zeros."""
        vectors = self._session.run(None, {INPUT: np.asarray(windows, np.float32)})[0]
        encoded: Ints = vectors.astype(np.int8) * ~is_silent(windows)[:, None]
        return encoded

    def whitened(self, vectors: Floats | Ints) -> Floats:
        return vectors.astype(np.float32) @ self.whitening

    def points(self, vectors: Floats | Ints) -> Floats:
        """Whitened and of unit length, so that the product of two is their cosine."""
        return unit(self.whitened(vectors))

    def inverse_lengths(self, vectors: Ints) -> Floats:
        """`[rows]`: what turns a product with a vector into a cosine. It is 0 for silence."""
        lengths = np.linalg.norm(self.whitened(vectors), axis=1)
        inverse: Floats = (lengths > 0) / (lengths + np.float32(1e-9))
        return inverse

    @cached_property
    def _session(self) -> Any:
        # On one thread, since callers spread the windows over the cores.
        return open_session(self.encoder, RuntimeOptions(threads=1))

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("encoder", "window", "whitening")}


def unit(vectors: Floats) -> Floats:
    units: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))
    return units
