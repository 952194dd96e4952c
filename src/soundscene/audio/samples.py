"""Samples in memory: float32 `[channels, samples]`, with full scale at 1."""

from collections.abc import Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from soundscene.arrays import Array, Flags, Floats
from soundscene.errors import AudioError

MOST_CHANNELS = 64
LOWEST_RATE, HIGHEST_RATE = 1_000, 1_000_000
# Room for floats that are scaled like 32-bit integers. Far above it, powers overflow.
LARGEST_SAMPLE = 2.0**32

_HALF_POWER = 0.5**0.5
# Shares of left and right, after ITU-R BS.775. Other positions go by the side in their name.
_STEREO_SHARES = {"FL": (1.0, 0.0), "FR": (0.0, 1.0), "LFE": (0.0, 0.0), "LFE2": (0.0, 0.0)}
_LEFT = {"BL", "SL", "FLC", "TFL", "TBL", "WL", "DL", "SDL", "TSL"}
_RIGHT = {"BR", "SR", "FRC", "TFR", "TBR", "WR", "DR", "SDR", "TSR"}


def checked_rate(sample_rate: object, subject: str = "the audio") -> int:
    if not isinstance(sample_rate, Real) or not LOWEST_RATE <= float(sample_rate) <= HIGHEST_RATE:
        raise AudioError(
            f"{subject} has the sample rate {sample_rate}. "
            f"It must be from {LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz."
        )
    return round(float(sample_rate))


def check_channels(channels: int, subject: str = "the audio") -> None:
    if channels > MOST_CHANNELS:
        raise AudioError(
            f"{subject} has {channels:,} channels, and the limit is {MOST_CHANNELS}. Mix it down."
        )


def to_float(samples: Array, subject: str = "the audio") -> Floats:
    """Scale integers to ±1, and refuse floats that are not sound."""
    if samples.dtype.kind == "f":
        # The sum of squares is a quick bound on all but the loudest audio.
        flat = samples.ravel("K")
        with np.errstate(over="ignore", invalid="ignore"):
            is_sound = np.sqrt(np.dot(flat, flat)) < 2**15
        if not is_sound and not max(float(samples.max()), -float(samples.min())) <= LARGEST_SAMPLE:
            raise AudioError(
                f"{subject} holds samples that are NaN, infinite or absurdly large. "
                "Export it again from its source."
            )
        return np.ascontiguousarray(samples, dtype=np.float32)
    bits = 8 * samples.dtype.itemsize
    # Nobody records 64 bits: those are Python's integers, holding 16- or 32-bit samples.
    if bits == 64:
        bits = 16 if np.abs(samples).max() <= 2**15 else 32
    scaled: Floats = np.multiply(samples, 2.0 ** (1 - bits), dtype=np.float32, order="C")
    return scaled - 1 if samples.dtype.kind == "u" else scaled


def as_samples(samples: ArrayLike) -> Floats:
    """Take an array as other libraries give it: any axis order, integer or float."""
    try:
        array = np.asarray(samples)
    except (TypeError, ValueError, RuntimeError) as error:
        raise AudioError(f"the audio is not an array of samples: {error}") from error
    if array.ndim > 2:
        array = array.squeeze()
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2) or not array.size:
        raise AudioError(
            f"the audio is an array of {array.dtype} with the shape {array.shape}. "
            "Give real numbers, as [samples], [channels, samples] or [samples, channels]."
        )
    array = np.atleast_2d(array)
    if array.shape[0] > array.shape[1]:
        array = array.T
    check_channels(len(array))
    return to_float(array)


def mix(samples: Floats, most_channels: int, positions: Sequence[str] = ()) -> Floats:
    """The plain mix to at most one or two channels. Sound may cancel in it: use `mixing.mixed`."""
    if len(samples) > 2:
        if _is_surround(positions):
            shares = np.array([_stereo_shares(name) for name in positions], np.float32).T
            samples = (shares / shares.sum(axis=1, keepdims=True)) @ samples
        else:
            samples = samples.mean(axis=0, keepdims=True)
    return samples if len(samples) <= most_channels else (samples[:1] + samples[1:]) * 0.5


def dropped_channels(channels: int, positions: Sequence[str]) -> Flags:
    """The channels that have no share in the plain mix."""
    if not _is_surround(positions):
        return np.zeros(channels, bool)
    return np.array([not any(_stereo_shares(name)) for name in positions])


def _is_surround(positions: Sequence[str]) -> bool:
    return "FL" in positions and "FR" in positions


def _stereo_shares(position: str) -> tuple[float, float]:
    by_side = (_HALF_POWER * (position not in _RIGHT), _HALF_POWER * (position not in _LEFT))
    return _STEREO_SHARES.get(position, by_side)
