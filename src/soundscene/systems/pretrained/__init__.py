"""A frozen, pretrained encoder under the linear model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from soundscene.errors import UsageError
from soundscene.features.encoder_inputs import SAMPLE_RATE, at_usual_level
from soundscene.features.views import mono
from soundscene.files import digest
from soundscene.training.encoder import Encoder
from soundscene.training.inputs import InputSpec
from soundscene.training.linear.system import LinearSystem
from soundscene.training.settings import setting
from soundscene.training.system import Run


@dataclass(frozen=True, kw_only=True)
class Pretrained(LinearSystem):
    """A frozen Whisper encoder or Audio Spectrogram Transformer under a linear model."""

    name = "pretrained"
    extra = "pretrained"

    encoder: str = setting(
        "openai/whisper-base", "A Hugging Face id, or a folder, with safetensors weights."
    )

    def at_rate(self, sample_rate: int) -> Self:
        if sample_rate != SAMPLE_RATE:
            raise UsageError(
                f"pretrained encoders take {SAMPLE_RATE} Hz, so they cannot be built for "
                f"{sample_rate} Hz. Leave sample_rate as it is."
            )
        return super().at_rate(sample_rate)

    def check(self, run: Run) -> None:
        super().check(run)
        from soundscene.systems.pretrained.encoders import load
        from soundscene.training.neural.devices import choose_device

        choose_device(run.runtime.device)
        self.at_rate(self.sample_rate)
        load(self.encoder)

    def build_encoder(self, spec: InputSpec, run: Run) -> Encoder:
        from soundscene.systems.pretrained.encoders import build

        transformer = build(self.encoder, spec, run.runtime.device)
        return Encoder(
            encode=lambda waveform: transformer(at_usual_level(mono(waveform))),
            window=spec.window,
            digest=digest(self.encoder, spec),
            size=transformer.size,
            runs_torch=True,
        )

    def described(self) -> dict[str, Any]:
        folder = Path(self.encoder)
        return super().described() | ({"encoder": folder.resolve().name} if folder.is_dir() else {})
