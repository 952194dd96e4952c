"""Who may call the server, how much they may send, and how long they may take over it."""

import asyncio
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from soundscene.server.failures import reply_to, unavailable

# A slow client must not keep its place: in every so many seconds, it has to send so many bytes.
PACE_SECONDS, PACE_BYTES = 30, 256 << 10
MOST_UPLOAD_SECONDS = 3600
# A request with a header that starts like one of these has come through a proxy.
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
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
    """`hosts` are the names that a request may be addressed to; `None` allows any.

    The paths that start as one of `guarded` need the token, or one of `tickets`, which serve once.
    """

    hosts: frozenset[str] | None
    token: str | None
    guarded: tuple[str, ...] = ("/v1/",)
    tickets: list[str] = field(default_factory=list)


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

        try:
            self._check_access(scope["path"], Headers(scope=scope))
            await self._admit(scope, receive, send_protected)
        # uvicorn cancels the requests that outlast a shutdown, and would answer them with 500.
        except (Exception, asyncio.CancelledError) as error:
            await reply_to(error)(scope, receive, send_protected)

    def _check_access(self, path: str, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        # A web page can reach loopback from its own site, or by pointing its name at it.
        if self.access.hosts is not None:
            if _host_name(host) not in self.access.hosts:
                raise HTTPException(403, "Call this server localhost, or see serve --allow-host.")
            if origin is not None and origin.partition("://")[2].lower() != host.lower():
                raise HTTPException(403, "Pages of other sites may not call this server.")
        if not path.startswith(self.access.guarded):
            return
        if ticket := next((each for each in self.access.tickets if _bears(headers, each)), None):
            self.access.tickets.remove(ticket)
        elif self.access.token:
            if not _bears(headers, self.access.token):
                message = "Send the token, as the header Authorization: Bearer TOKEN."
                raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        elif any(name.startswith(_PROXY_HEADERS) for name in headers):
            message = "Behind a proxy, this server needs a token. Start it with --allow-host."
            raise HTTPException(403, message)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        if float(Headers(scope=scope).get("content-length", 0)) > self.limits.upload_bytes:
            raise self._too_large()
        is_upload = scope["method"] == "POST"
        if is_upload and self.uploads >= self.limits.requests:
            raise unavailable("The server is busy.")
        self.uploads += is_upload
        try:
            await self.app(scope, self._limited(receive), send)
        finally:
            self.uploads -= is_upload

    def _too_large(self) -> HTTPException:
        megabytes = self.limits.upload_bytes >> 20
        return HTTPException(413, f"The upload is over the limit of {megabytes:,} MB. Split it up.")

    def _limited(self, receive: Receive) -> Receive:
        now = asyncio.get_running_loop().time
        deadline, last_deadline = now() + PACE_SECONDS, now() + MOST_UPLOAD_SECONDS
        received, next_mark, is_complete = 0, PACE_BYTES, False

        async def receive_limited() -> Message:
            nonlocal deadline, received, next_mark, is_complete
            try:
                # After the body, all that can come is word that the client has left.
                async with asyncio.timeout_at(None if is_complete else deadline):
                    message = await receive()
            except TimeoutError:
                detail = "The upload is too slow. Send it again, or split it up."
                raise HTTPException(408, detail, {"Connection": "close"}) from None
            received += len(message.get("body", b""))
            is_complete = not message.get("more_body")
            if received > self.limits.upload_bytes:
                raise self._too_large()
            if received >= next_mark:
                deadline = min(now() + PACE_SECONDS, last_deadline)
                next_mark = received + PACE_BYTES
            return message

        return receive_limited


def _bears(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    is_right = secrets.compare_digest(given.encode("latin-1"), os.fsencode(token))
    return scheme.lower() == "bearer" and is_right


def _host_name(header: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{header}").hostname
    return None
