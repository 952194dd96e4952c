"""A connection that is closed when its client is slow to make a request."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEADER_SECONDS = 30


class Connection(HttpToolsProtocol):
    """uvicorn would wait for ever for headers, and for the rest of a body that was refused."""

    _timer: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._timer.cancel()
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._timer.cancel()

    def _start_timer(self) -> None:
        # `shutdown` lets a request that has its headers in by then go on to its reply.
        self._timer = self.loop.call_later(HEADER_SECONDS, self.shutdown)
