"""The patches of a log mel spectrogram that YAMNet was trained on."""

from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Array, Floats, Ints, namespace
from soundscene.features.encoder_inputs import FRAME, HOP, SAMPLE_RATE, KaldiMel, silenced_above
from soundscene.features.mel_bands import logarithm

PATCH_FRAMES, BANDS = 96, 64
FLOOR = 0.001


class _YamnetMel(KaldiMel):
    """TensorFlow's has Kaldi's filters, but a periodic taper."""

    @property
    def taper(self) -> Floats:
        return np.pad(np.hanning(FRAME + 1)[:-1], (0, self.fft_size - FRAME))


MEL = _YamnetMel(
    sample_rate=SAMPLE_RATE,
    fft_size=512,
    hop=HOP,
    bands=BANDS,
    lowest_hertz=125,
    highest_hertz=7500,
    scale="htk",
    magnitude=True,
)


def frame_count(samples: int) -> int:
    return (samples - FRAME) // HOP + 1


def patch_starts(samples: int) -> Ints:
    """The first frames of as few patches as cover a window, spread evenly over it."""
    count = frame_count(samples)
    patches = -(-count // PATCH_FRAMES)
    return np.linspace(0, count - PATCH_FRAMES, patches).round().astype(np.int64)


@dataclass(frozen=True)
class YamnetInput:
    """Bands that reach above `top_hertz` are silent."""

    top_hertz: float = SAMPLE_RATE / 2

    def __call__(self, waveform: Array) -> Array:
        """Map `[batch, 1, samples]` to `[batch, patches, frames, bands]`."""
        xp, samples = namespace(waveform), waveform.shape[-1]
        (magnitudes,) = MEL.frames_of(waveform, frame_count(samples))
        spectrogram = logarithm(silenced_above(self.top_hertz, MEL, magnitudes), FLOOR)
        rows = patch_starts(samples)[:, None] + np.arange(PATCH_FRAMES)
        patches = xp.take(spectrogram, xp.asarray(rows.ravel()), axis=1)
        return xp.reshape(patches, (-1, *rows.shape, BANDS))
