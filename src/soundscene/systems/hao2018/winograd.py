"""A 5 × 5 convolution in a quarter of the multiplications, by Winograd's F(4 × 4, 5 × 5).

As in Toom-Cook multiplication, tiles of 8 × 8 and the kernels are taken to their values at eight
points in each direction, multiplied there, and interpolated to 4 × 4 outputs.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from soundscene.arrays import Floats

# The eighth point is infinity. These keep the rounding near 1e-5 in float32.
_POINTS = np.array([0, 1, -1, 2, -2, 0.5, -0.5])
# With fewer channels, the transforms cost more than they save.
LEAST_CHANNELS = 32


def _evaluation(terms: int) -> Floats:
    return np.vstack([_POINTS[:, None] ** np.arange(terms), np.arange(terms) == terms - 1])


_OF_TILE, _OF_KERNEL, _TO_OUTPUT = (
    torch.tensor(np.kron(matrix, matrix), dtype=torch.float32)
    for matrix in (np.linalg.inv(_evaluation(8)).T, _evaluation(5), _evaluation(4).T)
)


class WinogradConv(nn.Conv2d):
    """With "same" padding and no bias."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 5, padding=2, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        # GPUs have their own fast routes, and bfloat16 is too coarse for the transforms.
        if not input.is_cpu or torch.is_autocast_enabled("cpu") or input.shape[1] < LEAST_CHANNELS:
            return super().forward(input)
        _, channels, height, width = input.shape
        down, across = -(-height // 4), -(-width // 4)
        margins = (0, 0, 2, 4 * across + 2 - width, 2, 4 * down + 2 - height)
        padded = pad(input.permute(0, 2, 3, 1), margins)
        tiles = padded.reshape(-1, down + 1, 4, across + 1, 4, channels).permute(2, 4, 0, 1, 3, 5)
        tiles = torch.cat([tiles[:, :, :, :-1], tiles[:, :, :, 1:]])
        tiles = torch.cat([tiles[:, :, :, :, :-1], tiles[:, :, :, :, 1:]], dim=1)

        values = (_OF_TILE @ tiles.reshape(64, -1)).reshape(64, -1, channels)
        parts = []
        # All the products at once would be too large for the allocator to keep for the next call.
        for weight in torch.split(self.weight, channels):
            kernels = _OF_KERNEL @ weight.permute(2, 3, 1, 0).reshape(25, -1)
            products = values @ kernels.reshape(64, channels, -1)
            outputs = _TO_OUTPUT @ products.reshape(64, -1)
            by_tile = outputs.reshape(4, 4, -1, down, across, len(weight))
            parts.append(by_tile.permute(2, 3, 0, 4, 1, 5).flatten(3, 4).flatten(1, 2))
        return torch.cat(parts, dim=3)[:, :height, :width].permute(0, 3, 1, 2)
