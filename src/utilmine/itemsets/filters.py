"""Conditions that are tested on whole patterns, between the search and its sink."""

import math

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.overview import Overview
from utilmine.data.patterns import PatternArrays
from utilmine.data.taxonomy import related_pairs
from utilmine.itemsets.closure import strike_unclosed
from utilmine.itemsets.evaluate import Evaluator, association_measures
from utilmine.itemsets.index import index_all
from utilmine.options.query import Query
from utilmine.runtime.jit import Ints

# Lift is a product of floats; a pattern exactly on the minimum must still pass.
_LIFT_TOLERANCE = 1e-12


def least_supports(data: Overview, query: Query) -> Ints:
    """For each item, the support that a pattern with it needs to have its all-confidence."""
    if not (share := query.min_all_confidence):
        return np.zeros_like(data.supports)
    distinct, places = np.unique(data.supports, return_inverse=True)
    return np.array([math.ceil(share * int(support)) for support in distinct])[places]


class Filter:
    """Keeps the patterns of a batch that pass `closed`, `min_lift` and `min_all_confidence`, and
    that hold no item together with its ancestor.

    For `closed`, the `rows` must include every basket that holds one of the patterns.
    """

    def __init__(self, data: Overview, query: Query, rows: Baskets | None) -> None:
        self._data, self._query, self._least_supports = data, query, least_supports(data, query)
        self._indexed = (rows, index_all(rows)) if query.closed and rows is not None else None

    def __call__(self, found: PatternArrays) -> PatternArrays:
        data, query, passes = self._data, self._query, np.ones(found.size, bool)
        if query.min_all_confidence and found.size:
            needed = np.maximum.reduceat(self._least_supports[found.tokens], found.offsets[:-1])
            passes &= found.supports >= needed
        if query.min_lift:
            lifts = association_measures(found, data)["lift"]
            passes &= lifts >= float(query.min_lift) * (1 - _LIFT_TOLERANCE)
        if data.parents is not None:
            passes[related_pairs(data.parents, found)[0]] = False
        if self._indexed:
            strike_unclosed(found, *self._indexed, passes)
        return found.take(np.flatnonzero(passes))


def only_maximal(data: Overview, patterns: PatternArrays, threads: int) -> PatternArrays:
    """Those that no other contains. The longer ones kept so far serve as baskets to look in."""
    kept, lengths = PatternArrays.blank(), patterns.lengths
    for length in np.unique(lengths)[::-1]:
        rivals = patterns.take(np.flatnonzero(lengths == length))
        values = np.zeros(len(kept.tokens), np.int64)
        longer = Baskets(kept.offsets, kept.tokens, values, 0, data.catalog, data.summary)
        containers = Evaluator(longer, rivals, threads).score(longer)[1]
        kept = PatternArrays.joined([kept, rivals.take(np.flatnonzero(containers == 0))])
    return kept
