"""What is known of the tags of one clip."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

NONE = "(none)"
SEPARATOR = ";"


@dataclass(frozen=True)
class Tagging:
    """A tag that is neither `present` nor `unchecked` is absent.

    A table with a column for each tag says nothing of any others. Its tags are `asked`.
    """

    present: frozenset[str] = frozenset()
    unchecked: frozenset[str] = frozenset()
    asked: frozenset[str] | None = None

    def targets(self, tags: Iterable[str]) -> list[float]:
        """1 for present, 0 for absent, and NaN for not checked."""
        return [1 if t in self.present else 0 if self._is_absent(t) else math.nan for t in tags]

    def _is_absent(self, tag: str) -> bool:
        return tag not in self.unchecked and (self.asked is None or tag in self.asked)

    def __str__(self) -> str:
        return joined(sorted(self.present)) or NONE


def merged(taggings: Sequence[Tagging]) -> Tagging:
    """Of one stretch of audio that is listed several times. Whatever any row heard is there."""
    present = frozenset[str]().union(*(each.present for each in taggings))
    doubted = frozenset[str]().union(*(each.unchecked for each in taggings)) - present
    unchecked = frozenset(t for t in doubted if not any(each._is_absent(t) for each in taggings))
    asked = [each.asked for each in taggings if each.asked is not None]
    is_open = len(asked) < len(taggings)
    return Tagging(present, unchecked, None if is_open else frozenset[str]().union(*asked))


def joined(tags: Iterable[str]) -> str:
    return SEPARATOR.join(tags)
