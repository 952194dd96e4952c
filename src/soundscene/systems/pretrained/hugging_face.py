"""Load an encoder with transformers, and cut it to the model's window."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from soundscene.arrays import Array
from soundscene.errors import SoundsceneError, UsageError
from soundscene.features.encoder_inputs import (
    HOP,
    SAMPLE_RATE,
    KaldiInput,
    WhisperInput,
    at_usual_level,
)
from soundscene.features.views import mono
from soundscene.files import digest
from soundscene.parallel.state import SETTINGS_LOCK
from soundscene.training.encoder import Encoder
from soundscene.training.inputs import InputSpec
from soundscene.training.neural.devices import choose_device
from soundscene.training.neural.network import Frozen
from soundscene.training.size import Size

WHISPER, AST = "whisper", "audio-spectrogram-transformer"
MOST_PARAMETERS = 400_000_000


class _Pooled(nn.Module):
    """Maps `[batch, frames, bands]` to each layer's mean over time, side by side."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, spectrogram: Tensor) -> tuple[Tensor]:
        is_whisper = self.model.config.model_type == WHISPER
        inputs = spectrogram.transpose(1, 2) if is_whisper else spectrogram
        states = self.model(inputs, output_hidden_states=True).hidden_states
        return (torch.cat([state.mean(dim=1) for state in states], dim=1),)


@dataclass
class Transformer:
    spectrogram: WhisperInput | KaldiInput
    network: Frozen

    def __call__(self, waveform: Array) -> Array:
        return self.network(self.spectrogram(waveform))[0]

    @cached_property
    def size(self) -> Size:
        return self.network.size()


def check(name: str, device: str) -> None:
    choose_device(device)
    load(name)


def build_encoder(name: str, spec: InputSpec, device: str) -> Encoder:
    transformer = build(name, spec, device)
    return Encoder(
        encode=lambda waveform: transformer(at_usual_level(mono(waveform))),
        window=spec.window,
        digest=digest(name, spec),
        size=transformer.size,
        runs_torch=True,
    )


@lru_cache(maxsize=1)
def build(name: str, spec: InputSpec, device: str) -> Transformer:
    """Only the positions that the window fills are kept, so no time goes into padding."""
    model = copy.deepcopy(load(name))
    config, spectrogram = model.config, _spectrogram(name, model.config, spec.top_hertz)
    frames = spectrogram.frame_count(spec.window.samples)
    most = 2 * config.max_source_positions if config.model_type == WHISPER else config.max_length
    if frames > most:
        raise UsageError(
            f'"{name}" hears at most {most * HOP / SAMPLE_RATE:g} s at once. Set a shorter window.'
        )
    if config.model_type == WHISPER:
        config.max_source_positions = frames // 2
        positions = model.embed_positions.weight[: frames // 2].clone()
        model.embed_positions = nn.Embedding.from_pretrained(positions)  # type: ignore[no-untyped-call]
    else:
        rows, columns = model.embeddings.get_shape(config)
        special, patches = model.embeddings.position_embeddings.split([2, rows * columns], dim=1)
        kept = (frames - config.patch_size) // config.time_stride + 1
        patches = patches.unflatten(1, (rows, columns))[:, :, :kept].flatten(1, 2)
        model.embeddings.position_embeddings = nn.Parameter(torch.cat([special, patches], dim=1))
    return Transformer(spectrogram, Frozen(_Pooled(model), (frames, config.num_mel_bins), device))


def _spectrogram(name: str, config: Any, top_hertz: float) -> WhisperInput | KaldiInput:
    if config.model_type == WHISPER:
        return WhisperInput(config.num_mel_bins, top_hertz)
    is_bare = Path(name).is_dir() and not (Path(name) / "preprocessor_config.json").exists()
    with _loading(name):
        kind = transformers.ASTFeatureExtractor
        extractor = kind() if is_bare else kind.from_pretrained(name)
    mean, spread = (extractor.mean, extractor.std) if extractor.do_normalize else (0.0, 0.5)
    return KaldiInput(config.num_mel_bins, mean, spread, top_hertz)


@lru_cache(maxsize=1)
def load(name: str) -> Any:
    """Only transformers' own classes and safetensors are used, so a model cannot run code."""
    with _loading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.model_type not in (WHISPER, AST):
            raise UsageError(
                f'"{name}" is a {config.model_type} model. '
                "Choose a Whisper or an Audio Spectrogram Transformer."
            )
        family = (
            transformers.WhisperModel if config.model_type == WHISPER else transformers.ASTModel
        )
        model, report = family.from_pretrained(
            name,
            use_safetensors=True,
            dtype=torch.float32,
            attn_implementation="eager",
            output_loading_info=True,
        )
        if missing := [key for key in report["missing_keys"] if not key.startswith("decoder.")]:
            raise ValueError(f"its weights lack {missing[0]}")
    encoder = model.encoder if config.model_type == WHISPER else model
    if encoder.num_parameters() > MOST_PARAMETERS:
        raise UsageError(f'"{name}" is too large for a model file, which holds 2 GiB at most.')
    return encoder


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with SETTINGS_LOCK, _quiet_transformers():
            yield
    except SoundsceneError:
        raise
    except Exception as error:  # The hub, its HTTP client and safetensors share no narrower base.
        reason = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise SoundsceneError(
            f'the encoder "{name}" cannot be loaded: {reason}. Connect to the network once, or '
            "give a folder with its config.json and model.safetensors: --set encoder=FOLDER"
        ) from error


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    notices = transformers.logging
    verbosity, had_bars = notices.get_verbosity(), notices.is_progress_bar_enabled()
    notices.set_verbosity_error()
    notices.disable_progress_bar()
    try:
        yield
    finally:
        notices.set_verbosity(verbosity)
        if had_bars:
            notices.enable_progress_bar()
