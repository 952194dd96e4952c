"""A torch network as a step in array code: run by torch in training, embedded in a model file."""

import copy
import logging
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.flop_counter import FlopCounterMode

from soundscene.arrays import Array, fits_float16, is_traced
from soundscene.model.graph import OPSET, embed
from soundscene.parallel.state import ignoring_warnings
from soundscene.training.neural.devices import choose_device, exact, turn_with_torch
from soundscene.training.size import Size


class Network(nn.Module):
    """Maps standardised `[batch, frames, bins]` to probabilities and an embedding."""

    def score(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the embedding of a batch of training items."""
        raise NotImplementedError

    def forward(self, spectrogram: Tensor) -> tuple[Tensor, Tensor]:
        logits, embedding = self.score(spectrogram)
        return logits.softmax(-1), embedding

    def loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        return cross_entropy(self.score(inputs)[0], targets)

    def penalty(self) -> Tensor | float:
        return 0.0

    def use_channels_last(self) -> None:
        """Lay the kernels out so that convolutions need not reorder their data."""
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def for_use(self) -> nn.Module:
        """The trained network as it goes into the model file."""
        return self


def keras_initialised(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    """Glorot-uniform weights and zero biases, as in Keras, which the papers used."""
    nn.init.xavier_uniform_(layer.weight)
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)
    return layer


def keras_dense(inputs: int, outputs: int) -> nn.Module:
    return keras_initialised(nn.Linear(inputs, outputs))


def stack_frames(spectrogram: Tensor, context: int) -> Tensor:
    """`[batch, frames, bins]` to every run of frames: `[batch, runs, context * bins]`."""
    runs = spectrogram.shape[1] - context + 1
    return torch.cat([spectrogram[:, first : first + runs] for first in range(context)], dim=-1)


class Frozen:
    """A trained module, callable on NumPy and on traced arrays of `[batch, *shape]`."""

    def __init__(self, module: nn.Module, shape: tuple[int, ...], device: str) -> None:
        self.device, self.shape = choose_device(device), shape
        self.module = module.eval().to(self.device)

    def __call__(self, inputs: Array) -> list[Array]:
        if is_traced(inputs):
            return embed(self._export(), inputs)
        with turn_with_torch(), torch.inference_mode(), exact(self.device):
            outputs = self.module(torch.from_numpy(np.ascontiguousarray(inputs)).to(self.device))
        return [output.cpu().numpy() for output in outputs]

    def size(self) -> Size:
        # Without data nothing is computed, and no device's shortcuts change the count.
        outline = copy.deepcopy(self.module).to("meta")
        with torch.no_grad(), FlopCounterMode(display=False) as counter:
            outline(torch.zeros(1, *self.shape, device="meta"))
        tensors = self.module.state_dict().values()
        stored = [each.cpu().numpy() for each in tensors if each.is_floating_point()]
        return Size(
            sum(each.size for each in stored),
            sum(each.size * (2 if fits_float16(each) else 4) for each in stored),
            counter.get_total_flops() // 2,
        )

    def _export(self) -> onnx.ModelProto:
        with _quiet_exporter(), turn_with_torch():
            program = torch.onnx.export(
                self.module.cpu(),
                (torch.zeros(2, *self.shape),),
                dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
                opset_version=OPSET,
                verbose=False,
            )
            self.module.to(self.device)
        assert program is not None
        exported: onnx.ModelProto = program.model_proto
        return exported


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """The exporter warns of optional packages and of its own internals."""
    with ignoring_warnings():
        before = logging.root.manager.disable
        logging.disable(logging.WARNING)
        try:
            yield
        finally:
            logging.disable(before)
