"""Fetch one file over a connection that cannot be trusted to last."""

import hashlib
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import tenacity

from soundscene.data.downloads.catalogue import Archive
from soundscene.errors import SoundsceneError
from soundscene.files import writing
from soundscene.progress import log
from soundscene.version import __version__

TRIES_WITHOUT_PROGRESS = 8
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 1.0, 3600.0
TIMEOUT_SECONDS = 60
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}


class _StalledError(Exception):
    def __init__(self, reason: object, retry_after: float = 0.0) -> None:
        super().__init__(str(reason))
        self.retry_after = retry_after


def fetch(
    archive: Archive,
    target: Path,
    report: Callable[[int], None],
    tries: int = TRIES_WITHOUT_PROGRESS,
) -> None:
    """`target` appears only once it is whole and verified. `report` is told the bytes so far."""
    partial = target.with_name(f"{target.name}.part")
    backoff = tenacity.wait_exponential(FIRST_WAIT_SECONDS, max=60)

    def wait(state: tenacity.RetryCallState) -> float:
        assert state.outcome is not None
        error = state.outcome.exception()
        assert isinstance(error, _StalledError)
        seconds = max(backoff(state), min(error.retry_after, LONGEST_WAIT_SECONDS))
        log.info("%s: %s. Trying again in %.0f s.", archive.file, error, seconds)
        return seconds

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_StalledError),
        stop=tenacity.stop_after_attempt(tries),
        wait=wait,
        reraise=True,
    )
    for _ in range(2):
        try:
            # A try that got further than the last is no failure, so it starts the count anew.
            while not retrying(_continue, archive, partial, report):
                pass
        except _StalledError as error:
            raise SoundsceneError(
                f"{archive.url} cannot be fetched: {error}. Repeat the command later; it resumes."
            ) from error
        with writing(target):
            if is_intact(archive, partial):
                partial.replace(target)
                return
            partial.unlink()
        log.warning("%s does not match its checksum, and was deleted.", archive.file)
    raise SoundsceneError(f"{archive.url} failed its checksum twice. Try again on another network.")


def is_intact(archive: Archive, path: Path) -> bool:
    if archive.checksum is None:
        return True
    algorithm, _, expected = archive.checksum.partition(":")
    with path.open("rb") as file:
        found = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return found.hexdigest() == expected


def _continue(archive: Archive, partial: Path, report: Callable[[int], None]) -> bool:
    """One request. True if the file is now whole, False if it only grew."""
    had = partial.stat().st_size if partial.exists() else 0
    if archive.checksum and had >= archive.bytes:
        return True
    # Without a checksum, nothing could tell whether two pieces belong together.
    offset = had if archive.checksum else 0
    with _request(archive.url, offset) as response:
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            offset = 0
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {offset}-"):
            partial.unlink(missing_ok=True)
            raise _StalledError("the server sent another part of the file")
        most = archive.bytes if archive.checksum else 4 * archive.bytes
        with writing(partial), partial.open("ab" if offset else "wb") as file:
            while (chunk := _read(response)) and file.tell() < most:
                file.write(chunk)
                report(file.tell())
            size = file.tell()
        if size >= archive.bytes if archive.checksum else chunk == b"" and not response.length:
            return True
    if size <= had or not offset:
        raise _StalledError("the connection dropped")
    return False


def _read(response: HTTPResponse) -> bytes | None:
    try:
        return response.read1(1 << 20)
    except (OSError, HTTPException):
        return None


def _request(url: str, offset: int) -> HTTPResponse:
    headers = {"User-Agent": f"soundscene/{__version__}"}
    request = Request(url, headers=headers | ({"Range": f"bytes={offset}-"} if offset else {}))
    try:
        response: HTTPResponse = urlopen(request, timeout=TIMEOUT_SECONDS)
    except HTTPError as error:
        with error:
            if error.code not in _PASSING_STATUSES:
                raise SoundsceneError(
                    f"{url} answers {error.code} {error.reason}. Check the address in a browser."
                ) from error
            raise _StalledError(error, _seconds(error.headers.get("Retry-After", ""))) from error
    except (OSError, HTTPException) as error:
        raise _StalledError(getattr(error, "reason", error)) from error
    return response


def _seconds(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except ValueError:
        return 0.0
