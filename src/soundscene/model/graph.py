"""Trace a function of the waveform into a model file."""

from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar, copy_context
from dataclasses import replace

import ndonnx
import numpy as np
import onnx
import spox

from soundscene.arrays import Array, fits_float16, is_traced
from soundscene.audio.windows import Window
from soundscene.files import digest
from soundscene.model.metadata import FRAMES, INPUT, PROBABILITIES, VECTOR, Metadata
from soundscene.parallel.state import ignoring_warnings
from soundscene.version import __version__

OPSET = 21
# The version that came with opset 21. A newer one would shut out older runtimes for nothing.
IR_VERSION = 10
LEAST_HALVED = 8

_SHARED: ContextVar[list[tuple[Array, int]] | None] = ContextVar("shared frames", default=None)


def share_frames(frames: Array, hop: int) -> None:
    """Note, for the file being built, `[batch, frames, bands]` that overlapping windows share.

    Frame `n` must start at sample `n * hop`, and depend on no samples but its own.
    """
    if (shared := _SHARED.get()) is not None and is_traced(frames):
        shared.append((frames, hop))


def embed(network: onnx.ModelProto, *inputs: Array) -> list[Array]:
    """Make a network that another library exported part of the graph being traced."""
    outputs = spox.inline(network)(*(array.unwrap_spox() for array in inputs))
    return [ndonnx.asarray(output) for output in outputs.values()]


def trace(function: Callable[[Array], Mapping[str, Array]], window: Window) -> onnx.ModelProto:
    shape = ("batch", window.channels, window.samples)
    waveform = ndonnx.argument(shape=shape, dtype=ndonnx.float32)
    with ignoring_warnings():
        outputs = {name: array.unwrap_spox() for name, array in function(waveform).items()}
        model: onnx.ModelProto = spox.build({INPUT: waveform.unwrap_spox()}, outputs)
    model.ir_version = IR_VERSION
    return model


def build(
    function: Callable[[Array], Mapping[str, Array]], window: Window, metadata: Metadata
) -> bytes:
    shared: list[tuple[Array, int]] = []

    def with_frames(waveform: Array) -> Mapping[str, Array]:
        own = copy_context()
        own.run(_SHARED.set, shared)
        outputs = dict(own.run(function, waveform))
        return outputs | {FRAMES: shared[0][0]} if shared else outputs

    model = trace(with_frames, window)
    if shared:
        _name_frames(model.graph)
        metadata = replace(metadata, frame_hop=shared[0][1])
    for output in model.graph.output:
        widths = {PROBABILITIES: [len(metadata.labels)], VECTOR: ["width"]}.get(output.name, [])
        output.CopyFrom(
            onnx.helper.make_tensor_value_info(
                output.name,
                onnx.TensorProto.FLOAT,
                ["batch", *widths],  # type: ignore[misc]
            )
        )
    _tidy(model.graph)
    model.producer_name, model.producer_version = "soundscene", __version__
    onnx.helper.set_model_props(model, metadata.to_properties())
    return bytes(model.SerializeToString())


def _name_frames(graph: onnx.GraphProto) -> None:
    """The last output is a copy of the frames. The frames themselves take its name and place."""
    copy = next(node for node in graph.node if FRAMES in node.output)
    original = copy.input[0]
    graph.node.remove(copy)
    del graph.output[-1]
    _rename(graph.node, lambda name: FRAMES if name == original else name)


def _tidy(graph: onnx.GraphProto) -> None:
    """Store each constant once and compactly, and drop notes that name the user's files."""
    names: dict[str, str] = {}
    stored: dict[str, str] = {}
    constants = {tensor.name: tensor for tensor in graph.initializer}
    steps = []
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = node.attribute[0].t
        else:
            steps.append(node)

    tensors, casts = [], []
    for name, tensor in constants.items():
        values = onnx.numpy_helper.to_array(tensor)
        identity = digest(values.dtype, values.shape, values.tobytes())
        is_new = identity not in stored
        names[name] = short = stored.setdefault(identity, f"c{len(stored)}")
        if is_new and values.size >= LEAST_HALVED and fits_float16(values):
            tensors.append(onnx.numpy_helper.from_array(values.astype(np.float16), f"{short}h"))
            casts.append(onnx.helper.make_node("Cast", [f"{short}h"], [short], to=tensor.data_type))
        elif is_new:
            tensors.append(onnx.numpy_helper.from_array(values, short))

    public = {"", FRAMES, *(each.name for each in (*graph.input, *graph.output))}

    def short_name(name: str) -> str:
        return name if name in public else names.setdefault(name, f"v{len(names)}")

    _rename(steps, short_name)
    del graph.node[:], graph.value_info[:], graph.initializer[:]
    graph.node.extend([*casts, *steps])
    graph.initializer.extend(tensors)


def _rename(nodes: Iterable[onnx.NodeProto], short_name: Callable[[str], str]) -> None:
    for node in nodes:
        for note in ("name", "doc_string", "metadata_props"):
            node.ClearField(note)
        for edges in (node.input, node.output):
            edges[:] = map(short_name, list(edges))
        # A subgraph, as in a loop, uses the names of the graph around it.
        for inner in (each.g for each in node.attribute if each.type == each.GRAPH):
            inner.doc_string = ""
            del inner.value_info[:]
            for value in (*inner.input, *inner.output, *inner.initializer):
                value.name = short_name(value.name)
            _rename(inner.node, short_name)
