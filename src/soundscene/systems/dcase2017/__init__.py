"""The baseline of DCASE 2017, task 1 (Mesaros et al.)."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from soundscene.features.mel_bands import baseline_mel, logarithm
from soundscene.training.fit import Curve
from soundscene.training.inputs import InputSpec
from soundscene.training.neural.spectra import Items
from soundscene.training.neural.system import NeuralSystem, Spectrogram
from soundscene.training.settings import default, setting

if TYPE_CHECKING:
    from soundscene.training.neural.loop import TrainingJob
    from soundscene.training.neural.network import Network

CONTEXT_FRAMES = 5
MAGNITUDE_FLOOR = 1e-5


@dataclass(frozen=True, kw_only=True)
class Dcase2017(NeuralSystem):
    """The DCASE 2017 baseline: two small dense layers on stacked mel frames."""

    name = "dcase2017"

    sample_rate: int = default(44_100, NeuralSystem, "sample_rate")
    batch_size: int = default(256, NeuralSystem, "batch_size")
    patience: int = setting(10, "Epochs without a better validation loss before training stops.")

    def spectrogram(self, spec: InputSpec) -> Spectrogram:
        mel = replace(baseline_mel(spec.window.sample_rate), magnitude=True, equal_area=False)
        return lambda waveform, views: [
            logarithm(view, MAGNITUDE_FLOOR) for view in mel(waveform, views)
        ]

    def train_network(
        self, items: Items, validation: Items | None, job: "TrainingJob"
    ) -> tuple["Network", Curve]:
        from soundscene.systems.dcase2017.network import FramePerceptron
        from soundscene.training.neural.loop import train

        network = FramePerceptron(items.shape[1], CONTEXT_FRAMES, items.examples.label_count)
        stacks = replace(items, context=CONTEXT_FRAMES)
        held_out = validation and replace(validation, context=CONTEXT_FRAMES)
        schedule = replace(self.schedule, stop_after=self.patience)
        return network, train(network, stacks, held_out, schedule, job)
