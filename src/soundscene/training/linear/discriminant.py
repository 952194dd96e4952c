"""Linear discriminant analysis with shrinkage.

It is solved as a ridge regression on the labels, whose directions are the discriminant's (Hastie,
Tibshirani and Buja 1994), and then rescaled to the discriminant's own scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Array, Flags, Floats, Ints, constant, matmul
from soundscene.training.calibration import balanced_weights
from soundscene.training.linear.ridge import ridges

USUAL_SHRINKAGE = 1.0
# Raw discriminant scores are absurdly sure. They are scaled so that a typical label's own
# centre leads by this many nats, which keeps even an uncalibrated model modest.
CENTRE_MARGIN = 4.0
NEVER = -1e6


@dataclass(frozen=True)
class Discriminant:
    """Its size does not grow with the training set. Labels that it never saw never win."""

    centre: Floats  # [features]
    gain: Floats  # [features]
    means: Floats  # [labels, features], standardised
    ridge: Floats  # [features, labels]
    mixing: Floats  # [labels, labels], from ridge scores to logits
    bias: Floats  # [labels]

    def standardise(self, vectors: Array) -> Array:
        return (vectors - constant(self.centre, like=vectors)) * constant(self.gain, like=vectors)

    def logits(self, vectors: Array) -> Array:
        weights = self.ridge @ self.mixing
        return matmul(self.standardise(vectors), weights) + constant(self.bias, like=vectors)

    def as_affine(self) -> tuple[Floats, Floats]:
        """The weights and the bias that give the same logits from vectors as they come."""
        weights = self.gain[:, None] * (self.ridge @ self.mixing)
        return weights, self.bias - self.centre @ weights


def fit_discriminants(
    vectors: Floats, targets: Ints, labels: int, shrinkages: Sequence[float] = (USUAL_SHRINKAGE,)
) -> list[Discriminant]:
    """From `[rows, features]`. Every label weighs the same, however many examples it has."""
    weights = balanced_weights(targets).astype(np.float32)  # [rows]
    is_present = np.bincount(targets, minlength=labels) > 0  # [labels]
    present = int(is_present.sum())
    centre = weights @ vectors  # [features]
    data = vectors - centre  # [rows, features]
    gain = _unit_spread(data, weights)  # [features]
    membership = (targets == np.arange(labels)[:, None]) * weights  # [labels, rows]
    means = present * membership @ data * gain  # [labels, features]
    emphasis = _emphasis(means, present)  # [features]
    gain, means = gain * emphasis, means * emphasis
    data *= gain
    data *= np.sqrt(weights)[:, None]

    indicators = membership.T / np.sqrt(weights)[:, None]  # [rows, labels], weighted as the data
    fitted = []
    for regression in ridges(data, shrinkages):
        ridge = regression.weights(indicators)  # [features, labels]
        mixing, bias = _to_logits(means @ ridge, is_present)
        parts = (centre, gain, means, ridge, mixing, bias)
        fitted.append(Discriminant(*(part.astype(np.float32) for part in parts)))
    return fitted


def _unit_spread(centred: Floats, weights: Floats) -> Floats:
    """The gain that gives each feature a spread of 1. One that hardly moves is not blown up."""
    spread = np.sqrt(np.einsum("n,nf,nf->f", weights, centred, centred))
    gain: Floats = 1 / (spread + 1e-3 * spread.mean() + 1e-12)
    return gain


def _emphasis(means: Floats, present: int) -> Floats:
    """Lean gently towards the features that differ more between labels than within them."""
    between = (means**2).sum(axis=0) / present  # The rest of the unit variance is within.
    emphasis: Floats = ((between + 0.01) / (1.01 - between)) ** 0.25
    return emphasis / float(np.sqrt(np.mean(emphasis**2)))


def _to_logits(ridge_at_centres: Floats, is_present: Flags) -> tuple[Floats, Floats]:
    """The matrix `[labels, labels]` and the bias `[labels]` that turn ridge scores into logits."""
    # Ridge inverts the total scatter. Woodbury's identity takes the labels' part out of it.
    mixing = np.linalg.inv(np.eye(len(is_present)) - ridge_at_centres)
    at_centres = (ridge_at_centres @ mixing)[np.ix_(is_present, is_present)]
    scale = CENTRE_MARGIN / max(_typical_margin(at_centres), 1e-6)
    bias = np.full(len(is_present), NEVER)
    bias[is_present] = -0.5 * scale * np.diag(at_centres)
    return mixing * scale, bias


def _typical_margin(at_centres: Floats) -> float:
    """By how much a label leads its nearest rival at its own centre, as the median over labels."""
    leads = np.diag(at_centres)[:, None] - at_centres
    margins = (leads + leads.T) / 2
    np.fill_diagonal(margins, np.inf)
    return float(np.median(margins.min(axis=1)))
