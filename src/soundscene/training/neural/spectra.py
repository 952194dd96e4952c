"""Training items for a network, read from the feature store as they are needed."""

from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Array, Floats, Ints, constant
from soundscene.training.examples import Examples


@dataclass(frozen=True)
class Standardiser:
    """Gives each bin, or all together, a mean of 0 and a spread of 1 over the training set."""

    mean: Floats
    gain: Floats

    @classmethod
    def fit(cls, examples: Examples, name: str, *, each_bin: bool = True) -> "Standardiser":
        moments = np.zeros((2, examples.store.arrays[name].shape[-1]))
        for batch in examples.batches(name):
            values = batch[name].astype(np.float64)
            moments += values.mean(axis=1).sum(axis=0), (values**2).mean(axis=1).sum(axis=0)
        mean, square = (moments if each_bin else moments.mean(1, keepdims=True)) / len(examples)
        spread = np.sqrt(np.maximum(square - mean**2, 0))
        # A bin that is empty in all training clips must not turn rounding into a loud input.
        spread = np.maximum(spread, 0.01 * np.median(spread) + 1e-12)
        return cls(mean.astype(np.float32), (1 / spread).astype(np.float32))

    def __call__(self, spectra: Array) -> Array:
        return (spectra - constant(self.mean, like=spectra)) * constant(self.gain, like=spectra)


@dataclass(frozen=True)
class Items:
    """Each window's spectrogram or, with `context`, each run of that many frames, flattened."""

    examples: Examples
    name: str
    standardise: Standardiser
    context: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        _, frames, bins = self.examples.store.arrays[self.name].shape
        return frames, bins

    @property
    def _per_window(self) -> int:
        return self.shape[0] - self.context + 1 if self.context else 1

    def __len__(self) -> int:
        return len(self.examples) * self._per_window

    def shuffled(self, generator: np.random.Generator) -> Ints:
        """One epoch's items, in the order of use."""
        return generator.permutation(len(self))

    def take(self, indices: Ints) -> tuple[Floats, Array]:
        windows, first = np.divmod(indices, self._per_window)
        spectra, rows = self.examples.store.arrays[self.name], self.examples.store.order[windows]
        if self.context:
            runs = spectra[rows[:, None], first[:, None] + np.arange(self.context)]
            return self.standardise(runs).reshape(len(rows), -1), self.examples.targets[windows]
        return self.standardise(spectra[rows]), self.examples.targets[windows]
