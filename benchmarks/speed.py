"""Time the product, also beside its peers: make benchmark [ONLY=files] [SYSTEMS=texture]"""

import os
import sys
import time
from functools import partial

import beside_peers
import numpy as np
from common import DATA, WORK, header, line, manifest, run_named
from inputs import clips, made, many_takes, model, recording
from load import one_upload, under_load
from running import COMMAND, ONE_THREAD, in_turns, own, shown, whole

from soundscene.files import make_folder
from soundscene.model import cuda
from soundscene.systems import SYSTEMS

# The clips and the hours that they get, in place of 1,000 and 1.
SLOW_SYSTEMS = {"hao2018": (6, 0.01)}


def interfaces():
    header("Work", "Command", "Python", "HTTP API")
    for work, task, path in (
        ("A clip's label", "classify", clips() / "00000.wav"),
        ("An hour's label", "classify", recording(1)),
        ("The timeline of ten hours of FLAC", "timeline", recording(10, "flac")),
    ):
        command = min(whole(*COMMAND, task, model(), path)[0] for _ in range(2))
        times = command, own("call", task, model(), path), one_upload(model(), task, path)
        line(work, *map(shown, times))


def scaling():
    header("`timeline` of WAV", "Memory")
    for hours in (1, 10):
        line(f"{hours} h", f"{whole(*COMMAND, 'timeline', model(), recording(hours))[1]:.0f} MiB")
    header("Work", "Two cores against one")
    for work, command in (
        ("`classify`, 10,000 clips of 1 s", ("classify", model("esc10"), clips("wav", 10_000, 1))),
        ("`timeline`, 3 hours", ("timeline", model(), recording(3))),
    ):
        one, two = (whole(*COMMAND, *command, "--threads", count)[0] for count in (1, 2))
        line(work, f"{one / two:.2f}×")


def formats():
    header("Format", "`read_audio`, a clip", "Decoding an hour")
    for suffix in ("wav", "flac", "mp3", "m4a"):
        times = own("decode", clips(suffix)), own("stream", recording(1, suffix))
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
            "file": f"card/{n // 120}.wav",
            "start": n % 120 * 30,
            "end": n % 120 * 30 + 30,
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


def int8():
    sides = [model(system="hao2018"), model(system="hao2018", int8=True)]
    header("`hao2018`, a clip", "float32", "int8", "Ratio")
    for threads, env in (("One thread", ONE_THREAD), ("Two cores", None)):
        runs = (partial(own, "classify", clips(), path, 1, env=env) for path in sides)
        floats, bytes_ = in_turns(*runs, rounds=1)
        line(threads, shown(floats), shown(bytes_), f"{floats / bytes_:.1f}×")


def gpu():
    import torch

    if torch.cuda.is_available():
        header("GPU", "Hao at full width: clips a second, for each view")
        line(torch.cuda.get_device_name(), f"{1 / own('hao_on_gpu', DATA / 'urban/clips.csv'):.0f}")
    if cuda.is_installed():
        command = "classify", model(system="hao2018"), clips(count=1000), "--device", "cuda"
        header("`classify` with `hao2018` on the GPU, times real time")
        line(f"{10_000 / whole(*COMMAND, *command)[0]:.0f}")


if __name__ == "__main__":
    alone = [interfaces, formats, systems, int8, transforms, commands, scaling, server, gpu]
    run_named([*beside_peers.SECTIONS, *alone], sys.argv[1:])
