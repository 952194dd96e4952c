"""Damage generated input at random, and print: results, refusals and peak megabytes.

    python tests/damage.py audio|tables|model MODEL FOLDER [CASES]

It has a process of its own, so that a crash or a runaway allocation cannot take the suite down.
"""

import logging
import random
import resource
import signal
import sys
from pathlib import Path

import openpyxl
from support import RATE, scene, wav_bytes

import soundscene
from soundscene.audio.encode import write_audio
from soundscene.data.corpus.reading import as_listed
from soundscene.data.readers.layouts import read_dataset
from soundscene.evaluation.fusing import fuse_files
from soundscene.outputs.text.descriptions import of_model
from soundscene.survey.summary import summarise

SECONDS_A_CASE = 30
TOKENS = [b"\0", b"\xff\xff\xff\x7f", b'"', b"\n", b"\t", b",", b"-", b"nan", b"1e999", b"9" * 9]

kind, model, folder = sys.argv[1], soundscene.load(sys.argv[2]), Path(sys.argv[3])
cases = int(sys.argv[4]) if len(sys.argv) > 4 else 60
sound = scene("cafe", 0, seconds=1)


def damaged(content, generator):
    content = bytearray(content)
    for _ in range(generator.choice([1, 1, 2, 8])):
        # Headers and trailers decide most, so they get most of the damage.
        reach = min(generator.choice([80, 1500, len(content)]), len(content))
        at = generator.choice([1, -1]) * generator.randrange(reach + 1)
        new = generator.choice([generator.randbytes(generator.choice([1, 4])), *TOKENS])
        at = at % (len(content) + 1)
        content[at : at + generator.choice([0, len(new), len(new), len(new), 99, 10**6])] = new
    return content


def audio():
    guano = (b"guan", b"GUANO|Version: 1.0\nTimestamp: 2024-05-31T22:39:11+02:00\nSerial: 7")
    comment = (b"LIST", b"INFOICMT@\0\0\0Recorded at 19:30:00 12/10/2021 (UTC+1) by AudioMoth 24E1")
    yield "a.wav", wav_bytes(sound, RATE, [guano, comment]), model.timeline
    for name in ("a.flac", "a.mp3", "a.m4a"):
        write_audio(folder / name, sound, RATE)
        yield name, (folder / name).read_bytes(), model.timeline


def tables():
    def as_data(path):
        return as_listed(read_dataset(path))

    rows = [["file", "label", "group", "fold", "start", "end"]]
    rows += [[f"x/20240531_2239{n}0.wav", "ab"[n % 2], n, n % 2, 0, 1.5] for n in range(4)]
    yield "clips.csv", "\n".join(",".join(map(str, row)) for row in rows).encode(), as_data
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(folder / "clips.xlsx")
    yield "clips.xlsx", (folder / "clips.xlsx").read_bytes(), as_data
    (folder / "walk.wav").write_bytes(wav_bytes(sound))
    raven = (
        b"Selection\tBegin Time (s)\tEnd Time (s)\tFile Offset (s)\tAnnotation\n1\t0\t1\t0\tpark\n"
    )
    for labels in (b"0.0\t0.5\tpark\n\\\t1\t2\n0.5\t0.5\tdoor\n", raven):
        yield "walk.txt", labels, lambda path: as_data(path.parent)
    predictions = b"file,label,confidence,p_a,p_b\n1.wav,a,0.9,0.9,0.1\n2.wav,b,0.6,0.4,0.6\n"
    yield "p.csv", predictions, lambda path: fuse_files([path, path], "geometric")
    timeline = (
        b"file,start,end,label,level_dbfs,start_time\na.wav,0,60,rain,-20,2024-05-31T22:59:11\n"
    )
    yield "t.csv", timeline, lambda path: summarise([path], "Europe/Paris")
    line = (
        b'{"file": "a.wav", "start": 0, "end": 6, "label": "x", "start_time": "2024-05-31T22:39Z"}'
    )
    yield "t.jsonl", line, lambda path: summarise([path])


def models():
    def use(path):
        with (folder / "info.txt").open("w", errors="replace") as stream:
            of_model(path).write(stream)
        return soundscene.load(path).classify(sound, RATE)

    yield "m.onnx", model.content, use


logging.disable()
counts = [0, 0]
for name, content, use in {"audio": audio, "tables": tables, "model": models}[kind]():
    for seed in range(cases * (5 if kind == "tables" else 1)):
        (folder / name).write_bytes(damaged(content, random.Random(seed)))
        signal.alarm(SECONDS_A_CASE)
        try:
            use(folder / name)
            counts[0] += 1
        except soundscene.SoundsceneError:
            counts[1] += 1
        except Exception as error:
            raise AssertionError(f"{name}, seed {seed}") from error
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(*counts, peak >> (20 if sys.platform == "darwin" else 10))
