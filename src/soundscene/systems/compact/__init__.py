"""A network within DCASE's low-complexity limits, after CP-Mobile (Schmid et al. 2023)."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from soundscene.arrays import TINY, Array, namespace
from soundscene.data.corpus.corpus import Corpus
from soundscene.errors import UsageError
from soundscene.features.mel_bands import Mel, fft_size_for, logarithm
from soundscene.files import digest
from soundscene.model.reading import read_model
from soundscene.systems.compact.distillation import (
    SoftTargetItems,
    check_teacher,
    check_unheard,
    with_teacher,
)
from soundscene.training.encoder import FrontEnd
from soundscene.training.examples import Examples
from soundscene.training.fit import Curve, Fit
from soundscene.training.inputs import InputSpec, shared_band
from soundscene.training.neural.spectra import Items
from soundscene.training.neural.system import NeuralSystem, Spectrogram
from soundscene.training.settings import default, setting
from soundscene.training.system import Run

if TYPE_CHECKING:
    from soundscene.training.neural.loop import TrainingJob
    from soundscene.training.neural.network import Network

FRAME_SECONDS, HOP_SECONDS = 0.032, 0.016
# 50 dB under the window's mean power.
FLOOR = 1e-5
WEIGHT_DECAY = 0.05


@dataclass(frozen=True, kw_only=True)
class Compact(NeuralSystem):
    """A small network for devices: 128 kB of parameters, within DCASE's complexity limits."""

    name = "compact"
    # An annealed run ends at its best. A few validation clips would only add noise.
    keeps_best_epoch = False

    epochs: int = default(50, NeuralSystem, "epochs")
    learning_rate: float = default(0.005, NeuralSystem, "learning_rate")
    mixup: float = setting(0.2, "Strength of mixing pairs of clips; 0 turns it off.")
    mixstyle: float = setting(0.3, "Share of batches that swap frequency responses.", most=1)
    masking: float = setting(0.1, "The most of the time and of the bands that is hidden.", most=0.5)
    teacher: str = setting("", "A model file to distil from.")
    distillation: float = setting(0.5, "The teacher's share in the targets.", most=1)

    def check(self, run: Run) -> None:
        super().check(run)
        if self.views != ("mid",):
            raise UsageError("compact stays within its limits only on mid. Leave views as it is.")
        if self.teacher and read_model(Path(self.teacher)).thresholds:
            raise UsageError(f'the teacher "{self.teacher}" gives tags. Give a scene model.')

    def spectrogram(self, spec: InputSpec) -> Spectrogram:
        rate = spec.window.sample_rate
        mel = Mel(
            sample_rate=rate,
            fft_size=fft_size_for(FRAME_SECONDS, rate),
            hop=round(HOP_SECONDS * rate),
            bands=48,
            lowest_hertz=16,
            highest_hertz=7400,
            window="hann",
            scale="htk",
            removes_offset=True,
        )

        def relative_level(power: Array) -> Array:
            shared = power[..., : mel.bands_under(spec.top_hertz)]
            mean = namespace(power).mean(shared, axis=(1, 2), keepdims=True)
            return logarithm(shared / (mean + TINY), FLOOR)

        return lambda waveform, views: [relative_level(view) for view in mel(waveform, views)]

    def front_end(self, spec: InputSpec, run: Run) -> FrontEnd:
        own = super().front_end(spec, run)
        return (
            with_teacher(own, read_model(Path(self.teacher), run.runtime.for_worker), spec)
            if self.teacher
            else own
        )

    def choose_input(self, corpus: Corpus) -> InputSpec:
        return replace(
            super().choose_input(corpus), top_hertz=shared_band(corpus, self.sample_rate)
        )

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if not self.teacher:
            idle["distillation"] = "there is no teacher"
        return idle

    def check_test_clips(self, corpus: Corpus) -> None:
        if self.teacher:
            check_unheard(read_model(Path(self.teacher)), corpus)

    def fit(self, examples: Examples, spec: InputSpec, run: Run) -> Fit:
        if self.teacher:
            check_teacher(read_model(Path(self.teacher)), examples.truth.labels)
        return super().fit(examples, spec, run)

    def train_network(
        self, items: Items, validation: Items | None, job: "TrainingJob"
    ) -> tuple["Network", Curve]:
        from soundscene.systems.compact.augment import Augment
        from soundscene.systems.compact.network import within_limits
        from soundscene.training.neural.loop import train

        labels = items.examples.truth.labels
        network = within_limits(len(labels), Augment(self.mixup, self.mixstyle, self.masking))
        soft_items = SoftTargetItems(items.examples, items.name, items.standardise)
        if self.teacher:
            teacher = read_model(Path(self.teacher))
            columns = tuple(teacher.labels.index(label) for label in labels)
            soft_items = replace(
                soft_items, teacher_columns=columns, teacher_share=self.distillation
            )
            job = replace(job, key=digest(job.key, teacher.content))
        schedule = replace(self.schedule, weight_decay=WEIGHT_DECAY, anneal=True)
        return network, train(network, soft_items, validation, schedule, job)

    def described(self) -> dict[str, Any]:
        return super().described() | {"teacher": Path(self.teacher).name}
