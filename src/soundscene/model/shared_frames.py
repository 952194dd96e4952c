"""Run a model on overlapping windows, and compute the frames that they share only once."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from soundscene.arrays import Floats, stretch
from soundscene.audio.windows import PlacedWindow
from soundscene.model.metadata import FRAMES, INPUT
from soundscene.model.session import Session, open_session
from soundscene.parallel.runtime import RuntimeOptions


class SharedFrames:
    """The model file, cut in two at its frames. Each part runs on one thread."""

    def __init__(self, content: bytes, whole: Session) -> None:
        import onnx
        from onnx.utils import Extractor

        model = onnx.load_from_string(content)
        value = onnx.helper.make_tensor_value_info(FRAMES, onnx.TensorProto.FLOAT, None)
        model.graph.value_info.append(value)
        front, back = (
            Extractor(model).extract_model(*ends).SerializeToString()
            for ends in (([INPUT], [FRAMES]), ([INPUT, FRAMES], whole.outputs))
        )
        self._front = open_session(front, RuntimeOptions(threads=1))
        self._back, self._whole = open_session(back, RuntimeOptions(threads=1)), whole
        self._hop, self._window = whole.metadata.frame_hop, whole.window
        silence = np.zeros((self._window.channels, self._window.samples), np.float32)
        self._count = self._frames_of(silence).shape[1]

    def __call__(self, windows: Sequence[PlacedWindow]) -> list[Floats]:
        """Probabilities and novelty, for windows that each overlap the next."""
        origin, last = windows[0][0], windows[-1]
        heads = [own[:, : later - start] for (start, own), (later, _) in pairwise(windows)]
        signal = np.concatenate([*heads, last[1]], axis=1)
        # Each piece begins with the first frame that the piece before it has no room for.
        offsets = range(0, last[0] - origin + self._count * self._hop, self._count * self._hop)
        pieces = (stretch(signal, offset, self._window.samples) for offset in offsets)
        frames = np.concatenate(list(map(self._frames_of, pieces)), axis=1)
        answers = []
        for start, samples in windows:
            first, off_grid = divmod(start - origin, self._hop)
            own = self._frames_of(samples) if off_grid else frames[:, first : first + self._count]
            feeds = {INPUT: samples[None], FRAMES: own}
            answers.append(self._whole.checked(self._back.run(None, feeds), 1))
        return [np.concatenate(column) for column in zip(*answers, strict=True)]

    def _frames_of(self, samples: Floats) -> Floats:
        frames: Floats = self._front.run(None, {INPUT: samples[None]})[0]
        return frames
