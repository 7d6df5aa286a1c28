"""The one sequence search: prefix projection, bounded by prefix extension utility (PEU).

docs/sequence-search.md explains it, and proves its bounds.
"""

import numpy as np

from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.data.runs import run_sums
from utilmine.data.sequences import Sequences
from utilmine.runtime.jit import Codes, Record, Records, helper, kernel, signed
from utilmine.search.admission import (
    Bar,
    Criteria,
    has_room,
    keep,
    least_bound,
    least_utility,
    loses_tie,
    ranks_after,
)
from utilmine.search.walk import (
    FINISHED,
    PAUSED,
    Branch,
    Stack,
    Walk,
    climb,
    descend,
    first_branch,
    free_place,
    lacks_room,
    pass_child,
)
from utilmine.sequences.bounds import (
    clear_child,
    list_items,
    prune_items,
    tally_children,
    tally_items,
    tally_items_and_gains,
)
from utilmine.sequences.children import list_extensions, list_reports
from utilmine.sequences.constraints import Constraints
from utilmine.sequences.layout import COLUMN, END, Goal, Node, Nodes, Scratch
from utilmine.sequences.projection import copy_live, find_prefixes, index_ends

# Pruning repeats while a round removes at least one item for this many that live.
_WORTHWHILE_PRUNING = 2
_NEVER = 2**32


def sequence_branch(data: Sequences, included: Codes) -> Branch:
    """The whole search, as one branch. The empty pattern ends at step 0 of every sequence."""
    ends = np.zeros(len(data), END)
    ends["start"], ends["stop"] = data.offsets[:-1], data.offsets[1:]
    ends["opens_row"] = True
    ends["ceiling"], ends["owner"] = data.gains, np.arange(1, len(data) + 1)
    for item in included:
        ends["opens_row"] &= run_sums(data.items == item, data.offsets) > 0
    ends = ends[ends["opens_row"]]
    columns = np.zeros(1, COLUMN)
    columns["bound"] = columns["bound_below_cap"] = 2**63 - 1
    columns["support"] = columns["stop"] = len(ends)
    codes = np.arange(len(data.catalog), dtype=np.uint32)
    nodes = Nodes(data.items, data.values, data.steps, codes, ends, columns)
    return first_branch(nodes, len(data.items), slice(0, 1), len(codes), codes[:0])


class SequenceWalk(Walk):
    def __init__(self, branch: Branch, criteria: Criteria, constraints: Constraints) -> None:
        self.constraints = constraints
        super().__init__(branch, criteria, payload=2 * bool(len(constraints.item_supports)))

    def make_scratch(self, places: int) -> None:
        self.scratch = Scratch.sized(self.items, self.criteria.max_length, places)

    def run_kernel(self, bar: Bar, found: PatternArrays) -> int:
        goal = Goal(self.criteria, self.constraints, bar)
        return _search(self.base, self.nodes, self.stack, self.scratch, goal, found)


@kernel
def _search(
    base: Nodes, nodes: Nodes, stack: Stack, scratch: Scratch, goal: Goal, found: PatternArrays
) -> int:
    state, criteria, bar = stack.state[0], goal.criteria, goal.bar
    while state.work > 0 and has_room(found, state, criteria.max_length):
        if not climb(stack):
            return FINISHED
        frame = stack.frames[state.depth]
        parent = nodes if state.depth else base
        column = parent.columns[frame.next]
        stack.path[frame.length] = column.token
        pattern, ends = stack.path[1 : frame.length + 1], parent.ends[column.start : column.stop]
        if not len(ends):
            _report(pattern, column, goal, found, state)
            pass_child(frame)
            continue
        needed = _needed_to_extend(pattern, column, criteria, bar)
        entries = _count_entries(ends) if column.bound >= needed else 0
        # An entry may end two children, and a child may be both reported and extended.
        places = 2 * entries + 4 * min(entries, len(scratch.tallies)) + len(ends)
        if lacks_room(stack, places, len(nodes.items)):
            break
        pass_child(frame)
        if entries:
            seen = list_items(parent, ends, scratch, frame.items, entries)
            _visit(parent, column, nodes, stack, scratch, goal, needed, seen)
            state.work -= 20 + 2 * entries
    return PAUSED


@helper
def _report(
    pattern: Codes, column: Record, goal: Goal, found: PatternArrays, state: Record
) -> None:
    if not len(pattern):
        return
    least = least_utility(goal.bar, goal.criteria, len(pattern))
    if column.utility > least or (column.utility == least and not loses_tie(goal.bar, pattern)):
        for place in range(len(pattern)):
            found.tokens[found.offsets[state.found] + place] = pattern[place]
        if found.payload.shape[1]:
            found.payload[state.found, 0] = column.parent_utility
            found.payload[state.found, 1] = column.parent_support
        keep(found, state, len(pattern), column.utility, column.support)


