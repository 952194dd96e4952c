"""One temperature that makes confidence honest, and never changes a window's top label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from soundscene.arrays import TINY, Array, Floats, Ints, namespace, softmax
from soundscene.training.encoder import Features
from soundscene.training.fit import Classifier, HeldOutFit, Scores, predict

LEAST_HELD_OUT_GROUPS = 6
TEMPERATURE_RANGE = (1 / 20, 50)


@dataclass(frozen=True)
class HeldOutScores:
    """What the held-out fits said of the windows that they were not trained on."""

    held_out_fits: Sequence[HeldOutFit]

    @cached_property
    def scores(self) -> list[Scores]:
        return [predict(each.classifier, each.test) for each in self.held_out_fits]

    @cached_property
    def clips(self) -> Ints:
        return np.concatenate([each.test.clips for each in self.held_out_fits])

    @cached_property
    def truth(self) -> Ints:
        return np.concatenate([each.test.clip_targets for each in self.held_out_fits])

    @property
    def is_enough(self) -> bool:
        if not self.held_out_fits:
            return False
        groups = self.held_out_fits[0].test.truth.groups[self.clips]
        return len(np.unique(groups)) >= LEAST_HELD_OUT_GROUPS

    def probabilities(self, temperature: float = 1.0) -> Floats:
        """`[clips, labels]`, in the order of `clips`."""
        pairs = zip(self.held_out_fits, self.scores, strict=True)
        return np.concatenate(
            [r.test.by_clip(temper(s.probabilities, temperature)) for r, s in pairs]
        )

    def temperature(self) -> float:
        return best_temperature(self.probabilities, self.truth)[0] if self.is_enough else 1.0


def temper(probabilities: Array, temperature: float) -> Array:
    if temperature == 1:
        return probabilities
    return softmax(namespace(probabilities).log(probabilities + TINY) * (1 / temperature))


def tempered(classifier: Classifier, temperature: float) -> Classifier:
    def classify(features: Features) -> Scores:
        scores = classifier(features)
        return replace(scores, probabilities=temper(scores.probabilities, temperature))

    return classify


def balanced_weights(targets: Ints) -> Floats:
    """Weights that sum to one, with an equal share for each label that occurs."""
    weights = 1 / np.bincount(targets)[targets]
    shares: Floats = weights / weights.sum()
    return shares


def best_temperature(
    probabilities_at: Callable[[float], Floats], truth: Ints
) -> tuple[float, float]:
    """The temperature with the least log loss, each label counting equally, and that loss."""
    from scipy.optimize import minimize_scalar

    weights, rows = balanced_weights(truth), np.arange(len(truth))
    # As in Platt's scaling, one case in n + 2 is taken to go to the runner-up. Otherwise a few
    # clips that all come out right would yield certainty.
    doubt = 1 / (len(truth) + 2)
    others = np.array(probabilities_at(1.0))
    others[rows, truth] = -1
    rivals = others.argmax(axis=1)

    def loss(log_temperature: float) -> float:
        logs = np.log(probabilities_at(float(np.exp(log_temperature))) + TINY)
        return float(-weights @ ((1 - doubt) * logs[rows, truth] + doubt * logs[rows, rivals]))

    best = minimize_scalar(loss, bounds=np.log(TEMPERATURE_RANGE), options={"xatol": 1e-3})
    return float(np.exp(best.x)), float(best.fun)
