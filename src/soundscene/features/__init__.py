"""Spectrograms of audio in memory. The model file computes them with the same code."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from soundscene.arguments import checks_arguments
from soundscene.arrays import Array, Floats
from soundscene.audio.mixing import mixed
from soundscene.audio.samples import as_samples, checked_rate
from soundscene.audio.sources import MemorySource
from soundscene.errors import UsageError
from soundscene.features import mel_bands
from soundscene.features.constant_q import ConstantQ
from soundscene.features.mel_bands import Mel
from soundscene.features.views import VIEWS, View

__all__ = ["compress", "cqt", "enhance", "mel"]

# Longer audio is transformed in pieces, so that the working memory stays small and in cache.
PIECE_SAMPLES = 1 << 20
_MOST = {
    "hop": 1 << 20, "fft_size": 1 << 16, "bands": 2048, "bins": 2048, "bins_per_octave": 192,
    "highest_hertz": 1_000_000,
}  # fmt: skip


@checks_arguments
def cqt(
    samples: ArrayLike,
    sample_rate: float,
    *,
    views: Sequence[View] | None = None,
    hop: int = 4096,
    lowest_hertz: float = 97.999,
    bins_per_octave: int = 24,
    bins: int = 188,
) -> Floats:
    """Constant-Q magnitudes `[views, frames, bins]`, as Yaafe computes them for Xu et al.

    Without `views`, each channel is one. Bins above half the sample rate are left out.
    """
    sample_rate = checked_rate(sample_rate)
    _check_positive(hop=hop, bins_per_octave=bins_per_octave, bins=bins)
    if not 1 <= lowest_hertz < sample_rate / 2:
        raise UsageError("lowest_hertz must be from 1 to half the sample rate.")
    transform = ConstantQ(
        sample_rate=sample_rate,
        hop=hop,
        lowest_hertz=lowest_hertz,
        bins_per_octave=bins_per_octave,
        most_bins=bins,
    )
    longest_kernel = 3 * bins_per_octave * sample_rate / lowest_hertz
    return _apply(
        transform, samples, transform.sample_rate, views, hop=hop, reach=int(longest_kernel) + 4096
    )


@checks_arguments
def mel(
    samples: ArrayLike,
    sample_rate: float,
    *,
    views: Sequence[View] | None = None,
    fft_size: int = 2048,
    hop: int = 1024,
    bands: int = 216,
    highest_hertz: float = 22_000.0,
) -> Floats:
    """Mel power `[views, frames, bands]`, by default with the settings of Hao et al.

    Without `views`, each channel is one. The bands end at half the sample rate at the highest.
    """
    _check_positive(fft_size=fft_size, hop=hop, bands=bands, highest_hertz=highest_hertz)
    if fft_size % 2:
        raise UsageError(f"fft_size must be even, not {fft_size}.")
    transform = Mel(
        sample_rate=checked_rate(sample_rate),
        fft_size=fft_size,
        hop=hop,
        bands=bands,
        highest_hertz=highest_hertz,
    )
    return _apply(transform, samples, transform.sample_rate, views, hop=hop, reach=fft_size)


def compress(power: ArrayLike) -> Floats:
    """Hao's logarithm of mel power."""
    compressed: Floats = mel_bands.compress(_as_spectrogram(power, least_axes=0))
    return compressed


def enhance(image: ArrayLike) -> Floats:
    """Equations 1 to 4 of Hao et al., on each `[frames, bands]` image.

    One with frames of digital silence gets a higher floor.
    """
    enhanced: Floats = mel_bands.enhance(_as_spectrogram(image, least_axes=2))
    return enhanced


def _as_spectrogram(values: ArrayLike, least_axes: int) -> Floats:
    with suppress(ValueError):
        array = np.asarray(values)
        if array.dtype.kind in "fiu" and array.ndim >= least_axes and array.size:
            return array
    raise UsageError(
        "give a spectrogram: real numbers, as [frames, bands] or [views, frames, bands]."
    )


def _check_positive(**options: float) -> None:
    for name, value in options.items():
        if not 0 < value <= _MOST[name]:
            raise UsageError(f"{name} must be above 0 and at most {_MOST[name]:,}, not {value}.")


def _apply(
    transform: Callable[[Array, Sequence[View] | None], list[Array]],
    samples: ArrayLike,
    sample_rate: int,
    views: Sequence[View] | None,
    *,
    hop: int,
    reach: int,
) -> Floats:
    waveform = as_samples(samples)
    if views is not None:
        if not len(views) or any(view not in VIEWS for view in views):
            raise UsageError(f"views must be a list of {', '.join(VIEWS)}, not {views!r}.")
        # What cancels in the mid of two channels is in their side, if that is asked for.
        if len(waveform) > 2 or (len(waveform) == 2 and "side" not in views):
            waveform = np.concatenate(list(mixed(MemorySource(waveform, sample_rate), 2)), axis=1)
    margin, step = -(-reach // hop), -(-PIECE_SAMPLES // hop)
    pieces = []
    for first in range(0, -(-waveform.shape[1] // hop), step):
        start, end = max(first - margin, 0), first + step + margin
        spectra = transform(waveform[None, :, start * hop : end * hop], views)
        is_last = (first + step) * hop >= waveform.shape[1]
        kept = slice(first - start, None if is_last else first - start + step)
        pieces.append(np.concatenate([view[:, kept] for view in spectra]))
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=1)
