"""HUPSampler as published: draw a length, then take the first hit of a randomised search.

Every draw qualifies, and every qualifying itemset can be drawn, but not in proportion to its
utility.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.data.sorting import replace_smallest
from utilmine.itemsets.evaluate import Evaluator
from utilmine.itemsets.index import index_all, keep_containing_of
from utilmine.options.query import Query
from utilmine.runtime.jit import Codes, Ints, Marks, kernel
from utilmine.sampling.proposals import Proposals, weighted_draws
from utilmine.search.admission import Criteria
from utilmine.search.driver import Driver

# Draws often retrace a path, so nodes are remembered until they hold this many numbers.
_REMEMBERED = 1 << 24


@dataclass
class Node:
    """A pattern's baskets, its utility in each, and the items to try next with their bounds."""

    baskets: Codes
    prefixes: Ints
    items: Ints
    bounds: Ints
    first_tries: dict[int, "Node"] = field(default_factory=dict)


class RandomSearch:
    def __init__(self, data: Baskets, query: Query) -> None:
        self._data, self._query = data, query
        self._minimum = query.minimum(data.scale, data.positive_total)
        self._index = index_all(data)
        self._roots: dict[int, Node] = {}
        self._memory = _REMEMBERED

    def root(self, length: int) -> Node:
        if length not in self._roots:
            baskets = np.arange(len(self._data), dtype="u4")
            items = np.arange(len(self._data.catalog))
            self._roots[length] = self._node(
                baskets, np.zeros(len(baskets), "i8"), items, length, 0
            )
        return self._roots[length]

    def first_hit(self, length: int, rng: np.random.Generator, driver: Driver) -> list[int] | None:
        """Try items in a random order weighted by their bounds; one that fails stays out."""
        root = self.root(length)
        stack = [(root, root.bounds.copy())]
        pattern: list[int] = []
        while stack and not driver.is_out_of_time():
            node, untried = stack[-1]
            if not untried.any():
                stack.pop()
                del pattern[-1:]
                continue
            is_first_try, place = untried.all(), int(weighted_draws(untried, 1, rng)[0])
            untried[place] = 0
            pattern.append(int(node.items[place]))
            if len(pattern) == length:
                return sorted(pattern)
            child = node.first_tries.get(place) if is_first_try else None
            if child is None:
                holders = keep_containing_of(self._index, pattern[-1], node.baskets, node.prefixes)
                child = self._node(*holders, node.items[untried > 0], length, len(pattern))
                self._memory -= len(child.baskets) + len(child.items) + 100
                if is_first_try and self._memory > 0:
                    node.first_tries[place] = child
            stack.append((child, child.bounds.copy()))
        return None

    def _node(self, baskets: Codes, prefixes: Ints, allowed: Ints, length: int, size: int) -> Node:
        data, query = self._data, self._query
        is_allowed = np.zeros(len(data.catalog), bool)
        is_allowed[allowed] = True
        sums, largest = np.zeros((2, len(is_allowed)), np.int64), np.empty(length - size, np.int64)
        _bound_items(
            data.offsets, data.items, data.values, baskets, prefixes, is_allowed, largest, sums
        )
        least = max(1, math.ceil(self._minimum * Fraction(length if query.average else 1)))
        items = np.flatnonzero((sums[0] >= least) & (sums[1] >= query.min_support))
        return Node(baskets, prefixes, items, sums[0, items])


def draw_first_hits(
    data: Baskets, query: Query, count: int, rng: np.random.Generator, driver: Driver
) -> PatternArrays | None:
    """`count` draws, or fewer if time runs out; None if nothing qualifies."""
    proposals, search = Proposals(data, Criteria.of(query, data.longest)), RandomSearch(data, query)
    log_weights = np.full(data.longest + 1, -np.inf)
    np.logaddexp.at(log_weights, proposals.sizes, proposals.log_weights)
    hits: list[list[int]] = []
    while len(hits) < count and not driver.is_out_of_time():
        if np.isinf(log_weights.max()):
            return None
        lengths = weighted_draws(np.exp(log_weights - log_weights.max()), count - len(hits), rng)
        for length in lengths.tolist():
            if not (hit := search.first_hit(length, rng, driver)):
                log_weights[length] = -np.inf
                break
            hits.append(hit)
    drawn = PatternArrays.unscored(hits)
    drawn.utilities[:], drawn.supports[:] = Evaluator(data, drawn, driver.threads).score(data)
    return drawn


@kernel
def _bound_items(
    offsets: Ints,
    items: Codes,
    values: Ints,
    baskets: Codes,
    prefixes: Ints,
    is_allowed: Marks,
    largest: Ints,
    sums: Ints,
) -> None:
    """RTWUK and support: the prefix, the item, and the best others that fill the length.

    `largest` has a place for each item still to add. For the last, the sum is exact.
    """
    for row in range(len(baskets)):
        entries = range(offsets[baskets[row]], offsets[baskets[row] + 1])
        reach, allowed = prefixes[row], 0
        largest[:] = 0
        for entry in entries:
            allowed += is_allowed[items[entry]]
            if is_allowed[items[entry]] and values[entry] > largest[0]:
                reach += values[entry] - largest[0]
                replace_smallest(largest, len(largest), values[entry])
        for entry in entries:
            if is_allowed[items[entry]] and allowed >= len(largest):
                term = reach - largest[0] + min(values[entry], largest[0])
                sums[0, items[entry]] += max(0, term) if len(largest) > 1 else term
                sums[1, items[entry]] += 1
