"""What all plots share: their look, their colours, and how they are saved."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import matplotlib
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from soundscene.data.clips import SILENCE, UNKNOWN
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


def colours(labels: Sequence[str]) -> dict[str, str]:
    """A colour for each label. Greys are kept for unknown and silence."""
    shades = matplotlib.colormaps["tab20"]
    palette = [to_hex(shades(i + light)) for light in (0, 1) for i in range(0, 20, 2) if i != 14]
    palette.insert(9, "#1b3a6b")
    ordinary = [label for label in labels if label not in (UNKNOWN, SILENCE)]
    own = {label: palette[index % len(palette)] for index, label in enumerate(ordinary)}
    return own | {UNKNOWN: "#8c8c8c", SILENCE: "#dedede"}
