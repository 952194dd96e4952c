"""Windows in which the user's sounds overlap, with each other and over backgrounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from soundscene.arrays import Floats, Ints
from soundscene.training.alterations import coloured_noise, cut_short, in_room, narrowed

MOST_SOUNDS = 3
# The chances of no sound, of one, and so on.
SOUND_CHANCES = (0.1, 0.4, 0.3, 0.2)
OVER_BACKGROUND_DECIBELS = (-8, 18)
NOISE_SLOPES = (-8, -1)
# The chance of a generated background where there are real ones, and of none at all.
NOISE_CHANCE, NO_BACKGROUND_CHANCE = 0.2, 0.1
ALTERATION_CHANCE = 0.06


@dataclass(frozen=True)
class Mixer:
    """`tags` has 1, 0, or NaN for not checked. A window that has no tag is a background."""

    windows: Sequence[Floats]  # Each is [samples].
    tags: Floats  # [windows, tags]
    rate: int
    alters: bool = True

    @cached_property
    def _examples(self) -> list[Ints]:
        """The windows of each tag that has any."""
        return [np.flatnonzero(has) for has in (self.tags == 1).T if has.any()]

    @cached_property
    def _backgrounds(self) -> Ints:
        return np.flatnonzero(~(self.tags == 1).any(axis=1))

    def draw(self, generator: Generator) -> tuple[Floats, list[int]]:
        """A mixture `[1, samples]`, and the windows that are in it."""
        count = generator.choice(MOST_SOUNDS + 1, p=SOUND_CHANCES) if self._examples else 0
        # Every tag is as likely as any other, however few examples it has.
        tags = generator.permutation(len(self._examples))[:count]
        sounds = [int(generator.choice(self._examples[tag])) for tag in tags]
        mixture, used = self._background(generator, may_be_none=bool(sounds))
        for sound in sounds:
            gain = 10 ** (generator.uniform(*OVER_BACKGROUND_DECIBELS) / 20)
            mixture += gain * _moved(self.windows[sound], generator)
        return self._altered(mixture[None], sounds, generator), sounds + used

    def tags_of(self, used: list[int]) -> Floats:
        """A tag is there if any part has it, and else not checked if that is so for any part."""
        parts = self.tags[used]
        tags: Floats = np.where((parts == 1).any(axis=0), 1, parts.sum(axis=0))
        return tags

    def _background(self, generator: Generator, *, may_be_none: bool) -> tuple[Floats, list[int]]:
        samples, chance = len(self.windows[0]), generator.random()
        if may_be_none and chance < NO_BACKGROUND_CHANCE:
            return np.zeros(samples, np.float32), []
        if chance > 1 - NOISE_CHANCE or not len(self._backgrounds):
            return coloured_noise(samples, self.rate, generator, NOISE_SLOPES), []
        chosen = int(generator.choice(self._backgrounds))
        return _moved(self.windows[chosen], generator), [chosen]

    def _altered(self, mixture: Floats, sounds: list[int], generator: Generator) -> Floats:
        # A cut of several sounds could lose one of them.
        has_one_tag = np.count_nonzero(self.tags[sounds] == 1) <= 1
        for alter in (in_room, narrowed, *([cut_short] if has_one_tag else [])):
            if self.alters and generator.random() < ALTERATION_CHANCE:
                return alter(mixture, self.rate, generator)
        return mixture


def _moved(window: Floats, generator: Generator) -> Floats:
    """From another start, and with a spread of 1."""
    moved: Floats = np.roll(window, generator.integers(len(window))) - window.mean()
    return moved / (float(moved.std()) + 1e-12)
