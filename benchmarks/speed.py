"""Time the product beside its peers, in one run: make benchmark [ONLY=files] [SYSTEMS=texture]"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from common import DATA, WORK, header, line, manifest, rows, run_named
from inputs import clips, made, many_takes, model, recording
from load import under_load

import soundscene
from soundscene.audio.encode import write_audio
from soundscene.files import make_folder
from soundscene.systems import SYSTEMS

HERE = Path(__file__).parent
PEER_PYTHON = os.environ.get("SOUNDSCENE_PEERS", HERE.parent / ".venv-peers/bin/python")
COMMAND = [sys.executable, "-m", "soundscene"]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
# The clips and the hours that they get, in place of 1,000 and 1.
SLOW_SYSTEMS = {"hao2018": (6, 0.01)}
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
        ours = own("classify", folder, model(dataset, "pretrained", "whisper-base"), 4)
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
    header(
        "Format",
        *("`read_audio`, a clip", "`Model.classify`, a clip", "`classify`, one second"),
        *("`classify`, each of 1,000 clips", "Decoding an hour", "`timeline`, an hour"),
    )
    for suffix in ("wav", "flac", "mp3", "m4a"):
        folder, second, hour = clips(suffix), clips(suffix, 1, 1), recording(1, suffix)
        times = (
            own("decode", folder),
            own("classify", folder, model()),
            min(whole(*COMMAND, "classify", model(), second)[0] for _ in range(3)),
            whole(*COMMAND, "classify", model(), clips(suffix, 1000))[0] / 1000,
            own("stream", hour),
            whole(*COMMAND, "timeline", model(), hour)[0],
        )
        line(suffix.upper(), *map(shown, times))


def systems():
    header(
        "System",
        *("`load`", "`Model.classify`, a clip", "`classify`, one second"),
        *("`classify`, each of many clips", "`timeline`, times real time", "Its memory"),
    )
    for name in os.environ.get("SYSTEMS", "").split() or [*SYSTEMS, "everyday"]:
        path = name if name == "everyday" else model(system=name)
        count, hours = SLOW_SYSTEMS.get(name, (1000, 1))
        seconds, memory = whole(*COMMAND, "timeline", path, recording(hours))
        times = (
            own("load", path),
            own("classify", clips(), path, max(count // 50, 1)),
            whole(*COMMAND, "classify", path, clips("wav", 1, 1))[0],
            whole(*COMMAND, "classify", path, clips(count=count))[0] / count,
        )
        speed = f"{3600 * hours / seconds:,.0f}"
        line(f"`{name}`", *map(shown, times), speed, f"{memory:,.0f} MiB")


def transforms():
    header("Stereo audio", "`features.cqt`", "`features.mel`")
    for name, seconds in (("1 s", 1), ("1 min", 60), ("1 h", 3600)):
        line(name, *(shown(own("transform", each, seconds)) for each in ("cqt", "mel")))


def commands():
    def archive(folder):
        # Each file is the one hour but for its name, which is part of a recording's identity.
        for hour in range(100):
            name = f"M_202406{hour // 24 + 1:02}_{hour % 24:02}0000.wav"
            (folder / name).hardlink_to(recording(1))

    header("Command", "Time", "Memory")
    esc10, out = DATA / "esc10/clips.csv", make_folder(WORK / f"out-{time.time():.0f}")
    tau = DATA / "lists/tau2020-mobile/evaluation_setup/fold1_evaluate.csv"
    tau_answers = DATA / "outputs/hu2020.output.csv"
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
        "`train`, 4,000 clips of 5 s": ("train", many_takes(4000), "-o", out / "many.onnx"),
        "`check`, the same": ("check", many_takes(4000)),
        "`evaluate`, the same": ("evaluate", many_takes(4000)),
        "`evaluate --predictions`, 2,970 rows": ("evaluate", tau, "--predictions", tau_answers),
        "`timeline --plot`, an hour": ("timeline", model(), recording(1), "--plot", out / "a.png"),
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
    beside_peers = [features, networks, files, whisper, archives]
    run_named([*beside_peers, formats, systems, transforms, commands, server, gpu], sys.argv[1:])
