from torch import Tensor, nn

from soundscene.fusion import TIE_BREAKING_SHARE
from soundscene.training.neural.network import Network, keras_dense, stack_frames

# The majority vote as a very steep softmax. A hard one would jump by a whole frame's vote when
# another runtime rounds a near tie the other way.
VOTE_STEEPNESS = 100.0


class FramePerceptron(Network):
    def __init__(self, bands: int, context: int, labels: int) -> None:
        super().__init__()
        self.context = context
        self.body = nn.Sequential(
            *(keras_dense(bands * context, 50), nn.ReLU(), nn.Dropout(0.2)),
            *(keras_dense(50, 50), nn.ReLU(), nn.Dropout(0.2)),
        )
        self.head = keras_dense(50, labels)

    def score(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(inputs)
        return self.head(hidden), hidden

    def forward(self, spectrogram: Tensor) -> tuple[Tensor, Tensor]:
        logits, hidden = self.score(stack_frames(spectrogram, self.context))
        votes = (VOTE_STEEPNESS * logits).softmax(-1) + TIE_BREAKING_SHARE * logits.softmax(-1)
        return votes.mean(1) / (1 + TIE_BREAKING_SHARE), hidden.mean(1)
