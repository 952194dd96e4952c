"""Convolutions that compute in bytes, and give the same answer on every processor."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from spox import Var
from spox.opset.ai.onnx import v21 as op

from soundscene.arrays import Array, Floats, Ints

# An x86 processor without VNNI adds the products of two neighbouring channels in 16 bits, and
# clips the sum. With inputs of up to 255, two weights that add up to no more than this always fit.
LARGEST_PAIR = 128
# onnxruntime's fast convolution needs a multiple of this, so a spectrogram gets empty channels.
CHANNELS_AT_ONCE = 4


@dataclass(frozen=True)
class Quantisation:
    """An unsigned byte stands for `scale * (byte - zero_point)`."""

    scale: float
    zero_point: int

    @classmethod
    def spanning(cls, low: float, high: float) -> Self:
        """The range is widened to hold 0, which pads a convolution."""
        low, high = min(low, 0), max(high, 1e-6)
        return cls(scale := (high - low) / 255, round(-low / scale))

    @property
    def constants(self) -> tuple[Var, Var]:
        return op.const(self.scale, np.float32), op.const(self.zero_point, np.uint8)


@dataclass(frozen=True)
class Layer:
    """A convolution. What lies past its output's range is clipped, which can serve as a ReLU6."""

    kernel: Array  # [outputs, inputs / groups, height, width], in steps from -127 to 127
    kernel_scales: Floats  # [outputs]
    bias: Ints  # int32 [outputs], in steps of the input's scale times the kernel's
    stride: int
    groups: int
    output: Quantisation

    @classmethod
    def of(cls, kernel: Floats, bias: Floats, steps: Quantisation, output: Quantisation) -> Self:
        """From floats, for an input in `steps`. `convolve` rounds the kernel."""
        # A kernel that a penalty has all but erased must not make its bias overflow.
        least = np.abs(bias) / steps.scale / 2**30 + 1e-20
        scales = np.maximum(np.abs(kernel).max(axis=(1, 2, 3)) / 127, least)
        whole_bias = np.round(bias / (steps.scale * scales)).astype(np.int32)
        return cls(kernel / scales[:, None, None, None], scales, whole_bias, 1, 1, output)


def convolve(values: Var, steps: Quantisation, layer: Layer) -> Var:
    _, inputs, side, _ = layer.kernel.shape
    if layer.groups == 1 and (empty := -inputs % CHANNELS_AT_ONCE):
        # With `axes` in place of the zeros, onnxruntime fails when it reorders the dimensions.
        values = op.pad(values, op.const([0, 0, 0, 0, 0, empty, 0, 0]))
        layer = replace(layer, kernel=np.pad(layer.kernel, [(0, 0), (0, empty), (0, 0), (0, 0)]))
    if layer.groups == 1:
        layer = without_overflow(layer)
    # TensorFlow's "same" padding, for even sizes: an odd cell goes after the image.
    padding = max(side - layer.stride, 0)
    before, after = padding // 2, padding - padding // 2
    return op.qlinear_conv(
        values,
        *steps.constants,
        op.const(layer.kernel),
        op.const(layer.kernel_scales, np.float32),
        op.const(0, np.int8),
        *layer.output.constants,
        op.const(layer.bias),
        group=layer.groups,
        strides=[layer.stride] * 2,
        pads=[before, before, after, after],
    )


def without_overflow(layer: Layer) -> Layer:
    """Round each output's weights to steps just coarse enough that no pair exceeds the limit.

    onnxruntime's own remedy, weights of seven bits, has over twice the error.
    """
    kernel = layer.kernel.astype(np.float64)
    largest = np.abs(kernel[:, 0::2] + kernel[:, 1::2]).max(axis=(1, 2, 3))
    shrink = LARGEST_PAIR / np.maximum(largest, LARGEST_PAIR)
    return replace(
        layer,
        kernel=np.round(kernel * shrink[:, None, None, None]).astype(np.int8),
        kernel_scales=(layer.kernel_scales / shrink).astype(np.float32),
        bias=np.round(layer.bias * shrink).astype(np.int32),
    )
