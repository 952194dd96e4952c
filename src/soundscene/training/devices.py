"""Where torch runs, and in which precision."""

from contextlib import AbstractContextManager, nullcontext

import torch

from soundscene.errors import UsageError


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


def random_states(device: torch.device) -> list[torch.Tensor]:
    """Of the processor's generator and, since dropout draws where it runs, of the device's."""
    own = [] if device.type == "cpu" else [torch.get_device_module(device).get_rng_state(device)]
    return [torch.get_rng_state(), *own]


def restore_random_states(states: list[torch.Tensor], device: torch.device) -> None:
    torch.set_rng_state(states[0])
    if device.type != "cpu" and len(states) > 1:
        torch.get_device_module(device).set_rng_state(states[1], device)
