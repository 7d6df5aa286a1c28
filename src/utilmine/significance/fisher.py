"""Fisher's exact test, two-sided and in log space, where p cannot underflow."""

import math
from typing import NamedTuple

import numpy as np

from utilmine.data.factorials import log_choose, log_factorials
from utilmine.runtime.jit import Floats, Ints, helper, kernel

# Rounding must not decide a comparison with alpha.
LOG_TOLERANCE = 1e-9
_NEGLIGIBLE = 1e-17


class Margins(NamedTuple):
    """The sizes of the two groups."""

    first: int
    second: int
    factorials: Floats

    @classmethod
    def of(cls, first: int, second: int) -> "Margins":
        return cls(int(first), int(second), log_factorials(first + second))


def log_p_values(margins: Margins, supports: Ints, in_first: Ints) -> Floats:
    tables, rows = np.unique(supports * (margins.first + 1) + in_first, return_inverse=True)
    found = np.empty(len(tables))
    _test_tables(margins, *np.divmod(tables, margins.first + 1), found)
    return found[rows]


def least_log_p_values(margins: Margins, supports: Ints) -> Floats:
    """The smallest p-value that each support allows: that of one of its extreme tables."""
    distinct, least = np.flatnonzero(np.bincount(supports)), np.empty(supports.max(initial=0) + 1)
    found = np.empty((2, len(distinct)))
    _test_tables(margins, distinct, (distinct - margins.second).clip(0), found[0])
    _test_tables(margins, distinct, distinct.clip(max=margins.first), found[1])
    least[distinct] = found.min(axis=0)
    return least[supports]


def log_p_floors(margins: Margins) -> Floats:
    """By support, a bound under every p-value. Unlike the smallest p, it never rises again."""
    smaller, table = min(margins.first, margins.second), margins.factorials
    supports = np.arange(smaller + 1)
    return np.asarray(
        log_choose(table, smaller, supports) - log_choose(table, len(table) - 1, supports)
    )


def least_testable_support(margins: Margins, alpha: float) -> int | None:
    passing = np.flatnonzero(log_p_floors(margins) <= math.log(alpha) + LOG_TOLERANCE)
    return int(passing[0]) if len(passing) else None


@kernel
def _test_tables(margins: Margins, supports: Ints, in_first: Ints, found: Floats) -> None:
    for row in range(len(supports)):
        found[row] = log_p_value(margins, supports[row], in_first[row])


@helper
def log_p_value(margins: Margins, support: int, in_first: int) -> float:
    """The total chance of the tables that are no likelier than this one."""
    first, second, factorials = margins
    mode = (support + 1) * (first + 1) // (first + second + 2)
    observed = _log_chance(margins, support, in_first)
    limit = observed + 1e-7 + 1e-14 * factorials[-1]
    if _log_chance(margins, support, mode) <= limit:
        return 0.0
    total = 0.0
    for step, last in ((-1, max(0, support - second)), (1, min(support, first))):
        likely, unlikely = mode, last + step
        while abs(unlikely - likely) > 1:
            middle = (likely + unlikely) // 2
            if _log_chance(margins, support, middle) <= limit:
                unlikely = middle
            else:
                likely = middle
        if unlikely != last + step:
            start = math.exp(_log_chance(margins, support, unlikely) - observed)
            total += start * _tail(margins, support, unlikely, last, step)
    return min(0.0, observed + math.log(total))


@helper
def _log_chance(margins: Margins, support: int, in_first: int) -> float:
    first, second, table = margins
    ways = log_choose(table, first, in_first) + log_choose(table, second, support - in_first)
    return float(ways - log_choose(table, first + second, support))


@helper
def _tail(margins: Margins, support: int, start: int, last: int, step: int) -> float:
    """The chances from `start` outwards, as a multiple of the first."""
    total = term = 1.0
    for in_first in range(start, last, step):
        low = min(in_first, in_first + step)
        ratio = (
            (margins.first - low)
            / (low + 1)
            * (support - low)
            / (margins.second - support + low + 1)
        )
        term *= ratio if step > 0 else 1 / ratio
        total += term
        if term < _NEGLIGIBLE * total:
            break
    return total
