"""Uploads that the page of `serve` still shows. They have no name on the disk, and do not last."""

import io
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock, Thread
from typing import BinaryIO

from fastapi import HTTPException, UploadFile

from soundscene.audio.decode import Decoder, open_decoder

IDLE_SECONDS, SWEEP_SECONDS = 900, 30
MOST_KEPT = 64


@dataclass
class _Kept:
    file: BinaryIO
    name: str
    size: int
    used: float = field(default_factory=time.monotonic)
    # Its readers would move each other's place in the file.
    reading: Lock = field(default_factory=Lock)


class KeptUploads:
    """Past `most_bytes` in all, the least recently used go. The page then sends them again."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes, self._lock = most_bytes, Lock()
        self._kept: dict[str, _Kept] = {}
        Thread(target=self._sweep, daemon=True).start()

    def keep(self, upload: UploadFile, name: str) -> str:
        """Gives its id, which cannot be guessed."""
        # The request closes whatever file its upload has at the end.
        file, upload.file = upload.file, io.BytesIO()
        with self._lock:
            self._kept[recording := secrets.token_urlsafe(18)] = _Kept(file, name, upload.size or 0)
        self._drop_old()
        return recording

    def drop(self, recording: str) -> None:
        with self._lock:
            kept = self._kept.pop(recording, None)
        if kept:
            with kept.reading:
                kept.file.close()

    @contextmanager
    def open(self, recording: str, start: float, end: float) -> Iterator[Decoder]:
        gone = HTTPException(404, "This recording is no longer kept. Send it again.")
        if (kept := self._kept.get(recording)) is None:
            raise gone
        with kept.reading:
            if kept.file.closed:
                raise gone
            kept.used = time.monotonic()
            kept.file.seek(0)
            with open_decoder(kept.file, start=start, end=end, name=kept.name) as decoder:
                yield decoder

    def _drop_old(self) -> None:
        with self._lock:
            latest_first = sorted(self._kept.items(), key=lambda item: -item[1].used)
        size = 0
        for count, (recording, kept) in enumerate(latest_first):
            is_idle = time.monotonic() - kept.used > IDLE_SECONDS
            if is_idle or count >= MOST_KEPT or (size := size + kept.size) > self._most_bytes:
                self.drop(recording)

    def _sweep(self) -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            self._drop_old()
