"""How unlike the training data a window is, judged from any system's embedding of it."""

from dataclasses import dataclass, replace

import numpy as np

from soundscene.arrays import Array, Floats, constant, namespace
from soundscene.training.calibration import HeldOutScores
from soundscene.training.examples import Examples
from soundscene.training.fit import Classifier, predict
from soundscene.training.linear.classifier import LinearClassifier
from soundscene.training.linear.discriminant import Discriminant, fit_discriminants

MEMBERS_LOST = 0.05
MOST_WINDOWS = 4000
DISTANCE_WEIGHTS = (1.0, 0.5)
# A label's usual distance starts from that of all labels, worth this many windows.
PRIOR_WINDOWS = 3


@dataclass(frozen=True)
class Novelty:
    """The distance from the nearest label, against what is usual for that label's members."""

    discriminant: Discriminant
    usual: Floats  # [labels, 2]
    weights: Floats  # [2]
    threshold: float = np.inf

    def __call__(self, embedding: Array) -> Array:
        return self.of_distances(*self.discriminant.distances(embedding))

    def of_distances(self, nearest: Array, distances: Array) -> Array:
        xp = namespace(distances)
        usual = xp.take(constant(self.usual, like=distances), nearest, axis=0)
        return xp.sum((distances - usual) * constant(self.weights, like=distances), axis=1)


def fit_novelty(classifier: Classifier, trained_on: Examples, held_out: HeldOutScores) -> Novelty:
    """What is usual, and the threshold, come from groups that training had not heard."""
    final = _discriminant(classifier, trained_on)
    found = [
        (
            final if each.classifier is classifier else _discriminant(each.classifier, each.train)
        ).distances(scores.embedding)
        for each, scores in zip(held_out.held_out_fits, held_out.scores, strict=True)
    ]
    nearest, distances = (np.concatenate(parts) for parts in zip(*found, strict=True))
    truth = np.concatenate([each.test.targets for each in held_out.held_out_fits])
    members = truth == np.arange(trained_on.label_count)[:, None]
    usual = (members @ distances + PRIOR_WINDOWS * distances.mean(axis=0)) / (
        members.sum(axis=1, keepdims=True) + PRIOR_WINDOWS
    )
    spread = (distances - usual[nearest]).std(axis=0) + 1e-3
    novelty = Novelty(final, usual, np.array(DISTANCE_WEIGHTS) / spread)
    return replace(novelty, threshold=_threshold(novelty.of_distances(nearest, distances)))


def _threshold(scores: Floats) -> float:
    from scipy.special import stdtrit

    count, kept = len(scores), 1 - MEMBERS_LOST
    quantile = float(np.quantile(scores, kept, method="weibull"))
    if count * MEMBERS_LOST >= kept:
        return quantile
    # Even the highest of so few scores lies too low, so take a normal prediction bound.
    reach = stdtrit(count - 1, kept) * scores.std(ddof=1) * np.sqrt(1 + 1 / count)
    return max(quantile, float(scores.mean() + reach))


def _discriminant(classifier: Classifier, examples: Examples) -> Discriminant:
    if isinstance(classifier, LinearClassifier):
        return classifier.usual
    some = examples.at_most(MOST_WINDOWS)
    return fit_discriminants(predict(classifier, some).embedding, some.targets, some.label_count)[0]
