"""Audio out, in the format that a file's extension names."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from soundscene.arrays import Floats
from soundscene.files import replacing

_CODECS = {
    "wav": ("wav", "pcm_s16le"),
    "float": ("wav", "pcm_f32le"),
    "flac": ("flac", "flac"),
    "mp3": ("mp3", "libmp3lame"),
    "m4a": ("ipod", "aac"),
}


def encode(
    stream: BinaryIO, blocks: Iterable[Floats], sample_rate: int, kind: str, bit_rate: int = 96_000
) -> None:
    """Write blocks of mono or stereo `[channels, samples]`."""
    container_name, codec = _CODECS[kind]
    with av.open(stream, "w", format=container_name) as container:
        track: Any = None
        for block in blocks:
            layout = "mono" if len(block) == 1 else "stereo"
            if track is None:
                track = container.add_stream(codec, rate=sample_rate, layout=layout)
                track.codec_context.bit_rate = bit_rate
            planes = np.ascontiguousarray(block, dtype=np.float32)
            frame = av.AudioFrame.from_ndarray(planes, format="fltp", layout=layout)
            frame.sample_rate = sample_rate
            container.mux(track.encode(frame))
        if track is not None:
            container.mux(track.encode(None))


def write_audio(path: Path, samples: Floats, sample_rate: int) -> None:
    with replacing(path) as draft, draft.open("wb") as stream:
        encode(stream, [np.atleast_2d(samples)], sample_rate, path.suffix[1:].lower())
