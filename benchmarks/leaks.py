"""How well copies and pieces of one recording are kept together.

python benchmarks/leaks.py [EXPERIMENT]...
"""

import sys
from collections import Counter
from itertools import combinations

import numpy as np
from common import (
    fresh,
    header,
    line,
    manifest,
    rows,
    run_named,
)

import soundscene
from soundscene.audio.encode import write_audio
from soundscene.data.corpus.reading import read_corpus
from soundscene.data.readers.layouts import read_dataset


def duplicates():
    """Copy a fifth of esc10 in three ways, and count what is found."""
    folder, listed, source = fresh("copies"), rows("esc10"), {}
    for index in np.random.default_rng(0).choice(len(listed), 80, replace=False):
        row = listed[index]
        samples, rate = soundscene.read_audio(row["file"])
        (folder / f"exact{index}.ogg").write_bytes(row["file"].read_bytes())
        write_audio(folder / f"mp3{index}.mp3", samples, rate)
        write_audio(folder / f"quiet{index}.wav", samples / 2, rate)
        for name in (f"exact{index}.ogg", f"mp3{index}.mp3", f"quiet{index}.wav"):
            source[len(listed)] = index
            listed.append(row | {"file": folder / name})
    copies = read_corpus(read_dataset(manifest(folder / "clips.csv", listed))).copies
    found = Counter(listed[i]["file"].suffix for i, j in source.items() if copies[i] == copies[j])
    paired = [(i, j) for i, j in combinations(range(400), 2) if copies[i] == copies[j]]
    header("Exact", "MP3", "6 dB quieter", "Other pairs")
    names = [" = ".join(listed[index]["file"].stem for index in pair) for pair in paired]
    line(*(f"{found[suffix]} of 80" for suffix in (".ogg", ".mp3", ".wav")), names or "none")


def leakage():
    """Cut urban into two-second files with DCASE names, in class folders."""
    folder, pieces = fresh("pieces"), []
    for number, row in enumerate(rows("urban")):
        samples, rate = soundscene.read_audio(row["file"])
        (folder / row["label"]).mkdir(exist_ok=True)
        for part in range(5):
            path = (
                folder / row["label"] / f"{row['label']}-{row['group']}-{5 * number + part}-a.wav"
            )
            write_audio(path, samples[:, 2 * part * rate : 2 * (part + 1) * rate], rate)
            pieces.append({"file": path, "label": row["label"], "group": row["group"]})
    results = (
        soundscene.evaluate(folder),
        soundscene.evaluate(manifest(fresh("true") / "clips.csv", pieces)),
        soundscene.evaluate(folder, group_by="none"),
    )
    header("Default", "True groups", "Random folds")
    line(*(f"{100 * result.macro_accuracy:.1f}" for result in results))


if __name__ == "__main__":
    run_named([duplicates, leakage], sys.argv[1:])
