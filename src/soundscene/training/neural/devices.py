"""Where torch runs, in which precision, and on which random numbers."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import RLock

import torch

from soundscene.errors import UsageError
from soundscene.parallel.runtime import cores

# torch's settings and generators belong to the whole process, and it fills all cores by itself.
_TURN = RLock()


def choose_device(name: str) -> torch.device:
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    present += ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
    if name == "auto":
        return torch.device(present[-1])
    if name not in present:
        raise UsageError(f'torch finds no device "{name}". Choose from auto, {", ".join(present)}.')
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """True only for hardware support. Emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    abilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


@contextmanager
def turn_with_torch(*, on_all_cores: bool = False) -> Iterator[None]:
    """Have torch to oneself, on at most `cores()` threads. Afterwards it has as many as before."""
    with _TURN:
        before = torch.get_num_threads()
        threads = cores() if on_all_cores else min(before, cores())
        # Setting the number empties torch's cache of kernels, even if it stays the same.
        if threads != before:
            torch.set_num_threads(threads)
        try:
            yield
        finally:
            if threads != before:
                torch.set_num_threads(before)


def exact(device: torch.device) -> AbstractContextManager[None]:
    """By default cuDNN sums in any order, and rounds float32 to ten bits of mantissa.

    Then a seed would not fix the model, and a score would not be that of the saved file.
    """
    if device.type != "cuda":
        return nullcontext()
    flags: AbstractContextManager[None] = torch.backends.cudnn.flags(
        enabled=True, deterministic=True, allow_tf32=False
    )
    return flags


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Draw from `seed`. Afterwards the generators go on from where they were."""
    before = random_states(device)
    # `torch.manual_seed` would also reset the generators of every other device.
    fresh = [torch.Generator(each).manual_seed(seed).get_state() for each in ("cpu", device)]
    restore_random_states(fresh, device)
    try:
        yield
    finally:
        restore_random_states(before, device)


def random_states(device: torch.device) -> list[torch.Tensor]:
    """Of the processor's generator and, since dropout draws where it runs, of the device's."""
    own = [] if device.type == "cpu" else [torch.get_device_module(device).get_rng_state(device)]
    return [torch.get_rng_state(), *own]


def restore_random_states(states: list[torch.Tensor], device: torch.device) -> None:
    torch.set_rng_state(states[0])
    if device.type != "cpu" and len(states) > 1:
        torch.get_device_module(device).set_rng_state(states[1], device)
