"""Xu, Chen and Yang, "Acoustic scene classification using autoencoder", DCASE 2017."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from soundscene.features.constant_q import ConstantQ
from soundscene.features.mel_bands import logarithm
from soundscene.training.fit import Curve
from soundscene.training.inputs import InputSpec
from soundscene.training.neural.spectra import Items
from soundscene.training.neural.system import NeuralSystem, Spectrogram, Voter
from soundscene.training.settings import default, setting

if TYPE_CHECKING:
    from soundscene.training.neural.loop import TrainingJob
    from soundscene.training.neural.network import Network

HOP_SECONDS = 4096 / 44_100
# Near the rounding noise of 16-bit audio in one bin.
MAGNITUDE_FLOOR = 1e-6


@dataclass(frozen=True, kw_only=True)
class Xu2017(NeuralSystem):
    """Xu et al. 2017: a supervised autoencoder on the CQT of left, right and mid."""

    name = "xu2017"
    keeps_best_epoch = False

    sample_rate: int = default(44_100, NeuralSystem, "sample_rate")
    views: tuple[Voter, ...] = default(("left", "right", "mid"), NeuralSystem, "views")
    validation: float = default(0.0, NeuralSystem, "validation")
    epochs: int = default(4, NeuralSystem, "epochs")
    batch_size: int = default(256, NeuralSystem, "batch_size")
    alpha: float = setting(0.9, "Weight of the reconstruction loss; 0 gives a plain classifier.")
    training: Literal["joint", "separate"] = setting(
        "joint", "Train both losses at once, or the autoencoder and then the classifier."
    )
    alpha_on: Literal["reconstruction", "classification"] = setting(
        "reconstruction", "The loss that alpha weighs. Equation 5 prints it on classification."
    )
    reconstruction: Literal["mean", "sum"] = setting(
        "mean", "How the squared errors of one input combine. Equation 2 prints a sum."
    )
    compression: Literal["log", "linear"] = setting("log", "Of the CQT's magnitudes.")
    context_frames: int = setting(
        5, "Consecutive CQT frames stacked into one input.", least=1, most=10
    )
    hidden_units: int = setting(256, "Size of the code.", least=1, most=8192)

    def idle_settings(self) -> dict[str, str]:
        unweighted = ("alpha", "alpha_on") if self.training == "separate" else ()
        return super().idle_settings() | dict.fromkeys(unweighted, "it needs training=joint")

    def spectrogram(self, spec: InputSpec) -> Spectrogram:
        rate = spec.window.sample_rate
        # A hop that is a multiple of 64 lets the low bins run at a 64th of the rate.
        cqt = ConstantQ(sample_rate=rate, hop=64 * round(HOP_SECONDS * rate / 64))
        if self.compression == "linear":
            return cqt
        return lambda waveform, views: [
            logarithm(view, MAGNITUDE_FLOOR) for view in cqt(waveform, views)
        ]

    def train_network(
        self, items: Items, validation: Items | None, job: "TrainingJob"
    ) -> tuple["Network", Curve]:
        from soundscene.systems.xu2017.network import SupervisedAutoencoder
        from soundscene.training.neural.loop import train

        stacks = replace(items, context=self.context_frames)
        network = SupervisedAutoencoder(
            items.shape[1],
            self.context_frames,
            self.hidden_units,
            items.examples.label_count,
            sums_errors=self.reconstruction == "sum",
        )
        if self.training == "separate":
            first_job = replace(job, key=f"{job.key}-autoencoder")
            train(network, stacks, None, self.schedule, first_job, network.weighted_loss(1, 0))
            network.encoder.requires_grad_(False)
            loss = network.weighted_loss(0, 1)
        elif self.alpha_on == "reconstruction":
            loss = network.weighted_loss(self.alpha, 1)
        else:
            loss = network.weighted_loss(1, self.alpha)
        return network, train(network, stacks, None, self.schedule, job, loss)
