"""The one sequence search: prefix projection, bounded by prefix extension utility (PEU).

docs/methods.md explains it, and proves its bounds.
"""

import numpy as np

from utilmine.data.patterns import ITEM_BITS, SAME_PART, PatternArrays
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
    pass_child,
)
from utilmine.sequences.bounds import (
    clear_child,
    list_items,
    prune_items,
    tally_children,
    tally_gains,
    tally_items,
)
from utilmine.sequences.children import list_extensions, list_reports
from utilmine.sequences.constraints import Constraints
from utilmine.sequences.layout import COLUMN, END, Nodes, Scratch
from utilmine.sequences.projection import copy_live, find_prefixes, index_ends

# Pruning repeats while a round removes at least one item for this many that live.
_WORTHWHILE_PRUNING = 2


def sequence_branch(data: Sequences, included: Codes) -> Branch:
    """The whole search, as one branch. The empty pattern ends at step 0 of every sequence."""
    ends = np.zeros(len(data), END)
    ends["start"], ends["stop"] = data.offsets[:-1], data.offsets[1:]
    ends["opens_row"] = True
    ends["ceiling"], ends["owner"] = data.gains, np.arange(1, len(data) + 1)
    for item in included:
        ends["opens_row"] &= run_sums(data.items == item, data.offsets) > 0
    ends = ends[ends["opens_row"]]
    columns = np.array([(0, 2**63 - 1, 2**63 - 1, 0, len(ends), 0, len(ends))], COLUMN)
    codes = np.arange(len(data.catalog), dtype=np.uint32)
    nodes = Nodes(data.items, data.values, data.steps, codes, ends, columns)
    return first_branch(nodes, len(data.items), slice(0, 1), len(codes), codes[:0])


class SequenceWalk(Walk):
    def __init__(self, branch: Branch, criteria: Criteria, constraints: Constraints) -> None:
        self.constraints = constraints
        super().__init__(branch, criteria, payload=2 * bool(len(constraints.item_supports)))

    def sibling(self, branch: Branch) -> "SequenceWalk":
        return SequenceWalk(branch, self.criteria, self.constraints)

    def make_scratch(self, places: int) -> None:
        self.scratch = Scratch.sized(self.items, self.criteria.max_length, places)

    def run_kernel(self, bar: Bar, found: PatternArrays) -> int:
        return _search(
            self.base,
            self.nodes,
            self.stack,
            self.scratch,
            self.constraints,
            self.criteria,
            bar,
            found,
        )


@kernel
def _search(
    base: Nodes,
    nodes: Nodes,
    stack: Stack,
    scratch: Scratch,
    constraints: Constraints,
    criteria: Criteria,
    bar: Bar,
    found: PatternArrays,
) -> int:
    state = stack.state[0]
    while state.work > 0 and has_room(found, state, criteria.max_length):
        if not climb(stack):
            return FINISHED
        frame = stack.frames[state.depth]
        parent = nodes if state.depth else base
        column = parent.columns[frame.next]
        stack.path[frame.length] = column.token
        pattern, ends = stack.path[1 : frame.length + 1], parent.ends[column.start : column.stop]
        if not len(ends):
            _report(pattern, column, criteria, bar, found, state)
            pass_child(frame)
            continue
        needed = _needed_to_extend(pattern, column, criteria, bar)
        entries = _count_entries(ends) if column.bound >= needed else 0
        # An entry may end two children, and a child may be both reported and extended.
        room = free_place(stack) + 2 * entries + 4 * min(entries, len(scratch.tallies)) + len(ends)
        if room > len(nodes.items):
            state.room_wanted = room
            break
        pass_child(frame)
        if entries:
            _visit(
                parent, column, nodes, stack, scratch, constraints, criteria, bar, needed, entries
            )
            state.work -= 20 + 2 * entries
    return PAUSED


@helper
def _report(
    pattern: Codes,
    column: Record,
    criteria: Criteria,
    bar: Bar,
    found: PatternArrays,
    state: Record,
) -> None:
    if not len(pattern):
        return
    least = least_utility(bar, criteria, len(pattern))
    if column.utility > least or (column.utility == least and not loses_tie(bar, pattern)):
        for place in range(len(pattern)):
            found.tokens[found.offsets[state.found] + place] = pattern[place]
        if found.payload.shape[1]:
            found.payload[state.found, 0], found.payload[state.found, 1] = (
                column.bound,
                column.shorter,
            )
        keep(found, state, len(pattern), column.utility, column.support)


