"""What the rows that hold each item amount to: the first and cheapest bounds of any search."""

import numpy as np

from utilmine.data.database import Database
from utilmine.data.runs import thread_stretches
from utilmine.data.sorting import replace_smallest
from utilmine.runtime.jit import Codes, Ints, Marks, helper, kernel, unsigned
from utilmine.runtime.threads import in_order

# The columns of a tally. BOUND sums the rows' positive values, so no pattern with the item is
# worth more. FOLLOWING counts their entries from the item's first on.
BOUND, SUPPORT, FOLLOWING, _LAST_ROW = range(4)


def tally_twu(data: Database, is_live: Marks, cap: int = 0, threads: int = 1) -> Ints:
    """A row of sums for each item. Only live items add to a bound, and at most `cap` a row."""

    def tally(rows: slice) -> Ints:
        sums = np.zeros((len(is_live), 4), np.int64)
        offsets, largest = data.offsets[rows.start : rows.stop + 1], np.empty(cap, np.int64)
        _tally(offsets, data.items, data.values, is_live, largest, sums)
        return sums

    parts = in_order(tally, thread_stretches(data.offsets, threads, len(is_live)), threads)
    total = next(parts)
    for part in parts:
        total += part
    return total[:, :_LAST_ROW]


@kernel
def _tally(
    offsets: Ints, items: Codes, values: Ints, is_live: Marks, largest: Ints, sums: Ints
) -> None:
    for row in range(1, len(offsets)):
        start, stop, gain = unsigned(offsets[row - 1]), unsigned(offsets[row]), 0
        following = offsets[row] - offsets[row - 1]
        if 0 < len(largest) < following:
            gain = _best_values(items[start:stop], values[start:stop], is_live, largest)
        else:
            for entry in range(start, stop):
                gain += max(0, values[entry]) * is_live[items[entry]]
        for item in items[start:stop]:
            if sums[item, _LAST_ROW] != row:
                sums[item, _LAST_ROW] = row
                sums[item, BOUND] += gain
                sums[item, SUPPORT] += 1
                sums[item, FOLLOWING] += following
            following -= 1


@helper
def _best_values(items: Codes, values: Ints, is_live: Marks, largest: Ints) -> int:
    largest[:], gain = 0, 0
    for entry in range(len(items)):
        if values[entry] > largest[0] and is_live[items[entry]]:
            gain += values[entry] - largest[0]
            replace_smallest(largest, len(largest), values[entry])
    return gain
