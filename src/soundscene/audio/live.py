"""Audio as it happens: a microphone, or a pipe."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from soundscene.arrays import Floats
from soundscene.audio.decode import open_decoder
from soundscene.audio.sources import Source
from soundscene.errors import AudioError, require_extra
from soundscene.progress import log

BLOCK_SECONDS = 0.1
MOST_BACKLOG_SECONDS = 3.0
STALLED_SECONDS = 5.0


class Microphone:
    """Blocks from a capture callback. If the reader falls behind, old ones are dropped."""

    positions: tuple[str, ...] = ()

    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = sample_rate
        self.dropped_seconds = 0.0
        self._queue: SimpleQueue[Floats] = SimpleQueue()
        self._dropped_samples = 0
        self._has_overflowed = False

    def capture(self, samples: Floats, _count: int, _time: Any, status: Any) -> None:
        """PortAudio's callback, with `[samples, channels]`. It must never wait."""
        self._has_overflowed |= bool(status)
        self._queue.put(np.ascontiguousarray(samples.T).copy())
        if self._queue.qsize() * len(samples) > MOST_BACKLOG_SECONDS * self.sample_rate:
            self._dropped_samples += self._queue.get().shape[1]

    def blocks(self) -> Iterator[Floats]:
        while True:
            try:
                block = self._queue.get(timeout=STALLED_SECONDS)
            except Empty:
                raise AudioError(
                    "the microphone sends no sound. Check that it is plugged in."
                ) from None
            if (dropped := self._dropped_samples / self.sample_rate) > self.dropped_seconds:
                log.warning(
                    "Fell behind, and dropped %.1f s of audio.", dropped - self.dropped_seconds
                )
                self.dropped_seconds = dropped
            if self._has_overflowed:
                log.warning("The sound card dropped some audio.")
                self._has_overflowed = False
            yield block


@contextmanager
def open_live(device: str | None) -> Iterator[Source]:
    """`device` is "-" for standard input, a microphone's name or number, or `None`."""
    if device == "-":
        if sys.stdin.isatty():
            raise AudioError("nothing is piped in. Try: ffmpeg -i SOURCE -f wav - | soundscene ...")
        # Unbuffered, so that a read returns what has arrived and does not wait for more.
        with (
            open(sys.stdin.fileno(), "rb", 0, closefd=False) as pipe,
            open_decoder(pipe, name="standard input") as decoder,
        ):
            decoder.block_samples = round(BLOCK_SECONDS * decoder.sample_rate)
            yield decoder
        return
    require_extra("live", "listening to a microphone")
    try:
        import sounddevice
    except OSError as error:
        raise AudioError(
            "the PortAudio library is missing. Install it, as in: apt install libportaudio2"
        ) from error
    chosen = int(device) if device and device.isdecimal() else device
    try:
        offered = sounddevice.query_devices(chosen, "input")
        microphone = Microphone(round(offered["default_samplerate"]))
        stream = sounddevice.InputStream(
            microphone.sample_rate,
            blocksize=round(BLOCK_SECONDS * microphone.sample_rate),
            device=chosen,
            # Also for a mono model: asked for one channel, a sound card may give only its left.
            channels=min(2, offered["max_input_channels"]),
            dtype="float32",
            callback=microphone.capture,
        )
    except (ValueError, sounddevice.PortAudioError) as error:
        names = [each["name"] for each in sounddevice.query_devices() if each["max_input_channels"]]
        advice = f"Choose from: {', '.join(names)}" if names else "None is connected; use --input -"
        reason = str(error).partition("\n")[0]
        raise AudioError(f"the microphone cannot be opened: {reason}. {advice}") from error
    with stream:
        yield microphone
