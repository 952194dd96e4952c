"""What a system said of the clips that it was tested on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from soundscene.arrays import Flags, Floats, Ints
from soundscene.data.corpus.corpus import Corpus
from soundscene.errors import DataError
from soundscene.model.decision import SceneDecision, best_labels
from soundscene.model.prediction import Prediction
from soundscene.training.fit import Curve


@dataclass(frozen=True, kw_only=True)
class ClipPredictions:
    """Row `i` is clip `tested[i]` of the corpus. A voter's row is zero where it abstained.

    `is_rejected` is where the answer would be (unknown), if that is known. `false_alarms` has an
    entry for each counter-example, which is true if it got a label.
    """

    system: str
    corpus: Corpus
    labels: tuple[str, ...]
    tested: Ints
    folds: tuple[str, ...]
    probabilities: Floats
    method: str
    has_probabilities: bool = True
    is_rejected: Flags | None = None
    false_alarms: Flags = field(default_factory=lambda: np.zeros(0, bool))
    voters: Mapping[str, Floats] = field(default_factory=dict)
    curves: Sequence[Curve] = ()
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()

    def with_counter_examples_apart(self) -> "ClipPredictions":
        """They have no right label, so they count only as false alarms."""
        is_member = self.corpus.targets[self.tested] < len(self.corpus.labels)
        if not is_member.any():
            raise DataError("only counter-examples are left to test. Add clips of the labels.")
        rejected = self.is_rejected
        return replace(
            self,
            tested=self.tested[is_member],
            folds=tuple(compress(self.folds, is_member)),
            probabilities=self.probabilities[is_member],
            voters={name: own[is_member] for name, own in self.voters.items()},
            is_rejected=None if rejected is None else rejected[is_member],
            false_alarms=self.false_alarms if rejected is None else ~rejected[~is_member],
        )

    def answer(self, row: int) -> Prediction:
        return SceneDecision(self.labels).predict(self.probabilities[row])

    @cached_property
    def truth(self) -> Ints:
        numbers = np.array([self.labels.index(label) for label in self.corpus.labels])
        return numbers[self.corpus.targets[self.tested]]

    @cached_property
    def predicted(self) -> Ints:
        return best_labels(self.probabilities)
