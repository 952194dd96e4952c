"""Yaafe's constant-Q transform, as matrix products on ever more decimated signals.

Yaafe multiplies each frame's DFT by sparse kernels. Taken back to the time domain, those kernels
give the same result without a DFT, and being narrow-band, the long ones can run at a low rate.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from soundscene.arrays import Array, Floats, frames, matmul, namespace
from soundscene.features.views import View, from_basis, to_basis

KERNEL_THRESHOLD = 0.0075
DECIMATION = 4
# A kernel runs at a lower rate when it lies under this share of it, clear of the filter's slope.
USABLE_BAND = 0.3
DECIMATOR_INPUTS, DECIMATOR_REACH = 64, 32
BINS_IN_PRODUCT = 24


@dataclass(frozen=True, kw_only=True)
class ConstantQ:
    sample_rate: int
    hop: int = 4096
    lowest_hertz: float = 97.999
    bins_per_octave: int = 24
    most_bins: int = 188

    @property
    def frequencies(self) -> Floats:
        centres = self.lowest_hertz * 2 ** (np.arange(self.most_bins) / self.bins_per_octave)
        return centres[centres < self.sample_rate / 2]

    def __call__(self, waveform: Array, views: Sequence[View] | None = None) -> list[Array]:
        """Map `[batch, channels, samples]` to magnitudes `[batch, frames, bins]` for each view."""
        xp = namespace(waveform)
        count = (waveform.shape[-1] - 1) // self.hop + 1
        signal = to_basis(waveform, views)
        products = []
        for level, matrices in enumerate(_kernel_levels(self)):
            if level:
                signal = _decimate(signal)
            longest = max((len(matrix) for matrix in matrices), default=2)
            hop = self.hop // DECIMATION**level
            cut = frames(signal, length=longest, hop=hop, count=count, lead=longest // 2)
            for matrix in matrices:
                margin = (longest - len(matrix)) // 2
                products.append(matmul(cut[..., margin : longest - margin], matrix))
        squares = [view * view for view in from_basis(xp.concat(products[::-1], axis=-1), views)]
        return [xp.sqrt(square[..., 0::2] + square[..., 1::2]) for square in squares]


def _decimate(signal: Array) -> Array:
    count = -(-signal.shape[-1] // DECIMATOR_INPUTS)
    matrix = _decimator()
    cut = frames(
        signal, length=len(matrix), hop=DECIMATOR_INPUTS, count=count, lead=DECIMATOR_REACH
    )
    shape = (-1, signal.shape[1], count * matrix.shape[1])
    return namespace(signal).reshape(matmul(cut, matrix), shape)


@cache
def _decimator() -> Floats:
    """A Kaiser low-pass, laid out to give all the outputs of one block in one product."""
    offsets = np.arange(-DECIMATOR_REACH + 1, DECIMATOR_REACH)
    taps = np.sinc(offsets / DECIMATION) * np.kaiser(len(offsets), 9.0)
    outputs = np.arange(DECIMATOR_INPUTS // DECIMATION)
    matrix = np.zeros((DECIMATOR_INPUTS + 2 * DECIMATOR_REACH, len(outputs)), np.float32)
    matrix[DECIMATOR_REACH + DECIMATION * outputs + offsets[:, None], outputs] = (
        taps / taps.sum()
    )[:, None]
    return matrix


@lru_cache(maxsize=8)
def _kernel_levels(transform: ConstantQ) -> list[list[Floats]]:
    """For each rate, from the highest bins down, matrices `[taps, (real, imaginary) × bins]`."""
    cycles = transform.frequencies / transform.sample_rate
    quality = 2 / (2 ** (1 / transform.bins_per_octave) - 1)
    lengths = np.ceil(quality / cycles).astype(int)
    lengths += lengths % 2
    size = 1 << int(lengths[0] - 1).bit_length()
    levels = np.zeros(len(cycles), int)
    for level in (1, 2, 3):
        if transform.hop % DECIMATION**level == 0:
            levels[cycles * DECIMATION**level < USABLE_BAND] = level

    matrices: list[list[Floats]] = [[] for _ in range(levels.max() + 1)]
    for level in np.unique(levels):
        bins = np.flatnonzero(levels == level)
        for band in np.array_split(bins, -(-len(bins) // BINS_IN_PRODUCT))[::-1]:
            step = DECIMATION**level
            # Thresholding spreads a kernel beyond its window. Twice the window holds that spread.
            reach = min(-(-lengths[band[0]] // step), size // step // 2)
            offsets = np.arange(-reach, reach) * step
            kernels = np.stack([_kernel(cycles[k], lengths[k], size)[offsets] for k in band], 1)
            if 2 * reach * step < size:
                kernels *= _tukey(2 * reach)[:, None]
            matrices[level].append((kernels * step).astype(np.complex64).view(np.float32))
    return matrices


def _kernel(cycles_per_sample: float, length: int, size: int) -> Array:
    """One thresholded kernel in the time domain, centred on index 0."""
    offsets = np.arange(-length // 2, length // 2)
    window = np.hamming(length + 1)[:-1]
    kernel = np.zeros(size, np.complex64)
    kernel[offsets] = window / window.sum() * np.exp(2j * np.pi * cycles_per_sample * offsets)
    spectrum = np.fft.fft(kernel)
    return np.fft.ifft(np.where(np.abs(spectrum) > KERNEL_THRESHOLD, spectrum, 0))


def _tukey(length: int) -> Floats:
    from_edge = np.minimum(np.arange(length), length - np.arange(length))
    return np.sin(np.pi / 2 * np.minimum(from_edge / (length / 4), 1)) ** 2
