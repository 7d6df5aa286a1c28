"""A cheap first pruning, for nodes whose parent has many items and in which most will die.

It reads only the items, and sums only the loosest local bound, their TWU: an extension lives in
the rows that hold its items, and is worth at most the prefix and the gain in each.
"""

from utilmine.data.money import MAX_TOTAL
from utilmine.itemsets.layout import AHEAD, Nodes, Scratch, set_span
from utilmine.runtime.jit import Ints, Records, helper, prefetch, signed, unsigned

# With fewer items, too few are pruned for the sieve to pay.
SIEVE_ITEMS = 48
# Nor does it pay where the rows are worth over this many times what an item needs, or where an
# item that is three times as common as the average passes.
_RICHEST = 16


@helper
def sift(
    source: Nodes,
    spans: Records,
    target: Nodes,
    start: int,
    scratch: Scratch,
    needed: int,
    items: int,
) -> tuple[int, int]:
    """Copy the entries whose items reach `needed` to `start` onwards, as `scratch.rows`.

    Return the number of rows, or 0 if so many would reach it that nothing was done; and the number
    of entries read. The copy never overtakes its source, so it can be sifted again in place.
    """
    total = entries = 0
    for span in spans:
        total += max(0, span.prefix + span.gain)
        entries += span.stop - signed(span.start)
    density = entries / (len(spans) * items + 1)
    if not len(spans) or total * max(3 * density, 1 / _RICHEST) > needed:
        return 0, 0
    # Sums start from a floor above all earlier ones, which spares clearing them.
    if scratch.sieve[-1] >= MAX_TOTAL - total:
        scratch.sieve[:] = 0
    floor, scratch.sieve[-1] = scratch.sieve[-1], scratch.sieve[-1] + total
    lowest = items
    if total >= needed:
        lowest = _lowest_passing(source, spans, scratch.sieve[:items], floor, needed, entries)
    if lowest < items:
        return _copy_passing(source, spans, target, start, scratch, floor + needed, lowest), entries
    prefix = weight = 0
    for span in spans:
        prefix, weight = prefix + span.prefix, weight + span.weight
    set_span(scratch.rows[0], prefix, 0, weight, start, start)
    return 1, entries


@helper
def is_worth_resifting(copied: int, read: int) -> bool:
    """Dropping many entries lowers the sums enough to drop more."""
    return 500 <= copied < 0.7 * read


@helper
def _lowest_passing(
    source: Nodes, spans: Records, sums: Ints, floor: int, needed: int, entries: int
) -> int:
    """Sum each item's TWU from `floor` up. Return the first that passes, or else their count."""
    # Resetting all items, and seeking that first one afterwards, pays only for many entries.
    is_sparse = entries < len(sums)
    lowest = len(sums) if is_sparse else 0
    for item in range(0 if is_sparse else len(sums)):
        sums[item] = floor
    for place in range(len(spans)):
        span, upcoming = spans[place], spans[unsigned(min(place + AHEAD, len(spans) - 1))]
        prefetch(source.items, upcoming.start)
        prefetch(source.items, upcoming.stop)
        worth = max(0, span.prefix + span.gain)
        for entry in range(span.start, span.stop):
            code = source.items[entry]
            if is_sparse:
                sums[code] = twu = max(sums[code], floor) + worth
                if twu >= floor + needed:
                    lowest = min(lowest, signed(code))
            else:
                sums[code] += worth
    while lowest < len(sums) and sums[unsigned(lowest)] < floor + needed:
        lowest += 1
    return lowest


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
    for place in range(len(spans)):
        span, upcoming = spans[place], spans[unsigned(min(place + AHEAD, len(spans) - 1))]
        prefetch(source.values, upcoming.stop - 1)
        first, start, gain = signed(span.stop), end, 0
        while first - 8 >= span.start and source.items[unsigned(first - 8)] >= lowest:
            first -= 8
            prefetch(source.values, first)
        while first > span.start and source.items[unsigned(first - 1)] >= lowest:
            first -= 1
        for entry in range(unsigned(first), unsigned(span.stop)):
            item, value = source.items[entry], source.values[entry]
            passes = scratch.sieve[item] >= passing
            target.items[unsigned(end)], target.values[unsigned(end)] = item, value
            gain, end = gain + max(0, value) * passes, end + passes
        empty_prefix += span.prefix * (end == start)
        empty_weight += span.weight * (end == start)
        set_span(
            scratch.rows[unsigned(rows)], span.prefix, min(gain, span.gain), span.weight, start, end
        )
        rows += end > start
    if rows < len(spans):
        set_span(scratch.rows[rows], empty_prefix, 0, empty_weight, end, end)
    return rows + (rows < len(spans))
