"""A frozen, pretrained encoder under the linear model."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from soundscene.errors import UsageError
from soundscene.features.encoder_inputs import SAMPLE_RATE, at_usual_level
from soundscene.features.views import mono
from soundscene.training.examples import Examples
from soundscene.training.inputs import Input
from soundscene.training.linear import VECTOR, LinearSystem
from soundscene.training.settings import setting
from soundscene.training.store import FrontEnd
from soundscene.training.system import Fit, Run

if TYPE_CHECKING:
    from soundscene.systems.pretrained.encoders import Encoder


@dataclass(frozen=True, kw_only=True)
class Pretrained(LinearSystem):
    """A frozen Whisper encoder or Audio Spectrogram Transformer under a linear model."""

    name = "pretrained"
    extra = "pretrained"

    encoder: str = setting(
        "openai/whisper-base", "A Hugging Face id, or a folder, with safetensors weights."
    )

    @property
    def has_encoder(self) -> bool:
        return True

    @property
    def fixed_rate(self) -> int | None:
        return SAMPLE_RATE

    def check(self, run: Run) -> None:
        super().check(run)
        from soundscene.systems.pretrained.encoders import load
        from soundscene.training.devices import choose_device

        choose_device(run.device)
        if self.sample_rate != SAMPLE_RATE:
            raise UsageError(
                f"pretrained encoders take {SAMPLE_RATE} Hz, so they cannot be built for "
                f"{self.sample_rate} Hz. Leave sample_rate as it is."
            )
        load(self.encoder)

    def _encoder(self, form: Input, run: Run) -> "Encoder":
        from soundscene.systems.pretrained.encoders import build

        return build(self.encoder, form, run.device)

    def front_end(self, form: Input, run: Run) -> FrontEnd:
        encoder = self._encoder(form, run)
        return lambda waveform: {VECTOR: encoder(at_usual_level(mono(waveform)))}

    def fit(self, examples: Examples, form: Input, run: Run) -> Fit:
        fit = super().fit(examples, form, run)
        return replace(fit, size=fit.size + self._encoder(form, run).size)

    def described(self) -> dict[str, Any]:
        folder = Path(self.encoder)
        return super().described() | ({"encoder": folder.resolve().name} if folder.is_dir() else {})
