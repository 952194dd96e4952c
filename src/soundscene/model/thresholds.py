"""The probabilities that the user asks for, before a label may be given."""

from collections.abc import Mapping, Sequence
from numbers import Real

from soundscene.errors import UsageError, did_you_mean, some_of

# One probability for every label, or one for each of some labels. The key "" is all the others.
Threshold = float | Mapping[str, float] | None


def by_label(threshold: Threshold, labels: Sequence[str]) -> dict[str, float]:
    if threshold is None:
        return {}
    given = dict(threshold) if isinstance(threshold, Mapping) else {"": threshold}
    for label, value in given.items():
        if label != "" and label not in labels:
            raise UsageError(
                f'the threshold names "{label}", but the model has {some_of(labels, 10)}.'
                f"{did_you_mean(str(label), labels)}"
            )
        if not (isinstance(value, Real) and 0 <= value <= 1):
            raise UsageError(f"a threshold is a probability from 0 to 1, not {value!r}.")
    usual = given.pop("", None)
    chosen = given if usual is None else dict.fromkeys(labels, usual) | given
    return {label: float(value) for label, value in chosen.items()}


def parse(texts: Sequence[str] | None) -> dict[str, float]:
    """From the command line's or a query's `P` and `LABEL=P`."""
    parsed = {}
    for text in texts or ():
        label, _, value = text.rpartition("=")
        try:
            parsed[label.strip()] = float(value)
        except ValueError:
            raise UsageError(
                f'a threshold is P or LABEL=P, as in 0.7 or rain=0.5, not "{text}".'
            ) from None
    return parsed
