"""What all plots share: their look, their colours, and how they are saved."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from soundscene.errors import UsageError, printable
from soundscene.files import check_writable, replacing

FORMATS = (".png", ".svg", ".pdf")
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
def drawing(width: float, height: float, target: Path | BinaryIO) -> Iterator[Figure]:
    """Yield a figure, and save it: to a path in the format of its extension, or as PNG."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure = Figure(figsize=(width, height), dpi=130, layout="constrained")
        yield figure
        if isinstance(target, Path):
            with replacing(target) as draft:
                figure.savefig(draft, format=target.suffix[1:].lower())
        else:
            figure.savefig(target, format="png")


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise UsageError(f'the plot "{path}" must end in {" or ".join(FORMATS)}.')
    check_writable(path)


def caption(text: str, most: int = 28) -> str:
    shown = printable(text).encode(errors="replace").decode()
    return shown if len(shown) <= most else f"{shown[: most - 1]}…"


def add_legend(figure: Figure, palette: Mapping[str, str]) -> None:
    patches = [Patch(facecolor=each, edgecolor="#999", linewidth=0.4) for each in palette.values()]
    figure.legend(patches, list(map(caption, palette)), loc="outside lower center", ncols=7)
