"""How large a model is, as DCASE counts it."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Size:
    """Of the learnt part of a model. Computing the features does not count."""

    parameters: int = 0
    parameter_bytes: int = 0
    multiply_accumulates: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))
