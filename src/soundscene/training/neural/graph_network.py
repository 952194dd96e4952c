"""A network that exists only as a graph, so that onnxruntime scores it in training too."""

import onnx

from soundscene.arrays import Array, is_traced
from soundscene.model.graph import IR_VERSION, embed
from soundscene.model.session import open_session
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.training.size import Size


class GraphNetwork:
    def __init__(self, graph: onnx.ModelProto, size: Size) -> None:
        graph.ir_version = IR_VERSION
        self._graph, self._size = graph, size
        self._session = open_session(graph.SerializeToString(), RuntimeOptions())

    def __call__(self, inputs: Array) -> list[Array]:
        if is_traced(inputs):
            return embed(self._graph, inputs)
        outputs: list[Array] = self._session.run(None, {self._graph.graph.input[0].name: inputs})
        return outputs

    def size(self) -> Size:
        return self._size
