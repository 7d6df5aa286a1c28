"""Three ways to choose a sample of baskets, and what each guarantees. See docs/methods.md."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.errors import UsageError
from utilmine.runtime.jit import Floats, Ints
from utilmine.sampling.proposals import weighted_draws

# The guarantee of completeness covers results of fewer patterns than this.
PATTERN_CAP = 10**6
_SLACKS = (0.05, 0.1, 0.25)
_SMALL_SHARE = 0.02
_MAX_WEIGHT = 2**20


class Sample(NamedTuple):
    """Each row stands for `weight` baskets. The sample is mined at the `lowered` minimum."""

    rows: Ints
    weights: Floats
    lowered: Fraction


def thinned(
    data: Baskets, minimum: Fraction, slack: float | None, delta: float, rng: np.random.Generator
) -> Sample | None:
    """Keep a basket with chance 1/w and count it w times, w being as large as Chernoff allows.

    None if that would keep over half the baskets.
    """
    if slack is None:
        # A small slack admits fewer false candidates, so take the least that is still cheap.
        sizes = {s: data.positive_total / largest_term(minimum, s, delta) for s in _SLACKS}
        slack = next((s for s in _SLACKS if sizes[s] <= _SMALL_SHARE * len(data)), _SLACKS[-1])
    with np.errstate(divide="ignore"):
        weights = largest_term(minimum, slack, delta) / data.gains
    np.floor(weights, out=weights).clip(1, _MAX_WEIGHT, out=weights)
    chances = 1 / weights
    if chances.sum() > len(data) / 2:
        return None
    rows = np.flatnonzero(rng.random(len(data)) < chances)
    return Sample(rows, weights[rows], minimum * (1 - Fraction(str(slack))))


def largest_term(minimum: Fraction, slack: float, delta: float) -> float:
    """With no term above this, a qualifying pattern is missed with chance delta / cap at most."""
    rate = slack + (1 - slack) * math.log1p(-slack)
    return float(minimum) * rate / math.log(PATTERN_CAP / delta)


def mcdiarmid(
    data: Baskets,
    minimum: Fraction,
    epsilon: float | None,
    delta: float,
    by_utility: bool,
    rng: np.random.Generator,
) -> Sample | None:
    """Enough draws to put one pattern's share within epsilon. None if over half the baskets."""
    share = minimum / data.positive_total
    error = share / 4 if epsilon is None else Fraction(str(epsilon))
    if error >= share:
        raise UsageError(
            f"`epsilon` must be below the minimum's share of all utility, {float(share):.3g}, "
            "or every pattern would pass."
        )
    if (count := draws_needed(data, float(error), delta, by_utility)) > len(data) / 2:
        return None
    chances = data.gains / data.positive_total if by_utility else np.full(len(data), 1 / len(data))
    rows, times = np.unique(weighted_draws(chances, count, rng), return_counts=True)
    return Sample(rows, times / (count * chances[rows]), minimum - error * data.positive_total)


def draws_needed(data: Baskets, epsilon: float, delta: float, by_utility: bool) -> int:
    spread = 1 if by_utility else len(data) * int(data.gains.max()) / data.positive_total
    return math.ceil(min(spread / epsilon, 1e100) ** 2 * math.log(2 / delta) / 2)
