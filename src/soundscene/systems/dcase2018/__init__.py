"""The baseline of DCASE 2018, task 1 (Mesaros, Heittola and Virtanen)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from soundscene.features.mel_bands import baseline_mel, logarithm
from soundscene.training.fit import Curve
from soundscene.training.inputs import InputSpec
from soundscene.training.neural.spectra import Items
from soundscene.training.neural.system import NeuralSystem, Spectrogram
from soundscene.training.settings import default

if TYPE_CHECKING:
    from soundscene.training.neural.loop import TrainingJob
    from soundscene.training.neural.network import Network

POWER_FLOOR = 1e-10


@dataclass(frozen=True, kw_only=True)
class Dcase2018(NeuralSystem):
    """The DCASE 2018 baseline: a two-layer CNN on 40 log mel bands."""

    name = "dcase2018"

    sample_rate: int = default(48_000, NeuralSystem, "sample_rate")

    def spectrogram(self, spec: InputSpec) -> Spectrogram:
        mel = baseline_mel(spec.window.sample_rate)
        frames = spec.window.samples // mel.hop
        return lambda waveform, views: [
            logarithm(view[:, :frames, :], POWER_FLOOR) for view in mel(waveform, views)
        ]

    def train_network(
        self, items: Items, validation: Items | None, job: "TrainingJob"
    ) -> tuple["Network", Curve]:
        from soundscene.systems.dcase2018.network import BaselineCnn
        from soundscene.training.neural.loop import train

        network = BaselineCnn(items.shape[1], items.examples.label_count)
        return network, train(network, items, validation, self.schedule, job)