@helper
def _needed_to_extend(pattern: Codes, column: Record, criteria: Criteria, bar: Bar) -> int:
    """Descendants begin with the pattern, so it can show that they would all lose a tie."""
    needs_full_length = not criteria.average and column.bound_below_cap < bar.whole
    shortest = criteria.max_length if needs_full_length else 0
    return least_bound(bar, criteria, len(pattern), shortest, ranks_after(bar, pattern))


@helper
def _count_entries(ends: Records) -> int:
    entries = 0
    for end in ends:
        entries += end.stop - signed(end.start)
    return entries


@helper
def _visit(
    parent: Nodes,
    column: Record,
    nodes: Nodes,
    stack: Stack,
    scratch: Scratch,
    goal: Goal,
    needed: int,
    seen: int,
) -> None:
    """Build a child's node, and descend into it if any of its own children is of use."""
    frame, constraints = stack.frames[stack.state[0].depth], goal.constraints
    length, start = frame.length, free_place(stack)
    room, parent_codes = goal.criteria.max_length - length, parent.codes[frame.start :]
    if len(constraints.item_supports):
        # A next step below the bar may still win, and so keep the others out.
        needed = constraints.least_candidate
    banned = -1
    if constraints.no_repeats and length:
        banned = _number_of(column.token & ITEM_BITS, parent_codes, scratch.seen[:seen])

    # Prune and copy, again while that pays: fewer items lower every bound.
    source, ends = parent, parent.ends[column.start : column.stop]
    live, end, is_copied = seen, start, False
    while True:
        if goal.criteria.average or goal.criteria.is_capped:
            tally_items_and_gains(source, ends, scratch)
        else:
            tally_items(source, ends, scratch)
        live, pruned, top_gain = prune_items(scratch, live, goal, needed, room, banned)
        if live and (pruned or not is_copied):
            count, end = copy_live(source, ends, nodes, start, scratch)
            source, ends, is_copied = nodes, scratch.ends[:count], True
        if not live or room == 1 or pruned * _WORTHWHILE_PRUNING <= live:
            break
    for number in range(live):
        nodes.codes[start + number] = parent_codes[scratch.seen[number]]
        scratch.is_live[scratch.seen[number]] = False
    if live:
        node = Node(length, column.utility, signed(column.support), room, start, live, top_gain)
        children, places = _list_children(nodes, node, ends, stack.path[1:], scratch, goal)
        if children:
            descend(stack, start, max(end, start + places), children, live)


@helper
def _list_children(
    nodes: Nodes, node: Node, ends: Records, path: Codes, scratch: Scratch, goal: Goal
) -> tuple[int, int]:
    """Give a copied node its columns and their ends. Return how many, and the places they take."""
    codes, constraints = nodes.codes[node.start : node.start + node.items], goal.constraints
    missing, missing_item = _find_missing(constraints.included, path[: node.length], codes)
    if missing > node.room:
        return 0, 0
    rows = find_prefixes(nodes, ends, node.start, scratch, constraints.gap_horizons)
    tally_children(nodes, node, scratch, rows, goal)
    if not node.length:
        for number in range(node.items):
            if not constraints.may_start[codes[number]]:
                clear_child(scratch.children[2 * number])
    children, child_ends = list_extensions(nodes, node, scratch, rows, goal)
    if children:
        index_ends(nodes, node, scratch, rows, constraints)
    if node.length + 1 >= goal.criteria.min_length and missing <= 1:
        columns = nodes.columns[node.start + children :]
        children += list_reports(columns, codes, node, scratch, missing_item, goal)
    for child in scratch.children[: 2 * node.items]:
        clear_child(child)
    return children, max(child_ends, children)


@helper
def _number_of(code: int, codes: Codes, numbers: Codes) -> int:
    """Which of those numbers stands for the code, or -1."""
    for number in numbers:
        if codes[number] == code:
            return signed(number)
    return -1


@helper
def _find_missing(included: Codes, pattern: Codes, live_codes: Codes) -> tuple[int, int]:
    """How many included items the pattern lacks, and one of them, or -1.

    An item that was pruned can never be added, so it counts as more than any pattern has room for.
    """
    missing, missing_item = 0, -1
    for item in included:
        is_present = is_live = False
        for token in pattern:
            is_present |= token & ITEM_BITS == item
        for code in live_codes:
            is_live |= code == item
        if not is_present:
            missing, missing_item = missing + (1 if is_live else _NEVER), signed(item)
    return missing, missing_item
