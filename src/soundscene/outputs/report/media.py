"""Pictures and audio that lie inside a page."""

import base64
import io
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from soundscene.audio.decode import open_decoder
from soundscene.audio.encode import encode
from soundscene.audio.sources import MemorySource
from soundscene.audio.windows import converted
from soundscene.data.clips import Clip
from soundscene.errors import AudioError
from soundscene.features.overview import overview
from soundscene.outputs.plots.figures import drawing
from soundscene.outputs.plots.timeline import draw_spectrogram

PLAYER_SECONDS, PLAYER_RATE = 10, 32_000


def _inline(kind: str, content: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def chart(width: float, height: float, draw: Callable[[Axes], None]) -> str:
    image = io.BytesIO()
    with drawing(width, height, image) as figure:
        draw(figure.subplots())
    return _inline("image/png", image)


def player(clip: Clip, *, with_picture: bool = True) -> dict[str, str]:
    """The `audio` and its `image`, or nothing where only the list of files is at hand."""
    end = min(clip.end or np.inf, clip.start + PLAYER_SECONDS)
    try:
        with open_decoder(clip.path, start=clip.start, end=end) as decoder:
            samples = np.concatenate(list(converted(decoder, PLAYER_RATE, 1)), axis=1)
    except AudioError:
        return {}
    # Field recordings are often too quiet to hear as they are.
    samples = samples * (0.7 / max(float(np.abs(samples).max(initial=0)), 0.01))
    encode(audio := io.BytesIO(), [samples], PLAYER_RATE, "mp3", bit_rate=64_000)
    media = {"audio": _inline("audio/mpeg", audio)}
    if with_picture:
        picture = overview(MemorySource(samples, PLAYER_RATE))
        media["image"] = chart(3.6, 1.6, lambda axes: draw_spectrogram(axes, picture))
    return media
