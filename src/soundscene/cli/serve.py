"""The commands that serve a page: for a model, and for a project."""

import math
import os
import sys
from typing import Annotated

from typer import Option

from soundscene.choices import STUDIO_PORT
from soundscene.cli import options as shared
from soundscene.cli import project
from soundscene.errors import UsageError

Token = Annotated[
    str | None,
    Option(
        envvar="SOUNDSCENE_TOKEN",
        metavar="SECRET",
        help="What clients must send. One is made up if needed.",
    ),
]


def studio(
    folder: project.Folder,
    audio: project.NewAudio = None,
    system: project.IndexSystem = None,
    port: Annotated[
        int | None,
        Option(
            min=0,
            max=65535,
            metavar="N",
            help="The port; 0 takes a free one.",
            show_default=f"{STUDIO_PORT}, if it is free",
        ),
    ] = None,
    token: Token = None,
    browser: Annotated[bool, Option(help="Only print the link.")] = True,
    threads: shared.Threads = None,
) -> None:
    """Explore, label and sum up a card of recordings in your browser.

    Example: soundscene studio wood/ card/
    """
    # Its requests share the cores, and idle threads of the matrix library would spin on them.
    # This is read when NumPy is imported.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from soundscene.project import Project
    from soundscene.studio.app import open_studio

    # With no screen, a browser would be one that takes over the terminal.
    has_screen = sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY")))
    opened = Project(folder, system)
    open_studio(
        opened, audio or [], system, port=port, token=token, opens_browser=browser and has_screen
    )


def serve(
    model_file: shared.ModelFile,
    host: Annotated[
        str,
        Option(metavar="ADDRESS", help="The address to listen on. Any but loopback needs a token."),
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port; 0 takes a free one.")
    ] = 8000,
    token: Token = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A proxy's name. It needs a token.")
    ] = None,
    max_megabytes: Annotated[int, Option(min=1, metavar="N", help="The largest upload.")] = 2048,
    max_hours: Annotated[float, Option(min=0, metavar="N", help="The longest audio.")] = 6,
    max_requests: Annotated[int, Option(min=1, metavar="N", help="The most uploads at once.")] = 32,
    threshold: shared.Thresholds = None,
    device: shared.ModelDevice = "auto",
    threads: shared.Threads = None,
) -> None:
    """Serve a web page and an HTTP API for a model.

    Example: soundscene serve scenes.onnx
    """
    from soundscene import server
    from soundscene.loading import load
    from soundscene.model import thresholds

    limits = server.Limits(max_megabytes << 20, max_hours * 3600, max_requests)
    if not math.isfinite(limits.audio_seconds):
        raise UsageError(f"--max-hours {max_hours:g} is no limit. Give a number such as 24.")
    model = load(model_file, device=device)
    server.serve(model, thresholds.parse(threshold), host, port, token, allow_host or [], limits)
