"""Opening a file or a pipe with FFmpeg, one link after another."""

import math
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from soundscene.audio.links import Slice, Splitter, find_links
from soundscene.audio.mp3 import has_even_frames
from soundscene.audio.pcm import Pcm
from soundscene.audio.riff import Unsized, Wav, read_wav_header
from soundscene.audio.tracks import Track
from soundscene.errors import AudioError

USUAL_BYTES_A_SECOND = 96_000
WORTH_REMEMBERING_BYTES = 16 << 20

# Only containers that hold their own audio. A playlist would open other files and addresses.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv"
)
# Without this, PyAV 18 refuses tags that are not UTF-8. PyAV 19 has no such argument, but it needs
# Python 3.12.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__[:3] == "18." else {}


class Chain:
    """The links of a file or a pipe. `seconds` is how much of it is going to be read."""

    def __init__(self, file: BinaryIO, path: Path | None, name: str, seconds: float) -> None:
        self._file, self._path, self._name, self._seconds = file, path, name, seconds
        self.can_seek = file.seekable()
        if self.can_seek and not file.seek(0, 2):
            raise AudioError(f'"{name}" is empty (0 bytes). Copy it again.')
        self._spans = _spans_of(file, path) if self.can_seek else []
        self.is_joined = len(self._spans) > 1

    def pcm(self) -> Pcm | None:
        """Its samples, if it is one ordinary WAV."""
        wav = read_wav_header(self._file) if self.can_seek and not self.is_joined else None
        return Pcm.of(self._file, wav) if wav else None

    def tracks(self) -> Generator[Track | AudioError, None, None]:
        """Each link's track, which is open until the next one is taken, or why it has none."""
        for link in self._links():
            try:
                with self._open(link) as track:
                    yield track
            except AudioError as error:
                yield error

    def _links(self) -> Iterator[Any]:
        if self.can_seek:
            return (Slice(self._file, span) for span in self._spans)
        splitter = Splitter(self._file)
        return (splitter for _ in splitter.links())

    @contextmanager
    def _open(self, link: BinaryIO) -> Iterator[Track]:
        name, wav = self._name, None
        # Stamping each packet would only slow a file that is read to its end.
        is_even_mp3 = self.can_seek and self._seconds < math.inf and has_even_frames(link)
        if self.can_seek:
            wav = read_wav_header(link)
            link.seek(0)
        try:
            container = self._container(link, wav, is_even_mp3)
        except av.FFmpegError as error:
            raise AudioError(
                f'"{name}" is not audio in a known format, or is cut off before its sound. '
                "Copy or export it again."
            ) from error
        with container:
            if not container.streams.audio:
                raise AudioError(f'"{name}" has no sound track. Choose a file with one.')
            track = Track(container, wav, can_seek=self.can_seek, is_even_mp3=is_even_mp3)
            if track.first is None:
                raise AudioError(f'"{name}" holds no sound that can be decoded. Copy it again.')
            yield track

    def _container(self, link: BinaryIO, wav: Wav | None, is_even_mp3: bool) -> InputContainer:
        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
        target: Any = link
        if not self.can_seek:
            # A live stream must not be held back for seconds, only to be measured.
            options |= {"probesize": "32768", "analyzeduration": "100000"}
        elif self._path and not self.is_joined:
            # Without the prefix, a colon in the name would read as a protocol.
            target = f"file:{self._path.absolute()}"
        if wav:
            options |= {"max_size": str(_packet_bytes(wav, self._seconds)), "probesize": "32"}
            if wav.real_bytes != wav.declared_bytes:
                target, options["ignore_length"] = Unsized(link, wav), "1"
        elif is_even_mp3:
            options["fflags"] = "+fastseek"
        kind = "wav" if wav else None
        container: InputContainer = av.open(
            target, "r", kind, container_options=options, buffer_size=1 << 18, **_ANY_TAGS
        )
        return container


def _spans_of(file: BinaryIO, path: Path | None) -> list[range]:
    if path is None or (status := os.fstat(file.fileno())).st_size < WORTH_REMEMBERING_BYTES:
        return find_links(file)
    return _remembered_spans(path.absolute(), status.st_ino, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=256)
def _remembered_spans(path: Path, *version: int) -> list[range]:
    """A player opens one file again and again, and an MP3 must be searched from end to end."""
    with path.open("rb") as file:
        return find_links(file)


def _packet_bytes(wav: Wav, seconds: float) -> int:
    wanted = int(min(wav.real_bytes, seconds * USUAL_BYTES_A_SECOND))
    # Each packet has a fixed cost, and FFmpeg tries every format on the first one of 16-bit
    # audio, at a cost that grows with its size. The sum is least near the root of the bytes.
    best = math.isqrt(500 * wanted) if wav.sample_bits == 16 else wanted
    return min(max(best, 4096), 1 << 18)
