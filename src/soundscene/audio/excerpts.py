"""Excerpts that carry their source and time inside them, as GUANO metadata."""

import io
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from soundscene.arrays import Floats
from soundscene.audio.clock import Clock
from soundscene.audio.encode import encode
from soundscene.audio.riff import Wav
from soundscene.errors import printable
from soundscene.files import replacing

_SOURCE = "soundscene|Source"


@dataclass(frozen=True)
class Origin:
    """The identity of the recording that an excerpt was cut from, and where, in seconds."""

    identity: str
    start: float
    end: float


def write_excerpt(
    path: Path, samples: Floats, sample_rate: int, origin: Origin, clock: Clock
) -> None:
    """`clock` is the excerpt's own."""
    source = f"{origin.start:.3f} to {origin.end:.3f} s of {origin.identity}"
    fields = {"GUANO|Version": "1.0", _SOURCE: source}
    if clock.start:
        fields |= {"Timestamp": clock.start.isoformat(), "Serial": clock.recorder}
    lines = (f"{key}: {printable(value)}\n" for key, value in fields.items())
    note = "".join(lines).encode(errors="replace")
    note += b" " * (len(note) % 2)
    audio = io.BytesIO()
    encode(audio, [samples], sample_rate, "wav")
    body = audio.getvalue()[8:] + b"guan" + struct.pack("<I", len(note)) + note
    with replacing(path) as draft:
        draft.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


def read_origin(wav: Wav | None) -> Origin | None:
    note = wav.chunks.get(b"guan", b"").decode(errors="replace") if wav else ""
    match = re.search(rf"{re.escape(_SOURCE)}: (\d+\.\d+) to (\d+\.\d+) s of (.+)", note)
    return Origin(match[3], float(match[1]), float(match[2])) if match else None
