"""From FFmpeg's frames, in whatever formats, to float32 blocks in one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

import av
import numpy as np

from soundscene.arrays import Floats
from soundscene.audio.mixing import mixed_blocks
from soundscene.audio.samples import check_channels, checked_rate, to_float
from soundscene.audio.timing import Run
from soundscene.audio.tracks import Frames
from soundscene.audio.windows import resampled

_SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}


@dataclass(frozen=True)
class Format:
    sample_rate: int
    positions: tuple[str, ...]

    @classmethod
    def of(cls, frame: av.AudioFrame, subject: str) -> "Format":
        check_channels(frame.layout.nb_channels, subject)
        positions = tuple(channel.name for channel in frame.layout.channels)
        return cls(checked_rate(frame.sample_rate, subject), positions)


def placed_blocks(
    frames: Frames, wanted: Format, *, offset: float, size: int, subject: str
) -> Iterator[tuple[int, Floats]]:
    """Blocks of about `size` samples, each with the index of its first one.

    The frames' times count from `offset` seconds.
    """
    previous_run, index = None, 0
    for (run, _, _), alike in groupby(frames, _kind_of):
        if run is not previous_run:
            previous_run, index = run, round((offset + run.start) * wanted.sample_rate)
        for block in _conformed((frame for _, frame in alike), wanted, size, subject):
            yield index, block
            index += block.shape[1]


def _kind_of(placed: tuple[Run, av.AudioFrame]) -> tuple[Run, str, str]:
    run, frame = placed
    return run, frame.format.name, frame.layout.name


def _conformed(
    frames: Iterator[av.AudioFrame], wanted: Format, size: int, subject: str
) -> Iterator[Floats]:
    """Frames of one format as blocks of the wanted one."""
    first = next(frames)
    found = Format.of(first, subject)
    size = size * found.sample_rate // wanted.sample_rate
    blocks = _gathered(chain([first], frames), size, subject)
    if len(found.positions) != (channels := len(wanted.positions)):
        pairs = mixed_blocks(blocks, found.sample_rate, found.positions, min(channels, 2))
        blocks = (_in_front(pair, channels) for pair in pairs)
    if found.sample_rate != wanted.sample_rate:
        blocks = resampled(blocks, found.sample_rate, wanted.sample_rate)
    return blocks


def _in_front(pair: Floats, channels: int) -> Floats:
    """Mono or stereo as the first two of `channels`, which are left and right."""
    block = np.zeros((channels, pair.shape[1]), np.float32)
    block[:2] = pair
    return block


def _gathered(frames: Iterable[av.AudioFrame], size: int, subject: str) -> Iterator[Floats]:
    # Small frames are gathered in C, because converting each one costs more than decoding it.
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        queue.write(frame)
        if queue.samples >= size:
            yield _drain(queue, subject)
    if queue.samples:
        yield _drain(queue, subject)


def _drain(queue: av.AudioFifo, subject: str) -> Floats:
    frame = queue.read()
    assert frame is not None
    kind, channels = _SAMPLE_TYPES[frame.format.packed.name], frame.layout.nb_channels
    planes: Sequence[Any] = frame.planes
    if frame.format.is_planar:
        raw = np.stack([np.frombuffer(plane, kind, frame.samples) for plane in planes])
    else:
        raw = np.frombuffer(planes[0], kind, frame.samples * channels).reshape(-1, channels).T
    return to_float(raw, subject)
