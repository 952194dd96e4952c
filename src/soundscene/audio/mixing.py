"""A mix-down that keeps what is in the channels. docs/model-file.md states the same rule."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Flags, Floats
from soundscene.audio.samples import dropped_channels, mix
from soundscene.audio.sources import Source

SPANS_A_SECOND = 4
# Two signals cancel if their sum keeps less than this share of their powers. Unrelated signals
# keep all of it, and binaural street recordings at least 0.7.
LEAST_KEPT_SHARE = 0.4
# At -110 dBFS, a few stray steps of 16-bit audio may cancel by chance.
LEAST_POWER = 1e-11


@dataclass(frozen=True)
class Repair:
    """The channels to invert before the plain mix, and the dropped ones to add after it."""

    inverted: Flags
    added: Flags


def mixed(source: Source, most_channels: int) -> Iterator[Floats]:
    """The source's blocks, with at most one or two channels."""
    return mixed_blocks(source.blocks(), source.sample_rate, source.positions, most_channels)


def mixed_blocks(
    blocks: Iterable[Floats], sample_rate: int, positions: Sequence[str], most_channels: int
) -> Iterator[Floats]:
    size, repair = sample_rate // SPANS_A_SECOND, None
    for span in _spans(blocks, size):
        if len(span) == 1:
            yield span
            continue
        # What is left at the end may be too short to judge.
        if repair is None or span.shape[1] == size:
            repair = _find_repair(span, dropped_channels(len(span), positions))
        if repair.inverted.any():
            span = np.where(repair.inverted[:, None], -span, span)
        plain = mix(span, most_channels, positions)
        yield plain + span[repair.added].sum(axis=0) if repair.added.any() else plain


def _spans(blocks: Iterable[Floats], size: int) -> Iterator[Floats]:
    """Spans of `size` samples, and then the rest. Mono needs no judging, and is not held back."""
    rest = None
    for block in blocks:
        if len(block) == 1:
            yield block
            continue
        rest = block if rest is None else np.concatenate([rest, block], axis=1)
        while rest.shape[1] >= size:
            yield rest[:, :size]
            rest = rest[:, size:]
    if rest is not None and rest.size:
        yield rest


def _find_repair(span: Floats, dropped: Flags) -> Repair:
    centred = span - span.mean(axis=1, keepdims=True)
    covariance = np.vecdot(centred[:, None], centred).astype(float) / span.shape[1]
    powers = covariance.diagonal()
    is_loud = powers > max(powers[~dropped].sum(), LEAST_POWER)
    return Repair(inverted=_signs(covariance, dropped) < 0, added=dropped & is_loud)


def _signs(covariance: Floats, dropped: Flags) -> Floats:
    """In order, -1 for each channel that cancels an earlier one, or the sum of the earlier ones."""
    powers, signs = covariance.diagonal(), np.zeros(len(covariance))
    first, *later = np.flatnonzero(~dropped)
    signs[first] = 1
    for channel in later:
        # Channels whose turn has not come have the sign 0, so they take no part.
        products = signs * covariance[channel]
        cancels_one = _cancel(powers + powers[channel], products)
        cancels_sum = _cancel(signs @ covariance @ signs + powers[channel], products.sum())
        signs[channel] = -1 if cancels_one.any() or cancels_sum else 1
    return signs


def _cancel(power_apart: Floats, covariance: Floats) -> Flags:
    power_of_sum = power_apart + 2 * covariance
    return (power_of_sum < LEAST_KEPT_SHARE * power_apart) & (power_apart > LEAST_POWER)
