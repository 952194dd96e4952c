"""Time the product beside its peers, in one run: make benchmark [ONLY="features files"]"""

import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from common import DATA, WORK, at_rate, header, line, manifest, rows, run_named
from load import under_load

import soundscene
from soundscene.audio.encode import encode, write_audio
from soundscene.files import make_folder

HERE = Path(__file__).parent
PEER_PYTHON = os.environ.get("SOUNDSCENE_PEERS", HERE.parent / ".venv-peers/bin/python")
COMMAND = [sys.executable, "-m", "soundscene"]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
# A child's peak memory starts from its parent's, so a small process stands in between.
_MEASURE = (
    "import resource, subprocess, sys, time; started = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(time.perf_counter() - started, resource.getrusage(-1).ru_maxrss / 1024)"
)


def output_of(command, env=None):
    finished = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=os.environ | (env or {})
    )
    if finished.returncode:
        sys.exit(finished.stderr)
    return [float(word) for word in finished.stdout.splitlines()[-1].split()]


def own(*task, env=None):
    return output_of([sys.executable, HERE / "own_tasks.py", *task], env)[0]


def peer(*task, env=None):
    return output_of([PEER_PYTHON, HERE / "peer_tasks.py", *task], env)[0]


def whole(*command):
    """Seconds and peak MiB of a whole process."""
    return output_of([sys.executable, "-c", _MEASURE, *command])


