"""Scoring many itemsets of which most are repeats, such as the sides of rules."""

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.itemsets.evaluate import Evaluator
from utilmine.runtime.jit import Codes, Ints, helper, kernel, unsigned

_MIXER = 0x2545F4914F6CDD1D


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
    """Each itemset is scored on the baskets only once."""

    def __init__(self, data: Baskets, threads: int) -> None:
        self._data, self._threads, self._distinct = data, threads, DistinctItemsets()
        self._scores = np.empty((2, 0), np.int64)

    def __len__(self) -> int:
        return len(self._distinct)

    def __call__(self, itemsets: PatternArrays) -> Ints:
        """A row of utilities, and a row of supports."""
        if len(itemsets.tokens) == itemsets.size:
            return np.array([each[itemsets.tokens & ITEM_BITS] for each in self._data.item_totals])
        known, numbers = len(self), self._distinct.number(itemsets)
        if len(self) > known:
            new = Evaluator(self._data, self._distinct.itemsets(known), self._threads)
            self._scores = np.hstack([self._scores, new.score(self._data)])
        return self._scores.take(numbers, axis=1)


@kernel
def _number(
    itemsets: PatternArrays, held: PatternArrays, count: int, slots: Codes, numbers: Ints
) -> int:
    """A slot holds a number plus 1. Return how many itemsets are held afterwards."""
    for row in range(len(numbers)):
        items, key = itemsets.tokens[itemsets.offsets[row] : itemsets.offsets[row + 1]], 0
        for item in items:
            key = (key + item + 1) * _MIXER
        slot = key >> 32 & len(slots) - 1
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
