"""Which of the files that a folder did not use may hold labels."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from soundscene.overwriting.signatures import kind_by_content

_FREE_TEXT = (".txt", ".json", ".yaml", ".yml", ".xml")
_SEARCHED_CHARACTERS = 1 << 20
_BETWEEN_CELLS = re.compile(r"""[\n\t,;|:="'/\\<>]""")


def may_label(texts: Iterable[Path], recordings: Sequence[Path]) -> Iterator[Path]:
    """All but soundscene's own outputs, and notes or settings that name no recording."""
    names = {name.casefold() for path in recordings for name in (path.name, path.stem)}
    for path in texts:
        try:
            if not path.is_file() or kind_by_content(path):
                continue
            is_only_a_note = path.suffix.lower() in _FREE_TEXT and not names & _words_in(path)
        except OSError:
            is_only_a_note = False
        if not is_only_a_note:
            yield path


def _words_in(path: Path) -> set[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        cells = _BETWEEN_CELLS.split(file.read(_SEARCHED_CHARACTERS).casefold())
    return {word for cell in cells for word in (cell.strip(), *cell.split())}
