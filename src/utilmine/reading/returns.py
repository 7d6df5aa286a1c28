"""Cancelling returns against the purchases that they undo."""

import numpy as np

from utilmine.options.reading import ReadOptions
from utilmine.reading.labels import merge_spellings, number_groups
from utilmine.reading.table import Table
from utilmine.reading.times import read_times
from utilmine.runtime.jit import Ints, kernel


def net_of_returns(table: Table, amounts: Ints, prices: Ints, options: ReadOptions) -> Ints:
    """The amounts left once each return has cancelled its customer's latest purchases of the item.

    A return stays negative as far as no earlier purchase covers it.
    """
    items = merge_spellings(table["item"], not options.case_sensitive)[0][table["item"].codes]
    customers = merge_spellings(table["customer"], ignore_case=False)[0][table["customer"].codes]
    pairs, is_known = customers << 32 | items, (customers >= 0) & ~table["time"].is_blank()
    lines = np.flatnonzero(is_known & np.isin(pairs, pairs[amounts < 0]))
    if not len(lines):
        return amounts
    time = table["time"].only(lines)
    moments = read_times(time, options.time_format, None, options.decimal).numbers
    # The later keys only keep the order of the rows from mattering.
    baskets = number_groups(table.columns["basket"])[lines] if "basket" in table else 0 * lines
    keys = (
        pairs[lines],
        moments[time.codes],
        amounts[lines] < 0,
        baskets,
        prices[lines],
        amounts[lines],
    )
    lines, left = lines[np.lexsort(keys[::-1])], amounts.copy()
    _cancel(lines, pairs, left, np.empty_like(lines))
    return left


@kernel
def _cancel(lines: Ints, pairs: Ints, amounts: Ints, purchases: Ints) -> None:
    """`purchases[:count]` is the stack of one customer's uncancelled purchases of one item."""
    count = 0
    for place in range(len(lines)):
        line = lines[place]
        count *= place > 0 and pairs[line] == pairs[lines[place - 1]]
        if amounts[line] > 0:
            purchases[count], count = line, count + 1
        while amounts[line] < 0 < count:
            cancelled = min(-amounts[line], amounts[purchases[count - 1]])
            amounts[line] += cancelled
            amounts[purchases[count - 1]] -= cancelled
            count -= amounts[purchases[count - 1]] == 0
