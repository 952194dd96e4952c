"""A share that is corrected for a model's errors, with its interval.

This is prediction-powered inference (Angelopoulos et al. 2023), in the form that it takes for a
model that answers yes or no. The checks tell how often the sound is there where the model says so,
and where it does not. The model tells how much of the time is of each kind.
"""

from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Flags, Floats

TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """The truth lies from `low` to `high` with 95 % confidence."""

    share: float
    low: float
    high: float


def corrected(model_share: float, said: Floats, is_there: Flags) -> Estimate:
    """`said` is, for each check, the share of it to which the model gave the label."""
    weights = np.array([model_share, 1 - model_share])
    rates, lows, highs = np.transpose([_rate(said, is_there, 1), _rate(1 - said, is_there, 0)])
    share = float(weights @ rates)
    # Each side of the interval gets its variance from that side of the rates' own intervals (Zou
    # and Donner 2008). The usual formula would give no width where the checks found no error.
    below, above = (float(np.linalg.norm(weights * (end - rates))) for end in (lows, highs))
    return Estimate(share, max(share - below, 0), min(share + above, 1))


def _rate(counts: Floats, is_there: Flags, unchecked: float) -> tuple[float, float, float]:
    """How often the sound is there, with Jeffreys' interval. With no check, it is the model's."""
    from scipy.special import betaincinv

    there, absent = float(counts @ is_there), float(counts @ ~is_there)
    if there + absent < 0.5:
        return unchecked, 0.0, 1.0
    rate = there / (there + absent)
    low, high = betaincinv(there + 0.5, absent + 0.5, [TAIL, 1 - TAIL])
    return rate, min(low, rate), max(high, rate)
