"""Where each label lies in each kind of copy, once its usual variation is scaled away."""

from dataclasses import dataclass, replace

import numpy as np

from soundscene.arrays import Array, Floats, constant, matmul, namespace
from soundscene.training.calibration import balanced_weights
from soundscene.training.encoder import VECTOR
from soundscene.training.examples import Examples
from soundscene.training.linear.discriminant import USUAL_SHRINKAGE
from soundscene.training.linear.experts import ENOUGH_WINDOWS, Experts

# Whitening more axes than these changes nothing: the others' variance is far under the shrinkage.
AXES = 32
# Further than the limiter lets a feature go, since here an outlier is what is looked for. But a
# channel of a network that is idle in the clean clips would lie thousands of deviations out.
FARTHEST = 6.0


@dataclass(frozen=True)
class Geometry:
    """A cell is one label in one kind of copy."""

    experts: Experts
    axes: Floats  # [features, axes]
    damping: Floats  # [axes]
    origins: Floats  # [kinds, features], whitened: the middle of each kind's labels
    centres: Floats  # [cells, features], whitened, from their kind's origin

    def whiten(self, vectors: Array) -> Array:
        standard = self.experts.unaltered.standardise(self.experts.limiter.scaled(vectors))
        standard = namespace(vectors).clip(standard, -FARTHEST, FARTHEST)
        along = matmul(standard, self.axes) * constant(self.damping, like=vectors)
        return standard - matmul(along, self.axes.T)

    def distances(self, vectors: Array) -> tuple[Array, Array]:
        """Each window's shares in the cells `[batch, cells]`, and how far it lies from those.

        That is `[batch, 2]`: the log of an angle, as 1 − cosine, and of a shrunk Mahalanobis
        distance.
        """
        xp, labels = namespace(vectors), self.experts.labels
        kinds, logits = self.experts.judge(vectors)
        nearest = xp.argmax(logits[:, :labels], axis=1)
        label = xp.take(constant(np.eye(labels), like=vectors), nearest, axis=0)
        shares = xp.reshape(kinds[:, :, None] * label[:, None, :], (-1, len(self.centres)))
        point = self.whiten(vectors) - matmul(kinds, self.origins)  # [batch, features]
        centre = matmul(shares, self.centres)  # [batch, features]
        lengths = xp.sum(point * point, axis=1) * xp.sum(centre * centre, axis=1)
        cosine = xp.sum(point * centre, axis=1) / xp.sqrt(lengths + 1e-9)
        squared = xp.sum((point - centre) * (point - centre), axis=1)
        return shares, xp.log(xp.stack([1 - cosine, squared], axis=1) + 1e-4)


def fit_geometry(experts: Experts, examples: Examples) -> Geometry:
    members = examples.members().at_most(ENOUGH_WINDOWS)
    nothing = np.empty(0)
    geometry = Geometry(
        experts, *_within_label_axes(experts, members.originals()), nothing, nothing
    )

    cells = members.kinds * experts.labels + members.targets  # [rows]
    plain = np.zeros((experts.kinds * experts.labels, len(geometry.axes)), np.float32)
    for cell in np.unique(cells):
        plain[cell] = members.where(cells == cell).values(VECTOR).mean(axis=0)
    means = geometry.whiten(plain).reshape(experts.kinds, experts.labels, -1)
    origins = means[:, np.unique(members.targets)].mean(axis=1)
    centres = (means - origins[:, None]).reshape(plain.shape)
    return replace(geometry, origins=origins, centres=centres)


def _within_label_axes(experts: Experts, originals: Examples) -> tuple[Floats, Floats]:
    """The axes along which a label's members differ most, and the share of each to take away."""
    from sklearn.utils.extmath import randomized_svd

    standard = experts.unaltered.standardise(experts.limiter(originals.values(VECTOR)))
    residuals = standard - experts.unaltered.means[originals.targets]
    residuals *= np.sqrt(balanced_weights(originals.targets))[:, None]
    _, spreads, axes = randomized_svd(residuals, AXES, n_iter=2, random_state=0)
    return axes.T, 1 - np.sqrt(USUAL_SHRINKAGE / (USUAL_SHRINKAGE + spreads**2))
