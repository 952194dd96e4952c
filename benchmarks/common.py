"""What the benchmarks share: the real data, a place to work, and how results are printed."""

import csv
import os
import shutil
from pathlib import Path

import numpy as np

from soundscene import read_audio
from soundscene.audio.sources import MemorySource
from soundscene.audio.windows import converted

DATA = Path(os.environ["SOUNDSCENE_DATA"]).resolve()
WORK = Path(os.environ.get("SOUNDSCENE_WORK", Path(__file__).parent / "scratch")).resolve()
DATASETS = ("esc10", "urban")


def rows(dataset, name="clips.csv"):
    """The manifest's rows, with absolute paths."""
    with (DATA / dataset / name).open() as file:
        return [row | {"file": DATA / dataset / row["file"]} for row in csv.DictReader(file)]


def fresh(name):
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir(parents=True)
    return WORK / name


def manifest(path, listed):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(listed[0]))
        writer.writeheader()
        writer.writerows(listed)
    return path


def at_rate(path, rate, channels=1):
    return np.concatenate(list(converted(MemorySource(*read_audio(path)), rate, channels)), axis=1)


def without_padding(samples):
    """Repeat a clip's sound over the digital zeros that pad it."""
    sounding = np.flatnonzero(np.abs(samples[0]) > 1e-4)
    sound = samples[:, sounding[0] : sounding[-1] + 1]
    return np.tile(sound, samples.shape[1] // sound.shape[1] + 1)[:, : samples.shape[1]]


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    line(*cells)
    line(*["---"] * len(cells))


def run_named(experiments, names):
    by_name = {experiment.__name__: experiment for experiment in experiments}
    for name in names or by_name:
        by_name[name]()
