"""Scoring patterns on a table of attributes, where baskets are dense and an item has one value.

Support is then a count of bits, 64 baskets at a time, and utility follows from support.
"""

from functools import partial

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.data.runs import count_codes, run_sums, stretches
from utilmine.runtime.jit import Codes, Ints, count_bits, kernel, signed
from utilmine.runtime.threads import run_all

_SPARSEST = 16  # An item must be in one of this many baskets, on average.
_WORDS_PER_TASK = 1 << 24


class BitmapScorer:
    """Like an `Evaluator`, for data in which each basket is its own owner."""

    def __init__(
        self, patterns: PatternArrays, item_values: Ints, used: Ints, threads: int
    ) -> None:
        self._patterns, self._threads, self._item_count = patterns, threads, len(used)
        self._values = run_sums(item_values[patterns.tokens], patterns.offsets)
        # The items that no pattern has share a last, spare bitmap.
        self._numbers = np.full(len(item_values), len(used), np.uint32)
        self._numbers[used] = np.arange(len(used))

    @classmethod
    def of(cls, data: Baskets, patterns: PatternArrays, threads: int) -> "BitmapScorer | None":
        """None if the data is not of that kind."""
        utilities, supports = data.item_totals
        used = np.flatnonzero(count_codes(patterns.tokens, len(data.catalog)))
        if supports[used].sum() * _SPARSEST <= len(used) * len(data):
            return None
        item_values = utilities // supports.clip(1)
        if (item_values[data.items] != data.values).any():
            return None
        return cls(patterns, item_values, used, threads)

    def score_by_owner(self, data: Baskets, owners: Codes) -> tuple[Ints, Ints, Ints]:
        width, supports = len(data) // 64 + 1, np.empty(self._patterns.size, np.int64)
        bitmaps = np.zeros((self._item_count + 1) * width, np.int64)
        _set_bits(data.offsets, data.items, self._numbers, width, bitmaps)
        tasks = stretches(self._patterns.offsets, _WORDS_PER_TASK // width + 1)
        run_all(partial(self._count, bitmaps, width, supports), tasks, self._threads)
        return self._values * supports, supports, supports

    def _count(self, bitmaps: Ints, width: int, supports: Ints, rows: slice) -> None:
        batch, common = self._patterns.between(rows.start, rows.stop), np.empty(width, np.int64)
        _count_common(batch, self._numbers, bitmaps, common, supports[rows])


@kernel
def _set_bits(offsets: Ints, items: Codes, numbers: Codes, width: int, bitmaps: Ints) -> None:
    for basket in range(len(offsets) - 1):
        for item in items[offsets[basket] : offsets[basket + 1]]:
            bitmaps[signed(numbers[item]) * width + (basket >> 6)] |= np.int64(1) << (basket & 63)


@kernel
def _count_common(
    patterns: PatternArrays, numbers: Codes, bitmaps: Ints, common: Ints, supports: Ints
) -> None:
    for row in range(len(supports)):
        common[:] = -1
        for item in patterns.tokens[patterns.offsets[row] : patterns.offsets[row + 1]]:
            bitmap = bitmaps[signed(numbers[item]) * len(common) :]
            for word in range(len(common)):
                common[word] &= bitmap[word]
        support = 0
        for word in range(len(common)):
            support += count_bits(common[word])
        supports[row] = support
