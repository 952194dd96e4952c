"""Array code that onnxruntime runs in training too, so that training hears what the file will.

A network that computes in bytes needs this. NumPy and onnxruntime differ in a spectrogram's last
digits, that rounds a few cells to another byte, and the layers amplify the difference.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import onnx

from soundscene.arrays import Array, is_traced
from soundscene.audio.windows import Window
from soundscene.model.graph import embed, trace
from soundscene.model.metadata import INPUT
from soundscene.model.session import open_session
from soundscene.parallel.runtime import RuntimeOptions


@dataclass(frozen=True)
class Compiled:
    """A function of a batch of windows, callable on NumPy and on traced arrays."""

    content: bytes = field(repr=False)

    @classmethod
    def of(cls, function: Callable[[Array], Array], window: Window) -> Self:
        return cls(
            trace(lambda waveform: {"result": function(waveform)}, window).SerializeToString()
        )

    def __call__(self, waveform: Array) -> Array:
        if is_traced(waveform):
            return embed(onnx.load_from_string(self.content), waveform)[0]
        return self._session.run(None, {INPUT: np.asarray(waveform, np.float32)})[0]

    @cached_property
    def _session(self) -> Any:
        # On one thread, since callers spread the clips over the cores.
        return open_session(self.content, RuntimeOptions(threads=1))

    def __getstate__(self) -> dict[str, bytes]:
        return {"content": self.content}
