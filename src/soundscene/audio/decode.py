"""Any recording as a stream of float32 blocks, through FFmpeg."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from soundscene.arrays import Floats
from soundscene.audio.riff import Unsized, Wav, read_wav_header
from soundscene.audio.samples import check_channels, checked_rate, to_float
from soundscene.audio.sources import BLOCK_SAMPLES, MemorySource
from soundscene.audio.timing import timed_frames
from soundscene.errors import AudioError
from soundscene.files import PathLike
from soundscene.progress import log

# Lossy decoders need a run-up after a seek.
SEEK_LEAD_SECONDS = 0.5
USUAL_BYTES_A_SECOND = 96_000

# Only containers that hold their own audio. A playlist would open other files and addresses.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv"
)
_SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}


@dataclass
class Decoder:
    """An open recording, or the part of it from `start` to `end` seconds."""

    name: str
    container: InputContainer
    stream: AudioStream
    wav: Wav | None
    start: float
    end: float | None
    damage: list[str] = field(default_factory=list)
    block_samples: int = BLOCK_SAMPLES

    def __post_init__(self) -> None:
        self._frames = timed_frames(self.container, self.stream, self.damage)
        if (first := next(self._frames, None)) is None:
            raise AudioError(f'"{self.name}" holds no sound that can be decoded. Copy it again.')
        # The header may be wrong about these, as in HE-AAC. The first frame is not.
        self._first = first[1]
        self.sample_rate = checked_rate(self._first.sample_rate, f'"{self.name}"')
        self.positions = tuple(channel.name for channel in self._first.layout.channels)
        check_channels(len(self.positions), f'"{self.name}"')
        self.codec: str = self.stream.codec_context.codec.canonical_name

    @property
    def tags(self) -> dict[str, str]:
        """The container's and the stream's, with their keys in lower case."""
        found = {**self.container.metadata, **self.stream.metadata}
        return {key.lower(): value for key, value in found.items()}

    @property
    def stated_seconds(self) -> float | None:
        """The length by the header, which may be wrong."""
        if self.wav and self.wav.real_samples is not None:
            return self.wav.real_samples / self.sample_rate
        return self.container.duration / av.time_base if self.container.duration else None

    def blocks(self) -> Iterator[Floats]:
        first = round(self.start * self.sample_rate)
        ends = [self.wav.real_samples if self.wav else None]
        ends.append(None if self.end is None else round(self.end * self.sample_rate))
        last = min((end for end in ends if end is not None), default=1 << 62)
        is_empty, reached = True, 0
        for position, block in self._positioned_blocks(min(self.block_samples, last - first + 1)):
            reached = position + block.shape[1]
            wanted = block[:, max(first - position, 0) : max(last - position, 0)]
            if wanted.size:
                is_empty = False
                yield wanted
            if reached >= last:
                break
        if is_empty:
            raise AudioError(f'"{self.name}" has no sound after {self.start:g} s. Check the times.')
        if self.end is None or reached < last:
            self._check_end(reached / self.sample_rate)

    def in_memory(self) -> MemorySource:
        samples = np.concatenate(list(self.blocks()), axis=1)
        return MemorySource(samples, self.sample_rate, self.positions)

    def _check_end(self, seconds: float) -> None:
        # Only these containers state a length that is counted, not guessed from the bit rate.
        is_counted = self.container.format.name.split(",")[0] in ("flac", "mov", "aiff")
        stated = float((self.stream.duration or 0) * (self.stream.time_base or 0))
        is_short = is_counted and seconds < 0.99 * stated - 0.25
        if self.wav:
            # A card that fails in mid-read also ends before the bytes that it lists.
            present = (self.wav.real_samples or 0) / self.sample_rate
            is_short = self.wav.is_cut_off or seconds < present - 0.25
        if is_short:
            self.damage.append(f"is cut off after {seconds:.2f} s")

    def _positioned_blocks(self, size: int) -> Iterator[tuple[int, Floats]]:
        # Small frames are gathered in C, because converting each one costs more than decoding it.
        queue, position = av.AudioFifo(), 0
        for index, frame in self._frames_from_start():
            if index != position + queue.samples:
                if queue.samples:
                    yield position, (block := self._drain(queue))
                    position += block.shape[1]
                position = max(position, round(self.start * self.sample_rate) - size)
                for silent in range(position, index, size):
                    shape = (len(self.positions), min(size, index - silent))
                    yield silent, np.zeros(shape, np.float32)
                position = index
            frame.pts = None
            queue.write(frame)
            if queue.samples >= size:
                yield position, (block := self._drain(queue))
                position += block.shape[1]
        if queue.samples:
            yield position, self._drain(queue)

    def _frames_from_start(self) -> Iterator[tuple[int, av.AudioFrame]]:
        time_base = self.stream.time_base
        if self.start <= 2 * SEEK_LEAD_SECONDS or not time_base or self._first.pts is None:
            return chain([(0, self._first)], self._frames)
        target = self._first.pts + int((self.start - SEEK_LEAD_SECONDS) / time_base)
        try:
            self.container.seek(target, stream=self.stream)
        except av.FFmpegError:
            return chain([(0, self._first)], self._frames)
        return timed_frames(self.container, self.stream, self.damage, first=self._first)

    def _drain(self, queue: av.AudioFifo) -> Floats:
        frame = queue.read()
        assert frame is not None
        kind, channels = _SAMPLE_TYPES[frame.format.packed.name], len(self.positions)
        planes: Sequence[Any] = frame.planes
        if frame.format.is_planar:
            raw = np.stack([np.frombuffer(plane, kind, frame.samples) for plane in planes])
        else:
            raw = np.frombuffer(planes[0], kind, frame.samples * channels)
            raw = raw.reshape(-1, channels).T
        return to_float(raw, f'"{self.name}"')


@contextmanager
def open_decoder(
    file: Path | BinaryIO, *, start: float = 0.0, end: float | None = None, name: str | None = None
) -> Iterator[Decoder]:
    name = name or str(file)
    with ExitStack() as resources:
        try:
            wav = _read_header(file, name)
            seconds = math.inf if end is None else end - start
            container = resources.enter_context(_open_container(file, wav, seconds, resources))
        except OSError as error:
            raise AudioError(f'"{name}" cannot be read: {error.strerror}. Check it.') from error
        except av.FFmpegError as error:
            raise AudioError(
                f'"{name}" is not audio in a known format, or is cut off before its sound. '
                "Copy or export it again."
            ) from error
        if not container.streams.audio:
            raise AudioError(f'"{name}" has no sound track. Choose a file with one.')
        yield Decoder(name, container, container.streams.audio[0], wav, start, end)


def _open_container(
    file: Path | BinaryIO, wav: Wav | None, seconds: float, resources: ExitStack
) -> InputContainer:
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    # Without the prefix, a colon in the name would read as a protocol.
    target: Any = f"file:{file.absolute()}" if isinstance(file, Path) else file
    if wav:
        packet = int(min(wav.real_bytes, seconds * USUAL_BYTES_A_SECOND))
        # Each packet has a fixed cost, and FFmpeg tries every format on the first one of 16-bit
        # audio, at a cost that grows with its size. The sum is least near the root of the bytes.
        packet = math.isqrt(500 * packet) if wav.sample_bits == 16 else packet
        options |= {"max_size": str(min(max(packet, 4096), 1 << 18)), "probesize": "32"}
        if wav.real_bytes != wav.declared_bytes:
            opened = resources.enter_context(file.open("rb")) if isinstance(file, Path) else file
            target, options["ignore_length"] = Unsized(opened, wav), "1"
    elif not isinstance(file, Path) and not file.seekable():
        # A live stream must not be held back for seconds, only to be measured.
        options |= {"probesize": "32768", "analyzeduration": "100000"}
    kind = "wav" if wav else None
    container: InputContainer = av.open(
        target, "r", kind, container_options=options, metadata_errors="ignore", buffer_size=1 << 18
    )
    return container


def _read_header(file: Path | BinaryIO, name: str) -> Wav | None:
    if isinstance(file, Path):
        if not file.exists():
            raise AudioError(f'"{name}" does not exist. Check the path.')
        if file.is_dir():
            raise AudioError(f'"{name}" is a folder. Give one recording.')
        if not file.is_file():
            return None
        with file.open("rb") as opened:
            return _read_header(opened, name)
    if not file.seekable():
        return None
    if not file.seek(0, 2):
        raise AudioError(f'"{name}" is empty (0 bytes). Copy it again.')
    wav = read_wav_header(file)
    file.seek(0)
    return wav


def read_audio(
    path: PathLike, *, start: float = 0.0, end: float | None = None
) -> tuple[Floats, int]:
    """Decode a recording to float32 `[channels, samples]`, and give its sample rate."""
    if not 0 <= start < (float("inf") if end is None else end):
        raise AudioError(f"start ({start}) must be at least 0, and before end ({end}).")
    with open_decoder(Path(path), start=start, end=end) as decoder:
        samples = decoder.in_memory().samples
    warn_of_damage(decoder.name, decoder.damage)
    return samples, decoder.sample_rate


def warn_of_damage(name: str, damage: list[str] | tuple[str, ...]) -> None:
    if damage:
        more = f" (and in {len(damage) - 3} more places)" if len(damage) > 3 else ""
        log.warning('"%s" %s%s. The rest was used.', name, " and ".join(damage[:3]), more)
