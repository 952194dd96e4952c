import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, relu
from torch.nn.utils.fusion import fuse_conv_bn_eval

from soundscene.systems.compact.augment import Augment
from soundscene.training.neural.network import Network

# DCASE allows 128,000 bytes, which is this many parameters in float16.
MOST_PARAMETERS = 64_000
EXPANSION = 2


def _convolution(
    inputs: int, outputs: int, size: int = 1, stride: tuple[int, int] = (1, 1), groups: int = 1
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    """Expand, filter each channel, project; then global response normalisation."""

    def __init__(self, inputs: int, outputs: int, stride: tuple[int, int] = (1, 1)) -> None:
        super().__init__()
        wide = EXPANSION * inputs
        self.expand = _convolution(inputs, wide)
        self.filter = _convolution(wide, wide, 3, stride, groups=wide)
        self.project = _convolution(wide, outputs)
        self.stride, self.has_shortcut = stride, inputs == outputs
        self.gain, self.bias = nn.Parameter(torch.zeros(())), nn.Parameter(torch.zeros(()))

    def forward(self, maps: Tensor) -> Tensor:
        result = self.project(self.filter(self.expand(maps).relu_()).relu_())
        if self.has_shortcut:
            result = result + maps[:, :, :: self.stride[0], :: self.stride[1]]
        response = (result.square().mean(dim=(2, 3), keepdim=True) + 1e-6).sqrt()
        relative = response / response.mean(dim=1, keepdim=True)
        return relu(result * (1 + self.gain * relative) + self.bias)


class CpMobile(Network):
    def __init__(self, labels: int, last_width: int, augment: Augment) -> None:
        super().__init__()
        self.augment = augment
        self.body = nn.Sequential(
            *(_convolution(1, 8, 3, (2, 2)), nn.ReLU(inplace=True)),
            *(_convolution(8, 32, 3, (2, 2)), nn.ReLU(inplace=True)),
            *(Block(32, 32), Block(32, 32, (2, 1)), Block(32, 32)),
            *(Block(32, 56, (2, 2)), Block(56, 56)),
            Block(56, last_width),
        )
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * last_width, labels))
        self.use_channels_last()

    def score(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        over_time = self.body(inputs[:, None]).mean(dim=3)
        # The maximum keeps a brief event, which the mean would dilute.
        embedding = torch.cat([over_time.mean(dim=2), over_time.amax(dim=2)], dim=1)
        return self.head(embedding), embedding

    def loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        if self.training:
            inputs, targets = self.augment(inputs, targets)
        return cross_entropy(self.score(inputs)[0], targets)

    def for_use(self) -> nn.Module:
        """Fold the batch norms into their convolutions, and round everything to float16."""
        for pair in list(self.eval().modules()):
            if isinstance(pair, nn.Sequential) and isinstance(pair[-1], nn.BatchNorm2d):
                assert isinstance(pair[0], nn.Conv2d)
                pair[0] = fuse_conv_bn_eval(pair[0], pair[-1])
                del pair[-1]
        return self.half().float()


def within_limits(labels: int, augment: Augment) -> CpMobile:
    """Many labels take the room of the last block."""
    for width in range(104, 0, -8):
        shipped = CpMobile(labels, width, augment).for_use()
        if sum(weight.numel() for weight in shipped.parameters()) <= MOST_PARAMETERS:
            break
    return CpMobile(labels, width, augment)
