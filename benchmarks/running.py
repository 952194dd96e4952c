"""Run the product and its peers in processes of their own, and time them."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PEER_PYTHON = os.environ.get("SOUNDSCENE_PEERS", HERE.parent / ".venv-peers/bin/python")
COMMAND = [sys.executable, "-m", "soundscene"]
ONE_THREAD = {"SOUNDSCENE_THREADS": "1"} | dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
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


def in_turns(*sides, rounds=3):
    """Each side's best time. They take turns, so that a busy spell of the machine hits all."""
    return [
        min(times)
        for times in zip(*([side() for side in sides] for _ in range(rounds)), strict=True)
    ]
