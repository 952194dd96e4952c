"""YAMNet's convolutions as an ONNX graph that computes in bytes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import onnx
import spox
from spox import Var
from spox.opset.ai.onnx import v21 as op

from soundscene.features.yamnet_input import BANDS, PATCH_FRAMES
from soundscene.systems.pretrained.yamnet.weights import Layer, Quantisation, Weights

# An x86 processor without VNNI adds the products of two neighbouring channels in 16 bits, and
# clips the sum. With inputs of up to 255, two weights that add up to no more than this always fit.
LARGEST_PAIR = 128
# onnxruntime's fast convolution needs a multiple of this, so the spectrogram gets empty channels.
CHANNELS_AT_ONCE = 4


def network(weights: Weights, depths: Sequence[int]) -> onnx.ModelProto:
    """Maps `[patches, 1, frames, bands]` to `[patches, channels]` for each of `depths`.

    These are the channels' means after that many layers. Deeper layers are left out.
    """
    patches = spox.argument(spox.Tensor(np.float32, (None, 1, PATCH_FRAMES, BANDS)))
    steps, means = weights.input, {}
    values = op.quantize_linear(patches, *_constants(steps))
    for depth, layer in enumerate(weights.layers[: max(depths)], start=1):
        values, steps = _convolve(values, steps, layer), layer.output
        if depth in depths:
            image = op.dequantize_linear(values, *_constants(steps))
            means[depth] = op.reduce_mean(image, op.const([2, 3]), keepdims=0)
    outputs = {f"depth{depth}": means[depth] for depth in depths}
    model: onnx.ModelProto = spox.build({"patches": patches}, outputs)
    return model


def _constants(steps: Quantisation) -> tuple[Var, Var]:
    return op.const(steps.scale, np.float32), op.const(steps.zero_point, np.uint8)


def _convolve(values: Var, steps: Quantisation, layer: Layer) -> Var:
    _, inputs, side, _ = layer.kernel.shape
    if layer.groups == 1 and (empty := -inputs % CHANNELS_AT_ONCE):
        values = op.pad(values, op.const([0, empty]), axes=op.const([1]))
        layer = replace(layer, kernel=np.pad(layer.kernel, [(0, 0), (0, empty), (0, 0), (0, 0)]))
    if layer.groups == 1:
        layer = without_overflow(layer)
    # TensorFlow's "same" padding, for even sizes: an odd cell goes after the image.
    padding = max(side - layer.stride, 0)
    before, after = padding // 2, padding - padding // 2
    return op.qlinear_conv(
        values,
        *_constants(steps),
        op.const(layer.kernel),
        op.const(layer.kernel_scales, np.float32),
        op.const(0, np.int8),
        *_constants(layer.output),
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
