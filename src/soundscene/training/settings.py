"""Settings as dataclass fields that know their meaning and their range."""

import math
from collections.abc import Mapping
from dataclasses import Field, field, fields
from typing import Any, Literal, TypeVar, get_args, get_origin

from soundscene.errors import UsageError

T = TypeVar("T")

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "off": False, "0": False}


def setting(default: T, meaning: str, *, least: float = 0, most: float = 1e6) -> T:
    return field(default=default, metadata={"meaning": meaning, "range": (least, most)})


def default(value: T, parent: Any, name: str) -> T:
    """Another default for a setting that `parent` defines."""
    return field(default=value, metadata=settings_of(parent)[name].metadata)


def settings_of(owner: Any) -> dict[str, Field[Any]]:
    return {each.name: each for each in fields(owner) if "meaning" in each.metadata}


def choices(entry: Field[Any]) -> tuple[str, ...]:
    kind = get_args(entry.type)[0] if get_origin(entry.type) is tuple else entry.type
    return get_args(kind) if get_origin(kind) is Literal else ()


def parse_settings(owner: Any, values: Mapping[str, object]) -> dict[str, Any]:
    """Check values from Python or from the command line, and give them their types."""
    known = settings_of(owner)
    return {name: _parse(known[name], value) for name, value in values.items()}


def _parse(entry: Field[Any], value: object) -> Any:
    def refusal(expected: str) -> UsageError:
        return UsageError(f'the setting {entry.name} cannot be "{value}". Give {expected}.')

    def word(text: object) -> str:
        if not (allowed := choices(entry)):
            return str(text).strip()
        if (folded := str(text).strip().lower()) not in allowed:
            raise refusal(f"one of {', '.join(allowed)}")
        return folded

    if get_origin(entry.type) is tuple:
        parts = value if isinstance(value, list | tuple) else str(value).split(",")
        if not (words := tuple(dict.fromkeys(filter(None, map(word, parts))))):
            raise refusal("names with commas between them")
        return words
    if entry.type is bool:
        if (truth := _TRUTHS.get(str(value).strip().lower())) is None:
            raise refusal("true or false")
        return truth
    if entry.type in (int, float):
        least, most = entry.metadata["range"]
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not least <= number <= most or (entry.type is int and not number.is_integer()):
            kind = "a whole number" if entry.type is int else "a number"
            raise refusal(f"{kind} from {least:,.10g} to {most:,.10g}")
        return int(number) if entry.type is int else number
    return word(value)


def shown(value: object) -> str:
    """A value as it would be typed after `--set KEY=`."""
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
