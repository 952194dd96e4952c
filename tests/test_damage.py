"""Randomly damaged input must end in a result or a one-line error, in bounded time and memory."""

import os
import subprocess
import sys

import pytest
from support import ROOT, needs_posix


@needs_posix
@pytest.mark.parametrize("kind", ["audio", "tables", "model"])
def test_damaged_input_never_crashes_hangs_or_swells(kind, model_file, tmp_path):
    arguments = [sys.executable, ROOT / "tests/damage.py", kind, model_file, tmp_path]
    # A direct child would inherit this process's peak of memory as its own.
    arguments = ["sh", "-c", '"$@"; exit $?', "sh", *arguments]
    env = os.environ | {"SOUNDSCENE_THREADS": "1"}
    finished = subprocess.run(arguments, capture_output=True, text=True, timeout=300, env=env)
    assert finished.returncode == 0, finished.stderr[-3000:]
    results, refusals, megabytes = map(int, finished.stdout.split())
    assert results > 0
    assert refusals > 0
    assert megabytes < 1000
