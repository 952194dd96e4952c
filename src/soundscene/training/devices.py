"""Where torch runs, and in which precision."""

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
