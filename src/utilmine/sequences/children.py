"""Turning a node's tallies into its columns: the children to extend, then those to report."""

from utilmine.data.patterns import SAME_PART
from utilmine.data.sorting import sort_keyed
from utilmine.runtime.jit import Codes, Record, helper, signed
from utilmine.search.admission import Bar, Criteria, least_bound, least_utility
from utilmine.sequences.bounds import with_additions
from utilmine.sequences.constraints import Constraints
from utilmine.sequences.layout import Nodes, Scratch
from utilmine.sequences.next_steps import best_next_step


@helper
def list_extensions(
    nodes: Nodes,
    start: int,
    scratch: Scratch,
    live: int,
    top_gain: int,
    criteria: Criteria,
    bar: Bar,
    length: int,
) -> tuple[int, int]:
    """Add the children whose bounds pass, the most promising last. Count them and their ends."""
    needed, room = (
        least_bound(bar, criteria, length + 1, 0, False),
        criteria.max_length - length - 1,
    )
    count = ends = 0
    for place in range(2 * live):
        child = scratch.children[place]
        if not criteria.average:
            child.bound = min(child.bound, with_additions(child.positive, top_gain, room))
        if child.ends and child.bound >= needed and child.support >= criteria.min_support:
            # Among equals the first in item order goes first, which settles ties at once.
            token = _token(nodes.codes[start:], place)
            scratch.order[count].key, scratch.order[count].tie = child.bound, ~(token << 30 | place)
            count += 1
        else:
            child.ends = 0
    sort_keyed(scratch.order, count)
    for rank in range(count):
        place = ~scratch.order[rank].tie & (1 << 30) - 1
        child, column = scratch.children[place], nodes.columns[start + rank]
        _describe(column, child, _token(nodes.codes[start:], place))
        column.bound, column.shorter = (
            child.bound,
            with_additions(child.positive, top_gain, room - 1),
        )
        column.start = child.cursor = start + ends
        child.owner = 0
        ends += child.ends
        column.stop = start + ends
    return count, ends


@helper
def list_reports(
    columns: Record,
    codes: Codes,
    scratch: Scratch,
    parent: Record,
    missing_item: int,
    constraints: Constraints,
    criteria: Criteria,
    bar: Bar,
    length: int,
) -> int:
    """Add the children that qualify, or only the best next step; return their number."""
    first, stop, count = 0, 2 * len(codes), 0
    if len(constraints.item_supports):
        winner = (
            best_next_step(scratch.children, codes, parent, constraints, criteria) if length else -1
        )
        first, stop = max(winner, 0), winner + 1
    least = least_utility(bar, criteria, length + 1)
    for place in range(first, stop):
        child = scratch.children[place]
        is_complete = missing_item < 0 or codes[place >> 1] == missing_item
        if child.utility >= least and child.support >= criteria.min_support and is_complete:
            _describe(columns[count], child, _token(codes, place))
            columns[count].start = columns[count].stop = 0
            # Next steps are scored against their parent, whose figures travel in these fields.
            columns[count].bound, columns[count].shorter = parent.utility, parent.support
            count += 1
    return count


@helper
def _token(codes: Codes, place: int) -> int:
    return signed(codes[place >> 1]) | SAME_PART * (place & 1)


@helper
def _describe(column: Record, child: Record, token: int) -> None:
    column.token, column.utility, column.support = token, child.utility, child.support
