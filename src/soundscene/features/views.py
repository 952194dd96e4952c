"""Views of a stereo signal: left, right, mid and side."""

from collections.abc import Sequence
from typing import Literal, get_args

from soundscene.arrays import Array, namespace, peak

View = Literal["left", "right", "mid", "side"]
VIEWS: tuple[View, ...] = get_args(View)


def _view(waveform: Array, view: View) -> Array:
    left, right = waveform[:, :1, :], waveform[:, -1:, :]
    if view == "side":
        return (left - right) * 0.5
    if view == "mid" and waveform.shape[1] > 1:
        return (left + right) * 0.5
    return right if view == "right" else left


def to_basis(waveform: Array, views: Sequence[View] | None) -> Array:
    """The fewest signals of `[batch, channels, samples]` from which every view follows."""
    if views is None:
        return waveform
    # Side is formed before the transform: afterwards, rounding would swamp it in near-mono audio.
    basis: Sequence[View] = views if len(views) <= 2 else ("mid", "side")
    signals = [_view(waveform, view) for view in basis]
    return signals[0] if len(signals) == 1 else namespace(waveform).concat(signals, axis=1)


def from_basis(transformed: Array, views: Sequence[View] | None) -> list[Array]:
    """Each view of a linear transform of the basis, which saves transforming the views anew."""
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
    difference = peak(xp.abs(_view(waveform, "side")), axis=(1, 2))
    return xp.astype(difference > 0, xp.float32)


def mono(waveform: Array) -> Array:
    """The mid view, as `[batch, 1, samples]`."""
    return _view(waveform, "mid") if waveform.shape[1] > 1 else waveform
