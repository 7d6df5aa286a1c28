"""Bounds on what a pattern's descendants can be worth. docs/sequence-search.md has proofs."""

import math

from utilmine.data.money import MAX_TOTAL
from utilmine.data.sorting import replace_smallest
from utilmine.runtime.jit import Record, Records, helper, prefetch, signed, unsigned
from utilmine.search.admission import Criteria, discount
from utilmine.sequences.layout import ABSENT, Goal, Node, Nodes, Scratch


@helper
def list_items(nodes: Nodes, ends: Records, scratch: Scratch, items: int, entries: int) -> int:
    """List in `seen` at least the items after these ends, whichever way is quicker."""
    seen = 0 if items > entries else items
    for item in range(seen):
        scratch.seen[item] = item
    for end in ends[: 0 if seen else len(ends)]:
        for entry in range(end.start, end.stop):
            if not scratch.is_live[nodes.items[entry]]:
                scratch.is_live[nodes.items[entry]], scratch.seen[seen] = True, nodes.items[entry]
                seen += 1
    return seen


@helper
def tally_items(nodes: Nodes, ends: Records, scratch: Scratch) -> None:
    """Sum each item's support and local bound over the owners in which it can follow.

    A descendant that adds the item lives in those owners. In each it is worth at most the
    ceiling of the last end before the item, or nothing if it misses that owner.
    """
    for place in range(len(ends) - 1, -1, -1):
        end = ends[place]
        owner, ceiling = end.owner, max(0, end.ceiling)
        prefetch(nodes.items, ends[max(place - 4, 0)].start)
        for entry in range(end.start, end.stop):
            tally = scratch.tallies[nodes.items[entry]]
            is_new, tally.owner = tally.owner != owner, owner
            tally.support += is_new
            tally.bound += ceiling * is_new


@helper
def tally_items_and_gains(nodes: Nodes, ends: Records, scratch: Scratch) -> None:
    """The same, and over those owners each item's best value and the best prefix before it."""
    owner = prefix = 0
    for place in range(len(ends) - 1, -1, -1):
        end = ends[place]
        if end.owner != owner:
            owner, prefix, other = signed(end.owner), 0, place
            while other >= 0 and ends[other].owner == owner:
                prefix, other = max(prefix, ends[other].prefix), other - 1
        ceiling = max(0, end.ceiling)
        prefetch(nodes.items, ends[max(place - 4, 0)].start)
        for entry in range(end.start, end.stop):
            tally, value = scratch.tallies[nodes.items[entry]], nodes.values[entry]
            is_new, tally.owner = tally.owner != owner, owner
            best = tally.best * (not is_new)
            tally.best = max(best, value)
            tally.gain += max(0, value - best)
            tally.prefix += prefix * is_new
            tally.bound += ceiling * is_new
            tally.support += is_new


@helper
def prune_items(
    scratch: Scratch, seen: int, goal: Goal, needed: int, room: int, banned: int
) -> tuple[int, int, int]:
    """Mark and number the items that live, listing them first, and clear all tallies.

    Return how many live, how many of those that occur were pruned, and a bound on their gains.
    """
    criteria, top_gain, top_prefix = goal.criteria, MAX_TOTAL, 0
    is_by_gains = criteria.is_capped and not criteria.average
    if is_by_gains:
        top_gain, top_prefix = _best_leaders(scratch, seen, criteria, needed, room, banned)
    live = pruned = 0
    for place in range(seen):
        item = scratch.seen[place]
        tally, bound = scratch.tallies[item], scratch.tallies[item].bound
        if criteria.average or criteria.is_capped:
            if criteria.average:
                # An item that cannot collect the bar's score pays at least the shortfall.
                bound -= max(0, goal.bar.whole - tally.gain)
                scratch.discounts[live] = discount(goal.bar, tally.gain)
            elif tally.gain > top_gain:
                bound = -1
            else:
                with_item = min(tally.prefix, top_prefix) + tally.gain
                bound = min(bound, with_additions(with_item, top_gain, room - 1))
            scratch.live_gains[live] = tally.gain
            tally.gain = tally.prefix = 0
        lives = (bound >= needed) & (tally.support >= criteria.min_support) & (item != banned)
        scratch.is_live[item], scratch.numbers[item], scratch.seen[live] = lives, live, item
        live += lives
        pruned += signed(tally.support > 0) - lives
        tally.bound = tally.owner = tally.support = 0
    return live, pruned, top_gain


@helper
def _best_leaders(
    scratch: Scratch, seen: int, criteria: Criteria, needed: int, room: int, banned: int
) -> tuple[int, int]:
    """The largest gain and prefix among the items that can be a qualifying descendant's leader.

    A leader has the largest gain of the items that the descendant adds. The gain is -1 if none can.
    """
    top_gain = top_prefix = -1
    for item in scratch.seen[:seen]:
        tally = scratch.tallies[item]
        bound = min(tally.bound, with_additions(tally.prefix, tally.gain, room))
        if bound >= needed and tally.support >= criteria.min_support and item != banned:
            top_gain, top_prefix = max(top_gain, tally.gain), max(top_prefix, tally.prefix)
    return top_gain, top_prefix


@helper
def with_additions(utility: int, top_gain: int, additions: int) -> int:
    """A bound under a length cap: no addition collects more than the largest gain."""
    if top_gain * float(additions) >= MAX_TOTAL / 2 or utility >= MAX_TOTAL:
        return 2 * (MAX_TOTAL - 1)
    return utility + top_gain * additions


@helper
def tally_children(nodes: Nodes, node: Node, scratch: Scratch, rows: int, goal: Goal) -> None:
    """Find each child's exact utility and support, and bound its descendants.

    In one owner, a descendant is an occurrence of the child and then from `to_add` to `room`
    later entries, each worth at most its (discounted) positive value.
    """
    items, values, criteria = nodes.items[node.start :], nodes.values[node.start :], goal.criteria
    room, to_add = node.room - 1, max(1, criteria.min_length - node.length - 1)
    if len(goal.constraints.item_supports):
        to_add = 1  # A best next step needs its parent's exact utility, however short that is.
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
            worth = math.ceil(value * scratch.discounts[item]) if criteria.average else value
            if worth > scratch.largest[0]:
                rest += worth - scratch.largest[0]
                if is_capped:
                    replace_smallest(scratch.largest, room, worth)


@helper
def _add_end(child: Record, owner: int, utility: int, rest: int) -> None:
    is_new, child.owner = child.owner != owner, owner
    before, ceiling = (0, 0) if is_new else (child.best_utility, child.best_ceiling)
    child.best_utility = utility if is_new else max(utility, before)
    child.best_ceiling = max(ceiling, utility + rest if rest != ABSENT else 0)
    child.support += is_new
    child.ends += rest != ABSENT
    child.utility += child.best_utility - before
    child.positive += max(0, child.best_utility) - max(0, before)
    child.bound += child.best_ceiling - ceiling


@helper
def clear_child(child: Record) -> None:
    child.utility = child.positive = child.bound = child.owner = child.support = child.ends = 0
