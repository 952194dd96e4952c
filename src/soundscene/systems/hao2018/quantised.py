"""Hao's trained network as a graph that computes in bytes."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import spox
import torch
from spox import Var
from spox.opset.ai.onnx import v21 as op
from torch import Tensor, nn
from torch.nn.functional import elu
from torch.nn.utils import fuse_conv_bn_eval, fuse_linear_bn_eval

from soundscene.arrays import Floats
from soundscene.systems.hao2018.network import GATE_SLOPE
from soundscene.training.neural.byte_maps import Bounds, Maps, as_array
from soundscene.training.neural.graph_network import GraphNetwork
from soundscene.training.size import Size

# Past these, ELU and tanh have all but reached their limits.
ELU_BOUNDS, TANH_BOUNDS = (-5.0, np.inf), (-3.0, 3.0)
ENTER, FORGET, CANDIDATE, LEAVE = range(4)


@torch.no_grad()
def quantised(network: Any, sample: Floats, size: Size) -> GraphNetwork:
    """`network` is a trained `BiLstmCnn`, and `sample` is `[windows, frames, bands]`."""
    spectrogram = spox.argument(spox.Tensor(np.float32, (None, *sample.shape[1:])))
    windows = torch.from_numpy(sample)
    image = Maps.of(op.unsqueeze(spectrogram, op.const([1])), windows[:, None])
    lstm, norm, _, *layers = network.body
    maps = _convolutions(layers, _normalised_states(lstm, norm, image))
    # The last layers are small, and their batch norm would magnify any rounding.
    last, head = fuse_conv_bn_eval(*network.to_labels[:2]), fuse_linear_bn_eval(*network.head)
    by_label = op.elu(op.conv(maps.floats, *_constants(last.weight, last.bias), pads=[1] * 4))
    logits = op.gemm(_mean(by_label), *_constants(head.weight, head.bias), transB=1)
    inputs, size = {"spectrogram": spectrogram}, replace(size, parameter_bytes=size.parameters)
    # Most of what rounding does to the logits is the same for every window, and can be taken back.
    (found,) = GraphNetwork(spox.build(inputs, {"logits": logits}), size)(sample)
    (drift,) = _constants((torch.from_numpy(found) - network.score(windows)[0]).mean(dim=0))
    outputs = {"probabilities": op.softmax(op.sub(logits, drift)), "embedding": _mean(maps.floats)}
    return GraphNetwork(spox.build(inputs, outputs), size)


def _constants(*tensors: Tensor) -> list[Var]:
    return [op.const(as_array(each)) for each in tensors]


def _mean(maps: Var) -> Var:
    return op.reduce_mean(maps, op.const([2, 3]), keepdims=0)


def _normalised_states(lstm: Any, norm: Any, image: Maps) -> Maps:
    """The two directions' final states, after their batch norm and its ELU."""
    length = image.sample.shape[2] // lstm.steps
    blocks = [image.frames(step * length, (step + 1) * length) for step in range(lstm.steps)]
    states = _final_state(lstm.forwards, blocks), _final_state(lstm.backwards, blocks[::-1])
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    shift = norm.bias - norm.running_mean * gain
    gains, shifts = _constants(gain[None, :, None, None], shift[None, :, None, None])
    joined = op.concat([state.floats for state in states], axis=1)
    sample = elu(norm(torch.cat([state.sample for state in states], dim=1)))
    return Maps.of(op.elu(op.add(op.mul(joined, gains), shifts)), sample)


def _final_state(lstm: Any, sequence: list[Maps]) -> Maps:
    weights = lstm.from_input.weight, lstm.from_input.bias, lstm.from_state.weight
    by_part = list(zip(*(each.chunk(4) for each in weights), strict=True))
    state = cell = None

    def summed(part: int, step: Maps, slope: float, shift: float, bounds: Bounds) -> Maps:
        from_input, bias, from_state = (slope * each for each in by_part[part])
        if state is None:
            return step.convolved(from_input, bias + shift, bounds)
        recurrent = state.convolved(from_state, 0 * bias)
        reach = float(recurrent.sample.abs().max())
        wider = bounds[0] - reach, bounds[1] + reach
        return step.convolved(from_input, bias + shift, wider).plus(recurrent, bounds)

    def gate(part: int, step: Maps) -> Maps:
        return summed(part, step, GATE_SLOPE, 0.5, (0, 1))

    for step in sequence:
        entering = gate(ENTER, step).times(summed(CANDIDATE, step, 1, 0, TANH_BOUNDS).tanh())
        cell = gate(FORGET, step).times(cell).plus(entering) if cell else entering
        state = gate(LEAVE, step).times(cell.tanh())
    assert state
    return state


def _convolutions(layers: list[Any], maps: Maps) -> Maps:
    """Each is followed by a batch norm, an ELU and perhaps a pooling."""
    starts = [at for at, layer in enumerate(layers) if isinstance(layer, nn.Conv2d)]
    for first, end in pairwise([*starts, len(layers)]):
        convolution, norm, _, *poolings = layers[first:end]
        fused = fuse_conv_bn_eval(convolution, norm)
        maps = maps.convolved(fused.weight, fused.bias, ELU_BOUNDS)
        # ELU keeps the order of its inputs, so it can wait until they are fewer.
        for pooling in poolings:
            maps = maps.pooled(np.broadcast_to(pooling.kernel_size, 2).tolist())
        maps = maps.elu()
    return maps
