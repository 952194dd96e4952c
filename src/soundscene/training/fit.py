"""What fitting a system gives: a classifier, and others like it that can be tested."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from soundscene.arrays import Array
from soundscene.training.encoder import Features
from soundscene.training.examples import Examples
from soundscene.training.size import Size


@dataclass(frozen=True)
class Scores:
    """A classifier's answer for a batch of windows.

    `embedding` is its summary of each window, from which novelty is judged. `voters` holds the
    probabilities of each view or member, which are all zero where it abstains.
    """

    probabilities: Array
    embedding: Array
    voters: Mapping[str, Array] = field(default_factory=dict)


Classifier = Callable[[Features], Scores]


@dataclass(frozen=True)
class HeldOutFit:
    """A classifier like the final one, and windows of groups that it was not trained on.

    It `is_tuned` if those windows chose its best epoch or its vote's weights.
    """

    classifier: Classifier
    train: Examples
    unseen: Examples
    is_tuned: bool = False

    @cached_property
    def test(self) -> Examples:
        """The unseen windows that have a right label, as they were recorded."""
        return self.unseen.members().originals()


@dataclass
class Curve:
    """A network's loss in each epoch, without its penalties."""

    name: str
    training: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Fit:
    classifier: Classifier
    held_out_fits: Sequence[HeldOutFit]
    size: Size
    curves: Sequence[Curve] = ()


def predict(classifier: Classifier, examples: Examples) -> Scores:
    parts = [classifier(batch) for batch in examples.batches()]
    return Scores(
        np.concatenate([part.probabilities for part in parts]),
        np.concatenate([part.embedding for part in parts]),
        {name: np.concatenate([part.voters[name] for part in parts]) for name in parts[0].voters},
    )
