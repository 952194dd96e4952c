"""Fill a copy of a DCASE file list with generated audio, to time a run at the real size.

python benchmarks/full_size_audio.py LIST_FOLDER NEW_FOLDER
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import soxr

from soundscene.audio.encode import encode
from soundscene.data.readers.layouts import read_dataset
from soundscene.data.synthetic import RATE, SCENES, scene

listed, folder = map(Path, sys.argv[1:])
shutil.copytree(listed, folder, copy_function=shutil.copyfile)
folder.chmod(0o755)
(folder / "audio").mkdir()
clips = read_dataset(folder).clips
labels = sorted({clip.label for clip in clips})
bank = [
    np.ascontiguousarray(soxr.resample(scene(name, location, seconds=20).T, RATE, 44_100).T)
    for location in range(5)
    for name in SCENES
]
random = np.random.default_rng(0)
for clip in clips:
    # Each clip mixes its label's scene with two others, each from its own moment.
    sources = [labels.index(clip.label), *random.integers(len(bank), size=2)]
    starts = random.integers(441_000, size=3)
    mix = sum(0.33 * bank[s][:, at : at + 441_000] for s, at in zip(sources, starts, strict=True))
    with clip.path.open("wb") as file:
        encode(file, [mix], 44_100, "wav")
