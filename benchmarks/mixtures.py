"""Overlapping sounds from esc10 over backgrounds from urban. Folds 1 to 3 train, 4 and 5 test."""

from functools import cache

import numpy as np
from common import at_rate, fresh, manifest, rows, without_padding
from conditions import RATE

import soundscene

WINDOW = 5 * RATE
OVER_BACKGROUND_DECIBELS = (-5, 15)


def is_tested(row):
    return row["fold"] in "45"


@cache
def sounds():
    """The test clips, with their labels."""
    return [(r["label"], at_rate(r["file"], RATE)[0]) for r in rows("esc10") if is_tested(r)]


@cache
def backgrounds():
    return [at_rate(r["file"], RATE)[0][: 2 * WINDOW] for r in rows("urban") if is_tested(r)]


@cache
def trained(system, tags=True):
    """On clean clips and backgrounds. A scene model has the background as one more label."""
    background = "(none)" if tags else "background"
    listed = [
        {"file": row["file"], "label": row["label"] if name == "esc10" else background}
        for name in ("esc10", "urban")
        for row in rows(name)
        if not is_tested(row)
    ]
    return soundscene.train(manifest(fresh("tags") / "clips.csv", listed), system, tags=tags)


def at_level(sound, decibels):
    return sound * (0.01 / sound.std() * 10 ** (decibels / 20))


def mixtures(count, seed=0):
    """Five seconds of a background with none to three sounds, and their labels."""
    generator = np.random.default_rng(seed)
    for _ in range(count):
        background = backgrounds()[generator.integers(len(backgrounds()))]
        start = generator.integers(len(background) - WINDOW + 1)
        audio, labels = at_level(background[start : start + WINDOW], 0), set()
        for index in generator.choice(len(sounds()), generator.integers(4), replace=False):
            label, sound = sounds()[index]
            level = generator.uniform(*OVER_BACKGROUND_DECIBELS)
            audio = audio + at_level(np.resize(sound, WINDOW), level)
            labels.add(label)
        yield audio, labels


def background_of(seconds, generator):
    drawn = generator.integers(len(backgrounds()), size=seconds // 9)
    return np.concatenate([at_level(backgrounds()[i], 0) for i in drawn])[: seconds * RATE]


def sound_of(label, seconds, generator):
    """Clips of one label, one after the other, at one level."""
    own = [sound for name, sound in sounds() if name == label]
    drawn = (without_padding(own[i][None])[0] for i in generator.integers(len(own), size=seconds))
    parts = [at_level(next(drawn), 0) for _ in range(-(-seconds // 5))]
    return np.resize(np.concatenate(parts), seconds * RATE)
