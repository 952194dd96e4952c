"""The audio and models that speed.py works on. They are made once, and kept between runs."""

from collections import defaultdict
from functools import cache

import numpy as np
from common import WORK, at_rate, manifest, rows

import soundscene
from soundscene.audio.encode import encode, write_audio
from soundscene.files import make_folder
from soundscene.systems import SYSTEMS


def made(name, make):
    """`make` fills a draft folder."""
    if not (WORK / name).exists():
        make(draft := make_folder(WORK / f"{name}.draft"))
        draft.rename(WORK / name)
    return WORK / name


@cache
def scenes():
    return [at_rate(row["file"], 48_000) for row in rows("urban")]


def clips(suffix="wav", count=152, seconds=10):
    """48 kHz mono files of urban's scenes. Past the first few, they are links to those."""

    def make(folder):
        distinct = 152 if suffix == "wav" else 20
        for number in range(count):
            path = folder / f"{number:05}.{suffix}"
            if number < distinct:
                write_audio(path, scenes()[number][:, : seconds * 48_000], 48_000)
            else:
                path.hardlink_to(folder / f"{number % distinct:05}.{suffix}")

    return made(f"{count}-{suffix}-{seconds}s", make)


def recording(hours, suffix="wav"):
    def make(folder):
        with (folder / f"long.{suffix}").open("wb") as file:
            blocks = (scenes()[n // 6 % 152] for n in range(round(hours * 360)))
            encode(file, blocks, 48_000, suffix)

    return made(f"{hours}h-{suffix}", make) / f"long.{suffix}"


def many_takes(count):
    """Labelled clips that are no copies of each other: two of a label's sounds, mixed at random."""

    def make(folder):
        sounds, random = defaultdict(list), np.random.default_rng(0)
        for row in rows("esc10"):
            sounds[row["label"]].append(np.resize(at_rate(row["file"], 44_100), 220_500))
        for label, own in sounds.items():
            for number in range(count // len(sounds)):
                pair = (np.roll(own[i], random.integers(220_500)) for i in random.choice(40, 2))
                write_audio(make_folder(folder / label) / f"{number}.wav", sum(pair) / 2, 44_100)

    return made(f"{count}-takes", make)


def model(dataset="urban", system="texture", encoder=None, int8=False):
    """Training does not change a model's speed, so only the default system gets much of it."""

    def make(folder):
        listed = rows(dataset)[:: 1 if system == "texture" else 20]
        if system in ("xu2017", "hao2018"):
            listed = rows(dataset, "stereo.csv")[::30]
        settings = {"epochs": 1} if hasattr(SYSTEMS[system], "epochs") else {}
        settings |= {"encoder": f"openai/{encoder}", "altered_copies": 0} if encoder else {}
        settings |= {"int8": True} if int8 else {}
        data = manifest(folder / "clips.csv", listed)
        soundscene.train(data, system, **settings).save(folder / "model.onnx")

    return made(f"model-{dataset}-{system}-{encoder}{'-int8' * int8}", make) / "model.onnx"
