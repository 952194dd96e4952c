"""The terminal display of `listen`."""

from collections.abc import Iterable

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from soundscene.errors import printable
from soundscene.model.live import Moment
from soundscene.outputs.text.formats import shown_confidence
from soundscene.outputs.text.timelines import clock_time

MOST_BARS = 10


def show(moments: Iterable[Moment], window_seconds: float) -> None:
    waiting = Text(f"Listening. The first answer takes {window_seconds:g} s; Ctrl-C stops.")
    with Live(waiting, auto_refresh=False) as display:
        display.refresh()
        for moment in moments:
            answer, shares = moment.prediction.label, moment.prediction.probabilities
            # The bars keep their order, so that the eye can follow each one.
            leading = set(sorted(shares, key=shares.__getitem__)[-MOST_BARS:])
            bars = Table.grid(padding=(0, 2))
            tags = moment.prediction.tags
            for label in filter(leading.__contains__, shares):
                shown = shown_confidence(answer if tags is None else label, shares[label])
                style = "cyan" if tags is None or label in tags else "grey50"
                bar = ProgressBar(1, shares[label] * bool(shown), width=30, complete_style=style)
                bars.add_row(Text(printable(label)), bar, shown.rjust(4))
            label = printable(", ".join(tags or [answer]))
            title = Text.assemble((f"{clock_time(moment.end)}  ", "dim"), (label, "bold"), "\n")
            display.update(Group(title, bars), refresh=True)
