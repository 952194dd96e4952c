"""From a window of 16 kHz audio to YAMNet's vector, or to the logits of its own classes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from soundscene.arrays import Array, constant, matmul, namespace
from soundscene.features.encoder_inputs import at_usual_level
from soundscene.features.views import mono
from soundscene.features.yamnet_input import BANDS, PATCH_FRAMES, YamnetInput, patch_starts
from soundscene.files import digest
from soundscene.model.compiled import Compiled
from soundscene.model.graph import embed
from soundscene.systems.pretrained.yamnet.network import network
from soundscene.systems.pretrained.yamnet.weights import Weights, read_weights
from soundscene.training.encoder import Encoder
from soundscene.training.inputs import InputSpec
from soundscene.training.size import Size

# The last layer keeps only what names AudioSet's classes. These tell scenes apart far better.
VECTOR_DEPTHS = (16, 21, 26)


@lru_cache(maxsize=2)
def build(content: bytes, spec: InputSpec) -> Encoder:
    """`content` is Google's file. The vector is the root of three layers' means over the window."""
    weights = read_weights(content)

    def encode(waveform: Array) -> Array:
        xp = namespace(waveform)
        patches = YamnetInput(spec.top_hertz)(at_usual_level(mono(waveform)))
        means = xp.concat(layer_means(weights, patches, VECTOR_DEPTHS), axis=2)
        return xp.sqrt(xp.sum(means, axis=1) * (1 / patches.shape[1]))

    return Encoder(
        encode=Compiled.of(encode, spec.window),
        window=spec.window,
        digest=digest(content, VECTOR_DEPTHS, spec),
        size=size(weights, max(VECTOR_DEPTHS), spec.window.samples),
    )


def layer_means(weights: Weights, patches: Array, depths: Sequence[int]) -> list[Array]:
    """From traced `[batch, patches, frames, bands]` to `[batch, patches, channels]`, by depth."""
    xp, count = namespace(patches), patches.shape[1]
    images = xp.reshape(patches, (-1, 1, PATCH_FRAMES, BANDS))
    means = embed(network(weights, depths), images)
    return [xp.reshape(each, (-1, count, each.shape[1])) for each in means]


def class_logits(weights: Weights, patches: Array) -> Array:
    """`[batch, patches, classes]`. Their sigmoids are YAMNet's scores."""
    xp, (means,) = namespace(patches), layer_means(weights, patches, [len(weights.layers)])
    # Cast in the graph, so that the file holds bytes.
    matrix = xp.astype(xp.asarray(weights.class_weights), xp.float32)
    return matmul(means, matrix) * weights.class_scale + constant(weights.class_bias, like=patches)


def size(weights: Weights, depth: int, samples: int) -> Size:
    """Of the first `depth` layers, for one window."""
    layers = weights.layers[:depth]
    cells = PATCH_FRAMES * BANDS // np.cumprod([layer.stride**2 for layer in layers])
    kernels = [layer.kernel.size for layer in layers]
    biases = sum(layer.bias.size for layer in layers)
    products = int(cells @ kernels) * len(patch_starts(samples))
    return Size(sum(kernels) + biases, sum(kernels) + 4 * biases, products)
