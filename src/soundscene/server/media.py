"""Any stretch of a recording as sound and as a picture, for the player of both pages.

The server decodes, so a page plays whatever the product reads, from the very place that it shows.
"""

import base64
import io
import wave
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Response

from soundscene.arguments import LARGEST_NUMBER
from soundscene.audio.decode import Decoder
from soundscene.audio.windows import converted
from soundscene.features.overview import FRAME_SECONDS, MOST_COLUMNS, Overview, overview
from soundscene.server import schemas

LONGEST_SOUND_SECONDS, LONGEST_PICTURE_SECONDS = 60, 600
# Every browser plays these.
LOWEST_RATE, HIGHEST_RATE = 8000, 48_000
BANDS, TOP_HERTZ = 128, 22_000
FULL_SCALE = 32_767

# From a recording's id, a start and an end to that stretch.
Opener = Callable[[str, float, float], AbstractContextManager[Decoder]]
Seconds = Annotated[float, Query(ge=0, le=LARGEST_NUMBER, description="Seconds.")]


def add_media_routes(api: APIRouter, open_stretch: Opener) -> None:
    @api.get("/recordings/{recording}/sound", response_class=Response)
    def sound(recording: str, start: Seconds, end: Seconds) -> Response:
        """A WAV at full scale, so that quiet sound outlasts 16 bits. `Peak` is its true peak."""
        _check_length(start, end, LONGEST_SOUND_SECONDS)
        with open_stretch(recording, start, end) as decoder:
            return _as_wav(decoder)

    @api.get("/recordings/{recording}/picture", response_model=schemas.Spectrogram)
    def picture(
        recording: str,
        start: Seconds,
        end: Seconds,
        columns: Annotated[int, Query(ge=16, le=MOST_COLUMNS // 2)] = 512,
    ) -> Any:
        """A spectrogram of about so many columns."""
        _check_length(start, end, LONGEST_PICTURE_SECONDS)
        first = max(start - FRAME_SECONDS / 2, 0)
        with open_stretch(recording, first, end + FRAME_SECONDS / 2) as decoder:
            drawn = overview(decoder, BANDS, TOP_HERTZ, column_seconds=(end - start) / columns)
        return as_spectrogram(drawn, first)


def as_spectrogram(picture: Overview, offset: float = 0.0) -> dict[str, Any]:
    start, end = picture.extent
    return {
        "start": offset + start,
        "end": offset + end,
        "hertz": picture.hertz.round().tolist(),
        "columns": picture.image.shape[1],
        "pixels": base64.b64encode((picture.image * 255).astype(np.uint8).tobytes()),
    }


def _check_length(start: float, end: float, most: float) -> None:
    if not 0.001 <= end - start <= most + 1:
        raise HTTPException(422, f"The end must come after the start, by {most} s at most.")


def _as_wav(decoder: Decoder) -> Response:
    rate = min(max(decoder.sample_rate, LOWEST_RATE), HIGHEST_RATE)
    blocks = converted(decoder, rate, min(len(decoder.positions), 2))
    samples = np.concatenate(list(blocks), axis=1)
    # A recorder's offset cannot be heard, and would click at each end.
    samples = samples - samples.mean(axis=1, keepdims=True)
    peak, content = float(np.abs(samples).max(initial=0)), io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((len(samples), 2, rate, 0, "NONE", ""))
        file.writeframes((samples.T * (FULL_SCALE / max(peak, 1e-9))).astype("<i2").tobytes())
    return Response(content.getvalue(), media_type="audio/wav", headers={"Peak": f"{peak:.6g}"})
