"""The Fourier transform of real frames: SciPy's in training, two matrix products in a graph."""

import math

import numpy as np

from soundscene.arrays import Array, Floats, Ints, is_traced, matmul, namespace


def spectrum(cut: Array, taper: Floats) -> Array:
    """Map frames `[batch, channels, frames, size]` to `[size, channels, batch * frames]`.

    The rows are the real and imaginary parts, in turn, of each bin below half the rate.
    """
    xp = namespace(cut)
    _, channels, _, size = cut.shape
    if not is_traced(cut):
        import scipy.fft

        tapered = np.multiply(cut.swapaxes(0, 1), taper, order="C").reshape(channels, -1, size)
        return scipy.fft.rfft(tapered).view(np.float32).transpose(2, 0, 1)[:size]
    # onnxruntime's own DFT operator is several times slower than this. With the frames along the
    # last axis, each product is a wide one, and the steps between them move whole rows.
    first, second, order = _stages(taper)
    inner, outer, _ = first.shape
    rows = xp.reshape(xp.permute_dims(cut, (1, 0, 2, 3)) if channels > 1 else cut, (-1, size))
    columns = xp.reshape(rows.T, (outer, inner, -1))
    coarse = matmul(first, xp.permute_dims(columns, (1, 0, 2)))
    paired = xp.reshape(coarse, (2 * inner, outer // 2, -1))
    fine = matmul(second, xp.permute_dims(paired, (1, 0, 2)))
    return xp.take(xp.reshape(fine, (size, channels, -1)), xp.asarray(order), axis=0)


def _stages(taper: Floats) -> tuple[Floats, Floats, Ints]:
    """One Cooley-Tukey step for real input, and the order that sorts its output by frequency.

    The first matrices hold the taper, and give a short DFT of every `inner`-th sample. Its bins
    `r` and `outer - r` mirror each other, and bins 0 and `outer / 2` are real, so `outer / 2`
    pairs of numbers hold it all. The second matrices take each pair to `inner` bins of the whole.
    """
    size = len(taper)
    outer = min(range(2, size + 1, 2), key=lambda n: math.inf if size % n else n + 2 * size / n)
    inner, half = size // outer, outer // 2
    short = np.exp(-2j * np.pi * np.outer(np.arange(half + 1), np.arange(outer)) / outer)
    pairs = np.vstack([short[:half].real, short[half:].real, short[1:half].imag])
    first = pairs * taper.reshape(outer, inner).T[:, None, :]

    residues = np.arange(size // 2) % outer
    bins = np.argsort(np.minimum(residues, outer - residues) % half, kind="stable")
    residue = residues[bins]
    of_second = np.select([residue == 0, residue == half, residue < half], [0, 1, 1j], -1j)
    shares = np.stack([residue != half, of_second], axis=1)
    twiddles = np.exp(-2j * np.pi * np.outer(bins, np.arange(inner)) / size)
    weights = twiddles[:, :, None] * shares[:, None, :]
    second = np.stack([weights.real, weights.imag], axis=1).reshape(half, 2 * inner, 2 * inner)
    order = (2 * np.argsort(bins)[:, None] + np.arange(2)).ravel()
    # Rounding turns what should be zero into zero, and not into a slow denormal product.
    return first.round(12).astype(np.float32), second.round(12).astype(np.float32), order
