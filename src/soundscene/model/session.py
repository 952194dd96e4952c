"""Run a model file's graph on windows."""

import os
from typing import Any

import numpy as np
import onnxruntime

from soundscene.arrays import Floats
from soundscene.audio.windows import Window
from soundscene.errors import ModelError
from soundscene.model import cuda
from soundscene.model.metadata import INPUT, NOVELTY, PROBABILITIES, Metadata
from soundscene.parallel.runtime import RuntimeOptions

MOST_WINDOW_SAMPLES = 1 << 24


def open_session(content: bytes, runtime: RuntimeOptions, gpu: str | None = None) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = runtime.cores
    options.log_severity_level = 4
    # Spinning threads would take the cores from decoding and from other workers.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A model is one file. No folder can lie under this name, so none of its references open.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    providers = [cuda.provider(gpu)] if gpu else ["CPUExecutionProvider"]
    session = onnxruntime.InferenceSession(content, options, providers, enable_fallback=False)
    if gpu and cuda.PROVIDER not in session.get_providers():
        raise ModelError("NVIDIA's driver or libraries were not found")
    return session


class Session:
    def __init__(
        self, content: bytes, name: str, runtime: RuntimeOptions, gpu: str | None = None
    ) -> None:
        self.name = name
        try:
            self._session = open_session(content, runtime, gpu)
            properties = self._session.get_modelmeta().custom_metadata_map
            inputs = {each.name: each.shape for each in self._session.get_inputs()}
            outputs = [each.name for each in self._session.get_outputs()]
        except Exception as error:  # onnxruntime's errors share no narrower base.
            if "Unsupported model IR version" in str(error) or "under development" in str(error):
                raise ModelError(
                    f'"{name}" is in a newer ONNX format. Upgrade soundscene and onnxruntime.'
                ) from error
            raise ModelError(
                f'"{name}" is not a model file, or is damaged. '
                'Give the .onnx file that "soundscene train" wrote.'
            ) from error
        self.metadata = Metadata.from_properties(properties, name)
        self.window = self._read_window(inputs, outputs)
        has_novelty = NOVELTY in outputs and self.metadata.unknown_threshold is not None
        self.outputs = [PROBABILITIES, NOVELTY] if has_novelty else [PROBABILITIES]

    def _read_window(self, inputs: dict[str, list[Any]], outputs: list[str]) -> Window:
        match inputs.get(INPUT), len(inputs), outputs[:1] == [PROBABILITIES]:
            case [_, 1 | 2 as channels, int(samples)], 1, True if (
                self.metadata.sample_rate // 100 <= samples <= MOST_WINDOW_SAMPLES
            ):
                return Window(self.metadata.sample_rate, channels, samples)
        raise ModelError(
            f'"{self.name}" does not map one window of "{INPUT}" to "{PROBABILITIES}". Train again.'
        )

    def __call__(self, batch: Floats) -> tuple[Floats, Floats]:
        """Probabilities `[batch, labels]` and novelty `[batch]`, which is 0 if there is none."""
        try:
            results = self._session.run(self.outputs, {INPUT: batch})
        except Exception as error:
            reason = str(error).splitlines()[0][-200:]
            raise ModelError(f'"{self.name}" failed to run: {reason}. Copy it again.') from error
        return self.checked(results, len(batch))

    def checked(self, results: list[Floats], windows: int) -> tuple[Floats, Floats]:
        probabilities, *novelty = results
        novelty = novelty or [np.zeros(windows, np.float32)]
        shapes = (windows, len(self.metadata.labels)), (windows,)
        is_shaped = (probabilities.shape, novelty[0].shape) == shapes
        if not (is_shaped and self._are_probabilities(probabilities)):
            raise ModelError(f'"{self.name}" does not give probabilities. Copy or train it again.')
        return probabilities, novelty[0]

    def _are_probabilities(self, rows: Floats) -> bool:
        if self.metadata.task == "tags":
            return bool(rows.min() >= 0 and rows.max() <= 1.001)
        return bool(np.abs(rows.sum(axis=1) - 1).max() <= 0.01)
