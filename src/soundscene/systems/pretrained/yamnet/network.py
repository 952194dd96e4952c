"""YAMNet's convolutions as an ONNX graph that computes in bytes."""

from collections.abc import Sequence

import numpy as np
import onnx
import spox
from spox.opset.ai.onnx import v21 as op

from soundscene.features.yamnet_input import BANDS, PATCH_FRAMES
from soundscene.systems.pretrained.yamnet.weights import Weights
from soundscene.training.quantisation import convolve


def network(weights: Weights, depths: Sequence[int]) -> onnx.ModelProto:
    """Maps `[patches, 1, frames, bands]` to `[patches, channels]` for each of `depths`.

    These are the channels' means after that many layers. Deeper layers are left out.
    """
    patches = spox.argument(spox.Tensor(np.float32, (None, 1, PATCH_FRAMES, BANDS)))
    steps, means = weights.input, {}
    values = op.quantize_linear(patches, *steps.constants)
    for depth, layer in enumerate(weights.layers[: max(depths)], start=1):
        values, steps = convolve(values, steps, layer), layer.output
        if depth in depths:
            image = op.dequantize_linear(values, *steps.constants)
            means[depth] = op.reduce_mean(image, op.const([2, 3]), keepdims=0)
    outputs = {f"depth{depth}": means[depth] for depth in depths}
    model: onnx.ModelProto = spox.build({"patches": patches}, outputs)
    return model
