from torch import Tensor, nn
from torch.nn.functional import max_pool2d, relu

from soundscene.training.neural.network import Network, keras_dense, keras_initialised


class BandNorm(nn.BatchNorm1d):
    """Batch normalisation of each frequency band, which is how the baseline was configured."""

    def forward(self, input: Tensor) -> Tensor:
        # With channels last in memory, the bands are the second axis at no cost.
        by_band = input.permute(0, 2, 3, 1)
        return super().forward(by_band.flatten(2)).view_as(by_band).permute(0, 3, 1, 2)


class BaselineCnn(Network):
    def __init__(self, bands: int, labels: int) -> None:
        super().__init__()
        self.first = nn.Sequential(
            keras_initialised(nn.Conv2d(1, 32, 7, padding=3)),
            BandNorm(bands, eps=1e-3),
            # Pooling before ReLU gives the same values with a 25th of the work.
            nn.MaxPool2d(5),
            nn.ReLU(),
            nn.Dropout(0.3),
        )
        self.second = nn.Sequential(
            keras_initialised(nn.Conv2d(32, 64, 7, padding=3)), BandNorm(bands // 5, eps=1e-3)
        )
        self.dense = nn.Sequential(nn.Dropout(0.3), keras_dense(64 * (bands // 20), 100), nn.ReLU())
        self.head = nn.Sequential(nn.Dropout(0.3), keras_dense(100, labels))
        self.use_channels_last()

    def score(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.second(self.first(inputs.transpose(1, 2)[:, None]))
        # The baseline's 4 × 100 pooling spans all of its ten seconds, as this does any window.
        hidden = self.dense(relu(max_pool2d(maps, (4, maps.shape[3]))).flatten(1))
        return self.head(hidden), hidden
