"""The labels' colours, which plots and the web page share."""

from collections.abc import Sequence

from soundscene.data.clips import SILENCE, UNKNOWN
from soundscene.data.tagging import NONE

# Greys are kept for unknown, silence and none.
_COLOURS = (
    "#3b7dd8 #f28e2b #3fa35b #e0484d #9a6fd0 #17b8c4 #ec7fc0 #c9c02c #96613f #27418f "
    "#9ec5f0 #ffc891 #a3dc9b #f7a5a0 #cdb8ec #0d6b66 #a1256f #6f7d16 #d8b59a #5b2a86"
).split()


def colours(labels: Sequence[str]) -> dict[str, str]:
    ordinary = [label for label in labels if label not in (UNKNOWN, SILENCE, NONE)]
    own = {label: _COLOURS[index % len(_COLOURS)] for index, label in enumerate(ordinary)}
    return own | {UNKNOWN: "#8c8c8c", SILENCE: "#d4d4d4", NONE: "#d4d4d4"}
