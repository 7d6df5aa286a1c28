"""Local bounds: which items can still be part of an admitted extension of a pattern."""

import math

from utilmine.data.money import MAX_TOTAL
from utilmine.data.sorting import replace_smallest, scatter
from utilmine.itemsets.layout import Nodes, Scratch, fetch_ahead
from utilmine.runtime.jit import Record, Records, helper, unsigned
from utilmine.search.admission import Bar, Criteria, discount, least_bound

# Up to this many items each get a bit, and a row's signature then spells out its items.
EXACT_SIGNATURES = 63


@helper
def tally_items(
    nodes: Nodes, spans: Records, scratch: Scratch, criteria: Criteria, bar: Bar, length: int
) -> int:
    """Sum each item's value, support and local bound over the spans; count the items seen.

    An extension that takes an item lives in the baskets that hold it. In each it is worth at
    most the prefix, the item's value and the best other values that it has room for. It may
    also miss a basket, so a negative term counts as zero.
    """
    room = criteria.max_length - length
    if room <= 0:
        return 0
    if criteria.average:
        _set_discounts(nodes, spans, scratch, bar)
    seen = 0
    for place in range(len(spans)):
        span = spans[place]
        fetch_ahead(nodes, spans, place)
        worth, last_place, weight = span.prefix + span.gain, 0, span.weight
        if room == 1 and not criteria.average:
            worth, last_place = span.prefix, MAX_TOTAL  # Each item adds its own value alone.
        elif criteria.average or span.start + room < span.stop:
            worth, last_place = _limited_worth(nodes, span, scratch, criteria.average, room)
            # Relatives repeat each other's values, which the gain counts only once.
            if worth + last_place // 2 > span.prefix + span.gain:
                worth, last_place = span.prefix + span.gain, 0
        for entry in range(span.start, span.stop):
            item, value = nodes.items[entry], nodes.values[entry]
            tally = scratch.tallies[item]
            scratch.seen[unsigned(seen)] = item
            seen += tally.rows == 0
            tally.rows += 1
            tally.support += weight
            tally.value += value
            tally.bound += max(0, worth + min(value, last_place))
    return seen


@helper
def _set_discounts(nodes: Nodes, spans: Records, scratch: Scratch, bar: Bar) -> None:
    """For averages: sum each item's positive values, and from that set its discount."""
    for span in spans:
        for entry in range(span.start, span.stop):
            scratch.gains[nodes.items[entry]] = 0
    for span in spans:
        for entry in range(span.start, span.stop):
            scratch.gains[nodes.items[entry]] += max(0, nodes.values[entry])
    for span in spans:
        for entry in range(span.start, span.stop):
            item = nodes.items[entry]
            scratch.discounts[item] = discount(bar, scratch.gains[item])


@helper
def _limited_worth(
    nodes: Nodes, span: Record, scratch: Scratch, average: bool, room: int
) -> tuple[int, int]:
    """The prefix plus the best `room - 1` values, and the next best value, for the last place.

    An item among the former is counted already, and the next best fills the last place. Any
    other item fills that place itself. Either way the place holds the smaller of the two.
    """
    is_capped = span.start + room < span.stop
    largest, worth = scratch.largest, span.prefix
    for place in range(room if is_capped else 1):
        largest[place] = 0
    for entry in range(span.start, span.stop):
        value = nodes.values[entry]
        if average and value > 0:
            value = math.ceil(value * scratch.discounts[nodes.items[entry]])
        if value > largest[0]:
            worth += value - largest[0]
            if is_capped:
                replace_smallest(largest, room, value)
    return worth - largest[0], largest[0]


@helper
def prune_items(
    scratch: Scratch,
    seen: int,
    columns: Records,
    min_support: int,
    criteria: Criteria,
    bar: Bar,
    length: int,
) -> tuple[int, int, int]:
    """Give each item a signature, or zero if it is pruned, and list the others first.

    Return how many items live, and the numbers of entries kept and pruned.
    """
    needed = least_bound(bar, criteria, length, 0, False)
    to_add, others_pay, last_pays = min(criteria.min_length - length, seen), 0, 0
    if criteria.average and to_add > 1:
        others_pay, last_pays = _least_shortfalls(scratch, seen, bar, to_add)
    live = kept_entries = pruned_entries = 0
    for place in range(seen):
        item = scratch.seen[place]
        tally = scratch.tallies[item]
        if criteria.average:
            # An item that cannot collect the bar's score pays at least the shortfall.
            tally.bound -= others_pay + max(last_pays, bar.whole - scratch.gains[item])
        if tally.bound >= needed and tally.support >= max(min_support, columns[item].least_support):
            scratch.signatures[item] = 1 << live if live < EXACT_SIGNATURES else scatter(item) | 1
            scratch.seen[live] = item
            live += 1
            kept_entries += tally.rows
        else:
            scratch.signatures[item] = 0
            pruned_entries += tally.rows
            _clear(tally)
    return live, kept_entries, pruned_entries


@helper
def _least_shortfalls(scratch: Scratch, seen: int, bar: Bar, count: int) -> tuple[int, int]:
    """What the best `count - 1` items fall short of the bar in all, and what the next does.

    To reach the minimum length an extension takes at least `count` items, and none better.
    """
    largest, total = scratch.largest, 0
    for place in range(count):
        largest[place] = 0
    for item in scratch.seen[:seen]:
        if scratch.gains[item] > largest[0]:
            replace_smallest(largest, count, scratch.gains[item])
    for place in range(1, count):
        total = min(total + max(0, bar.whole - largest[place]), MAX_TOTAL // 2)
    return total, max(0, bar.whole - largest[0])


@helper
def clear_tallies(scratch: Scratch, live: int) -> None:
    for item in scratch.seen[:live]:
        _clear(scratch.tallies[item])


@helper
def _clear(tally: Record) -> None:
    tally.bound = tally.value = tally.support = tally.rows = 0
    tally.related = False
