"""What all plots share: their look, their colours, and how they are saved."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from soundscene.errors import printable
from soundscene.overwriting import Output
from soundscene.overwriting.signatures import PLOT_CREATOR
from soundscene.parallel.state import ignoring_warnings

_STYLE = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "legend.frameon": False,
    # A label with dollar signs is text, not a formula.
    "text.parse_math": False,
}


@contextmanager
def drawing(width: float, height: float, target: Output) -> Iterator[Figure]:
    """Yield a figure, and save it in the format of the extension."""
    # Matplotlib warns of each letter that its font lacks.
    with ignoring_warnings(UserWarning), matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(width, height), dpi=130, layout="constrained")
        yield figure
        file_format = target.path.suffix[1:].lower()
        signature = {"Software" if file_format == "png" else "Creator": PLOT_CREATOR}
        with target.replacing() as draft:
            figure.savefig(draft, format=file_format, metadata=signature)


def caption(text: str, most: int = 28) -> str:
    shown = printable(text).encode(errors="replace").decode()
    return shown if len(shown) <= most else f"{shown[: most - 1]}…"


def add_legend(figure: Figure, palette: Mapping[str, str]) -> None:
    patches = [Patch(facecolor=each, edgecolor="#999", linewidth=0.4) for each in palette.values()]
    figure.legend(patches, list(map(caption, palette)), loc="outside lower center", ncols=7)
