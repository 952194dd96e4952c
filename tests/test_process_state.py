"""Python's calls leave the process as they found it, also when they overlap."""

import logging
import os
import platform
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier, Event

import numpy as np
import pytest
from support import needs_torch
from threadpoolctl import threadpool_info

import soundscene
from soundscene.parallel.runtime import cores
from soundscene.parallel.state import ignoring_warnings
from soundscene.parallel.threads import map_threads
from soundscene.progress import task


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


@pytest.mark.parametrize("first_to_end", [0, 1])
def test_overlapping_maps_give_the_matrix_library_its_threads_back(first_to_end):
    # A process of its own, since threadpoolctl remembers which thread last set a limit.
    program = f"""
from concurrent.futures import ThreadPoolExecutor
import numpy, threadpoolctl
from soundscene.parallel.threads import map_threads

before, callers = threadpoolctl.threadpool_info(), [ThreadPoolExecutor(1) for _ in range(2)]
maps = [map_threads(abs, range(9), workers=2) for _ in callers]
for step, index in (next, 0), (next, 1), (list, {first_to_end}), (list, {1 - first_to_end}):
    callers[index].submit(step, maps[index]).result()
assert threadpoolctl.threadpool_info() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_overlapping_calls_leave_the_warning_filters_alone():
    before, has_entered, may_leave = list(warnings.filters), Event(), Event()

    def second_call():
        with ignoring_warnings():
            has_entered.set()
            may_leave.wait()

    with ThreadPoolExecutor(1) as pool:
        with ignoring_warnings():
            pool.submit(second_call)
            has_entered.wait(0.2)
        may_leave.set()
    assert warnings.filters == before


def test_the_progress_of_concurrent_calls_does_not_nest():
    with ThreadPoolExecutor(1) as pool, task("one call", 4) as first, ExitStack() as stack:
        second = pool.submit(stack.enter_context, task("another", 2)).result()
        second.advance()
        assert (first.share, second.share) == (0, 0.5)


def test_items_on_threads_all_count_towards_their_task():
    both = Barrier(2)

    def half_of_an_item(_):
        with task("item", 2) as item:
            item.advance()
            both.wait()
            share = whole.share
            both.wait()
        return share

    with task("whole", 4) as whole:
        assert list(map_threads(half_of_an_item, range(2), workers=2)) == [0.25, 0.25]


@pytest.mark.skipif(sys.platform != "linux", reason="needs control groups")
def test_a_containers_quota_caps_the_cores(monkeypatch, tmp_path):
    quota, stand_in = "/sys/fs/cgroup/cpu.max", tmp_path / "cpu.max"
    stand_in.write_text("100000 100000\n")
    exists, real_open = os.path.exists, open
    monkeypatch.delenv("SOUNDSCENE_THREADS", raising=False)
    with monkeypatch.context() as patch:
        patch.setattr("os.path.exists", lambda path: path == quota or exists(path))
        patch.setattr(
            "builtins.open",
            lambda path, *rest, **named: real_open(
                stand_in if path == quota else path, *rest, **named
            ),
        )
        counted = cores()
    assert counted == 1


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
@pytest.mark.parametrize(
    ("use", "is_tuned"),
    [
        ("import soundscene; soundscene.load", False),
        ("from soundscene.cli import main\nwith suppress(SystemExit): main(['--version'])", True),
    ],
    ids=["library", "command"],
)
def test_only_the_command_tunes_malloc(use, is_tuned):
    # By default a piece this large gets a mapping of its own, which mallinfo counts in field 3.
    program = f"""
import ctypes
from contextlib import suppress
{use}
class Info(ctypes.Structure):
    _fields_ = [("fields", ctypes.c_int * 10)]
mallinfo = ctypes.CDLL(None).mallinfo
mallinfo.restype = Info
before = mallinfo().fields[3]
piece = bytes(12 << 20)
assert (mallinfo().fields[3] == before) == {is_tuned}
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@needs_torch
def test_training_a_network_leaves_torch_and_the_process_alone(scenes):
    import scipy.linalg  # noqa: F401 - It brings a matrix library of its own.
    import torch._dynamo  # Importing this sets a variable of torch's own.

    def state():
        generators = torch.get_rng_state().tolist(), str(np.random.get_state())
        threads = torch.get_num_threads(), blas_threads()
        return generators, threads, dict(os.environ), logging.root.manager.disable

    usual = torch.get_num_threads()
    torch.set_num_threads(cores() + 1)
    try:
        before = state()
        soundscene.train(scenes, system="dcase2017", epochs=1)
        assert state() == before
    finally:
        torch.set_num_threads(usual)


@needs_torch
def test_a_seed_draws_what_torch_itself_draws_from_it():
    import torch

    from soundscene.training.neural.devices import seeded

    with seeded(7, torch.device("cpu")):
        assert torch.rand(3).equal(torch.rand(3, generator=torch.Generator().manual_seed(7)))


def test_loading_an_encoder_leaves_the_notices_of_transformers_alone(tmp_path):
    notices = pytest.importorskip("transformers").logging
    from soundscene.systems.pretrained.hugging_face import load

    before = notices.is_progress_bar_enabled(), notices.get_verbosity()
    with pytest.raises(soundscene.SoundsceneError):
        load(str(tmp_path))
    assert (notices.is_progress_bar_enabled(), notices.get_verbosity()) == before
