"""The one itemset search: EFIM-IMP, with items reordered in each node and free items unbranched.

docs/methods.md explains it, and proves its bounds.
"""

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.itemsets.bounds import clear_tally, prune_items, tally_items
from utilmine.itemsets.layout import COLUMN, SPAN, Nodes, Scratch
from utilmine.itemsets.projection import copy_rows, index_rows, order_columns
from utilmine.itemsets.subsets import Subsets, begin_subsets, report_subsets
from utilmine.kernels import Codes, Records, helper, kernel
from utilmine.search.admission import Bar, Rules, least_bound
from utilmine.search.walk import (
    FINISHED,
    PAUSED,
    WORK_PER_SLICE,
    Branch,
    Stack,
    Walk,
    climb,
    descend,
    first_branch,
    free_place,
    pass_child,
)

# Pruning repeats while a round removes at least one entry in this many.
_WORTHWHILE_PRUNING = 8


def itemset_branch(baskets: Baskets) -> Branch:
    """The whole search, as one branch."""
    spans, item_count = np.zeros(len(baskets), SPAN), len(baskets.catalog)
    spans["start"], spans["stop"] = baskets.offsets[:-1], baskets.offsets[1:]
    spans["gain"], spans["weight"] = baskets.gains, 1
    columns = np.zeros(item_count + 1, COLUMN)
    columns["item"] = np.arange(item_count + 1)
    columns[item_count] = (2**63 - 1, 0, 0, len(spans))
    nodes = Nodes(baskets.items, baskets.values, spans, columns)
    return first_branch(nodes, len(baskets.items), child=item_count)


class ItemsetWalk(Walk):
    def __init__(self, branch: Branch, rules: Rules) -> None:
        super().__init__(branch, rules)
        start, end = branch.frame[["start", "end"]][0]
        items = int(branch.nodes.items[start:end].max()) + 1
        self.scratch = Scratch.sized(items, rows=min(end - start, len(branch.nodes.spans)))
        self.subsets = Subsets.sized(items + len(branch.path))

    def run_kernel(self, bar: Bar, found: PatternArrays) -> int:
        return _search(
            self.base, self.nodes, self.stack, self.scratch, self.subsets, self.rules, bar, found
        )


@kernel
def _search(
    base: Nodes,
    nodes: Nodes,
    stack: Stack,
    scratch: Scratch,
    subsets: Subsets,
    rules: Rules,
    bar: Bar,
    found: PatternArrays,
) -> int:
    state, work = stack.state[0], 0
    while report_subsets(subsets, rules, bar, found, state) and work < WORK_PER_SLICE:
        if not climb(stack):
            return FINISHED
        frame = stack.frames[state.depth]
        parent = nodes if state.depth else base
        column = parent.columns[frame.next]
        # A child is no larger than its parent, but copying writes one entry ahead.
        room = free_place(stack) + frame.end - frame.start + 1
        if room > len(nodes.items):
            state.room_wanted = room
            break
        pass_child(frame)
        if column.bound >= least_bound(bar, rules, frame.length - 1):
            stack.path[frame.length] = column.item
            spans = parent.spans[column.start : column.stop]
            work += _visit(parent, spans, nodes, stack, scratch, subsets, rules, bar)
    return PAUSED


@helper
def _visit(
    parent: Nodes,
    spans: Records,
    nodes: Nodes,
    stack: Stack,
    scratch: Scratch,
    subsets: Subsets,
    rules: Rules,
    bar: Bar,
) -> int:
    """Start reporting a child, and descend into it if it can be extended. Return the work."""
    frame = stack.frames[stack.state[0].depth]
    length, names, start = frame.length, parent.columns[frame.start :], free_place(stack)
    work, rows, end, is_first_round = 20 + len(spans), 0, start, True
    while True:
        seen = 0
        if length < rules.max_length:
            seen = tally_items(parent, spans, scratch, rules, bar, length)
        if is_first_round:
            _report(spans, names, stack.path[1 : length + 1], scratch, seen, subsets, rules, bar)
        live, free, kept, pruned = prune_items(scratch, seen, rules, bar, length)
        work += kept + pruned
        if live == free or not (is_first_round or pruned * _WORTHWHILE_PRUNING > kept):
            break
        # Fewer items lower every bound, so tally the copy and prune again.
        short = max(free, rules.min_length - length - 1)
        rows, end = copy_rows(parent, spans, nodes, start, scratch, live, short)
        _clear_tallies(scratch, live)
        parent, spans, is_first_round = nodes, scratch.rows[:rows], False
    if live > free:
        order_columns(names, nodes, start, scratch, live)
        index_rows(nodes, start, scratch, rows, live, bar.whole if rules.average else 0)
        descend(stack, start, end, live - free)
        work += 4 * kept
    _clear_tallies(scratch, live)
    return work


@helper
def _report(
    spans: Records,
    names: Records,
    pattern: Codes,
    scratch: Scratch,
    seen: int,
    subsets: Subsets,
    rules: Rules,
    bar: Bar,
) -> None:
    """Mark the free items, and start listing the pattern with each subset of them."""
    utility = support = free = 0
    for span in spans:
        utility += span.prefix
        support += span.weight
    for place in range(seen):
        item = scratch.seen[place]
        tally = scratch.tallies[item]
        tally.free = tally.rows == len(spans)
        subsets.free[free].key, subsets.free[free].tie = -tally.value, names[item].item
        free += tally.free
    if support >= rules.min_support:
        begin_subsets(subsets, pattern, utility, support, free, rules, bar)


@helper
def _clear_tallies(scratch: Scratch, live: int) -> None:
    for place in range(live):
        clear_tally(scratch.tallies[scratch.seen[place]])
