"""Hao et al., "Acoustic scene classification by Bi-LSTM-CNN-Net multichannel fusion", 2018."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from soundscene.arrays import Array
from soundscene.choices import Rule
from soundscene.features.mel_bands import Mel, compress, enhance, fft_size_for
from soundscene.training.fit import Curve
from soundscene.training.inputs import InputSpec
from soundscene.training.neural.spectra import Items
from soundscene.training.neural.system import NeuralSystem, Spectrogram, Voter
from soundscene.training.neural.view_network import Trained
from soundscene.training.settings import default, setting

if TYPE_CHECKING:
    from soundscene.training.neural.loop import TrainingJob
    from soundscene.training.neural.network import Network

FRAME_SECONDS = 2048 / 48_000
# Running statistics lag behind the weights, and the last batch norm, whose input hardly varies,
# magnifies that lag into wrong labels. So they are measured anew, on this many windows.
NORM_ITEMS = 128
# The windows that tell what range each layer's bytes must span.
RANGE_ITEMS = 16


@dataclass(frozen=True, kw_only=True)
class Hao2018(NeuralSystem):
    """Hao et al. 2018: a bidirectional ConvLSTM and a CNN on five views, with a weighted vote."""

    name = "hao2018"
    # The final pooling averages over the bands, so it could not recover a spectrum's shape.
    standardises_each_bin = False

    sample_rate: int = default(48_000, NeuralSystem, "sample_rate")
    views: tuple[Voter, ...] = default(
        ("left", "right", "mid", "side", "mid2"), NeuralSystem, "views"
    )
    fusion: Rule = default("weighted", NeuralSystem, "fusion")
    epochs: int = default(50, NeuralSystem, "epochs")
    width: float = setting(1.0, "Scales every layer's channels.", least=1 / 64, most=4)
    steps: int = setting(4, "Blocks of time that form the ConvLSTM's sequence.", least=1, most=10)
    enhancement: bool = setting(True, "Apply Equations 1 to 4 to each spectrogram.")
    l1: float = setting(3e-4, "L1 penalty on the convolutions' kernels.")
    l2: float = setting(1e-4, "L2 penalty on the convolutions' kernels.")
    int8: bool = setting(False, "Compute the networks in bytes: faster on a processor.")
    patience: int = setting(5, "Epochs without a better validation loss before the rate halves.")

    def mel(self, sample_rate: int) -> Mel:
        size = fft_size_for(FRAME_SECONDS, sample_rate)
        return Mel(sample_rate=sample_rate, fft_size=size, hop=size // 2)

    def spectrogram(self, spec: InputSpec) -> Spectrogram:
        mel = self.mel(spec.window.sample_rate)

        def image(power: Array) -> Array:
            return enhance(compress(power)) if self.enhancement else compress(power)

        return lambda waveform, views: [image(power) for power in mel(waveform, views)]

    def train_network(
        self, items: Items, validation: Items | None, job: "TrainingJob"
    ) -> tuple["Network", Curve]:
        from soundscene.systems.hao2018.network import BiLstmCnn
        from soundscene.training.neural.loop import train

        network = BiLstmCnn(
            items.examples.label_count, width=self.width, steps=self.steps, l1=self.l1, l2=self.l2
        )
        schedule = replace(self.schedule, halve_after=self.patience, norm_items=NORM_ITEMS)
        return network, train(network, items, validation, schedule, job)

    def for_use(self, network: "Network", items: Items, device: str) -> Trained:
        if not self.int8:
            return super().for_use(network, items, device)
        from soundscene.systems.hao2018.quantised import quantised

        chosen = items.shuffled(np.random.default_rng(0))[:RANGE_ITEMS]
        size = super().for_use(network, items, "cpu").size()
        return quantised(network, items.take(chosen)[0], size)
