"""What cannot be the label of a clip: several labels in one cell, or another tool's markup."""

import re
from collections.abc import Sequence

from soundscene.data.clips import Clip
from soundscene.errors import DataError

_MARKUP = re.compile(r"""\[\s*([{"']|\]$)|\{\s*["']""")
# Names put a space after a comma ("cafe, indoors"), or digits around it ("2,5 kHz").
_LIST_SEPARATOR = re.compile(r";|(?<!\d),(?! )|,(?![ \d])")


def check_one_label_each(clips: Sequence[Clip], *, commas_separate: bool = False) -> None:
    """`commas_separate` is for a column whose name says that it holds lists."""
    example = {clip.label: clip for clip in reversed(clips)}
    for label in dict.fromkeys(clip.label for clip in clips):
        place = example[label].origin or example[label].name
        if _MARKUP.match(label):
            raise DataError(
                f'{place}: the label "{label[:40]}" is JSON or a list, as Label Studio exports. '
                "Give each region a row, with the columns file, start, end and label."
            )
        parts = [part.strip() for part in label.split(",")]
        is_comma_list = len(parts) > 1 and (commas_separate or all(p in example for p in parts))
        if is_comma_list or _LIST_SEPARATOR.search(label):
            raise DataError(
                f'{place}: "{label}" is several labels, but a clip takes one label. '
                "Keep one of them, or if it is one name, write it without the separator."
            )
