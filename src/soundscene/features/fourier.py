"""The Fourier transform of real frames: SciPy's in training, two matrix products in a graph.

Both give real and imaginary parts as columns, each in the order that is cheapest for it.
`column_bins` says which bin each column belongs to.
"""

import math
from functools import cache

import numpy as np

from soundscene.arrays import Array, Floats, Ints, is_traced, matmul, namespace


def spectrum(cut: Array) -> Array:
    """Transform `[batch, channels, frames, size]` along its last axis."""
    if not is_traced(cut):
        import scipy.fft

        return scipy.fft.rfft(cut).view(np.float32)
    # onnxruntime's own DFT operator is several times slower than this.
    xp = namespace(cut)
    _, channels, count, size = cut.shape
    outer, inner = _factors(size)
    first, second = _stages(size)
    partial = matmul(first, xp.reshape(cut, (-1, outer, inner)))
    by_residue = xp.permute_dims(xp.reshape(partial, (-1, outer, 2 * inner)), (1, 0, 2))
    whole = xp.permute_dims(matmul(by_residue, second), (1, 0, 2))
    return xp.reshape(whole, (-1, channels, count, size))


def column_bins(size: int, *, traced: bool) -> Ints:
    if not traced:
        return np.arange(size + 2) // 2
    outer, inner = _factors(size)
    return (np.arange(outer)[:, None] + outer * (np.arange(inner) // 2)).ravel()


def _factors(size: int) -> tuple[int, int]:
    outer = max(n for n in range(1, math.isqrt(size) + 1) if size % (2 * n) == 0)
    return outer, size // outer


@cache
def _stages(size: int) -> tuple[Floats, Floats]:
    """One Cooley-Tukey step, with the twiddles folded into the second matrix."""
    outer, inner = _factors(size)
    coarse = np.exp(-2j * np.pi * np.outer(np.arange(outer), np.arange(outer)) / outer)
    first = np.stack([coarse.real, coarse.imag], axis=1).reshape(2 * outer, outer)
    bins = column_bins(size, traced=True)[::2].reshape(outer, 1, inner // 2)
    fine = np.exp(-2j * np.pi * np.arange(inner)[:, None] * bins / size)
    second = np.concatenate([fine, 1j * fine], axis=1).astype(np.complex64).view(np.float32)
    return first.astype(np.float32), second