def shown(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def versus(work, ours, name, theirs):
    line(work, shown(ours), name, shown(theirs), f"{theirs / ours:.1f}×")


def comparison():
    header("Work", "soundscene", "Peer", "Its time", "Ratio")


def made(name, make):
    """Inputs are kept between runs. `make` fills a draft folder."""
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


def model(dataset="urban", system="texture", **settings):
    def make(folder):
        listed = rows(dataset)[:: 1 if system == "texture" else 20]
        data = manifest(folder / "clips.csv", listed)
        soundscene.train(data, system, **settings).save(folder / "model.onnx")

    return made(f"model-{dataset}-{system}", make) / "model.onnx"


def features():
    comparison()
    for task, work in (("cqt", "CQT, three views"), ("mel", "Mel, four views")):
        versus(work, own(task, env=ONE_THREAD), "librosa", peer(task, env=ONE_THREAD))


def networks():
    two = manifest(make_folder(WORK) / "two.csv", rows("urban")[::100])
    comparison()
    ours = own("xu_training", DATA / "urban/clips.csv")
    versus("Xu, training on a frame", ours, "Keras", peer("xu_training"))
    versus(
        "Hao, training on a clip and view", own("hao_training", two), "Keras", peer("hao_training")
    )
    versus(
        "Hao, labelling a clip and view", own("hao_inference", two), "Keras", peer("hao_inference")
    )


def gpu():
    import torch

    if torch.cuda.is_available():
        header("GPU", "Hao at full width: clips a second, for each view")
        line(torch.cuda.get_device_name(), f"{1 / own('hao_on_gpu', DATA / 'urban/clips.csv'):.0f}")


def files():
    def as_wav(folder):
        for row in rows("esc10"):
            path = make_folder(folder / row["label"]) / f"{row['file'].stem}.wav"
            write_audio(path, *soundscene.read_audio(row["file"]))

    comparison()
    data, svm, one = made("esc10-wav", as_wav), WORK / "svm", clips() / "00000.wav"
    ours = whole(*COMMAND, "train", data, "-o", WORK / "trained.onnx")[0]
    versus("`train` on esc10", ours, "pyAudioAnalysis", peer("pyaudioanalysis_training", data, svm))
    ours = whole(*COMMAND, "classify", model(), clips(count=2000))[0] / 2000
    versus(
        "`classify`, each of 2,000 clips", ours, "librosa and CNN", peer("librosa_files", clips())
    )
    versus("the same", ours, "pyAudioAnalysis", peer("pyaudioanalysis_files", clips(), svm))
    ours = own("classify", clips(), model(), env=ONE_THREAD | {"SOUNDSCENE_THREADS": "1"})
    theirs = peer("librosa_files", clips(), env=ONE_THREAD)
    versus("`Model.classify`, a clip on one thread", ours, "librosa and CNN", theirs)
    ours = min(whole(*COMMAND, "classify", model(), one) for _ in range(5))
    theirs = min(
        whole(PEER_PYTHON, HERE / "peer_tasks.py", "librosa_script", one) for _ in range(2)
    )
    work = f"`classify`, one clip, as a process of {ours[1]:.0f} MiB"
    versus(work, ours[0], f"librosa and torch, {theirs[1]:.0f} MiB", theirs[0])


def whisper():
    comparison()
    for dataset, seconds in (("esc10", 5), ("urban", 10)):
        folder = clips(seconds=seconds)
        ours = own("classify", folder, model(dataset, "pretrained"), 4)
        versus(f"`pretrained`, a clip of {seconds} s", ours, "transformers", own("whisper", folder))


def archives():
    comparison()
    hour = whole(*COMMAND, "timeline", model(), recording(1))
    versus(
        "`timeline`, an hour",
        hour[0],
        "librosa and CNN",
        peer("librosa_stream", recording(1), 10, 5),
    )
    ten = whole(*COMMAND, "timeline", model(), recording(10))
    header("`timeline` of WAV", "Times real time", "Memory")
    for hours, (seconds, memory) in ((1, hour), (10, ten)):
        line(f"{hours} h", f"{3600 * hours / seconds:,.0f}", f"{memory:.0f} MiB")
    header("Work", "One core", "Two cores", "Ratio")
    for work, command in (
        ("`classify`, 10,000 clips of 1 s", ("classify", model("esc10"), clips("wav", 10_000, 1))),
        ("`timeline`, 3 hours", ("timeline", model(), recording(3))),
    ):
        one, two = (whole(*COMMAND, *command, "--threads", count)[0] for count in (1, 2))
        line(work, shown(one), shown(two), f"{one / two:.2f}×")


def formats():
    header("Format", "Decoding a clip", "`Model.classify`", "`classify` 1 s", "`timeline` 6 min")
    for suffix in ("wav", "flac", "mp3", "m4a"):
        folder, second = clips(suffix), clips(suffix, 1, 1)
        times = (
            own("decode", folder),
            own("classify", folder, model()),
            whole(*COMMAND, "classify", model(), second)[0],
            whole(*COMMAND, "timeline", model(), recording(0.1, suffix))[0],
        )
        line(suffix.upper(), *map(shown, times))


def commands():
    def archive(folder):
        # Each file is the one hour but for its name, which is part of a recording's identity.
        for hour in range(100):
            name = f"M_202406{hour // 24 + 1:02}_{hour % 24:02}0000.wav"
            (folder / name).hardlink_to(recording(1))

    header("Command", "Time", "Memory")
    esc10, out = DATA / "esc10/clips.csv", make_folder(WORK / f"out-{time.time():.0f}")
    starts = np.datetime64("2024-06-01T00:00:00") + 30 * np.arange(100_000)
    segments = [
        {
            "file": "a.wav",
            "start": 0,
            "end": 30,
            "label": n % 9,
            "level_dbfs": -30,
            "start_time": at,
        }
        for n, at in enumerate(starts)
    ]
    for work, command in {
        "`demo`": ("demo", out / "demo"),
        "`check`, esc10": ("check", esc10),
        "`evaluate --report`, esc10": ("evaluate", esc10, "--report", out / "report.html"),
        "`sample`, 100 hours of WAV": ("sample", made("100h", archive), "-o", out / "sample"),
        "`summary`, 100,000 segments": ("summary", manifest(out / "timeline.csv", segments)),
        "`fuse`, 3 × 1,170 rows": ("fuse", *(DATA / "outputs").glob("piczak*")),
        "`info MODEL`": ("info", model()),
    }.items():
        seconds, memory = whole(*COMMAND, *command)
        line(work, shown(seconds), f"{memory:.0f} MiB")
    header("Clips", "Finding duplicates")
    for count in (2000, 20_000, 60_000):
        line(f"{count:,}", shown(own("duplicates", count)))


def server():
    batch = 2000 / whole(*COMMAND, "classify", model(), clips(count=2000))[0]
    rate, failures, slowest, early, late = under_load(model(), sorted(clips().iterdir())[:16], 60)
    header("Files a second", "Share of `classify`", "Failures", "Slowest `/healthz`", "Memory")
    line(f"{rate:.0f}", f"{rate / batch:.0%}", failures, shown(slowest), f"{early} to {late} MiB")


if __name__ == "__main__":
    sections = [features, networks, gpu, files, whisper, archives, formats, commands, server]
    run_named(sections, sys.argv[1:])
