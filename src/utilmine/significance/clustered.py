"""Comparing two rates over baskets, where one customer's baskets are not independent.

docs/statistics.md gives the variances, and the simulations that check them.
"""

import math
from functools import partial

import numpy as np

from utilmine.data.patterns import Occurrences, PatternArrays
from utilmine.runtime.jit import Floats, Ints
from utilmine.runtime.threads import in_order
from utilmine.significance.units import Units

FEWEST_BUYERS = 10  # With fewer, the normal approximation is not trusted.
_ERFC_UNDERFLOWS = 26


def clustered_log_p(family: PatternArrays, units: Units, threads: int) -> tuple[Ints, Floats]:
    """The rows that enough customers bought, and their two-sided p-values.

    `family.supports` must count the baskets of `units`, which are baskets too.
    """
    first, second = units.sizes
    # Summed over the baskets that hold a pattern, these weights give the gap between its rates.
    weights = np.where(units.in_first, 1 / first, -1 / second)
    sizes, leans = np.bincount(units.owners).astype(float), np.bincount(units.owners, weights)
    lean_squares, size_squares, baskets = leans @ leans, sizes @ sizes, first + second

    def test(batch: PatternArrays) -> Floats:
        pattern, owner, held, gap = _by_customer(units.occurrences(batch), units, weights)
        total = partial(np.bincount, pattern, minlength=batch.size)
        rate = batch.supports / baskets
        spread = rate * (1 - rate)
        # Each sum of squares is expanded, so that only a pattern's buyers need be visited.
        observed = total(gap**2) - 2 * rate * total(gap * leans[owner]) + rate**2 * lean_squares
        scatter = total(held**2) - 2 * rate * total(held * sizes[owner]) + rate**2 * size_squares
        habit = ((scatter - spread * baskets) / max(size_squares - baskets, 1)).clip(0, spread)
        pooled = (spread - habit) * (1 / first + 1 / second) + habit * lean_squares
        # Alone, the observed variance is too low when a small group happens to lack buyers.
        variance = np.where(spread > 0, np.maximum(observed, pooled), np.inf)
        return np.array([total(), np.abs(total(gap)) / np.sqrt(variance)])

    buyers, scores = np.hstack([np.empty((2, 0)), *in_order(test, units.batches(family), threads)])
    rows = np.flatnonzero(buyers >= FEWEST_BUYERS)
    return rows, np.fromiter(map(log_normal_tails, scores[rows].tolist()), float)


def _by_customer(
    found: Occurrences, units: Units, weights: Floats
) -> tuple[Ints, Ints, Ints, Floats]:
    """For each pattern and buyer: those two, their baskets that hold it, and those ones' weight."""
    patterns, owners = found.patterns(), units.owners[found.rows].astype(np.int64)
    starts = np.flatnonzero(np.diff(patterns, prepend=-1) | np.diff(owners, prepend=-1))
    gaps = np.add.reduceat(weights[found.rows], starts)
    return patterns[starts], owners[starts], np.diff(starts, append=len(owners)), gaps


def log_normal_tails(score: float) -> float:
    """The logarithm of the chance that a standard normal value is further from 0 than that."""
    x = score / math.sqrt(2)
    if x < _ERFC_UNDERFLOWS:
        return math.log(math.erfc(x))
    return -x * x - math.log(x * math.sqrt(math.pi)) + math.log1p(-0.5 / x**2)
