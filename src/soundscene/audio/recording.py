"""The one record of a file's identity, recorder and clock."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from soundscene.audio.clock import Clock, read_clock, recorder_folder
from soundscene.audio.decode import Decoder, open_decoder
from soundscene.audio.excerpts import Origin, read_origin
from soundscene.files import digest


@dataclass(frozen=True)
class Recording:
    """What is known of a file apart from its sound. An excerpt from `sample` has an `origin`."""

    path: Path
    clock: Clock
    origin: Origin | None = None
    known_identity: str | None = None

    @classmethod
    def of(cls, path: Path, decoder: Decoder) -> "Recording":
        return cls(path, read_clock(path, decoder.wav, decoder.tags), read_origin(decoder.wav))

    @classmethod
    def named(cls, path: Path) -> "Recording":
        """As much as the name alone tells, for a file that is not at hand."""
        return cls(path, read_clock(path))

    @property
    def recorder(self) -> str:
        """A recorder that does not name itself is known by its folder."""
        return self.clock.recorder or recorder_folder(self.path).name or "recorder"

    @cached_property
    def identity(self) -> str:
        """Stays the same when the file is moved or copied. Excerpts store it: never change it."""
        if self.known_identity:
            return self.known_identity
        # FFmpeg's packets decide where the first block ends.
        with open_decoder(self.path, through_ffmpeg=True) as decoder:
            return f"{self.path.name} {digest(next(decoder.blocks()).tobytes())[:8]}"

    def time_at(self, seconds: float) -> datetime | None:
        return self.clock.start and self.clock.start + timedelta(seconds=seconds)
