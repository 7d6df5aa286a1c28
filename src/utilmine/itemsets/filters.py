"""Conditions that are tested on whole patterns, between the search and its sink."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from utilmine.data.baskets import Baskets
from utilmine.data.measures import association_measures
from utilmine.data.patterns import PatternArrays
from utilmine.data.sorting import KEYED, sort_keyed
from utilmine.itemsets.evaluate import Evaluator
from utilmine.itemsets.index import ItemIndex, index_all, keep_holders
from utilmine.kernels import Codes, Ints, Records, helper, kernel, signed
from utilmine.search.query import Query

# Lift is a product of floats; a pattern exactly on the minimum must still pass.
_LIFT_TOLERANCE = 1e-12
_FIRST_LOOK = 4


class Filter:
    """Keeps the patterns of a batch that pass `closed`, `min_lift` and `min_all_confidence`."""

    def __init__(self, data: Baskets, query: Query) -> None:
        self._data, self._query = data, query

    @cached_property
    def _index(self) -> ItemIndex:
        return index_all(self._data)

    @cached_property
    def least_supports(self) -> Ints:
        """For each item, the support that a pattern with it needs to have its all-confidence."""
        share, supports = self._query.all_confidence, self._data.item_totals[1]
        distinct, places = np.unique(supports, return_inverse=True)
        return np.array([math.ceil(share * int(support)) for support in distinct])[places]

    def __call__(self, found: PatternArrays) -> PatternArrays:
        data, query, passes = self._data, self._query, np.ones(found.size, bool)
        if query.all_confidence and found.size:
            needed = np.maximum.reduceat(self.least_supports[found.tokens], found.offsets[:-1])
            passes &= found.supports >= needed
        if query.lift:
            lifts = association_measures(found, data.item_totals[1], len(data))["lift"]
            passes &= lifts >= float(query.lift) * (1 - _LIFT_TOLERANCE)
        if query.closed:
            holders = np.empty(len(data), np.uint32), np.zeros(len(data), np.int64)
            spare = _Spare(np.empty(data.longest, KEYED), *holders, np.empty_like(holders[0]))
            _keep_closed(found, data.offsets, data.items, self._index, spare, passes)
        return found.take(np.flatnonzero(passes))


def only_maximal(data: Baskets, patterns: PatternArrays, threads: int) -> PatternArrays:
    """Those that no other contains. The longer ones kept so far serve as baskets to look in."""
    kept, lengths = PatternArrays.blank(), patterns.lengths
    for length in np.unique(lengths)[::-1]:
        rivals = patterns.take(np.flatnonzero(lengths == length))
        longer = data.with_entries(kept.offsets, kept.tokens, np.zeros(len(kept.tokens), np.int64))
        containers = Evaluator(data, rivals, threads).score(longer)[1]
        kept = PatternArrays.joined([kept, rivals.take(np.flatnonzero(containers == 0))])
    return kept


class _Spare(NamedTuple):
    order: Records
    holders: Codes
    sums: Ints  # Unused, but `keep_holders` writes them.
    sharers: Codes


@kernel
def _keep_closed(
    found: PatternArrays,
    offsets: Ints,
    items: Codes,
    index: ItemIndex,
    spare: _Spare,
    passes: NDArray[np.bool_],
) -> None:
    """An item in all of a pattern's baskets is in the first, so only those items are tried."""
    for row in range(len(passes)):
        if not passes[row]:
            continue
        pattern = found.tokens[found.offsets[row] : found.offsets[row + 1]]
        _find_holders(pattern, found.supports[row], index, spare)
        holders, matched = spare.holders[: found.supports[row]], 0
        for item in items[offsets[holders[0]] : offsets[holders[0] + 1]]:
            if matched < len(pattern) and item == pattern[matched]:
                matched += 1
            elif _all_hold(index, item, holders[-_FIRST_LOOK:], spare) and _all_hold(
                index, item, holders, spare
            ):
                passes[row] = False
                break


@helper
def _find_holders(pattern: Codes, support: int, index: ItemIndex, spare: _Spare) -> None:
    """Intersect from the rarest item on, only until the known support is reached."""
    for place, item in enumerate(pattern):
        spare.order[place].key = index.starts[item + 1] - index.starts[item]
        spare.order[place].tie = item
    sort_keyed(spare.order, len(pattern))
    start, kept, place = index.starts[spare.order[0].tie], spare.order[0].key, 1
    for holder in range(kept):
        spare.holders[holder] = index.baskets[start + holder]
    while kept > support:
        item, holders = spare.order[place].tie, spare.holders[:kept]
        kept, place = keep_holders(index, item, holders, spare.sums, holders, spare.sums), place + 1


@helper
def _all_hold(index: ItemIndex, item: int, baskets: Codes, spare: _Spare) -> bool:
    return keep_holders(index, signed(item), baskets, spare.sums, spare.sharers, spare.sums) == len(
        baskets
    )
