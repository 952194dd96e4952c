"""The command line. Commands parse, call and print, and import what they need only when run."""

import atexit
import errno
import gc
import io
import logging
import os
import signal
import sys
from typing import Annotated

import typer

from soundscene.cli import demo, learn, project, research, serve, survey, use
from soundscene.cli.help import Command, Group
from soundscene.cli.options import Threads
from soundscene.errors import SoundsceneError, UsageError, printable
from soundscene.parallel.state import keep_freed_memory
from soundscene.progress import log
from soundscene.version import __version__

app = typer.Typer(
    name="soundscene",
    cls=Group,
    help="Tell from a recording where it was made, and what can be heard there.",
    epilog="New here? Run: soundscene demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for panel, commands in {
    "Learn": (demo.demo, learn.check, learn.train, learn.evaluate, learn.info),
    "Use a model": (use.classify, use.timeline, use.listen, serve.serve),
    "Survey": (serve.studio, project.index, project.search, survey.sample, survey.summary),
    "Research": (research.download, research.reproduce, research.fuse),
}.items():
    for command in commands:
        app.command(cls=Command, rich_help_panel=panel)(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"soundscene {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
    threads: Threads = None,
) -> None:
    pass


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "" if record.levelno <= logging.INFO else f"{record.levelname.lower()}: "
        # Looked up each time, because a progress bar stands in for the stream while it shows.
        print(prefix + printable(record.getMessage()), file=sys.stderr, flush=True)


def main(arguments: list[str] | None = None) -> None:
    # What is loaded by the end lives to the end. Searching it for garbage only delays the exit.
    atexit.register(gc.freeze)
    # Imports make many objects and no garbage. By default, a tenth of the start goes to looking.
    gc.set_threshold(100_000)
    keep_freed_memory()
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    # A scheduler's or a service manager's request to stop tidies up as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        try:
            app(arguments, prog_name="soundscene")
        finally:
            sys.stdout.flush()
    except SoundsceneError as error:
        log.error("%s", error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        is_closed = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
        if not (is_closed or isinstance(error, BrokenPipeError)):
            log.error("%s. Check the path, its permissions and the free space.", error)
        # Python would try the same write again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
