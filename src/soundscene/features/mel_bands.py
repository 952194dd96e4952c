"""Mel spectrograms, and Hao's enhancement of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from soundscene.arrays import Array, Floats, is_traced, matmul, namespace, peak, stretch
from soundscene.features.fourier import spectrum, strengths
from soundscene.features.views import View, from_basis, to_basis

# Frames are transformed in blocks of this many samples, which stay in the processor's cache.
BLOCK_SAMPLES = 1 << 18
BANDS_IN_PRODUCT = 16
ENHANCEMENT_FLOOR = 1e-6
# As a share of the image's peak. It rises with the silence, so that one dropout changes less.
FLOOR_BESIDE_SILENCE, SILENT_SHARE_FOR_FULL_FLOOR = 0.1, 0.05


@dataclass(frozen=True, kw_only=True)
class Mel:
    """Centred, zero-padded frames under triangular filters. The defaults are Hao's."""

    sample_rate: int
    fft_size: int = 2048
    frame: int | None = None
    hop: int = 1024
    bands: int = 216
    lowest_hertz: float = 0.0
    highest_hertz: float = 22_000.0
    window: Literal["hamming", "hann"] = "hamming"
    magnitude: bool = False
    scale: Literal["slaney", "htk"] = "slaney"
    equal_area: bool = True
    removes_offset: bool = False

    @property
    def edges(self) -> Floats:
        """The `bands + 2` corners of the filters in hertz, evenly spaced in mels."""
        limits = np.array([self.lowest_hertz, min(self.highest_hertz, self.sample_rate / 2)])
        if self.scale == "htk":
            low, high = np.log1p(limits / 700)
            corners: Floats = 700 * np.expm1(np.linspace(low, high, self.bands + 2))
            return corners
        step = np.log(6.4) / 27
        low, high = np.minimum(limits, 1000) * 0.015 + np.log(np.maximum(limits / 1000, 1)) / step
        mels = np.linspace(low, high, self.bands + 2)
        return np.where(mels < 15, mels / 0.015, 1000 * np.exp(step * (mels - 15)))

    @property
    def filterbank(self) -> Floats:
        """`[fft_size / 2 + 1, bands]`."""
        hertz = np.fft.rfftfreq(self.fft_size, 1 / self.sample_rate)[:, None]
        low, centre, high = self.edges[:-2], self.edges[1:-1], self.edges[2:]
        slopes = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
        weights: Floats = np.maximum(slopes, 0) * (2 / (high - low) if self.equal_area else 1)
        return weights

    def bands_under(self, hertz: float) -> int:
        return int(np.count_nonzero(self.edges[2:] <= hertz + 1e-3))

    @property
    def taper(self) -> Floats:
        length = self.frame or self.fft_size
        periodic = (np.hamming if self.window == "hamming" else np.hanning)(length + 1)[:-1]
        margin = self.fft_size - length
        return np.pad(periodic, (margin // 2, margin - margin // 2))

    def __call__(self, waveform: Array, views: Sequence[View] | None = None) -> list[Array]:
        """Map `[batch, channels, samples]` to `[batch, frames, bands]` for each view."""
        count = waveform.shape[-1] // self.hop + 1
        return self.frames_of(waveform, count, lead=self.fft_size // 2, views=views)

    def of_frames(self, cut: Array) -> Array:
        """From `[batch, frames, fft_size]` to `[batch, frames, bands]`."""
        end_to_end = namespace(cut).reshape(cut, (-1, 1, cut.shape[1] * self.fft_size))
        return replace(self, hop=self.fft_size).frames_of(end_to_end, cut.shape[1])[0]

    def frames_of(
        self, waveform: Array, count: int, *, lead: int = 0, views: Sequence[View] | None = None
    ) -> list[Array]:
        """So many frames, of which the first starts `lead` samples before the waveform."""
        xp, (taper, filters) = namespace(waveform), _constants(self)
        block = count
        if not is_traced(waveform):
            block = max(BLOCK_SAMPLES // (self.fft_size * len(waveform)), 1)
        blocks = []
        for first in range(0, count, block):
            frames = min(block, count - first)
            hops = frames - 1 + math.ceil(self.fft_size / self.hop)
            start = first * self.hop - lead
            some = stretch(waveform, start, min(hops * self.hop, waveform.shape[-1] - start))
            basis = to_basis(some, views)
            bins = spectrum(basis, taper, self.hop, frames, removes_offset=self.removes_offset)
            pooled = (self._pool(view, filters) for view in from_basis(bins, views))
            blocks.append([xp.reshape(each, (-1, frames, self.bands)) for each in pooled])
        return [xp.concat(list(parts), axis=1) for parts in zip(*blocks, strict=True)]

    def _pool(self, bins: Array, filters: list[tuple[slice, Floats]]) -> Array:
        """From one view's spectrum to `[frames, bands]`."""
        values = strengths(bins, as_power=not self.magnitude)
        parts = [matmul(weights, values[span, :]) for span, weights in filters]
        return namespace(bins).concat(parts, axis=0).T


@lru_cache(maxsize=16)
def _constants(mel: Mel) -> tuple[Floats, list[tuple[slice, Floats]]]:
    """The taper, and the filterbank cut into the blocks `[bands, bins]` of it that are not zero."""
    # No filter reaches the bin at half the rate.
    matrix, filters = mel.filterbank[:-1].T, []
    for start in range(0, mel.bands, BANDS_IN_PRODUCT):
        part = matrix[start : start + BANDS_IN_PRODUCT]
        used = np.flatnonzero(part.any(axis=0))
        span = slice(int(used[0]), int(used[-1]) + 1) if len(used) else slice(0, 1)
        filters.append((span, np.ascontiguousarray(part[:, span], np.float32)))
    return mel.taper.astype(np.float32), filters


def fft_size_for(seconds: float, sample_rate: int) -> int:
    """A size near that duration, with factors that make the transform quick."""
    return 32 * round(seconds * sample_rate / 32)


def baseline_mel(sample_rate: int) -> Mel:
    """The DCASE baselines' 40 bands, from 40 ms frames that overlap by half."""
    frame = round(0.04 * sample_rate)
    return Mel(
        sample_rate=sample_rate,
        fft_size=1 << (frame - 1).bit_length(),
        frame=frame,
        hop=frame // 2,
        bands=40,
        highest_hertz=sample_rate / 2,
    )


def logarithm(values: Array, floor: float) -> Array:
    return namespace(values).log(values + floor)


def compress(power: Array) -> Array:
    """Hao's logarithm of mel power."""
    return namespace(power).log(100_000.0 * power + 1.0)


def enhance(image: Array) -> Array:
    """Equations 1 to 4 of Hao et al., on each `[frames, bands]` image.

    They would send digital silence, and the fades into it, so far down that the sound itself would
    be a small detail. So an image with such frames gets a higher floor.
    """
    xp, axes = namespace(image), (-2, -1)
    loudest = peak(xp.abs(image), axis=-1, keepdims=True)  # [..., frames, 1]
    largest = peak(loudest, axis=axes, keepdims=True)
    is_silent = xp.astype(loudest <= ENHANCEMENT_FLOOR, xp.float32)
    silent_share = xp.sum(is_silent, axis=-2, keepdims=True) * (1 / image.shape[-2])
    raised = (
        xp.minimum(silent_share * (1 / SILENT_SHARE_FOR_FULL_FLOOR), 1.0) * FLOOR_BESIDE_SILENCE
    )
    above_least = image + peak(-image, axis=axes, keepdims=True)
    floor = ENHANCEMENT_FLOOR + raised * largest
    return xp.log((above_least + floor) / xp.maximum(largest, ENHANCEMENT_FLOOR))
