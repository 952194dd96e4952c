"""Opening a file or a pipe with FFmpeg, one link after another."""

import math
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from soundscene.audio.links import Slice, Splitter, find_links
from soundscene.audio.riff import Unsized, Wav, read_wav_header
from soundscene.audio.tracks import Track
from soundscene.errors import AudioError

USUAL_BYTES_A_SECOND = 96_000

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
        self._spans = find_links(file) if self.can_seek else []
        self.is_joined = len(self._spans) > 1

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
        if self.can_seek:
            wav = read_wav_header(link)
            link.seek(0)
        try:
            container = self._container(link, wav)
        except av.FFmpegError as error:
            raise AudioError(
                f'"{name}" is not audio in a known format, or is cut off before its sound. '
                "Copy or export it again."
            ) from error
        with container:
            if not container.streams.audio:
                raise AudioError(f'"{name}" has no sound track. Choose a file with one.')
            track = Track(container, wav, can_seek=self.can_seek)
            if track.first is None:
                raise AudioError(f'"{name}" holds no sound that can be decoded. Copy it again.')
            yield track

    def _container(self, link: BinaryIO, wav: Wav | None) -> InputContainer:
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
        kind = "wav" if wav else None
        container: InputContainer = av.open(
            target, "r", kind, container_options=options, buffer_size=1 << 18, **_ANY_TAGS
        )
        return container


def _packet_bytes(wav: Wav, seconds: float) -> int:
    wanted = int(min(wav.real_bytes, seconds * USUAL_BYTES_A_SECOND))
    # Each packet has a fixed cost, and FFmpeg tries every format on the first one of 16-bit
    # audio, at a cost that grows with its size. The sum is least near the root of the bytes.
    best = math.isqrt(500 * wanted) if wav.sample_bits == 16 else wanted
    return min(max(best, 4096), 1 << 18)
