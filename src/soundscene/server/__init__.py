"""A model behind HTTP: an API, and a page for people."""

import ipaddress
import secrets
import socket
from collections.abc import Sequence

import uvicorn

from soundscene.errors import SoundsceneError
from soundscene.model.classifier import Model
from soundscene.progress import log
from soundscene.server.app import create_app
from soundscene.server.guard import Access, Limits

__all__ = ["Access", "Limits", "create_app", "serve"]

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def serve(
    model: Model, host: str, port: int, token: str | None, proxies: Sequence[str], limits: Limits
) -> None:
    """Run until a signal comes, and then let the requests in flight finish."""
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
        made_up = None if token or is_loopback else secrets.token_urlsafe(24)
        names = {name.lower() for name in (*LOOPBACK_NAMES, host, address, *proxies)}
        access = Access(frozenset(names) if is_loopback else None, token or made_up)
        app = create_app(model, access, limits)
        # After a "#", the token reaches the page but no server's log.
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
        log.info("Serving at %s%s (Ctrl-C stops)", url, f"#token={made_up}" if made_up else "")
        config = uvicorn.Config(app, log_level="warning", server_header=False, lifespan="off")
        uvicorn.Server(config).run([listener])
