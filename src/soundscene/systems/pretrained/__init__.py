"""A frozen, pretrained encoder under the linear head."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from soundscene.data.corpus.corpus import Corpus
from soundscene.errors import UsageError, require_extra
from soundscene.features.encoder_inputs import SAMPLE_RATE
from soundscene.training.encoder import Encoder
from soundscene.training.inputs import WINDOW_SECONDS, InputSpec
from soundscene.training.linear.system import LinearSystem
from soundscene.training.settings import setting
from soundscene.training.system import Run

if TYPE_CHECKING:
    from soundscene.systems.pretrained.onnx_file import OnnxNetwork

YAMNET = "yamnet"


@dataclass(frozen=True, kw_only=True)
class Pretrained(LinearSystem):
    """A frozen encoder under a linear model: YAMNet, Whisper, AST, or your own ONNX file."""

    name = "pretrained"

    encoder: str = setting(
        YAMNET, "yamnet, a FILE.onnx, or the Hugging Face id or folder of a Whisper or an AST."
    )
    encoder_output: str = setting("", "Of a FILE.onnx with several outputs, the embedding's name.")

    @property
    def _is_yamnet(self) -> bool:
        return self.encoder.lower() == YAMNET

    @property
    def _onnx(self) -> "OnnxNetwork | None":
        if not self.encoder.lower().endswith(".onnx"):
            return None
        from soundscene.systems.pretrained.onnx_file import load

        return load(self.encoder, self.encoder_output)

    def configured(self, values: Mapping[str, object]) -> Self:
        system = super().configured(values)
        if not (network := system._onnx) or self.is_set("sample_rate", values):
            return system
        if network.sample_rate is None:
            raise UsageError(
                f'the encoder "{network.name}" does not state its sample rate. '
                "Give it, as in --set sample_rate=32000"
            )
        return system.configured({"sample_rate": network.sample_rate})

    def idle_settings(self) -> dict[str, str]:
        return {} if self._onnx else {"encoder_output": "the encoder is no ONNX file"}

    def at_rate(self, sample_rate: int) -> Self:
        own = (network.sample_rate or self.sample_rate) if (network := self._onnx) else SAMPLE_RATE
        if sample_rate != own:
            raise UsageError(
                f'the encoder "{self.encoder}" takes {own} Hz, so it cannot be built for '
                f"{sample_rate} Hz. Leave sample_rate as it is."
            )
        return super().at_rate(sample_rate)

    def check(self, run: Run) -> None:
        self.at_rate(self.sample_rate)
        if self._is_yamnet:
            from soundscene.data.downloads.weights import yamnet_file

            yamnet_file()
        elif network := self._onnx:
            if 0 < self.window * self.sample_rate < (network.samples or 0) - 0.5:
                seconds = (network.samples or 0) / self.sample_rate
                raise UsageError(f'"{network.name}" hears {seconds:g} s. Set no shorter a window.')
        else:
            require_extra("pretrained", f'the encoder "{self.encoder}"')
            from soundscene.systems.pretrained import hugging_face

            hugging_face.check(self.encoder, run.runtime.device)

    def choose_input(self, corpus: Corpus) -> InputSpec:
        spec = super().choose_input(corpus)
        fixed = (network := self._onnx) and network.samples
        if fixed and not self.window and fixed >= WINDOW_SECONDS[0] * self.sample_rate:
            return replace(spec, window=replace(spec.window, samples=fixed))
        return spec

    def build_encoder(self, spec: InputSpec, run: Run) -> Encoder:
        if self._is_yamnet:
            from soundscene.data.downloads.weights import yamnet_file
            from soundscene.systems.pretrained.yamnet import encoder as yamnet

            return yamnet.build(yamnet_file().read_bytes(), spec)
        if network := self._onnx:
            from soundscene.systems.pretrained import onnx_file

            return onnx_file.build(network, spec.window)
        from soundscene.systems.pretrained import hugging_face

        return hugging_face.build_encoder(self.encoder, spec, run.runtime.device)

    def described(self) -> dict[str, Any]:
        """A model file names no path."""
        path = Path(self.encoder)
        is_local = not self._is_yamnet and path.exists()
        return super().described() | ({"encoder": path.resolve().name} if is_local else {})
