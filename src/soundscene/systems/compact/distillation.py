"""What the compact network is taught: every label equally often, with a teacher's opinion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from soundscene.arrays import TINY, Array, Floats, Ints, is_traced, normalise
from soundscene.audio.sources import MemorySource
from soundscene.data.corpus.corpus import Corpus
from soundscene.errors import DataError, counted, some_of
from soundscene.model.classifier import Model
from soundscene.training.calibration import balanced_weights, temper
from soundscene.training.encoder import Features, FrontEnd
from soundscene.training.inputs import InputSpec
from soundscene.training.neural.spectra import Items

TEACHER = "teacher"
# A teacher is nearly certain of its training clips. Softened, it also tells what else is close.
TEACHER_TEMPERATURE = 4.0


@dataclass(frozen=True)
class SoftTargetItems(Items):
    teacher_columns: tuple[int, ...] = ()
    teacher_share: float = 0.0

    def shuffled(self, generator: np.random.Generator) -> Ints:
        # Systematic sampling: when the labels are even, each window comes exactly once.
        reach = np.cumsum(balanced_weights(self.examples.targets))
        points = (np.arange(len(self)) + generator.random()) / len(self)
        return generator.permutation(np.minimum(np.searchsorted(reach, points), len(self) - 1))

    def take(self, indices: Ints) -> tuple[Floats, Array]:
        spectra, labels = super().take(indices)
        targets = (labels[:, None] == np.arange(self.examples.label_count)).astype(np.float32)
        if self.teacher_share:
            store = self.examples.store
            said = store.arrays[TEACHER][store.order[indices]][:, self.teacher_columns]
            opinion = temper(normalise(said + TINY), TEACHER_TEMPERATURE)
            targets += self.teacher_share * (opinion - targets)
        return spectra, targets


def with_teacher(front_end: FrontEnd, teacher: Model, spec: InputSpec) -> FrontEnd:
    """Store the teacher's answer beside each window's features. It stays out of the model file."""

    def features(waveform: Array) -> Features:
        if is_traced(waveform):
            return front_end(waveform)
        sources = (MemorySource(window, spec.window.sample_rate) for window in waveform)
        said = [list(teacher.classify_source(each).probabilities.values()) for each in sources]
        return {**front_end(waveform), TEACHER: np.array(said)}

    return FrontEnd(features)


def check_teacher(teacher: Model, labels: Sequence[str]) -> None:
    if strangers := sorted(set(labels) - set(teacher.labels)):
        raise DataError(
            f'the teacher "{teacher.name}" does not know {some_of(strangers)}. '
            "Train it on the same labels."
        )


def check_unheard(teacher: Model, tested: Corpus) -> None:
    if heard := {facts.digest for facts in tested.facts} & set(teacher.metadata.clip_hashes):
        raise DataError(
            f'the teacher "{teacher.name}" was trained on {counted(len(heard), "test clip")}, '
            "which would flatter its pupil. Train both, and test the pupil with --model."
        )
