import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

from soundscene.training.neural.loop import Loss
from soundscene.training.neural.network import Network, keras_dense, stack_frames


class SupervisedAutoencoder(Network):
    """One hidden layer that feeds both a reconstruction and a scene classifier."""

    def __init__(
        self, bins: int, context: int, hidden: int, labels: int, *, sums_errors: bool = False
    ) -> None:
        super().__init__()
        self.context = context
        self.error_scale = bins * context if sums_errors else 1
        self.encoder = keras_dense(bins * context, hidden)
        self.decoder: nn.Module = keras_dense(hidden, bins * context)
        self.classifier = keras_dense(hidden, labels)

    def score(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Map `[..., 940]` stacks to their logits and their code."""
        code = torch.relu_(self.encoder(inputs))
        return self.classifier(code), code

    def forward(self, spectrogram: Tensor) -> tuple[Tensor, Tensor]:
        logits, code = self.score(stack_frames(spectrogram, self.context))
        return logits.softmax(-1).mean(1), code.mean(1)

    def weighted_loss(self, reconstruction: float, classification: float) -> Loss:
        def loss(stacks: Tensor, targets: Tensor) -> Tensor:
            logits, code = self.score(stacks)
            total = classification * cross_entropy(logits, targets)
            if reconstruction:
                error = mse_loss(self.decoder(code), stacks)
                total = total + reconstruction * self.error_scale * error
            return total

        return loss

    def for_use(self) -> nn.Module:
        self.decoder = nn.Identity()
        return self
