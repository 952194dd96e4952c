"""One discriminant for each kind of altered copy, and a gate that tells which kind a window is.

One discriminant for all copies must ignore whatever any of them changes, and for a scene that is
the signal. Here a clean window goes to an expert that never heard added noise or a room.
"""

from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Array, Floats, constant, matmul, namespace, softmax
from soundscene.training.encoder import VECTOR, Features
from soundscene.training.examples import Examples
from soundscene.training.fit import Scores
from soundscene.training.linear.discriminant import Discriminant, fit_discriminants
from soundscene.training.linear.limiter import Limiter
from soundscene.training.size import Size

# Against each other kind, before the window is heard. A doubtful one is best taken as it is.
ODDS_OF_UNALTERED = 3
# More than this hardly changes a gate, a limiter or the geometry of novelty.
ENOUGH_WINDOWS = 12_000


@dataclass(frozen=True)
class Experts:
    """Its classes are the labels and then, if there were any, the counter-examples."""

    limiter: Limiter
    weights: Floats  # [features, kinds * (1 + classes)]: for each kind, its gate and its expert
    bias: Floats  # [kinds * (1 + classes)]
    kinds: int
    labels: int
    unaltered: Discriminant  # The expert of kind 0, by itself.

    @property
    def classes(self) -> int:
        return len(self.bias) // self.kinds - 1

    @property
    def size(self) -> Size:
        parameters = self.weights.size + self.bias.size + 2 * self.limiter.centre.size
        return Size(parameters, 4 * parameters, self.weights.size)

    def judge(self, vectors: Array) -> tuple[Array, Array]:
        """Each window's shares in the kinds `[batch, kinds]`, and its logits `[batch, classes]`."""
        xp = namespace(vectors)
        outputs = matmul(self.limiter(vectors), self.weights) + constant(self.bias, like=vectors)
        by_kind = xp.reshape(outputs, (-1, self.kinds, 1 + self.classes))
        shares = softmax(by_kind[:, :, 0])
        return shares, xp.sum(shares[:, :, None] * by_kind[:, :, 1:], axis=1)

    def __call__(self, features: Features) -> Scores:
        _, logits = self.judge(features[VECTOR])
        return Scores(softmax(logits[:, : self.labels]), features[VECTOR])


def fit_experts(examples: Examples, shrinkage: float) -> Experts:
    """Each expert learns from the originals and from its own kind of copy."""
    kinds, classes = int(examples.kinds.max()) + 1, examples.truth.class_count
    sample = examples.at_most(ENOUGH_WINDOWS)
    limiter = Limiter.of(sample.values(VECTOR))
    experts = []
    for kind in range(kinds):
        own = examples.where(np.isin(examples.kinds, (0, kind)))
        experts += fit_discriminants(limiter(own.values(VECTOR)), own.targets, classes, [shrinkage])

    weights = np.zeros((len(limiter.centre), kinds, 1 + classes), np.float32)
    bias = np.zeros((kinds, 1 + classes), np.float32)
    for kind, expert in enumerate(experts):
        weights[:, kind, 1:], bias[kind, 1:] = expert.as_affine()
    if kinds > 1:
        (gate,) = fit_discriminants(limiter(sample.values(VECTOR)), sample.kinds, kinds)
        weights[:, :, 0], bias[:, 0] = gate.as_affine()
        bias[0, 0] += np.log(ODDS_OF_UNALTERED)
    flat = weights.reshape(len(weights), -1)
    return Experts(limiter, flat, bias.ravel(), kinds, examples.label_count, experts[0])
