"""The command that puts a model behind HTTP."""

import math
from typing import Annotated

from typer import Option

from soundscene.cli import options as shared
from soundscene.errors import UsageError, require_extra


def serve(
    model_file: shared.ModelFile,
    host: Annotated[
        str,
        Option(metavar="ADDRESS", help="The address to listen on. Any but loopback needs a token."),
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port; 0 takes a free one.")
    ] = 8000,
    token: Annotated[
        str | None,
        Option(
            envvar="SOUNDSCENE_TOKEN",
            metavar="SECRET",
            help="What clients must send. One is made up if needed.",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A proxy's name. It needs a token.")
    ] = None,
    max_megabytes: Annotated[int, Option(min=1, metavar="N", help="The largest upload.")] = 2048,
    max_hours: Annotated[float, Option(min=0, metavar="N", help="The longest audio.")] = 6,
    max_requests: Annotated[int, Option(min=1, metavar="N", help="The most uploads at once.")] = 32,
    threshold: shared.Thresholds = None,
    threads: shared.Threads = None,
) -> None:
    """Serve a web page and an HTTP API for a model.

    Example: soundscene serve scenes.onnx
    """
    require_extra("serve", "serve")
    from soundscene import server
    from soundscene.loading import load
    from soundscene.model import thresholds

    limits = server.Limits(max_megabytes << 20, max_hours * 3600, max_requests)
    if not math.isfinite(limits.audio_seconds):
        raise UsageError(f"--max-hours {max_hours:g} is no limit. Give a number such as 24.")
    server.serve(
        load(model_file), thresholds.parse(threshold), host, port, token, allow_host or [], limits
    )
