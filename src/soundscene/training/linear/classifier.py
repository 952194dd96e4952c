"""The linear head as a classifier of an encoder's vectors."""

from dataclasses import dataclass

from soundscene.arrays import softmax
from soundscene.training.encoder import VECTOR, Features
from soundscene.training.fit import Scores
from soundscene.training.linear.discriminant import Discriminant


@dataclass(frozen=True)
class LinearClassifier:
    """`usual` has the usual shrinkage. It comes from the same decomposition, and judges novelty."""

    discriminant: Discriminant
    usual: Discriminant

    def __call__(self, features: Features) -> Scores:
        return Scores(softmax(self.discriminant.logits(features[VECTOR])), features[VECTOR])
