"""Read YAMNet's weights and class names from the TensorFlow Lite file that Google publishes."""

import io
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite

from soundscene.arrays import Floats, Ints
from soundscene.training.quantisation import Layer, Quantisation

CLASS_NAMES = "yamnet_label_list.txt"


@dataclass(frozen=True)
class Weights:
    input: Quantisation
    layers: tuple[Layer, ...]
    class_weights: Ints  # int8 [channels, classes]
    class_scale: float
    class_bias: Floats  # [classes]
    class_names: tuple[str, ...]


def read_weights(content: bytes) -> Weights:
    """`content` must have passed its checksum: this is no reader of other TensorFlow Lite files."""
    file = _File(content)
    convolutions = file.operators(
        tflite.BuiltinOperator.CONV_2D, tflite.BuiltinOperator.DEPTHWISE_CONV_2D
    )
    # The first dense layer is the mel filterbank.
    _, classifier = file.operators(tflite.BuiltinOperator.FULLY_CONNECTED)
    _, matrix, bias = classifier.InputsAsNumpy()
    # The file is also a ZIP archive.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.read(CLASS_NAMES).decode().splitlines()
    return Weights(
        input=file.quantisation(convolutions[0].Inputs(0)),
        layers=tuple(_layer(file, operator) for operator in convolutions),
        class_weights=file.values(matrix, np.int8).T,
        class_scale=float(file.scales(matrix)[0]),
        class_bias=(file.values(bias, np.int32) * file.scales(bias)).astype(np.float32),
        class_names=tuple(names),
    )


class _File:
    """The flatbuffer's operators, and its tensors by their numbers."""

    def __init__(self, content: bytes) -> None:
        self.model = tflite.Model.GetRootAs(content)
        self.graph = self.model.Subgraphs(0)

    def kind(self, operator: Any) -> int:
        return int(self.model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())

    def operators(self, *kinds: int) -> list[Any]:
        every = map(self.graph.Operators, range(self.graph.OperatorsLength()))
        return [operator for operator in every if self.kind(operator) in kinds]

    def values(self, number: int, dtype: type[np.integer[Any]]) -> Ints:
        tensor = self.graph.Tensors(number)
        stored = self.model.Buffers(tensor.Buffer()).DataAsNumpy()
        values: Ints = stored.view(dtype).reshape(tensor.ShapeAsNumpy())
        return values

    def scales(self, number: int) -> Floats:
        scales: Floats = self.graph.Tensors(number).Quantization().ScaleAsNumpy()
        return scales

    def quantisation(self, number: int) -> Quantisation:
        signed = self.graph.Tensors(number).Quantization()
        return Quantisation(signed.Scale(0), signed.ZeroPoint(0) + 128)


def _layer(file: _File, operator: Any) -> Layer:
    _, kernel, bias = operator.InputsAsNumpy()
    is_depthwise = file.kind(operator) == tflite.BuiltinOperator.DEPTHWISE_CONV_2D
    options = tflite.DepthwiseConv2DOptions() if is_depthwise else tflite.Conv2DOptions()
    options.Init(operator.BuiltinOptions().Bytes, operator.BuiltinOptions().Pos)
    # TensorFlow Lite stores [1, height, width, outputs] or [outputs, height, width, inputs].
    axes = (3, 0, 1, 2) if is_depthwise else (0, 3, 1, 2)
    values = file.values(kernel, np.int8).transpose(axes)
    return Layer(
        kernel=values,
        kernel_scales=file.scales(kernel),
        bias=file.values(bias, np.int32),
        stride=options.StrideH(),
        groups=len(values) if is_depthwise else 1,
        output=file.quantisation(operator.Outputs(0)),
    )
