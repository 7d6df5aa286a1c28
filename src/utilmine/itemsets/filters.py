"""Conditions that are tested on whole patterns, between the search and its sink."""

import math
from functools import cached_property

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.measures import association_measures
from utilmine.data.patterns import PatternArrays
from utilmine.itemsets.closure import strike_unclosed
from utilmine.itemsets.evaluate import Evaluator
from utilmine.itemsets.index import ItemIndex, index_all
from utilmine.kernels import Ints
from utilmine.search.query import Query

# Lift is a product of floats; a pattern exactly on the minimum must still pass.
_LIFT_TOLERANCE = 1e-12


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
            strike_unclosed(found, data, self._index, passes)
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
