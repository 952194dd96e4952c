"""The samples of an ordinary WAV, read as they lie.

Opening a file with FFmpeg takes half as long as a small model takes to label it. Whatever is at all
unusual is left to FFmpeg.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, Self

import numpy as np

from soundscene.arrays import Floats
from soundscene.audio.riff import Wav
from soundscene.audio.samples import HIGHEST_RATE, LOWEST_RATE, to_float

_INTEGER, _FLOAT = 1, 3
# By the format's tag and its bits: NumPy's type, and FFmpeg's name for the codec.
_KINDS = {(_INTEGER, 16): ("<i2", "pcm_s16le"), (_FLOAT, 32): ("<f4", "pcm_f32le")}
_POSITIONS = {1: ("FC",), 2: ("FL", "FR")}
# Surround sound may pose as stereo of 16 bits: S/PDIF bursts, and DTS in its two packings.
_SYNC_WORDS = (b"\x72\xf8\x1f\x4e", b"\xff\x1f\x00\xe8", b"\xfe\x7f\x01\x80")
_SEARCHED_BYTES = 1 << 15


@dataclass(frozen=True)
class Pcm:
    file: BinaryIO
    wav: Wav
    sample_rate: int
    positions: tuple[str, ...]
    dtype: str
    codec: str

    @classmethod
    def of(cls, file: BinaryIO, wav: Wav) -> Self | None:
        if not wav.real_samples or wav.is_cut_off or wav.has_tags:
            return None
        tag, channels, rate = struct.unpack_from("<HHI", wav.chunks[b"fmt "])
        kind = _KINDS.get((tag, wav.sample_bits))
        if not (kind and channels in _POSITIONS and LOWEST_RATE <= rate <= HIGHEST_RATE):
            return None
        file.seek(wav.data_offset)
        start = file.read(_SEARCHED_BYTES if channels == 2 else 0)
        if any(word in start for word in _SYNC_WORDS):
            return None
        return cls(file, wav, rate, _POSITIONS[channels], *kind)

    @property
    def samples(self) -> int:
        return self.wav.real_samples or 0

    def placed_blocks(self, first: int, size: int, subject: str) -> Iterator[tuple[int, Floats]]:
        """Blocks of `size` samples, each with the index of its first one."""
        channels = len(self.positions)
        width, total = channels * np.dtype(self.dtype).itemsize, self.samples
        for index in range(first, total, size):
            self.file.seek(self.wav.data_offset + index * width)
            content = self.file.read(min(size, total - index) * width)
            if not (count := len(content) // width):
                return
            raw = np.frombuffer(content, self.dtype, count * channels)
            yield index, to_float(raw.reshape(count, channels).T, subject)
