"""Views of a stereo signal: left, right, mid and side."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from soundscene.arrays import Array, constant, matmul, namespace, peak

View = Literal["left", "right", "mid", "side"]
VIEWS: tuple[View, ...] = get_args(View)
_SHARES = {"left": (1, 0), "right": (0, 1), "mid": (0.5, 0.5), "side": (0.5, -0.5)}


def _signals(waveform: Array, views: Sequence[View]) -> Array:
    shares = np.array([_SHARES[view] for view in views], np.float32)
    if waveform.shape[1] == 2:
        return matmul(shares, waveform)
    # One channel is both left and right.
    gains = shares.sum(axis=1, keepdims=True)
    return waveform if gains.tolist() == [[1]] else waveform * constant(gains, like=waveform)


def to_basis(waveform: Array, views: Sequence[View] | None) -> Array:
    """The fewest signals of `[batch, channels, samples]` from which every view follows."""
    if views is None:
        return waveform
    # Side is formed before the transform: afterwards, rounding would swamp it in near-mono audio.
    return _signals(waveform, views if len(views) <= 2 else ("mid", "side"))


def from_basis(transformed: Array, views: Sequence[View] | None) -> list[Array]:
    """Each view of a linear transform of the basis, which saves transforming the views anew."""
    # In a graph, indexing would copy even a lone channel.
    if transformed.shape[1] == 1:
        return [namespace(transformed).squeeze(transformed, axis=1)]
    parts = [transformed[:, index, ...] for index in range(transformed.shape[1])]
    if views is None or len(views) <= 2:
        return parts
    mid, side = parts
    known = {"mid": mid, "side": side}
    return [
        known[view] if view in known else mid + side if view == "left" else mid - side
        for view in views
    ]


def is_stereo(waveform: Array) -> Array:
    """`[batch]`: 1 where left and right differ, else 0."""
    xp = namespace(waveform)
    difference = peak(xp.abs(_signals(waveform, ["side"])), axis=(1, 2))
    return xp.astype(difference > 0, xp.float32)


def mono(waveform: Array) -> Array:
    """The mid view, as `[batch, 1, samples]`."""
    return _signals(waveform, ["mid"])
