"""A small spectrogram of a recording of any length, to look at."""

from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Floats
from soundscene.audio.mixing import mixed
from soundscene.audio.sources import Source
from soundscene.features.mel_bands import Mel, fft_size_for

FRAME_SECONDS = 0.046
MOST_COLUMNS = 2048
# More frames than this would not change a column's look.
FRAMES_IN_COLUMN = 16
RANGE_DECIBELS = 70.0


@dataclass(frozen=True)
class Overview:
    """`image` is `[bands, columns]`, from 0 for quiet to 1 for loud, with the lowest band first.

    Its columns span `extent`, which is a little less than the `seconds` of the audio.
    """

    image: Floats
    hertz: Floats
    seconds: float
    extent: tuple[float, float]


def overview(
    source: Source,
    bands: int = 96,
    top_hertz: float = 12_000,
    *,
    column_seconds: float = FRAME_SECONDS / 2,
) -> Overview:
    rate = source.sample_rate
    size = fft_size_for(FRAME_SECONDS, rate)
    mel = Mel(
        sample_rate=rate,
        fft_size=size,
        bands=bands,
        highest_hertz=top_hertz,
        window="hann",
        equal_area=False,
    )
    sums, counts = np.zeros((MOST_COLUMNS, bands)), np.zeros(MOST_COLUMNS)
    held, offset, start = np.zeros(0, np.float32), 0, 0
    width = max(round(column_seconds * rate), size // 16, 1)
    for block in mixed(source, 1):
        held = np.concatenate([held, block[0]])
        total = offset + len(held)
        # When the picture is full, neighbours merge, so memory does not grow with the length.
        while total > width * MOST_COLUMNS:
            for each in (sums, counts):
                each[: MOST_COLUMNS // 2], each[MOST_COLUMNS // 2 :] = each[::2] + each[1::2], 0
            width *= 2
        step = width // min(-(-width // size), FRAMES_IN_COLUMN)
        starts = np.arange(start, total - size + 1, step)
        if len(starts):
            cut = np.lib.stride_tricks.sliding_window_view(held, size)[start - offset :: step]
            np.add.at(sums, starts // width, mel.of_frames(cut[None])[0])
            np.add.at(counts, starts // width, 1)
            start = int(starts[-1]) + step
        held, offset = held[min(start, total) - offset :], min(start, total)
    used = max(np.flatnonzero(counts), default=0) + 1
    decibels = 10 * np.log10(sums[:used].T / np.maximum(counts[:used], 1) + 1e-14)
    loudest = max(float(np.quantile(decibels, 0.999)), -60.0)
    image = np.clip((decibels - loudest) / RANGE_DECIBELS + 1, 0, 1)
    first = max(size - width, 0) / 2 / rate
    extent = first, first + used * width / rate
    return Overview(image, mel.edges[1:-1], (offset + len(held)) / rate, extent)
