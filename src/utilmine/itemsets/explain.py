"""What lies behind given itemsets: each item's part, and the baskets."""

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import Explanation, PatternArrays
from utilmine.itemsets.evaluate import Evaluator
from utilmine.kernels import Codes, Ints, kernel


def explain_itemsets(data: Baskets, patterns: PatternArrays, threads: int) -> Explanation:
    holders = Evaluator(data, patterns, threads).holders(data)
    parts = np.zeros(len(patterns.tokens), np.int64)
    _sum_parts(
        patterns, holders.offsets, holders.baskets, data.offsets, data.items, data.values, parts
    )
    return Explanation(parts, *holders)


@kernel
def _sum_parts(
    patterns: PatternArrays,
    starts: Ints,
    holders: Codes,
    offsets: Ints,
    items: Codes,
    values: Ints,
    parts: Ints,
) -> None:
    for row in range(len(starts) - 1):
        for basket in holders[starts[row] : starts[row + 1]]:
            entry = offsets[basket]
            for place in range(patterns.offsets[row], patterns.offsets[row + 1]):
                while items[entry] != patterns.tokens[place]:
                    entry += 1
                parts[place] += values[entry]
