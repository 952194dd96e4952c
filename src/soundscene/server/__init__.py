"""A model behind HTTP: an API, and a page for people."""

import ipaddress
import secrets
from collections.abc import Mapping, Sequence

from soundscene.model.classifier import Model
from soundscene.progress import log
from soundscene.server.app import create_app
from soundscene.server.guard import Access, Limits
from soundscene.server.listening import LOOPBACK_NAMES, listen, run

__all__ = ["Access", "Limits", "create_app", "serve"]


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
    with listen(host, port) as listener:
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
        run(app, listener)
