"""Take a port, and run an app on it until a signal comes."""

import os
import socket
from threading import Timer

import uvicorn
from starlette.types import ASGIApp

from soundscene.errors import SoundsceneError
from soundscene.server.connection import Connection

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
# After a signal: for requests to finish, and then for the work on the others to end.
FINISH_SECONDS, ABANDON_SECONDS = 10, 3


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SoundsceneError(
            f"cannot listen on {host}, port {port}: {error.strerror}. Try another --port."
        ) from error
    # asyncio sets this only on its own listeners. Without it, each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        lifespan="off",
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=FINISH_SECONDS,
    )
    try:
        uvicorn.Server(config).run([listener])
    finally:
        # Python waits for its threads as it exits, and one may be in a step that cannot be stopped.
        last_resort = Timer(ABANDON_SECONDS, os._exit, [1])
        last_resort.daemon = True
        last_resort.start()
