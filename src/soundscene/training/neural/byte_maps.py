"""Build a graph that computes in bytes, one step at a time.

Each step is taken twice: in the graph, and in floats on a few training windows, which tell the
range that its bytes must span.
"""

from dataclasses import dataclass, replace

import numpy as np
from spox import Var
from spox.opset.ai.onnx import v21 as op
from torch import Tensor
from torch.nn.functional import conv2d, elu, max_pool2d

from soundscene.arrays import Floats
from soundscene.training.quantisation import Layer, Quantisation, convolve

# So rare a value is clipped, for the sake of finer steps for all the others.
CLIPPED_SHARE = 1e-5
ENOUGH_VALUES = 1_000_000

Bounds = tuple[float, float]
UNBOUNDED = (-np.inf, np.inf)


@dataclass(frozen=True)
class Maps:
    """`[batch, channels, frames, bands]`: bytes in the graph, and the sample's values in floats.

    Where a step takes `bounds`, its result is clipped to them at no cost.
    """

    var: Var
    steps: Quantisation
    sample: Tensor

    @classmethod
    def of(cls, floats: Var, sample: Tensor, bounds: Bounds = UNBOUNDED) -> "Maps":
        steps = _steps_for(sample := sample.clamp(*bounds))
        return cls(op.quantize_linear(floats, *steps.constants), steps, sample)

    @property
    def floats(self) -> Var:
        return op.dequantize_linear(self.var, *self.steps.constants)

    # onnxruntime fuses these two with the conversions around them, so they never leave bytes.
    def times(self, other: "Maps") -> "Maps":
        return Maps.of(op.mul(self.floats, other.floats), self.sample * other.sample)

    def plus(self, other: "Maps", bounds: Bounds = UNBOUNDED) -> "Maps":
        return Maps.of(op.add(self.floats, other.floats), self.sample + other.sample, bounds)

    def tanh(self) -> "Maps":
        return Maps.of(op.tanh(self.floats), self.sample.tanh())

    def elu(self) -> "Maps":
        return Maps.of(op.elu(self.floats), elu(self.sample))

    def frames(self, first: int, last: int) -> "Maps":
        cut = op.slice(self.var, op.const([first]), op.const([last]), axes=op.const([2]))
        return replace(self, var=cut, sample=self.sample[:, :, first:last])

    def pooled(self, size: list[int]) -> "Maps":
        largest, _ = op.max_pool(self.floats, kernel_shape=size, strides=size)
        var = op.quantize_linear(largest, *self.steps.constants)
        return replace(self, var=var, sample=max_pool2d(self.sample, size))

    def convolved(self, kernel: Tensor, bias: Tensor, bounds: Bounds = UNBOUNDED) -> "Maps":
        sample = conv2d(self.sample, kernel, bias, padding="same").clamp(*bounds)
        layer = Layer.of(as_array(kernel), as_array(bias), self.steps, _steps_for(sample))
        return Maps(convolve(self.var, self.steps, layer), layer.output, sample)


def as_array(tensor: Tensor) -> Floats:
    return tensor.detach().contiguous().numpy()


def _steps_for(sample: Tensor) -> Quantisation:
    values = as_array(sample).ravel()
    some = values[np.random.default_rng(0).integers(len(values), size=ENOUGH_VALUES)]
    return Quantisation.spanning(*np.quantile(some, [CLIPPED_SHARE, 1 - CLIPPED_SHARE]))
