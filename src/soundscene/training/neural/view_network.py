"""One view's trained network, as a classifier of a window's features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from soundscene.arrays import Array, is_traced
from soundscene.features.views import View
from soundscene.files import digest
from soundscene.training.encoder import Features
from soundscene.training.fit import Scores
from soundscene.training.neural.spectra import Standardiser
from soundscene.training.size import Size


class Trained(Protocol):
    """Maps NumPy or traced `[batch, frames, bins]` to probabilities and an embedding."""

    def __call__(self, inputs: Array) -> Sequence[Array]: ...
    def size(self) -> Size: ...


@dataclass(frozen=True)
class ViewNetwork:
    view: View
    standardise: Standardiser
    network: Trained

    def __call__(self, features: Features) -> Scores:
        probabilities, embedding = self.network(self.standardise(features[self.view]))
        if self.view == "side":
            probabilities = probabilities * features["stereo"][:, None]
        return Scores(probabilities, embedding)


class Remembering:
    """Runs a network once for each batch, however many rules and sets of views ask about it."""

    def __init__(self, network: Trained) -> None:
        self._network = network
        self._answers: dict[str, Sequence[Array]] = {}

    def __call__(self, inputs: Array) -> Sequence[Array]:
        if is_traced(inputs):
            return self._network(inputs)
        if (key := digest(inputs.tobytes())) not in self._answers:
            self._answers[key] = self._network(inputs)
        return self._answers[key]

    def size(self) -> Size:
        return self._network.size()
