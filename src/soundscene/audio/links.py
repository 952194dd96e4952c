"""The links of a chain: whole files that were joined end to end, each with its own header.

Radio streams and `cat` make such chains. FFmpeg stops at the second header, or garbles what
follows it, so each link is opened as a file of its own. An ordinary file is one link.
"""

import io
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO

# HTTP Live Streaming puts a tag of Apple's between the pieces of one unbroken stream.
_ID3_TAG = rb"ID3[\x02-\x04]\0.[\0-\x7f]{4}(?!PRIV.{6}com\.apple)[A-Z\0]{2}.{17}"
# For the first bytes of each kind of file, a pattern of its header that sound will not hit.
_HEADERS = {
    b"OggS": rb"OggS\0\x02\0{8}",
    b"fLaC": rb"fLaC[\0\x80]\0\0\x22",
    b"RIFF": rb"RIFF.{4}WAVE",
    b"\x1aE\xdf\xa3": rb"\x1aE\xdf\xa3.{1,8}B\x86\x81\x01",
    b"FORM": rb"FORM.{4}AIF[FC]",
    b"#!AMR": rb"#!AMR(-WB)?\n",
    b"FLV": rb"FLV\x01.\0\0\0\x09",
    b"ID3": _ID3_TAG,
    b"\xff": _ID3_TAG,
}
LONGEST_HEADER_BYTES = 32
# An Ogg file with several tracks starts with a header for each of them.
SHORTEST_LINK_BYTES = 200
READ_BYTES = 1 << 18
PROBE_BYTES, PROBE_GROWTH = 1 << 16, 1.4


class Slice(io.RawIOBase):
    """Some bytes of a file, as a file. It keeps its own place, so that several can share one."""

    def __init__(self, file: BinaryIO, span: range) -> None:
        self._file, self._span, self._position = file, span, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max((0, self._position, len(self._span))[whence] + offset, 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = max(len(self._span) - self._position, 0)
        self._file.seek(self._span.start + min(self._position, len(self._span)))
        content = self._file.read(left if size < 0 else min(size, left))
        self._position += len(content)
        return content


class Splitter(io.RawIOBase):
    """Reads a stream once, and seems to end wherever a link does."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._held, self._has_ended = stream, b"", False
        self._link_bytes = 0
        self._fill()
        self._header = _header_like(self._held)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        self._fill()
        earliest = max(SHORTEST_LINK_BYTES - self._link_bytes, 0)
        if self._header and (found := self._header.search(self._held, earliest)):
            ready = found.start()
        else:
            # The last bytes may be the beginning of a header.
            ready = len(self._held) - (0 if self._has_ended else LONGEST_HEADER_BYTES)
        count = ready if size < 0 else min(size, ready)
        content, self._held = self._held[:count], self._held[count:]
        self._link_bytes += count
        return content

    def links(self) -> Iterator[int]:
        """Move to each link in turn, and give its offset. What was left unread is passed over."""
        offset = 0
        while True:
            yield offset
            while self.read():
                pass
            if not self._held:
                return
            offset, self._link_bytes = offset + self._link_bytes, 0

    def _fill(self) -> None:
        while len(self._held) <= LONGEST_HEADER_BYTES and not self._has_ended:
            more = self._stream.read(READ_BYTES)
            self._held, self._has_ended = self._held + more, not more


def find_links(file: BinaryIO) -> list[range]:
    """The bytes of each link of a file that can seek."""
    size, starts = file.seek(0, io.SEEK_END), [0]
    if _may_be_chain(file, size):
        file.seek(0)
        starts = list(Splitter(file).links())
    return [range(start, end) for start, end in pairwise([*starts, size])]


def _header_like(head: bytes) -> re.Pattern[bytes] | None:
    patterns = (pattern for magic, pattern in _HEADERS.items() if head.startswith(magic))
    return next((re.compile(pattern, re.DOTALL) for pattern in patterns), None)


def _may_be_chain(file: BinaryIO, size: int) -> bool:
    """A few short reads, which spare ordinary files a search through all of their bytes."""
    head = _read_at(file, 0, 128)
    if (header := _header_like(head)) is None:
        return False
    if head.startswith((b"RIFF", b"FORM")):
        stated_end = 8 + int.from_bytes(head[4:8], "little" if head[:4] == b"RIFF" else "big")
        return bool(header.search(_read_at(file, stated_end, LONGEST_HEADER_BYTES)))
    if head.startswith(b"OggS"):
        # A page has its track's serial number, and then its own number.
        numbered_page = rb"OggS\0.{9}" + re.escape(head[14:18]) + rb"(.{4})"
        pages = _probe(file, range(size), header, numbered_page)
        return not _count_up([number[::-1] for number in pages])
    if head.startswith(b"fLaC"):
        return not _count_up(_flac_frame_numbers(file, size, header))
    if segment := re.search(rb"\x18\x53\x80\x67\x01(.{7})", head, re.DOTALL):
        return segment.end() + int.from_bytes(segment[1]) != size  # Matroska states its size.
    return True


def _flac_frame_numbers(file: BinaryIO, size: int, header: re.Pattern[bytes]) -> list[bytes]:
    """The numbers are coded like UTF-8, so they sort as bytes. See RFC 9639, sections 8 and 9."""
    start, is_last_block = len(b"fLaC"), False
    while not is_last_block:
        block = _read_at(file, start, 4)
        if len(block) < 4 or not any(block):
            return []
        start, is_last_block = start + 4 + int.from_bytes(block[1:]), block[0] >= 0x80
    # Frames start alike, but for the half of their fourth byte that says how channels are coded.
    head = _read_at(file, start, 4).ljust(4)
    fourth_bytes = bytes(range(head[3] & 0xF, 0x100, 0x10))
    numbered_frame = b"%b[%b](.{6})" % (re.escape(head[:3]), re.escape(fourth_bytes))
    return _probe(file, range(start, size), header, numbered_frame)


def _probe(file: BinaryIO, span: range, header: re.Pattern[bytes], numbered: bytes) -> list[bytes]:
    """The numbers found at several places, or none if one place has none or has a new header.

    The places thin out gradually, so that the count is seen to restart after a link of any length.
    """
    offsets = [SHORTEST_LINK_BYTES]
    while offsets[-1] < (last := len(span) - PROBE_BYTES):
        offsets.append(min(max(round(offsets[-1] * PROBE_GROWTH), offsets[-1] + PROBE_BYTES), last))
    numbers = []
    for offset in offsets:
        window = _read_at(file, span.start + offset, PROBE_BYTES)
        if header.search(window) or not (found := re.search(numbered, window, re.DOTALL)):
            return []
        numbers.append(found[1])
    return numbers


def _count_up(numbers: list[bytes]) -> bool:
    return bool(numbers) and numbers == sorted(numbers)


def _read_at(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)
