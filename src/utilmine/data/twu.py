"""What the rows that hold each item amount to: the first and cheapest bounds of any search."""

from collections.abc import Callable

import numpy as np

from utilmine.data.baskets import Baskets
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
    return _sum_rows(_tally, (len(is_live), 4), data, is_live, cap, threads)[:, :_LAST_ROW]


def basket_twu(data: Baskets, is_live: Marks, cap: int = 0, threads: int = 1) -> Ints:
    """The BOUND and SUPPORT columns alone, which is far quicker where no item repeats in a row."""
    bounds = _sum_rows(_add_gains, (len(is_live),), data, is_live, cap, threads)
    return np.array([bounds, data.item_totals[1]]).T


def _sum_rows(
    add_rows: Callable[..., None],
    shape: tuple[int, ...],
    data: Database,
    is_live: Marks,
    cap: int,
    threads: int,
) -> Ints:
    """Run a kernel on each thread's stretch of the rows, and add up the sums that it fills."""

    def tally(rows: slice) -> Ints:
        sums = np.zeros(shape, np.int64)
        offsets, largest = data.offsets[rows.start : rows.stop + 1], np.empty(cap, np.int64)
        add_rows(offsets, data.items, data.values, is_live, largest, sums)
        return sums

    parts = in_order(tally, thread_stretches(data.offsets, threads, len(is_live)), threads)
    total = next(parts)
    for part in parts:
        total += part
    return total


@kernel
def _add_gains(
    offsets: Ints, items: Codes, values: Ints, is_live: Marks, largest: Ints, bounds: Ints
) -> None:
    for row in range(1, len(offsets)):
        start, stop = unsigned(offsets[row - 1]), unsigned(offsets[row])
        gain = _live_gain(items[start:stop], values[start:stop], is_live, largest)
        for entry in range(start, stop):
            bounds[items[entry]] += gain


@kernel
def _tally(
    offsets: Ints, items: Codes, values: Ints, is_live: Marks, largest: Ints, sums: Ints
) -> None:
    for row in range(1, len(offsets)):
        start, stop = unsigned(offsets[row - 1]), unsigned(offsets[row])
        gain = _live_gain(items[start:stop], values[start:stop], is_live, largest)
        following = offsets[row] - offsets[row - 1]
        for item in items[start:stop]:
            if sums[item, _LAST_ROW] != row:
                sums[item, _LAST_ROW] = row
                sums[item, BOUND] += gain
                sums[item, SUPPORT] += 1
                sums[item, FOLLOWING] += following
            following -= 1


@helper
def _live_gain(items: Codes, values: Ints, is_live: Marks, largest: Ints) -> int:
    """The sum of the live items' positive values; under a cap, of as many as `largest` holds."""
    gain = 0
    if not 0 < len(largest) < len(items):
        for entry in range(len(items)):
            gain += max(0, values[entry]) * is_live[items[entry]]
        return gain
    largest[:] = 0
    for entry in range(len(items)):
        if values[entry] > largest[0] and is_live[items[entry]]:
            gain += values[entry] - largest[0]
            replace_smallest(largest, len(largest), values[entry])
    return gain
