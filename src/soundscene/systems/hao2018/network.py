import torch
from torch import Tensor, nn
from torch.nn.functional import hardsigmoid

from soundscene.systems.hao2018.winograd import WinogradConv
from soundscene.training.neural.network import Network, keras_dense

BATCH_NORM_EPSILON = 1e-3
# A gate is clip(0.2 x + 0.5, 0, 1): the hard sigmoid that was Keras's default in 2018.
GATE_SLOPE = 0.2


def _convolution(inputs: int, outputs: int, size: int) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2)
    nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)
    return layer


def _normalised(channels: int) -> list[nn.Module]:
    return [nn.BatchNorm2d(channels, eps=BATCH_NORM_EPSILON), nn.ELU(inplace=True)]


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    return [_convolution(inputs, outputs, 3), *_normalised(outputs)]


def _gate(values: Tensor) -> Tensor:
    # torch's hard sigmoid has the slope 1 / 6.
    return hardsigmoid(6 * GATE_SLOPE * values)


def _candidate(values: Tensor) -> Tensor:
    # tanh is several times slower on a slice of the channels than on a copy.
    return values.clone().tanh()


class ConvLstm(nn.Module):
    """Keras's ConvLSTM2D: gates in the order i, f, c, o, one bias each, and no peepholes."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.from_input = _convolution(1, 4 * channels, 5)
        self.from_state = WinogradConv(channels, 4 * channels)
        nn.init.orthogonal_(self.from_state.weight)
        assert self.from_input.bias is not None
        nn.init.ones_(self.from_input.bias[channels : 2 * channels])

    def forward(self, sequence: list[Tensor]) -> Tensor:
        """Map steps of `[batch, 1, frames, bands]` to the final state."""
        # The first state is zero, so its convolution, a quarter of the cost, is left out.
        enter, _, candidate, leave = self.from_input(sequence[0]).chunk(4, dim=1)
        cell = _gate(enter) * _candidate(candidate)
        state = _gate(leave) * cell.tanh()
        for step in sequence[1:]:
            joined = self.from_state(state) + self.from_input(step)
            enter, forget, candidate, leave = joined.chunk(4, dim=1)
            cell = _gate(forget) * cell + _gate(enter) * _candidate(candidate)
            state = _gate(leave) * cell.tanh()
        return state


class BidirectionalConvLstm(nn.Module):
    def __init__(self, channels: int, steps: int) -> None:
        super().__init__()
        self.steps = steps
        self.forwards, self.backwards = ConvLstm(channels), ConvLstm(channels)

    def forward(self, spectrogram: Tensor) -> Tensor:
        """Map `[batch, frames, bands]` to `[batch, 2 * channels, frames // steps, bands]`."""
        if spectrogram.is_cpu and not torch.compiler.is_exporting():
            # One clip's gates stay in the cache, and a batch's do not.
            return torch.cat([self._final_states(clip) for clip in torch.split(spectrogram, 1)])
        return self._final_states(spectrogram)

    def _final_states(self, spectrogram: Tensor) -> Tensor:
        length = spectrogram.shape[1] // self.steps
        blocks = list(torch.split(spectrogram[:, None, : length * self.steps], length, dim=2))
        return torch.cat([self.forwards(blocks), self.backwards(blocks[::-1])], dim=1)


class BiLstmCnn(Network):
    """Table 1 of the paper."""

    def __init__(
        self, labels: int, *, width: float = 1, steps: int = 4, l1: float = 0, l2: float = 0
    ) -> None:
        super().__init__()
        self.l1, self.l2 = l1, l2
        narrow, middle, wide = (max(round(channels * width), 1) for channels in (64, 128, 512))
        self.body = nn.Sequential(
            BidirectionalConvLstm(narrow, steps),
            *_normalised(2 * narrow),
            *_block(2 * narrow, narrow),
            nn.MaxPool2d((2, 3)),
            *_block(narrow, middle),
            *_block(middle, middle),
            nn.MaxPool2d(2),
            *_block(middle, wide),
            *_block(wide, wide),
            *_block(wide, middle),
        )
        self.to_labels = nn.Sequential(*_block(middle, labels))
        self.head = nn.Sequential(
            keras_dense(labels, labels), nn.BatchNorm1d(labels, eps=BATCH_NORM_EPSILON)
        )
        self.use_channels_last()

    def score(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.body(inputs)
        return self.head(self.to_labels(maps).mean(dim=(2, 3))), maps.mean(dim=(2, 3))

    def penalty(self) -> Tensor | float:
        # As Keras's kernel_regularizer does, this leaves the recurrent kernels alone.
        return sum(
            self.l1 * layer.weight.abs().sum() + self.l2 * layer.weight.square().sum()
            for name, layer in self.named_modules()
            if isinstance(layer, nn.Conv2d) and not name.endswith("from_state")
        )
