"""Scoring many itemsets of which most are repeats, such as the sides of rules."""

from dataclasses import replace

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.data.runs import run_places
from utilmine.data.sorting import scatter
from utilmine.itemsets.evaluate import Evaluator, itemset_occurrences
from utilmine.runtime.jit import Codes, Ints, helper, kernel, unsigned

_MERGED_ITEMS = 200  # With more, few baskets are alike.
_MOST_REMEMBERED = 1 << 25  # Tokens, with 6 more for each itemset. Past this, all are forgotten.


class DistinctItemsets:
    """A hash table that numbers itemsets from 0, in the order in which they are first met."""

    def __init__(self) -> None:
        self._room, self._count = PatternArrays.blank(), 0
        self._slots = np.zeros(1, np.uint32)

    def __len__(self) -> int:
        return self._count

    def itemsets(self, start: int = 0) -> PatternArrays:
        return self._room.between(start, self._count)

    def number(self, itemsets: PatternArrays) -> Ints:
        held = self.itemsets()
        size, tokens = held.size + itemsets.size, len(held.tokens) + len(itemsets.tokens)
        if size > self._room.size or tokens > len(self._room.tokens):
            self._room, self._count = PatternArrays.blank(2 * size, 2 * tokens), 0
            self._slots = np.zeros(4 << size.bit_length(), np.uint32)
            self.number(held)
        numbers = np.empty(itemsets.size, np.int64)
        self._count = _number(itemsets, self._room, self._count, self._slots, numbers)
        return numbers


class ItemsetScores:
    """Scores subsets of some itemsets, each only once, on baskets cut down to their items.

    On dense data many baskets then hold the same items, and are summed into one.
    """

    _scores: Ints

    def __init__(self, data: Baskets, itemsets: PatternArrays, threads: int) -> None:
        is_used = np.zeros(len(data.catalog), bool)
        is_used[itemsets.tokens & ITEM_BITS] = True
        self._item_totals, self._threads = data.item_totals, threads
        self._data, self._counts = data, None
        if 0 < is_used.sum() <= _MERGED_ITEMS:
            self._data, self._counts = _merged(data.bare().only_entries(is_used[data.items]))
        self._forget()

    def __call__(self, itemsets: PatternArrays) -> Ints:
        """A row of utilities, and a row of supports."""
        if len(itemsets.tokens) == itemsets.size:
            return np.array([each[itemsets.tokens & ITEM_BITS] for each in self._item_totals])
        if self._remembered > _MOST_REMEMBERED:
            self._forget()
        known, numbers = len(self._distinct), self._distinct.number(itemsets)
        if len(self._distinct) > known:
            new = self._distinct.itemsets(known)
            self._remembered += len(new.tokens) + 6 * new.size
            evaluator = Evaluator(self._data, new, self._threads)
            utilities, supports = evaluator.score(self._data)
            if self._counts is not None:
                supports = evaluator.score(self._counts)[0] // new.lengths
            self._scores = np.hstack([self._scores, (utilities, supports)])
        return self._scores.take(numbers, axis=1)

    def parts(self, itemsets: PatternArrays) -> Ints:
        """Each token's part of its itemset's utility."""
        batches = itemset_occurrences(self._data, itemsets, self._threads)
        return np.concatenate([np.empty(0, np.int64), *(batch.parts for batch in batches)])

    def _forget(self) -> None:
        self._distinct, self._remembered = DistinctItemsets(), 0
        self._scores = np.empty((2, 0), np.int64)


def _merged(data: Baskets) -> tuple[Baskets, Baskets | None]:
    """One basket for each set of items; and the same with its number of baskets as every value."""
    distinct = DistinctItemsets()
    rows = distinct.number(
        PatternArrays.blank(len(data))._replace(tokens=data.items, offsets=data.offsets)
    )
    if 2 * len(distinct) > len(data):  # Too little gain to pay for scoring twice.
        return data, None
    sets = distinct.itemsets()
    merged = replace(
        data, offsets=sets.offsets, items=sets.tokens, values=np.zeros(len(sets.tokens), np.int64)
    )
    np.add.at(merged.values, run_places(sets.offsets[rows], data.offsets), data.values)
    return merged, replace(merged, values=np.bincount(rows).repeat(sets.lengths))


@kernel
def _number(
    itemsets: PatternArrays, held: PatternArrays, count: int, slots: Codes, numbers: Ints
) -> int:
    """A slot holds a number plus 1. Return how many itemsets are held afterwards."""
    for row in range(len(numbers)):
        items, key = itemsets.tokens[itemsets.offsets[row] : itemsets.offsets[row + 1]], 0
        for item in items:
            key = key * 1_000_003 + item + 1
        slot = scatter(key) >> 32 & len(slots) - 1
        while slots[slot] and not _holds(held, slots[slot] - 1, items):
            slot = slot + 1 & len(slots) - 1
        if not slots[slot]:
            start = held.offsets[count]
            for place in range(len(items)):
                held.tokens[start + place] = items[place]
            count += 1
            held.offsets[count], slots[slot] = start + len(items), count
        numbers[row] = slots[slot] - 1
    return count


@helper
def _holds(held: PatternArrays, row: int, items: Codes) -> bool:
    start, differences = held.offsets[row], 0
    if held.offsets[row + 1] - start != len(items):
        return False
    for place in range(len(items)):
        differences += held.tokens[unsigned(start + place)] != items[place]
    return differences == 0
