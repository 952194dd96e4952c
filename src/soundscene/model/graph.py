"""Trace a function of the waveform into a model file."""

import warnings
from collections.abc import Callable, Mapping

import ndonnx
import onnx
import spox

from soundscene.arrays import Array
from soundscene.audio.windows import Window
from soundscene.model.metadata import INPUT, PROBABILITIES, Metadata
from soundscene.version import __version__

OPSET = 21
# The version that came with opset 21. A newer one would shut out older runtimes for nothing.
IR_VERSION = 10


def embed(network: onnx.ModelProto, *inputs: Array) -> list[Array]:
    """Make a network that another library exported part of the graph being traced."""
    outputs = spox.inline(network)(*(array.unwrap_spox() for array in inputs))
    return [ndonnx.asarray(output) for output in outputs.values()]


def build(
    function: Callable[[Array], Mapping[str, Array]], window: Window, metadata: Metadata
) -> bytes:
    shape = ("batch", window.channels, window.samples)
    waveform = ndonnx.argument(shape=shape, dtype=ndonnx.float32)
    with warnings.catch_warnings(action="ignore"):
        outputs = {name: array.unwrap_spox() for name, array in function(waveform).items()}
        model = spox.build({INPUT: waveform.unwrap_spox()}, outputs)
    for output in model.graph.output:
        widths = [len(metadata.labels)] if output.name == PROBABILITIES else []
        output.CopyFrom(
            onnx.helper.make_tensor_value_info(
                output.name, onnx.TensorProto.FLOAT, ["batch", *widths]
            )
        )
    _tidy(model.graph)
    model.ir_version = IR_VERSION
    model.producer_name, model.producer_version = "soundscene", __version__
    onnx.helper.set_model_props(model, metadata.to_properties())
    return bytes(model.SerializeToString())


def _tidy(graph: onnx.GraphProto) -> None:
    """Store each constant once, and drop the exporters' notes, which name the user's files."""
    first_names: dict[bytes, str] = {}
    renamed: dict[str, str] = {}
    nodes = []
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        for note in ("name", "doc_string", "metadata_props"):
            node.ClearField(note)
        if node.op_type != "Constant" or node.attribute[0].name != "value":
            nodes.append(node)
            continue
        tensor, name = node.attribute[0].t, node.output[0]
        tensor = onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor))
        renamed[name] = first_names.setdefault(tensor.SerializeToString(), name)
        if renamed[name] == name:
            tensor.name = name
            graph.initializer.append(tensor)
    del graph.node[:], graph.value_info[:]
    graph.node.extend(nodes)
