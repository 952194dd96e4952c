"""The default system."""

from dataclasses import dataclass

from soundscene.arrays import Array
from soundscene.features.mel_bands import Mel, fft_size_for
from soundscene.features.texture import FRAME_SECONDS, HOP_SECONDS, TextureStatistics
from soundscene.features.views import mono
from soundscene.files import digest
from soundscene.training.encoder import Encoder
from soundscene.training.inputs import InputSpec
from soundscene.training.linear.system import LinearSystem
from soundscene.training.settings import setting
from soundscene.training.system import Run


@dataclass(frozen=True, kw_only=True)
class Texture(LinearSystem):
    """Texture and modulation statistics under a linear model. Learns from few clips in seconds."""

    name = "texture"

    bands: int = setting(64, "Mel bands.", least=16, most=256)
    highest_hertz: float = setting(
        7400.0, "Where the bands end. For insects, raise it and sample_rate.", least=1000
    )

    def idle_settings(self) -> dict[str, str]:
        if self.highest_hertz > self.sample_rate / 2:
            return {"highest_hertz": f"it needs a sample_rate above {2 * self.highest_hertz:g}"}
        return {}

    def build_encoder(self, spec: InputSpec, run: Run) -> Encoder:
        rate = spec.window.sample_rate
        mel = Mel(
            sample_rate=rate,
            fft_size=fft_size_for(FRAME_SECONDS, rate),
            hop=round(HOP_SECONDS * rate),
            bands=self.bands,
            lowest_hertz=16,
            highest_hertz=self.highest_hertz,
            window="hann",
            scale="htk",
            removes_offset=True,
        )
        count = (spec.window.samples - mel.fft_size) // mel.hop + 1
        bands = mel.bands_under(spec.top_hertz)
        statistics = TextureStatistics(count, bands)

        # Imported here, because `info` lists the systems without the means to trace them.
        from soundscene.model.graph import share_frames

        def encode(waveform: Array) -> Array:
            (power,) = mel.frames_of(mono(waveform), count)
            share_frames(power, mel.hop)
            return statistics(power[..., :bands])

        identity = digest(self.name, mel, bands, spec.window)
        return Encoder(encode=encode, window=spec.window, digest=identity)
