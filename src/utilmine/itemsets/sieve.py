"""A cheap first pruning, for nodes whose parent has many items and in which most will die.

It reads only the items, and sums only the loosest local bound: an extension lives in the rows
that hold its items, and is worth at most the prefix and the gain in each.
"""

from utilmine.data.money import MAX_TOTAL
from utilmine.itemsets.layout import AHEAD, Nodes, Scratch, set_span
from utilmine.runtime.jit import Records, helper, prefetch, signed, unsigned

# With fewer items, too many of them live for this to pay.
SIEVE_ITEMS = 48
# Nor does it pay where the rows are worth over this many times what an item needs.
_RICHEST = 16


@helper
def sift(
    source: Nodes,
    spans: Records,
    target: Nodes,
    end: int,
    scratch: Scratch,
    needed: int,
    items: int,
) -> tuple[int, int]:
    """Copy the entries whose items reach `needed` to `end` onwards, as `scratch.rows`.

    Return the number of rows, or 0 if so many would reach it that nothing was done; and the work.
    """
    sums, most, work = scratch.sieve, 0, 0
    for span in spans:
        most += max(0, span.prefix + span.gain)
        work += span.stop - signed(span.start)
    if most // _RICHEST > needed or needed > most:
        return 0, 0
    # Sums start from a floor above all earlier ones, which spares clearing them.
    if sums[-1] >= MAX_TOTAL - most:
        sums[:] = 0
    floor, sums[-1] = sums[-1], sums[-1] + most
    # The lowest item that passes is noted on the way, or sought afterwards if that is less work.
    is_noted = work < 4 * items
    lowest = items if is_noted else 0
    for place in range(len(spans)):
        span, upcoming = spans[place], spans[min(place + AHEAD, len(spans) - 1)]
        prefetch(source.items, upcoming.start)
        prefetch(source.items, upcoming.stop)
        prefetch(source.values, upcoming.stop)
        reach = max(0, span.prefix + span.gain)
        for entry in range(span.start, span.stop):
            item = source.items[entry]
            sums[item] = total = max(sums[item], floor) + reach
            if is_noted and total >= floor + needed:
                lowest = min(lowest, signed(item))
    while lowest < items and sums[lowest] < floor + needed:
        lowest += 1
    return _copy_passing(source, spans, target, end, scratch, floor + needed, lowest), work // 2


@helper
def _copy_passing(
    source: Nodes,
    spans: Records,
    target: Nodes,
    end: int,
    scratch: Scratch,
    passing: int,
    lowest: int,
) -> int:
    """Rows ascend, so only their ends from item `lowest` on are read. Empty ones become one."""
    rows = empty_prefix = empty_weight = 0
    for span in spans:
        first, start, gain = signed(span.stop), end, 0
        while first - 8 >= span.start and source.items[unsigned(first - 8)] >= lowest:
            first -= 8
        while first > span.start and source.items[unsigned(first - 1)] >= lowest:
            first -= 1
        for entry in range(unsigned(first), unsigned(span.stop)):
            item, value = source.items[entry], source.values[entry]
            target.items[unsigned(end)], target.values[unsigned(end)] = item, value
            passes = scratch.sieve[item] >= passing
            gain, end = gain + max(0, value) * passes, end + passes
        set_span(scratch.rows[rows], span.prefix, min(gain, span.gain), span.weight, start, end)
        rows += end > start
        empty_prefix += span.prefix * (end == start)
        empty_weight += span.weight * (end == start)
    if rows < len(spans):
        set_span(scratch.rows[rows], empty_prefix, 0, empty_weight, end, end)
    return rows + (rows < len(spans))