@helper
def _needed_to_extend(pattern: Codes, column: Record, criteria: Criteria, bar: Bar) -> int:
    """Descendants begin with the pattern, so it can show that they would all lose a tie."""
    needs_full_length = not criteria.average and column.shorter < bar.whole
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
    constraints: Constraints,
    criteria: Criteria,
    bar: Bar,
    needed: int,
    entries: int,
) -> None:
    """Build a child's node, and descend into it if any of its own children is of use."""
    frame = stack.frames[stack.state[0].depth]
    length, start, room = frame.length, free_place(stack), criteria.max_length - frame.length
    is_next_steps = len(constraints.item_supports) > 0
    # A next step below the bar may still win, and so keep the others out.
    needed = constraints.least_candidate if is_next_steps else needed
    live, ends, end, top_gain = _copy_pruned(
        parent, column, nodes, start, frame, scratch, constraints, criteria, bar, needed, entries
    )
    codes = nodes.codes[start : start + live]
    for number in range(live):
        codes[number] = parent.codes[frame.start + scratch.seen[number]]
        scratch.is_live[scratch.seen[number]] = False
    missing, missing_item = _find_missing(constraints.included, stack.path[1 : length + 1], codes)
    if not live or missing > room:
        return
    rows = find_prefixes(nodes, scratch.ends[:ends], start, scratch, constraints.gap_horizons)
    # A best next step needs its parent's exact utility, however short the parent is.
    to_add = 1 if is_next_steps else max(1, criteria.min_length - length - 1)
    tally_children(
        nodes.items[start:], nodes.values[start:], scratch, rows, criteria, room - 1, to_add
    )
    for number in range(0 if length else live):
        if not constraints.may_start[codes[number]]:
            clear_child(scratch.children[2 * number])
    children, ends = list_extensions(nodes, start, scratch, live, top_gain, criteria, bar, length)
    if children:
        index_ends(nodes, start, scratch, rows, constraints, room - 1, length)
    if length + 1 >= criteria.min_length and missing <= 1:
        columns = nodes.columns[start + children :]
        children += list_reports(
            columns, codes, scratch, column, missing_item, constraints, criteria, bar, length
        )
    for child in scratch.children[: 2 * live]:
        clear_child(child)
    if children:
        descend(stack, start, max(end, start + max(ends, children)), children, live)


@helper
def _copy_pruned(
    parent: Nodes,
    column: Record,
    nodes: Nodes,
    start: int,
    frame: Record,
    scratch: Scratch,
    constraints: Constraints,
    criteria: Criteria,
    bar: Bar,
    needed: int,
    entries: int,
) -> tuple[int, int, int, int]:
    """Prune and copy, again while that pays: fewer items lower every bound.

    Return the numbers of live items and of ends, where the copy stops, and the largest gain.
    """
    ends, room, banned = (
        parent.ends[column.start : column.stop],
        criteria.max_length - frame.length,
        -1,
    )
    live = list_items(parent, ends, scratch, frame.items, entries)
    for item in scratch.seen[: live * (constraints.no_repeats and frame.length > 0)]:
        if parent.codes[frame.start + item] == column.token & ITEM_BITS:
            banned = signed(item)
    end, is_copied = start, False
    while True:
        tally_items(parent, ends, scratch)
        if criteria.average or criteria.is_capped:
            tally_gains(parent, ends, scratch)
        live, pruned, top_gain = prune_items(scratch, live, criteria, bar, needed, room, banned)
        if live and (pruned or not is_copied):
            count, end = copy_live(parent, ends, nodes, start, scratch)
            parent, ends, is_copied = nodes, scratch.ends[:count], True
        if not live or room == 1 or pruned * _WORTHWHILE_PRUNING <= live:
            return live, len(ends), end, top_gain


@helper
def _find_missing(included: Codes, pattern: Codes, live_codes: Codes) -> tuple[int, int]:
    """How many included items the pattern lacks, and one of them. One that is dead is too many."""
    missing, missing_item = 0, -1
    for item in included:
        is_present = is_live = False
        for token in pattern:
            is_present |= token & ITEM_BITS == item
        for code in live_codes:
            is_live |= code == item
        if not is_present:
            missing, missing_item = missing + (1 if is_live else SAME_PART), signed(item)
    return missing, missing_item
