"""Who may call the server and how much they may send, decided before a body is read."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

RETRY_SECONDS = 2
# A client that stops sending must not keep its place for ever.
STALLED_SECONDS = 30
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


@dataclass(frozen=True)
class Limits:
    upload_bytes: int
    audio_seconds: float
    requests: int


@dataclass(frozen=True)
class Access:
    """`hosts` are the names that a request may be addressed to; `None` allows any."""

    hosts: frozenset[str] | None
    token: str | None


class Guard:
    def __init__(self, app: ASGIApp, access: Access, limits: Limits) -> None:
        self.app, self.access, self.limits = app, access, limits
        self.uploads = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        is_upload = scope["method"] == "POST"
        if refusal := self._refusal(scope["path"], Headers(scope=scope), is_upload):
            response = JSONResponse(
                {"detail": refusal.detail}, refusal.status_code, refusal.headers
            )
            await response(scope, receive, send_protected)
            return
        self.uploads += is_upload
        try:
            await self.app(scope, self._limited(receive), send_protected)
        finally:
            self.uploads -= is_upload

    def _refusal(self, path: str, headers: Headers, is_upload: bool) -> HTTPException | None:
        host, origin, token = headers.get("host", ""), headers.get("origin"), self.access.token
        # A web page can reach loopback from its own site, or by pointing its name at it.
        if self.access.hosts is not None:
            if _host_name(host) not in self.access.hosts:
                return HTTPException(
                    403, "This server answers only to localhost. See --allow-host."
                )
            if origin is not None and origin.partition("://")[2].lower() != host.lower():
                return HTTPException(403, "Pages of other sites may not call this server.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if token and path.startswith("/v1/"):
            is_right = secrets.compare_digest(given.encode("latin-1"), token.encode())
            if scheme.lower() != "bearer" or not is_right:
                message = "Send the token, as the header Authorization: Bearer TOKEN."
                return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > self.limits.upload_bytes:
            return self._too_large()
        if is_upload and self.uploads >= self.limits.requests:
            message = "The server is busy. Try again in a moment."
            return HTTPException(503, message, {"Retry-After": str(RETRY_SECONDS)})
        return None

    def _too_large(self) -> HTTPException:
        megabytes = self.limits.upload_bytes >> 20
        return HTTPException(413, f"The upload is over the limit of {megabytes:,} MB. Split it up.")

    def _limited(self, receive: Receive) -> Receive:
        received = 0

        async def receive_counted() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout(STALLED_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The upload stalled. Send it again.") from None
            received += len(message.get("body", b""))
            if received > self.limits.upload_bytes:
                raise self._too_large()
            return message

        return receive_counted


def _host_name(header: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{header}").hostname
    return None
