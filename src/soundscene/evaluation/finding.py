"""A fault in labelled data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    files: tuple[str, ...] = ()
