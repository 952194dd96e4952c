"""Excerpts that carry their source and time inside them, as GUANO metadata."""

import io
import re
import struct
from datetime import timedelta
from pathlib import Path

from soundscene.arrays import Floats
from soundscene.audio.clock import Clock
from soundscene.audio.encode import encode
from soundscene.audio.riff import Wav
from soundscene.errors import printable
from soundscene.files import replacing

_SOURCE = "soundscene|Source"
# The start and end of an excerpt in its source, in seconds.
Times = tuple[float, float]


def write_excerpt(
    path: Path, samples: Floats, sample_rate: int, source: str, times: Times, clock: Clock | None
) -> None:
    """`clock` is the source's."""
    fields = {"GUANO|Version": "1.0", _SOURCE: f"{times[0]:.3f} to {times[1]:.3f} s of {source}"}
    if clock:
        time = clock.start + timedelta(seconds=times[0])
        fields |= {"Timestamp": time.isoformat(), "Serial": clock.recorder}
    lines = (f"{key}: {printable(value)}\n" for key, value in fields.items())
    note = "".join(lines).encode(errors="replace")
    note += b" " * (len(note) % 2)
    audio = io.BytesIO()
    encode(audio, [samples], sample_rate, "wav")
    body = audio.getvalue()[8:] + b"guan" + struct.pack("<I", len(note)) + note
    with replacing(path) as draft:
        draft.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


def read_origin(wav: Wav | None) -> tuple[str, Times] | None:
    """The recording that a file was cut from, and where, if it says so."""
    note = wav.chunks.get(b"guan", b"").decode(errors="replace") if wav else ""
    match = re.search(rf"{re.escape(_SOURCE)}: (\d+\.\d+) to (\d+\.\d+) s of (.+)", note)
    return (match[3], (float(match[1]), float(match[2]))) if match else None
