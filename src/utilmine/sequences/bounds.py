"""Bounds on what a pattern's descendants can be worth. docs/methods.md has the proofs."""

import math

import numpy as np

from utilmine.data.money import MAX_TOTAL
from utilmine.data.sorting import replace_smallest
from utilmine.kernels import Codes, Record, Records, helper, signed, unsigned
from utilmine.search.admission import Bar, Rules, discount
from utilmine.sequences.constraints import Constraints
from utilmine.sequences.layout import ABSENT, Nodes, Scratch
from utilmine.sequences.projection import segment_stop


@helper
def tally_items(
    parent: Nodes,
    ends: Records,
    scratch: Scratch,
    limits: Constraints,
    length: int,
    room: int,
    with_gains: bool,
) -> int:
    """Sum, for each item, over the owners in which it can follow; count the items seen.

    A descendant that adds the item lives in those owners. In each it is worth at most the best
    ceiling, or nothing if it misses that owner. One addition collects at most the item's `gain`.
    """
    seen = owner = ceiling = prefix = 0
    for place in range(len(ends)):
        if ends[place].owner != owner:
            owner, ceiling, prefix, other = signed(ends[place].owner), 0, 0, place
            while other < len(ends) and ends[other].owner == owner:
                ceiling, prefix = max(ceiling, ends[other].ceiling), max(prefix, ends[other].prefix)
                other += 1
        stop = segment_stop(parent.steps, ends, place, limits, length, room)
        for entry in range(ends[place].start, np.uint32(stop)):
            tally = scratch.tallies[parent.items[entry]]
            scratch.seen[unsigned(seen)] = parent.items[entry]
            seen += tally.support == 0
            is_new = tally.owner != owner
            tally.owner = owner
            tally.support += is_new
            tally.bound += ceiling * is_new
            if with_gains:
                best = 0 if is_new else tally.best_gain
                tally.best_gain = max(best, parent.values[entry])
                tally.gain += tally.best_gain - best
                tally.prefix += prefix * is_new
    return seen


@helper
def prune_items(
    scratch: Scratch, seen: int, rules: Rules, bar: Bar, needed: int, room: int
) -> tuple[int, int]:
    """Number the items that live, listing them first. Return their count and largest gain."""
    top_gain = _largest_gain(scratch, seen, rules) if rules.is_capped else 0
    live = 0
    for place in range(seen):
        item = scratch.seen[place]
        tally = scratch.tallies[item]
        if rules.average:
            # An item that cannot collect the bar's score pays at least the shortfall.
            tally.bound -= max(0, bar.whole - tally.gain)
            scratch.discounts[live] = discount(bar, tally.gain)
        elif rules.is_capped:
            tally.bound = min(
                tally.bound, with_additions(tally.prefix + tally.gain, top_gain, room - 1)
            )
        if tally.bound >= needed and tally.support >= rules.min_support:
            tally.number, scratch.seen[live] = live, item
            live += 1
        else:
            tally.number = -1
            clear_item(tally)
    return live, _largest_gain(scratch, live, rules) if rules.is_capped else MAX_TOTAL


@helper
def _largest_gain(scratch: Scratch, seen: int, rules: Rules) -> int:
    largest = 0
    for item in scratch.seen[:seen]:
        if scratch.tallies[item].support >= rules.min_support:
            largest = max(largest, scratch.tallies[item].gain)
    return largest


@helper
def with_additions(utility: int, top_gain: int, additions: int) -> int:
    """A bound under a length cap: no addition collects more than the largest gain."""
    if top_gain * float(additions) >= MAX_TOTAL / 2 or utility >= MAX_TOTAL:
        return 2 * (MAX_TOTAL - 1)
    return utility + top_gain * additions


@helper
def clear_item(tally: Record) -> None:
    tally.bound = tally.prefix = tally.gain = tally.owner = tally.support = 0


@helper
def tally_children(
    items: Codes, values: Records, scratch: Scratch, rows: int, rules: Rules, room: int, to_add: int
) -> None:
    """Find each child's exact utility and support, and bound its descendants.

    In one owner, a descendant is an occurrence of the child and then from `to_add` to `room`
    later entries, each worth at most its (discounted) positive value.
    """
    for number in range(rows):
        row, rest = scratch.rows[number], 0
        is_capped = row.start + room < row.stop
        for place in range(room + 1 if is_capped else 1):
            scratch.largest[place] = 0
        for after in range(row.stop - signed(row.start)):
            entry = unsigned(row.stop - 1 - after)
            item, value, context = items[entry], values[entry], scratch.contexts[entry]
            context.rest = rest if room and after >= to_add else ABSENT
            if context.before != ABSENT:
                _add_end(
                    scratch.children[2 * item], row.owner, context.before + value, context.rest
                )
            if context.beside != ABSENT:
                _add_end(
                    scratch.children[2 * item + 1], row.owner, context.beside + value, context.rest
                )
            worth = math.ceil(value * scratch.discounts[item]) if rules.average else value
            if worth > scratch.largest[0]:
                rest += worth - scratch.largest[0]
                if is_capped:
                    replace_smallest(scratch.largest, room, worth)


@helper
def _add_end(child: Record, owner: int, utility: int, rest: int) -> None:
    if child.owner != owner:
        child.owner, child.best_utility, child.best_ceiling = owner, utility, 0
        child.support += 1
        child.utility += utility
        child.positive += max(0, utility)
    elif utility > child.best_utility:
        child.utility += utility - child.best_utility
        child.positive += max(0, utility) - max(0, child.best_utility)
        child.best_utility = utility
    if rest != ABSENT:
        child.ends += 1
        child.bound += max(0, utility + rest - child.best_ceiling)
        child.best_ceiling = max(child.best_ceiling, utility + rest)


@helper
def clear_child(child: Record) -> None:
    child.utility = child.positive = child.bound = child.owner = child.support = child.ends = 0
