"""Random changes to a batch of `[batch, frames, bands]` spectrograms."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.distributions import Beta

MIXSTYLE_STRENGTH = 0.3


@dataclass(frozen=True)
class Augment:
    mixup: float = 0.0
    mixstyle: float = 0.0
    masking: float = 0.0

    def __call__(self, spectra: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        # Drawn on the CPU, whose generator the checkpoints hold.
        shifts = torch.randint(spectra.shape[1], (len(spectra),)).tolist()
        spectra = torch.stack([each.roll(by, 0) for each, by in zip(spectra, shifts, strict=True)])
        if torch.rand(()) < self.mixstyle:
            spectra = _mix_styles(spectra)
        if self.mixup:
            blend = _Blend(self.mixup, spectra)
            spectra, targets = blend(spectra), blend(targets)
        frames, bands = (self._kept(spectra, axis) for axis in (1, 2))
        return spectra * frames[:, :, None] * bands[:, None, :], targets

    def _kept(self, spectra: Tensor, axis: int) -> Tensor:
        start, width = torch.rand(2, len(spectra), 1)
        places = torch.linspace(0, 1, spectra.shape[axis])
        kept: Tensor = (places < start) | (places >= start + self.masking * width)
        return kept.to(spectra)


class _Blend:
    """Mixes each item with another of its batch, in the same way for every tensor."""

    def __init__(self, strength: float, like: Tensor) -> None:
        self.partners = torch.randperm(len(like)).to(like.device)
        self.shares = Beta(strength, strength).sample(torch.Size([len(like)])).to(like)

    def __call__(self, values: Tensor) -> Tensor:
        shares = self.shares.reshape(-1, *[1] * (values.ndim - 1))
        return torch.lerp(values[self.partners], values, shares)


def _mix_styles(spectra: Tensor) -> Tensor:
    """Frequency MixStyle: borrow each band's mean and spread, which a microphone colours."""
    spread, mean = torch.std_mean(spectra, dim=1, keepdim=True)
    blend = _Blend(MIXSTYLE_STRENGTH, spectra)
    return (spectra - mean) / (spread + 1e-3) * blend(spread) + blend(mean)
