"""Which patterns a search may report, in the form that kernels test."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from utilmine.data.catalog import Catalog
from utilmine.data.money import MAX_TOTAL
from utilmine.data.patterns import PatternArrays
from utilmine.errors import UsageError
from utilmine.options.query import Query
from utilmine.runtime.jit import Codes, Marks, Record, helper

# Discounts are floats; this margin is far above their rounding error.
_FLOAT_MARGIN = 1e-12


class Criteria(NamedTuple):
    """The settings that stay fixed during a search."""

    average: bool
    min_length: int
    max_length: int
    is_capped: bool  # Whether `max_length` rules anything out.
    min_support: int
    takes_all_free: bool = False  # Itemsets: skip those that lack an item of all their baskets.

    @classmethod
    def of(cls, query: Query, longest: int) -> "Criteria":
        """For a database in which no pattern has more than `longest` items."""
        return cls(
            query.average,
            min(query.min_length, longest + 1),
            min(query.max_length or longest, longest),
            bool(query.max_length and query.max_length < longest),
            int(min(query.min_support, 2**32)),
        )


class Bar(NamedTuple):
    """The lowest score admitted, `whole + fraction`, in the database's units.

    Under top-k, `last` is the k-th pattern so far: a tie must not rank after it. Fractions
    are quotients of lengths, so equal ones are equal floats and unequal ones differ.
    """

    whole: int
    fraction: float
    last: Codes

    @classmethod
    def at(cls, score: Fraction, average: bool) -> "Bar":
        """Admit every positive score of at least `score`."""
        score = min(max(score, Fraction(1, 2**40)), Fraction(MAX_TOTAL))
        whole, fraction = divmod(score if average else math.ceil(score), 1)
        return cls(int(whole), float(fraction), np.empty(0, np.uint32))

    @property
    def score(self) -> Fraction:
        """No more than the score that it was made from."""
        return self.whole + Fraction(math.nextafter(self.fraction, 0))

    def equals(self, other: "Bar") -> bool:
        return self[:2] == other[:2] and np.array_equal(self.last, other.last)


def named_items(query: Query, catalog: Catalog) -> tuple[Codes, Codes]:
    """The codes of the included items, and of the excluded ones."""
    included = {catalog.find_one(item) for item in query.include}
    excluded = {code for item in query.exclude for code in catalog.find(item)}
    if both := included & excluded:
        raise UsageError(f"{catalog.names[min(both)]!r} is under both `include` and `exclude`.")
    if len(included) > (query.max_length or len(included)):
        raise UsageError("There are more `include` items than `max_length` allows.")
    return np.array(sorted(included), np.uint32), np.array(sorted(excluded), np.uint32)


def admitted(patterns: PatternArrays, bar: Bar, criteria: Criteria) -> Marks:
    """Which of some scored patterns pass a bar that breaks no ties."""
    lengths = patterns.lengths
    least = [least_utility(bar, criteria, n) for n in range(1, lengths.max(initial=0) + 1)]
    passes = (patterns.utilities >= np.array([0, *least])[lengths]) & (
        lengths >= criteria.min_length
    )
    return passes & (lengths <= criteria.max_length) & (patterns.supports >= criteria.min_support)


@helper
def least_utility(bar: Bar, criteria: Criteria, length: int) -> int:
    """The utility below which no pattern of this length is admitted. It grows with length."""
    return _utility_at_bar(bar, criteria, length, 0 < len(bar.last) < length)


@helper
def least_bound(bar: Bar, criteria: Criteria, length: int, shortest: int, ranks_late: bool) -> int:
    """What a bound must reach for a pattern of this length to be worth extending.

    Descendants must beat the bar outright if they would all lose a tie: if the shortest that
    could tie is longer than the k-th, or as long while they all rank late. For averages, a
    bound has already charged each added item the bar's score.
    """
    shortest = max(shortest, length + 1, criteria.min_length)
    must_beat = 0 < len(bar.last) < shortest + ranks_late
    return (
        _utility_at_bar(bar, criteria, length, must_beat) if length or not criteria.average else 0
    )


@helper
def _utility_at_bar(bar: Bar, criteria: Criteria, length: int, must_beat: bool) -> int:
    if not criteria.average:
        return bar.whole + must_beat
    if bar.whole > MAX_TOTAL // length:
        return MAX_TOTAL
    remainder = int(bar.fraction * length)
    remainder += remainder / length < bar.fraction
    return bar.whole * length + remainder + (must_beat and remainder / length == bar.fraction)


@helper
def discount(bar: Bar, gain: int) -> float:
    """For averages, the part of an item's values that can outweigh the cost of adding it.

    An item that can collect at most `gain` collects some c <= gain and costs the bar's score
    t. Then c - t <= c * (1 - t / gain), and c - t <= 0 if gain <= t.
    """
    if gain <= bar.whole:
        return 0.0
    return 1 - (bar.whole + bar.fraction) / gain + _FLOAT_MARGIN


@helper
def has_room(found: PatternArrays, state: Record, tokens: int) -> bool:
    filled = state.found
    return bool(
        filled < len(found.utilities) and found.offsets[filled] + tokens <= len(found.tokens)
    )


@helper
def loses_tie(bar: Bar, pattern: Codes) -> bool:
    """Whether a pattern with the least admitted utility ranks after the k-th."""
    return len(pattern) == len(bar.last) and ranks_after(bar, pattern)


@helper
def ranks_after(bar: Bar, beginning: Codes) -> bool:
    """Whether all that begins so comes after the k-th in item order."""
    for place in range(min(len(beginning), len(bar.last))):
        if beginning[place] != bar.last[place]:
            return bool(beginning[place] > bar.last[place])
    return False


@helper
def keep(found: PatternArrays, state: Record, length: int, utility: int, support: int) -> None:
    """Accept the pattern whose tokens were just written after the last one kept."""
    row = state.found
    found.offsets[row + 1] = found.offsets[row] + length
    found.utilities[row] = utility
    found.supports[row] = support
    state.found = row + 1
