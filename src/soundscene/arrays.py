"""Array code that runs on NumPy in training and, traced by ndonnx, becomes the model file.

Functions elsewhere take their namespace from their input and never ask which one it is. The few
operations that need another route in a graph to be fast are here.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# The array API has no static type. An `Array` is a NumPy array or an ndonnx one.
Array: TypeAlias = Any
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]

TINY = 1e-30


def namespace(array: Array) -> Any:
    return array.__array_namespace__()


def is_traced(array: Array) -> bool:
    return not isinstance(array, np.ndarray)


def constant(values: Any, like: Array) -> Array:
    """`values` as float32, in the namespace of `like`."""
    return namespace(like).asarray(np.asarray(values, dtype=np.float32))


def matmul(left: Array, right: Array) -> Array:
    """A matrix product in which either side may be a NumPy constant."""
    if not is_traced(left) and not is_traced(right):
        if right.ndim == 2 and left.ndim > 2:
            # One large product is much faster than one for each leading index.
            product = left.reshape(-1, left.shape[-1]) @ right
            return product.reshape(*left.shape[:-1], right.shape[-1])
        return left @ right
    import ndonnx
    from spox.opset.ai.onnx import v21 as op

    # ndonnx's own operator forgets the static shape, which later steps need.
    operands = (ndonnx.asarray(side).unwrap_spox() for side in (left, right))
    return ndonnx.asarray(op.matmul(*operands))


def peak(values: Array, axis: int | tuple[int, ...], *, keepdims: bool = False) -> Array:
    """The maximum. ndonnx's own adds branches and a second pass, for NaN and empty arrays."""
    if not is_traced(values):
        return values.max(axis=axis, keepdims=keepdims)
    from spox.opset.ai.onnx import v21 as op

    axes = op.const(np.atleast_1d(axis).astype(np.int64))
    return namespace(values).asarray(op.reduce_max(values.unwrap_spox(), axes, keepdims=keepdims))


def pad(signal: Array, before: int, after: int) -> Array:
    """Add zeros to both ends of the last axis."""
    if not before and not after:
        return signal
    if not is_traced(signal):
        padded = np.empty((*signal.shape[:-1], before + signal.shape[-1] + after), signal.dtype)
        end = before + signal.shape[-1]
        padded[..., :before], padded[..., before:end], padded[..., end:] = 0, signal, 0
        return padded
    from spox.opset.ai.onnx import v21 as op

    others = [0] * (signal.ndim - 1)
    amounts = op.const(np.array([*others, before, *others, after], dtype=np.int64))
    return namespace(signal).asarray(op.pad(signal.unwrap_spox(), amounts))


def stretch(signal: Array, start: int, length: int) -> Array:
    """A part of the last axis. Outside the signal there are zeros."""
    samples = signal.shape[-1]
    first, last = (min(max(end, 0), samples) for end in (start, start + length))
    inside = signal if last - first == samples else signal[..., first:last]
    before = min(max(-start, 0), length)
    return pad(inside, before, length - before - (last - first))


def frames(signal: Array, *, length: int, hop: int, count: int, lead: int) -> Array:
    """Cut `[batch, channels, samples]` into `[batch, channels, count, length]`.

    The first frame starts `lead` samples before the signal. Outside the signal there are zeros.
    """
    hops_in_frame = -(-length // hop)
    needed = (count - 1 + hops_in_frame) * hop
    padded = stretch(signal, -lead, needed)
    if not is_traced(signal):
        every = np.lib.stride_tricks.sliding_window_view(padded, length, axis=-1)
        return every[..., : count * hop : hop, :]
    xp = namespace(signal)
    hops = xp.reshape(padded, (-1, signal.shape[1], needed // hop, hop))
    parts = [
        hops[:, :, index : index + count, : min(hop, length - index * hop)]
        for index in range(hops_in_frame)
    ]
    return xp.concat(parts, axis=-1)


def fits_float16(values: Floats) -> bool:
    """Whether float16 holds every value exactly, so that a model file can store them in it."""
    with np.errstate(over="ignore"):
        return values.dtype == np.float32 and np.array_equal(values, values.astype(np.float16))


def softmax(logits: Array) -> Array:
    xp = namespace(logits)
    return normalise(xp.exp(logits - peak(logits, axis=-1, keepdims=True)))


def sigmoid(logits: Array) -> Array:
    xp = namespace(logits)
    return 1 / (1 + xp.exp(-xp.clip(logits, -80.0, 80.0)))


def normalise(weights: Array) -> Array:
    """Scale the last axis to sum to one."""
    return weights / namespace(weights).sum(weights, axis=-1, keepdims=True)
