"""Hold the public calls to their annotations, so that a wrong argument is a clear error."""

import inspect
import os
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from soundscene.errors import UsageError

P = ParamSpec("P")
R = TypeVar("R")

# No number of seconds or hertz comes near this, and products of it do not overflow.
LARGEST_NUMBER = 1e12
_NAMES: dict[object, str] = {
    bool: "True or False",
    int: "a whole number",
    float: "a finite number",
    str: "text",
    os.PathLike: "a path",
    NoneType: "None",
    Mapping: "a dictionary",
    Sequence: "a list",
    Iterable: "a list",
}


def checks_arguments(function: Callable[P, R]) -> Callable[P, R]:
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise UsageError(f"{function.__name__}(): {error}.") from None
        for name, value in given.items():
            if not _fits(value, annotation := signature.parameters[name].annotation):
                raise UsageError(
                    f"{function.__name__}(): {name} cannot be {reprlib.repr(value)}. "
                    f"Give {_described(annotation)}."
                )
        return function(*args, **kwargs)

    return checked


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _fits(value: Any, annotation: Any) -> bool:
    """What is not named in `_NAMES`, such as an array, is for the call itself to judge."""
    return any(_is_of(value, each) for each in _alternatives(annotation))


def _is_of(value: Any, annotation: Any) -> bool:
    kind = get_origin(annotation) or annotation
    if kind is bool:
        return isinstance(value, Integral) or type(value).__name__ == "bool"  # NumPy's too
    if kind is int:
        return isinstance(value, Integral) and not isinstance(value, bool)
    if kind is float:
        return isinstance(value, Real) and value < LARGEST_NUMBER and not value <= -LARGEST_NUMBER
    if kind in (str, os.PathLike):
        text = os.fspath(value) if isinstance(value, kind) else None
        return isinstance(text, str) and "\0" not in text
    if kind is Mapping:
        return isinstance(value, Mapping)
    if kind in (Sequence, Iterable):
        if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
            return False
        # An iterator can be read only once, so its items cannot be checked here.
        if not isinstance(value, Collection):
            return kind is Iterable
        return all(_fits(item, get_args(annotation)[0]) for item in value)
    is_own = isinstance(kind, type) and kind.__module__.startswith("soundscene")
    return isinstance(value, kind) if is_own or kind is NoneType else True


def _described(annotation: Any) -> str:
    names: list[str] = []
    for each in _alternatives(annotation):
        kind = get_origin(each) or each
        name = _NAMES.get(kind) or f"a {getattr(kind, '__name__', 'name')}"
        names.append(f"{name} of such" if name == "a list" and names else name)
    if "a path" in names:
        names.remove("text")
    return " or ".join(names)
