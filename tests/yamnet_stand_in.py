"""For tests: a network as deep as YAMNet but a few channels wide, with random weights."""

import io
import zipfile

import flatbuffers
import numpy as np
import tflite

from soundscene.systems.pretrained.yamnet.weights import CLASS_NAMES, Weights
from soundscene.training.quantisation import Layer, Quantisation

CHANNELS, LAYERS, HALVING_LAYERS = 16, 27, (0, 3, 7, 11, 23)
SPECTROGRAM, RELU6 = Quantisation(3 / 64, 144), Quantisation(3 / 128, 0)


def random_weights(classes=("Speech", "Dog", "Rain"), seed=0):
    generator = np.random.default_rng(seed)
    return Weights(
        input=SPECTROGRAM,
        layers=tuple(random_layer(number, generator) for number in range(LAYERS)),
        class_weights=generator.integers(-127, 128, (CHANNELS, len(classes)), np.int8),
        class_scale=2**-8,
        class_bias=np.full(len(classes), -1, np.float32),
        class_names=tuple(classes),
    )


def random_layer(number, generator):
    """After the first, a layer nearly passes its input on, so that the sound reaches the last."""
    is_first, is_depthwise = number == 0, number % 2 == 1
    shape = (CHANNELS, 1, 3, 3) if is_first or is_depthwise else (CHANNELS, CHANNELS, 1, 1)
    reach = 40 if is_first else 4
    kernel = generator.integers(-reach, reach + 1, shape, np.int8)
    if is_depthwise:
        kernel[:, 0, 1, 1] = 127
    elif not is_first:
        kernel[range(CHANNELS), range(CHANNELS)] = 127
    return Layer(
        kernel=kernel,
        kernel_scales=np.full(CHANNELS, 1 / 127, np.float32),
        bias=np.full(CHANNELS, 4000 if is_first else 0, np.int32),
        stride=2 if number in HALVING_LAYERS else 1,
        groups=CHANNELS if is_depthwise else 1,
        output=RELU6,
    )


def as_tflite(weights):
    """The bytes of a file with just what `read_weights` looks at."""
    file, kinds = Writer(), tflite.BuiltinOperator
    file.operator(kinds.FULLY_CONNECTED, [], 0)  # Where the real file has its filterbank.
    source = file.activation(weights.input)
    for layer in weights.layers:
        is_depthwise = layer.groups > 1
        kernel = layer.kernel.transpose((1, 2, 3, 0) if is_depthwise else (0, 2, 3, 1))
        inputs = [source, file.tensor(kernel, layer.kernel_scales), file.tensor(layer.bias, [1])]
        source = file.activation(layer.output)
        name = "DepthwiseConv2DOptions" if is_depthwise else "Conv2DOptions"
        kind = kinds.DEPTHWISE_CONV_2D if is_depthwise else kinds.CONV_2D
        file.operator(kind, inputs, source, BuiltinOptions=file.table(name, StrideH=layer.stride))
    matrix = file.tensor(weights.class_weights.T, [weights.class_scale])
    bias = file.tensor((weights.class_bias * 2**10).astype(np.int32), [2**-10])
    file.operator(kinds.FULLY_CONNECTED, [source, matrix, bias], 0)
    content = io.BytesIO(file.finish())
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(zipfile.ZipInfo(CLASS_NAMES), "\n".join(weights.class_names))
    return content.getvalue()


class Writer:
    def __init__(self):
        self.builder = flatbuffers.Builder()
        self.buffers, self.tensors, self.codes, self.operators = [], [], [], []

    def table(self, name, **fields):
        getattr(tflite, f"{name}Start")(self.builder)
        for field, value in fields.items():
            getattr(tflite, f"{name}Add{field}")(self.builder, value)
        return self.builder.EndObject()

    def numbers(self, values, dtype):
        return self.builder.CreateNumpyVector(np.array(values, dtype))

    def tables(self, offsets):
        self.builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.builder.PrependUOffsetTRelative(offset)
        return self.builder.EndVector()

    def tensor(self, values, scales, zero_point=0):
        number = len(self.tensors)
        self.buffers.append(
            self.table("Buffer", Data=self.builder.CreateByteVector(values.tobytes()))
        )
        steps = self.table(
            "QuantizationParameters",
            Scale=self.numbers(scales, np.float32),
            ZeroPoint=self.numbers([zero_point], np.int64),
        )
        shape = self.numbers(values.shape, np.int32)
        self.tensors.append(self.table("Tensor", Shape=shape, Buffer=number, Quantization=steps))
        return number

    def activation(self, steps):
        return self.tensor(np.zeros(0), [steps.scale], steps.zero_point - 128)

    def operator(self, kind, inputs, output, **options):
        edges = {
            "Inputs": self.numbers(inputs, np.int32),
            "Outputs": self.numbers([output], np.int32),
        }
        self.operators.append(
            self.table("Operator", OpcodeIndex=len(self.codes), **edges, **options)
        )
        self.codes.append(self.table("OperatorCode", DeprecatedBuiltinCode=kind, BuiltinCode=kind))

    def finish(self):
        graph = self.table(
            "SubGraph", Tensors=self.tables(self.tensors), Operators=self.tables(self.operators)
        )
        parts = {"OperatorCodes": self.codes, "Subgraphs": [graph], "Buffers": self.buffers}
        model = self.table("Model", **{name: self.tables(each) for name, each in parts.items()})
        self.builder.Finish(model, b"TFL3")
        return bytes(self.builder.Output())
