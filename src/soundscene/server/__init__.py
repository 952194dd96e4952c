"""A model behind HTTP: an API, and a page for people."""

import ipaddress
import os
import secrets
import socket
from collections.abc import Mapping, Sequence
from threading import Timer

import uvicorn
from starlette.types import ASGIApp

from soundscene.errors import SoundsceneError
from soundscene.model.classifier import Model
from soundscene.progress import log
from soundscene.server.app import create_app
from soundscene.server.connection import Connection
from soundscene.server.guard import Access, Limits

__all__ = ["Access", "Limits", "create_app", "serve"]

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
# After a signal: for requests to finish, and then for the work on the others to end.
FINISH_SECONDS, ABANDON_SECONDS = 10, 3


def serve(
    model: Model,
    least: Mapping[str, float],
    host: str,
    port: int,
    token: str | None,
    proxies: Sequence[str],
    limits: Limits,
) -> None:
    """Run until a signal comes, and then give the requests in flight a while to finish.

    `least` holds the thresholds for requests that give none.
    """
    model.decision(threshold=least)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SoundsceneError(
            f"cannot listen on {host}, port {port}: {error.strerror}. Try another --host or --port."
        ) from error
    with listener:
        # asyncio sets this only on its own listeners. Without it, each reply waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address, port = listener.getsockname()[:2]
        is_loopback = ipaddress.ip_address(address).is_loopback
        is_for_others = not is_loopback or bool(proxies)
        made_up = secrets.token_urlsafe(24) if is_for_others and not token else None
        names = {name.lower() for name in (*LOOPBACK_NAMES, host, address, *proxies)}
        access = Access(frozenset(names) if is_loopback else None, token or made_up)
        app = create_app(model, access, limits, least)
        # After a "#", the token reaches the page but no server's log.
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
        log.info("Serving at %s%s (Ctrl-C stops)", url, f"#token={made_up}" if made_up else "")
        _run(app, listener)


def _run(app: ASGIApp, listener: socket.socket) -> None:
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
