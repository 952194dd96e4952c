"""What a system said of the clips that it was tested on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from soundscene.arrays import Floats, Ints
from soundscene.data.corpus.corpus import Corpus
from soundscene.model.decision import best_labels
from soundscene.training.fit import Curve


@dataclass(frozen=True, kw_only=True)
class ClipPredictions:
    """Row `i` is clip `tested[i]` of the corpus. A voter's row is zero where it abstained."""

    system: str
    corpus: Corpus
    labels: tuple[str, ...]
    tested: Ints
    folds: tuple[str, ...]
    probabilities: Floats
    method: str
    has_probabilities: bool = True
    voters: Mapping[str, Floats] = field(default_factory=dict)
    curves: Sequence[Curve] = ()
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()

    @cached_property
    def truth(self) -> Ints:
        numbers = np.array([self.labels.index(label) for label in self.corpus.labels])
        return numbers[self.corpus.targets[self.tested]]

    @cached_property
    def predicted(self) -> Ints:
        return best_labels(self.probabilities)
