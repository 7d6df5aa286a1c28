"""Cross-level itemsets, in which no item may be an ancestor of another.

Columns keep each tree of the taxonomy together and in preorder, so an item's ancestors come before
it and its descendants right after. A child's rows start past those, so it holds no relative of its
own item. A node whose items are all unrelated is searched as any other, and uses none of this.
"""

from utilmine.itemsets.layout import Nodes, Scratch
from utilmine.runtime.jit import Record, Records, helper, signed


@helper
def mark_relatives(columns: Records, scratch: Scratch, live: int) -> bool:
    """Mark the live items that have a live relative, and say whether there are any."""
    has_relatives = False
    for item in scratch.seen[:live]:
        if columns[item].up:
            top = top_ancestor(columns, scratch.tallies, item)
            if top != item:
                scratch.tallies[item].related = scratch.tallies[top].related = has_relatives = True
    return has_relatives


@helper
def top_ancestor(columns: Records, tallies: Records, item: int) -> int:
    """The highest live one, or else the item itself."""
    top = above = signed(item)
    while columns[above].up:
        above -= columns[above].up
        if tallies[above].rows:
            top = above
    return top


@helper
def is_below(columns: Records, item: int, other: int) -> bool:
    return bool(other < item <= other + columns[other].descendants)


@helper
def link_columns(parent_columns: Records, columns: Records, scratch: Scratch, live: int) -> None:
    """Give a new node's columns the ancestry that its live items have in its parent."""
    for place in range(1, live):
        above = place - 1
        while True:
            if is_below(parent_columns, scratch.seen[place], scratch.seen[above]):
                columns[above].descendants += 1
                if not columns[place].up:
                    columns[place].up = place - above
            if not columns[above].up:
                break
            above -= columns[above].up


@helper
def lower_gains(columns: Records, nodes: Nodes, scratch: Scratch, rows: int) -> None:
    """Let each row offer only what unrelated entries can add, so no value counts twice."""
    for row in scratch.rows[:rows]:
        _find_best(columns, nodes, row, scratch)
        row.gain = scratch.best_from[0]


@helper
def skip_descendants(
    columns: Records, nodes: Nodes, scratch: Scratch, rows: int, live: int, item_cost: int
) -> None:
    """Start each span of an indexed node past its item's descendants, and lower the bounds."""
    for item in range(live):
        tally = scratch.tallies[scratch.seen[item]]
        tally.cursor, tally.bound = columns[item].start, -item_cost
    for row in scratch.rows[:rows]:
        _find_best(columns, nodes, row, scratch)
        for place in range(row.stop - signed(row.start)):
            tally = scratch.tallies[scratch.seen[nodes.items[row.start + place]]]
            span, skip = nodes.spans[tally.cursor], scratch.skips[place]
            span.start, span.gain = row.start + skip, scratch.best_from[skip]
            tally.cursor += 1
            tally.bound += max(0, span.prefix + span.gain)
    for item in range(live):
        columns[item].bound = min(columns[item].bound, scratch.tallies[scratch.seen[item]].bound)


@helper
def _find_best(columns: Records, nodes: Nodes, row: Record, scratch: Scratch) -> None:
    """For each place in the row: the first place past its descendants, and the most that unrelated
    entries from it on can add. Those leave it out, or take it and go on past its descendants.
    """
    items, values = nodes.items[row.start : row.stop], nodes.values[row.start : row.stop]
    best_from, skips = scratch.best_from, scratch.skips
    best_from[len(items)] = 0
    for place in range(len(items) - 1, -1, -1):
        skip, last = place + 1, items[place] + columns[items[place]].descendants
        while skip < len(items) and items[skip] <= last:
            skip = skips[skip]
        skips[place] = skip
        best_from[place] = max(best_from[place + 1], values[place] + best_from[skip])
