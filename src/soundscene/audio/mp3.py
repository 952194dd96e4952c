"""MP3s in which a time follows from a place in the file, so that a seek need not read up to it."""

import io
import re
from typing import Any, BinaryIO

# Of "Info", LAME's mark of a constant bit rate, with the counts of frames and of bytes.
_INFO = re.compile(rb"\xff.{12,37}Info\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
_ID3_HEADER_BYTES, _ID3_V1_BYTES = 10, 128


def has_even_frames(file: BinaryIO) -> bool:
    """Its bit rate is constant, and it has lost and gained nothing since it was written."""
    file.seek(0)
    head, start = file.read(_ID3_HEADER_BYTES), 0
    if head.startswith(b"ID3"):
        # The tag's size has seven bits to a byte.
        start = _ID3_HEADER_BYTES + sum(byte << 7 * at for at, byte in enumerate(head[:5:-1]))
    file.seek(start)
    info, size = _INFO.match(file.read(64)), file.seek(0, io.SEEK_END)
    file.seek(0)
    return info is not None and size - start - int.from_bytes(info[1]) in (0, _ID3_V1_BYTES)


class EvenFrames:
    """Stamps packets by their place. After a quick seek, FFmpeg's own stamps may be a frame off."""

    def __init__(self) -> None:
        self._first: tuple[int, int] | None = None

    def stamp(self, packet: Any) -> Any:
        bit_rate = packet.stream.codec_context.bit_rate
        if bit_rate and packet.duration and packet.pos is not None:
            place, time = self._first = self._first or (packet.pos, packet.pts)
            frame_bytes = float(bit_rate * packet.duration * packet.time_base / 8)
            packet.pts = packet.dts = (
                time + round((packet.pos - place) / frame_bytes) * packet.duration
            )
        return packet
