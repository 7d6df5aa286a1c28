"""The one itemset search: EFIM-IMP, with items reordered in each node and free items unbranched.

docs/itemset-search.md explains it, and proves its bounds.
"""

from typing import NamedTuple

from utilmine.data.patterns import PatternArrays
from utilmine.itemsets.bounds import clear_tallies, prune_items, tally_items
from utilmine.itemsets.choice import Choice
from utilmine.itemsets.free_items import Subsets, begin_subsets, report_subsets
from utilmine.itemsets.lattice import (
    Lattice,
    begin_lattice,
    report_lattice,
    strike_relatives,
    suits_lattice,
    sum_subsets,
)
from utilmine.itemsets.layout import Nodes, Scratch
from utilmine.itemsets.lost_rows import count_branches, suits_lost_rows
from utilmine.itemsets.projection import copy_rows, index_rows, order_columns
from utilmine.itemsets.relatives import link_columns, lower_gains, mark_relatives, skip_descendants
from utilmine.itemsets.sieve import SIEVE_ITEMS, is_worth_resifting, sift
from utilmine.runtime.jit import Record, Records, helper, kernel
from utilmine.search.admission import Bar, Criteria, least_bound
from utilmine.search.miner import WORTHWHILE_PRUNING
from utilmine.search.walk import (
    FINISHED,
    PAUSED,
    Branch,
    Stack,
    Walk,
    climb,
    descend,
    free_place,
    lacks_room,
    pass_child,
)


class Listings(NamedTuple):
    """A node's patterns are listed in one of two ways, which may outlast a slice."""

    choice: Choice
    subsets: Subsets  # Of the free items.
    lattice: Lattice


class ItemsetWalk(Walk):
    def begin(self, branch: Branch) -> None:
        super().begin(branch)
        choice = Choice.sized(self.items + len(branch.path))
        self.listings = Listings(choice, Subsets.sized(self.items), Lattice.sized(self.items))

    @property
    def listing(self) -> Listings | None:
        _, subsets, lattice = self.listings
        is_open = subsets.progress[0]["sizes_left"] or lattice.progress[0]["left"]
        return self.listings if is_open else None

    @listing.setter
    def listing(self, listings: Listings | None) -> None:
        if listings:
            self.listings = listings
        else:
            self.listings.subsets.progress["sizes_left"] = 0
            self.listings.lattice.progress["left"] = 0

    def make_scratch(self, places: int) -> None:
        self.scratch = Scratch.sized(self.items, rows=min(places, len(self.base.spans)))

    def run_kernel(self, bar: Bar, found: PatternArrays) -> int:
        walk = self.base, self.nodes, self.stack, self.scratch
        return _search(*walk, self.listings, self.criteria, bar, found)


@kernel
def _search(
    base: Nodes,
    nodes: Nodes,
    stack: Stack,
    scratch: Scratch,
    listings: Listings,
    criteria: Criteria,
    bar: Bar,
    found: PatternArrays,
) -> int:
    choice, subsets, lattice = listings
    state = stack.state[0]
    while (
        report_subsets(subsets, choice, criteria, bar, found, state)
        and report_lattice(lattice, choice, criteria, bar, found, state)
        and state.work > 0
    ):
        if not climb(stack):
            return FINISHED
        frame = stack.frames[state.depth]
        parent = nodes if state.depth else base
        column = parent.columns[frame.next]
        if lacks_room(stack, frame.end - frame.start + 1, len(nodes.items)):  # Copies write ahead.
            break
        pass_child(frame)
        if column.bound >= least_bound(bar, criteria, max(frame.length - 1, 0), 0, False):
            stack.path[frame.length] = column.item
            state.work -= _visit(parent, column, nodes, stack, scratch, listings, criteria, bar)
    return PAUSED


@helper
def _visit(
    parent: Nodes,
    column: Record,
    nodes: Nodes,
    stack: Stack,
    scratch: Scratch,
    listings: Listings,
    criteria: Criteria,
    bar: Bar,
) -> int:
    """Prune a child's items, start listing its patterns, and build its node if it has branches.

    Return the work done, roughly in entries read.
    """
    frame, (choice, subsets, lattice) = stack.frames[stack.state[0].depth], listings
    # Until the child is indexed, its items keep the numbers of their columns in the parent.
    length, columns, start = frame.length, parent.columns[frame.start :], free_place(stack)
    pattern, spans = stack.path[1 : length + 1], parent.spans[column.start : column.stop]
    needed, work = least_bound(bar, criteria, length, 0, False), 20 + len(spans)
    source, rows, end, is_first_round = parent, 0, start, True
    while frame.items >= SIEVE_ITEMS and not criteria.is_capped:
        rows, read = sift(source, spans, nodes, start, scratch, max(1, needed), frame.items)
        if not rows:
            break
        source, spans, work = nodes, scratch.rows[:rows], work + read // 2
        if not is_worth_resifting(spans[rows - 1].stop - start, read):
            break
    while True:
        seen = tally_items(source, spans, scratch, criteria, bar, length)
        live, kept, pruned = prune_items(
            scratch, seen, columns, column.least_support, criteria, bar, length
        )
        has_relatives = mark_relatives(columns, scratch, live)
        free = _find_free(scratch, live, columns, subsets, len(spans) if is_first_round else 0)
        work += kept + pruned
        if is_first_round and live > free and suits_lattice(live, kept):
            sum_subsets(lattice, source, spans, scratch, live)
            if has_relatives:
                strike_relatives(lattice, columns, scratch.seen[:live])
            for place in range(live):
                choice.items[place].key = columns[scratch.seen[place]].item
            begin_lattice(lattice, choice, pattern, live, criteria, bar)
            work, free = work + (live << live) // 8, live
        elif is_first_round:
            begin_subsets(subsets, choice, pattern, spans, free, criteria, bar)
        if live == free or not (is_first_round or pruned * WORTHWHILE_PRUNING > kept):
            break
        # No child needs a row of free items alone, or one too short for the minimum length.
        short = max(free, criteria.min_length - length - 1)
        rows, end = copy_rows(source, spans, nodes, start, scratch, live, short)
        clear_tallies(scratch, live)
        if has_relatives:
            lower_gains(columns, nodes, scratch, rows)
        # Fewer items lower every bound, so tally the copy and prune again.
        source, spans, is_first_round = nodes, scratch.rows[:rows], False
    branches = live - free
    if branches:
        order_columns(columns, nodes, start, scratch, live, column.least_support)
        if suits_lost_rows(kept, length, criteria) and not has_relatives:
            branches = count_branches(nodes, spans, scratch, live, branches, needed)
        work += 4 * kept
    if branches:
        item_cost = bar.whole if criteria.average else 0
        index_rows(nodes, start, scratch, rows, live, item_cost)
        if has_relatives:
            link_columns(columns, nodes.columns[start:], scratch, live)
            skip_descendants(nodes.columns[start:], nodes, scratch, rows, live, item_cost)
        descend(stack, start, end, branches, live)
    clear_tallies(scratch, live)
    return work


@helper
def _find_free(scratch: Scratch, live: int, columns: Records, subsets: Subsets, rows: int) -> int:
    """Count the live free items. Given the number of `rows`, first mark and list them."""
    free = 0
    for place in range(live):
        item = scratch.seen[place]
        tally = scratch.tallies[item]
        if rows:
            tally.free = tally.rows == rows and not tally.related
            subsets.free[free].key, subsets.free[free].tie = -tally.value, columns[item].item
        free += tally.free
    return free
