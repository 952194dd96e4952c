"""Progress on standard error: bars on a terminal, and an occasional line in a log."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import RLock
from typing import TYPE_CHECKING, TypeVar

from soundscene.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

T = TypeVar("T")

log = logging.getLogger("soundscene")

QUIET_SECONDS = 0.5
LOG_LINE_SECONDS = 20.0


def spoken_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 48 * 3600 else f"{seconds / 86400:.1f} days"


class Task:
    """One piece of long work. It shows nothing if it ends quickly."""

    def __init__(self, description: str, total: float, parent: "Task | None") -> None:
        self.description, self.total, self.parent = printable(description), max(total, 1), parent
        self.children: list[Task] = []
        self.is_finished = False
        self.done = self.skipped = 0.0
        self.started = self.reported = time.monotonic()
        self.bar: TaskID | None = None

    def advance(self, amount: float = 1) -> None:
        with _lock:
            self.done += amount
            _display.refresh(self)

    def skip(self, amount: float) -> None:
        """Count work that an earlier run did, without letting it flatter the estimate."""
        with _lock:
            self.done += amount
            for each in self.lineage():
                each.skipped += (amount := amount / each.total)

    def lineage(self) -> list["Task"]:
        """This task, and then those that it runs inside."""
        return [self, *(self.parent.lineage() if self.parent else [])]

    @property
    def share(self) -> float:
        """A task that runs inside this one counts as one step of it."""
        return min((self.done + sum(child.share for child in self.children)) / self.total, 1)

    def time_left(self) -> str:
        if self.share <= self.skipped:
            return ""
        pace = (time.monotonic() - self.started) / (self.share - self.skipped)
        return f"{spoken_duration(pace * (1 - self.share))} left"


class _Display:
    def __init__(self) -> None:
        self.tasks: list[Task] = []
        self.bars: Progress | None = None
        self.refreshed = 0.0
        self.is_shown = True

    def refresh(self, advanced: Task) -> None:
        now = time.monotonic()
        if now - self.refreshed < 0.1 or not (self.tasks and self.is_shown):
            return
        nested = advanced.lineage()[::-1]
        self.refreshed, outermost = now, nested[0]
        if self.bars is not None or sys.stderr.isatty():
            if now - outermost.started > QUIET_SECONDS:
                self._draw()
        elif now - outermost.reported > LOG_LINE_SECONDS:
            outermost.reported = now
            steps = ", ".join(each.description for each in nested)
            line = f"{steps}: {outermost.share:.0%}, {outermost.time_left() or 'starting'}"
            print(line, file=sys.stderr, flush=True)

    def _draw(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        if self.bars is None:
            self.bars = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TaskProgressColumn(),
                TextColumn("{task.fields[left]}", style="dim"),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )
            self.bars.start()
        for each in self.tasks:
            if each.bar is None:
                each.bar = self.bars.add_task(each.description, total=1, left="")
            self.bars.update(each.bar, completed=each.share, left=each.time_left())

    def remove(self, finished: Task) -> None:
        self.tasks.remove(finished)
        if self.bars is None:
            return
        if finished.bar is not None:
            self.bars.remove_task(finished.bar)
        if not self.tasks:
            self.bars.stop()
            self.bars = None


_display = _Display()
# Guards the display and every task. It is re-entrant, since garbage collection can end a task.
_lock = RLock()
# Each thread has its own, so that the tasks of concurrent calls do not nest.
_latest: ContextVar[Task | None] = ContextVar("latest_task", default=None)


@contextmanager
def task(description: str, total: float) -> Iterator[Task]:
    with _lock:
        parent = _latest.get()
        while parent and parent.is_finished:
            parent = parent.parent
        started = Task(description, total, parent)
        if parent:
            parent.children.append(started)
        _display.tasks.append(started)
    _latest.set(started)
    try:
        yield started
    finally:
        with _lock:
            started.is_finished = True
            if parent:
                parent.children.remove(started)
            _display.remove(started)


def show_nothing() -> None:
    """For a process whose progress is shown elsewhere."""
    _display.is_shown = False


def running() -> tuple[str, float, str] | None:
    """What this process is at, how far it has come, and the time that is left."""
    with _lock:
        if not _display.tasks:
            return None
        outermost = _display.tasks[0]
        return outermost.description, outermost.share, outermost.time_left()


def track(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    with task(description, total) as progress:
        for item in items:
            yield item
            progress.advance()
