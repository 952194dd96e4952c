"""onnxruntime's CUDA provider: whether it is there, how to get it, and how it is set up."""

import sys
from typing import Any

import onnxruntime

from soundscene.errors import SoundsceneError, pasteable

PROVIDER = "CUDAExecutionProvider"


def is_installed() -> bool:
    return PROVIDER in onnxruntime.get_available_providers()


def install_step() -> str:
    """Both packages own the same files, so taking one away breaks the other until it is put back.

    The download comes first, so that nothing is removed where there is no build for a GPU. The
    step also mends an upgrade that has brought onnxruntime back.
    """
    steps = (
        ("install", "onnxruntime-gpu[cuda,cudnn]"),
        ("uninstall", "--yes", "onnxruntime"),
        ("install", "--force-reinstall", "--no-deps", "onnxruntime-gpu"),
    )
    return " && ".join(pasteable(sys.executable, "-m", "pip", *step) for step in steps)


def provider(device: str) -> tuple[str, dict[str, Any]]:
    """For `cuda` or `cuda:N`."""
    if not is_installed():
        raise SoundsceneError(
            f"the device {device} needs onnxruntime-gpu in place of onnxruntime. "
            f"Choose the device cpu, or run: {install_step()}"
        )
    # Finds NVIDIA's libraries where pip has put them.
    onnxruntime.preload_dlls()
    return PROVIDER, {
        "device_id": int(device.partition(":")[2] or 0),
        # TF32 keeps ten bits of each number, and the results would not be the processor's.
        "use_tf32": 0,
        "cudnn_conv_algo_search": "HEURISTIC",
    }
