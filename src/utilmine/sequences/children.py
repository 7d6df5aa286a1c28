"""Turning a node's tallies into its columns: the children to extend, then those to report."""

from utilmine.data.patterns import SAME_PART
from utilmine.data.sorting import sort_keyed
from utilmine.runtime.jit import Codes, Record, Records, helper, signed
from utilmine.search.admission import least_bound, least_utility
from utilmine.sequences.bounds import with_additions
from utilmine.sequences.layout import WATCHED_ITEMS, Goal, Node, Nodes, Scratch
from utilmine.sequences.look_ahead import tighten_children
from utilmine.sequences.next_steps import best_next_step

# A look-ahead pays once the children that it may rule out hold each row this many times over.
_LOOK_AHEAD_PAYS = 2
_PLACE_BITS = 30


@helper
def list_extensions(
    nodes: Nodes, node: Node, scratch: Scratch, rows: int, goal: Goal
) -> tuple[int, int]:
    """Add the children whose bounds pass, the most promising last. Count them and their ends."""
    codes, room = nodes.codes[node.start :], node.room - 1
    needed = least_bound(goal.bar, goal.criteria, node.length + 1, 0, False)
    support = _drop_weak_children(scratch, node, needed, goal)
    if support >= _LOOK_AHEAD_PAYS * rows > 0 and room <= WATCHED_ITEMS:
        items, values = nodes.items[node.start :], nodes.values[node.start :]
        tighten_children(items, values, scratch, rows, node.items, room)
        _drop_weak_children(scratch, node, needed, goal)
    count = ends = 0
    for place in range(2 * node.items):
        if scratch.children[place].ends:
            # Among equals the first in item order goes first, which settles ties at once.
            scratch.order[count].key = scratch.children[place].bound
            scratch.order[count].tie = ~(_token(codes, place) << _PLACE_BITS | place)
            count += 1
    sort_keyed(scratch.order, count)
    for rank in range(count):
        place = ~scratch.order[rank].tie & (1 << _PLACE_BITS) - 1
        child, column = scratch.children[place], nodes.columns[node.start + rank]
        _describe(column, child, _token(codes, place))
        column.bound = child.bound
        column.bound_below_cap = with_additions(child.positive, node.top_gain, room - 1)
        column.start = child.cursor = node.start + ends
        child.owner = 0
        ends += child.ends
        column.stop = node.start + ends
    return count, ends


@helper
def _drop_weak_children(scratch: Scratch, node: Node, needed: int, goal: Goal) -> int:
    """Drop children whose bounds fail. Return the support of those a look-ahead might drop."""
    support, is_by_gains = 0, goal.criteria.is_capped and not goal.criteria.average
    for child in scratch.children[: 2 * node.items]:
        by_gains = with_additions(child.positive, node.top_gain, node.room - 1)
        if is_by_gains:
            child.bound = min(child.bound, by_gains)
        if child.bound < needed or child.support < goal.criteria.min_support:
            child.ends = 0
        elif is_by_gains and child.ends and by_gains // 2 < child.bound:
            support += child.support
    return support


@helper
def list_reports(
    columns: Records, codes: Codes, node: Node, scratch: Scratch, missing_item: int, goal: Goal
) -> int:
    """Add the children that qualify, or only the best next step; return their number.

    A `missing_item` is an included one that the node's pattern lacks, or -1.
    """
    first, stop, count = 0, 2 * len(codes), 0
    if len(goal.constraints.item_supports):
        winner = best_next_step(scratch.children, codes, node, goal) if node.length else -1
        first, stop = max(winner, 0), winner + 1
    least = least_utility(goal.bar, goal.criteria, node.length + 1)
    for place in range(first, stop):
        child = scratch.children[place]
        is_complete = missing_item < 0 or codes[place >> 1] == missing_item
        if child.utility >= least and child.support >= goal.criteria.min_support and is_complete:
            column = columns[count]
            _describe(column, child, _token(codes, place))
            column.start = column.stop = 0
            column.parent_utility, column.parent_support = node.utility, node.support
            count += 1
    return count


@helper
def _token(codes: Codes, place: int) -> int:
    return signed(codes[place >> 1]) | SAME_PART * (place & 1)


@helper
def _describe(column: Record, child: Record, token: int) -> None:
    column.token, column.utility, column.support = token, child.utility, child.support
