"""The user's own network, from a waveform to an embedding, as an encoder."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnx
import onnx.inliner
import onnx.version_converter
from spox.opset.ai.onnx import v21 as op

from soundscene.arrays import Array, namespace
from soundscene.audio.windows import Window
from soundscene.errors import ModelError, UsageError, some_of
from soundscene.features.encoder_inputs import at_usual_level
from soundscene.features.views import mono
from soundscene.files import digest
from soundscene.model.compiled import Compiled
from soundscene.model.graph import OPSET, embed
from soundscene.model.reading import MOST_MODEL_BYTES
from soundscene.model.session import open_session
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.training.encoder import Encoder
from soundscene.training.size import Size

MOST_FEATURES = 16_384
_RATE_KEYS = ("sample_rate", "sampling_rate", "samplerate", "sr")


@dataclass(frozen=True, eq=False)
class OnnxNetwork:
    """`shape` is that of its input, with `None` for an axis of any length. It has one output."""

    name: str
    graph: onnx.ModelProto = field(repr=False)
    shape: tuple[int | None, ...]
    sample_rate: int | None

    @property
    def samples(self) -> int | None:
        """How many it hears at once, if that is fixed."""
        return self.shape[-1]

    @property
    def takes_batches(self) -> bool:
        return len(self.shape) > 1 and self.shape[0] is None


def load(path: str, output: str) -> OnnxNetwork:
    file = Path(path)
    if not file.is_file():
        raise ModelError(f'the encoder "{path}" does not exist. Check the path.')
    if file.stat().st_size > MOST_MODEL_BYTES:
        raise ModelError(f'the encoder "{path}" is over 2 GiB, which a model file cannot hold.')
    return _load(file.resolve(), output, file.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _load(path: Path, output: str, _version: int) -> OnnxNetwork:
    try:
        model = onnx.inliner.inline_local_functions(onnx.load(path))
        model = onnx.version_converter.convert_version(model, OPSET)
    except Exception as error:  # protobuf and onnx share no narrower base.
        raise ModelError(
            f'the encoder "{path.name}" is not an ONNX file that can be brought to opset {OPSET}: '
            f"{_first_line(error)}. Export it again."
        ) from error
    if foreign := {node.op_type for node in model.graph.node if node.domain not in ("", "ai.onnx")}:
        raise ModelError(
            f'the encoder "{path.name}" uses {some_of(foreign)}, but a model file has only '
            "standard operators. Export it again without a runtime's optimisations."
        )
    del model.opset_import[:]
    model.opset_import.append(onnx.helper.make_opsetid("", OPSET))
    _keep_one_output(model.graph, output, path.name)
    stated = {each.key.lower(): each.value for each in model.metadata_props}
    rate = next((stated[key] for key in _RATE_KEYS if key in stated), "").removesuffix(".0")
    shape = _input_shape(model.graph, path.name)
    return OnnxNetwork(path.name, model, shape, int(rate) if rate.isdecimal() else None)


def _keep_one_output(graph: onnx.GraphProto, wanted: str, name: str) -> None:
    names = [each.name for each in graph.output]
    fitting = [each for each in names if "embed" in each.lower()] or names
    if wanted or "embedding" in names:
        fitting = [each for each in names if each == (wanted or "embedding")]
    if len(fitting) != 1:
        raise UsageError(
            f'the encoder "{name}" has the outputs {some_of(names, 10)}. '
            "Say which is the embedding: --set encoder_output=NAME"
        )
    kept = graph.output[names.index(fitting[0])]
    # Whatever feeds only the other outputs, such as a head of 10,000 species, is left out.
    needed, nodes = {kept.name}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            nodes.append(node)
            needed.update(_names_within(node))
    weights = [each for each in graph.initializer if each.name in needed]
    constants = {each.name for each in graph.initializer}
    inputs = [each for each in graph.input if each.name not in constants]
    graph.CopyFrom(onnx.helper.make_graph(nodes[::-1], "encoder", inputs, [kept], weights))


def _names_within(node: onnx.NodeProto) -> list[str]:
    """A subgraph may use any value of the graphs around it."""
    inner = (each for attribute in node.attribute for each in attribute.g.node)
    outputs = (each.name for attribute in node.attribute for each in attribute.g.output)
    return [*node.input, *outputs, *(name for each in inner for name in _names_within(each))]


def _input_shape(graph: onnx.GraphProto, name: str) -> tuple[int | None, ...]:
    if len(graph.input) == 1:
        tensor = graph.input[0].type.tensor_type
        shape = tuple(axis.dim_value if axis.dim_value > 0 else None for axis in tensor.shape.dim)
        is_mono = 1 <= len(shape) <= 3 and set(shape[:-1]) <= {1, None} and shape[-1] != 1
        if is_mono and tensor.elem_type == onnx.TensorProto.FLOAT:
            return shape
    raise ModelError(
        f'the encoder "{name}" must take one mono waveform of float32, as [batch, samples], '
        "[batch, 1, samples] or [samples]. Export it with its spectrogram inside."
    )


@lru_cache(maxsize=2)
def build(network: OnnxNetwork, window: Window) -> Encoder:
    """A window longer than the network hears is covered with pieces, whose vectors are averaged."""
    length = network.samples or window.samples
    count = math.ceil(window.samples / length)
    starts = np.linspace(0, window.samples - length, count).round().astype(int).tolist()
    width = _width(network, length)

    def encode(waveform: Array) -> Array:
        xp, level = namespace(waveform), at_usual_level(mono(waveform))
        pieces = xp.concat([level[:, :, start : start + length] for start in starts], axis=1)
        vectors = _vectors(network, xp.reshape(pieces, (-1, length)), width)
        return xp.sum(xp.reshape(vectors, (-1, count, width)), axis=1) * (1 / count)

    weights = [onnx.numpy_helper.to_array(each) for each in network.graph.graph.initializer]
    compiled = Compiled.of(encode, window)
    return Encoder(
        encode=compiled,
        window=window,
        digest=digest(compiled.content),
        size=Size(sum(each.size for each in weights), sum(each.nbytes for each in weights)),
    )


def _vectors(network: OnnxNetwork, pieces: Array, width: int) -> Array:
    """From traced `[pieces, samples]` to `[pieces, width]`, with any other axes averaged."""
    xp, length = namespace(pieces), pieces.shape[1]

    def run(batch: Array, rows: int) -> Array:
        leading = (rows, 1)[: len(network.shape) - 1]
        (output,) = embed(network.graph, xp.reshape(batch, (*leading, length)))
        floats = op.cast(output.unwrap_spox(), to=np.float32)
        # In a new shape, 0 keeps the length of that axis.
        shape = op.const([0 if rows == -1 else 1, -1, width])
        return op.reduce_mean(op.reshape(floats, shape), op.const([1]), keepdims=0)

    if network.takes_batches:
        return xp.asarray(run(pieces, -1))
    (each,) = op.scan(
        [pieces.unwrap_spox()], body=lambda one: [run(xp.asarray(one), 1)], num_scan_inputs=1
    )
    return xp.asarray(op.reshape(each, op.const([-1, width])))


def _width(network: OnnxNetwork, length: int) -> int:
    """The length of its embedding, from a trial. The declared shape is often missing."""
    trial = np.random.default_rng(0).normal(0, 0.1, (1, 1, length)[-len(network.shape) :])
    try:
        session = open_session(network.graph.SerializeToString(), RuntimeOptions(threads=1))
        (output,) = session.run(None, {network.graph.graph.input[0].name: np.float32(trial)})
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ModelError(
            f'the encoder "{network.name}" fails on {length:,} samples: {_first_line(error)}. '
            "Set the window that it was made for."
        ) from error
    width = output.shape[-1] if output.ndim else 0
    if not (2 <= width <= MOST_FEATURES and np.isfinite(output).all()):
        raise ModelError(
            f'the encoder "{network.name}" gives {list(output.shape)}. The last axis must hold '
            f"2 to {MOST_FEATURES:,} finite numbers. Choose another --set encoder_output=NAME."
        )
    return int(width)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][-200:].rstrip(".")
