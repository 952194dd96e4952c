"""The Fourier transform of real frames: SciPy's in training, two matrix products in a graph.

The graph takes one step of Cooley and Tukey's method. A frame of `size` samples is laid out as
`outer` rows of `inner`. Short transforms down the columns come first. Bin `k` of the whole is then
a sum along the row `k % outer` of those, each term turned by its twiddle factor.
"""

import numpy as np

from soundscene.arrays import Array, Floats, Ints, frames, is_traced, matmul, namespace, stretch


def spectrum(
    signal: Array, taper: Floats, hop: int, count: int, *, removes_offset: bool = False
) -> Array:
    """Map `[batch, channels, samples]` to `[bins, channels, batch * frames]`, for `count` frames.

    A graph has no complex numbers, so there the real parts of the bins below half the rate are
    followed by the imaginary ones. A frame's offset is its mean under the taper.
    """
    averaging = taper / taper.sum() if removes_offset else None
    # onnxruntime's own DFT operator is several times slower than the two products.
    transform = _by_products if is_traced(signal) else _by_scipy
    return transform(signal, taper, hop, count, averaging)


def strengths(bins: Array, *, as_power: bool) -> Array:
    """From one channel of a `spectrum` to the magnitudes or the powers `[bins, frames]`."""
    xp = namespace(bins)
    if is_traced(bins):
        squares, half = bins * bins, bins.shape[0] // 2
        power = squares[:half, :] + squares[half:, :]
        return power if as_power else xp.sqrt(power)
    magnitudes = np.abs(bins)
    return np.square(magnitudes, out=magnitudes) if as_power else magnitudes


def _by_scipy(
    signal: Floats, taper: Floats, hop: int, count: int, averaging: Floats | None
) -> Array:
    import scipy.fft

    channels, size = signal.shape[1], len(taper)
    cut = frames(signal, length=size, hop=hop, count=count, lead=0).swapaxes(0, 1)
    if averaging is not None:
        cut = cut - np.vecdot(cut, averaging)[..., None]
    tapered = np.multiply(cut, taper, order="C").reshape(channels, -1, size)
    return scipy.fft.rfft(tapered).transpose(2, 0, 1)


def _in_columns(signal: Array, size: int, hop: int, count: int) -> Array:
    """`[size, channels * batch * frames]`. Samples are transposed before they are repeated."""
    xp, channels, hops_in_frame = namespace(signal), signal.shape[1], -(-size // hop)
    hops = count - 1 + hops_in_frame
    whole = stretch(signal, 0, hops * hop)
    by_channel = xp.permute_dims(whole, (1, 0, 2)) if channels > 1 else whole
    by_hop = xp.reshape(xp.reshape(by_channel, (-1, hop)).T, (hop, -1, hops))
    parts = [
        by_hop[: min(hop, size - index * hop), :, index : index + count]
        for index in range(hops_in_frame)
    ]
    return xp.reshape(xp.concat(parts, axis=0), (size, -1))


def _by_products(
    signal: Array, taper: Floats, hop: int, count: int, averaging: Floats | None
) -> Array:
    """With the frames along the last axis, each product is a wide one, and rows move whole."""
    xp, channels, size = namespace(signal), signal.shape[1], len(taper)
    outer = _cheapest_factor(size)
    inner = size // outer
    bins = _bins_by_pair(size, outer)

    # The zeros that pad a shorter taper are left out.
    rows = int(np.flatnonzero(taper)[-1]) // inner + 1
    cut = _in_columns(signal, rows * inner, hop, count)
    if averaging is not None:
        cut = cut - matmul(averaging[None, : rows * inner], cut)
    laid_out = xp.reshape(cut, (rows, inner, -1))
    columns = xp.permute_dims(laid_out, (1, 0, 2))  # [inner, rows, frames]
    short = matmul(_short_transforms(taper, outer)[:, :, :rows], columns)  # [inner, outer, frames]
    pairs = xp.reshape(short, (2 * inner, outer // 2, -1))
    by_pair = xp.permute_dims(pairs, (1, 0, 2))  # [outer / 2, 2 * inner, frames]
    parts = matmul(_twiddled_sums(bins, size, outer), by_pair)  # [outer / 2, 2 * inner, frames]
    by_frequency = (2 * np.argsort(bins) + np.arange(2)[:, None]).ravel()  # [size]
    return xp.take(xp.reshape(parts, (size, channels, -1)), xp.asarray(by_frequency), axis=0)


def _cheapest_factor(size: int) -> int:
    """The even `outer` for which the two products take the fewest multiplications."""
    factors = [outer for outer in range(2, size + 1, 2) if size % outer == 0]
    return min(factors, key=lambda outer: outer + 2 * size / outer)


def _short_transforms(taper: Floats, outer: int) -> Floats:
    """`[inner, outer, outer]`: for each column, its part of the taper and then a short transform.

    For real input, bins `r` and `outer - r` mirror each other, and bins 0 and `outer / 2` are
    real. So `outer / 2` pairs of numbers hold it all: pair 0 is the two real bins, and pair `r`
    the real and imaginary part of bin `r`. The pairs' first numbers come before their second.
    """
    half = outer // 2
    waves = np.exp(-2j * np.pi * np.outer(np.arange(half + 1), np.arange(outer)) / outer)
    pairs = np.vstack([waves[:half].real, waves[half:].real, waves[1:half].imag])  # [outer, outer]
    return _rounded(pairs * taper.reshape(outer, -1).T[:, None, :])


def _bins_by_pair(size: int, outer: int) -> Ints:
    """`[size / 2]`: the bins of the whole, sorted by the pair that each is made from."""
    residues = np.arange(size // 2) % outer
    return np.argsort(np.minimum(residues, outer - residues) % (outer // 2), kind="stable")


def _twiddled_sums(bins: Ints, size: int, outer: int) -> Floats:
    """`[outer / 2, 2 * inner, 2 * inner]`: from a pair in every column to `inner` bins."""
    inner, half, residues = size // outer, outer // 2, bins % outer
    # How a bin's short transform is put together from its pair. Past the half, it is mirrored.
    of_first = residues != half
    of_second = np.select([residues == 0, residues == half, residues < half], [0, 1, 1j], -1j)
    shares = np.stack([of_first, of_second], axis=1)  # [bins, 2]
    twiddles = np.exp(-2j * np.pi * np.outer(bins, np.arange(inner)) / size)  # [bins, inner]
    weights = twiddles[:, :, None] * shares[:, None, :]  # [bins, inner, 2]
    parts = np.stack([weights.real, weights.imag], axis=1)  # [bins, 2, inner, 2]
    return _rounded(parts.reshape(half, 2 * inner, 2 * inner))


def _rounded(matrices: Floats) -> Floats:
    """What should be zero becomes zero, and not a slow denormal product."""
    return matrices.round(12).astype(np.float32)
