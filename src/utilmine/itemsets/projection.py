"""Building a node: copy the live items, merge equal baskets, order and index the items."""

from utilmine.data.money import MAX_TOTAL
from utilmine.data.sorting import scatter, sort_keyed
from utilmine.itemsets.bounds import EXACT_SIGNATURES
from utilmine.itemsets.layout import Nodes, Scratch, fetch_ahead, set_span
from utilmine.itemsets.relatives import top_ancestor
from utilmine.runtime.jit import Records, helper, prefetch, unsigned


@helper
def copy_rows(
    source: Nodes, spans: Records, target: Nodes, end: int, scratch: Scratch, live: int, short: int
) -> tuple[int, int]:
    """Copy the spans' live entries to `end` onwards, as `scratch.rows`.

    Rows of `short` entries or fewer are dropped. Rows with the same items are summed: every
    extension occurs in both or in neither. The copy never overtakes its source, so a node
    can be compacted in place. Return the number of rows and the new end.
    """
    mask = 3
    while mask < 2 * len(spans):
        mask = 2 * mask + 1
    for bucket in range(mask + 1):
        scratch.buckets[bucket] = 0
    rows = 0
    for place in range(len(spans)):
        span, stop, signature, gain = spans[place], end, 0, 0
        fetch_ahead(source, spans, place)
        for entry in range(span.start, span.stop):
            item, value = source.items[entry], source.values[entry]
            target.items[unsigned(stop)], target.values[unsigned(stop)] = item, value
            is_live = scratch.signatures[item] != 0
            signature += scratch.signatures[item]
            gain += max(0, value) * is_live
            stop += is_live
        if stop - end <= short:
            continue
        bucket = _find_bucket(target, end, stop, scratch, signature, mask, live)
        if scratch.buckets[bucket]:
            row = scratch.rows[scratch.buckets[bucket] - 1]
            row.prefix += span.prefix
            row.weight += span.weight
            row.gain += gain
            for offset in range(stop - end):
                target.values[row.start + offset] += target.values[end + offset]
        else:
            set_span(scratch.rows[rows], span.prefix, gain, span.weight, end, stop)
            scratch.row_signatures[rows] = signature
            rows += 1
            scratch.buckets[bucket] = rows
            end = stop
    return rows, end


@helper
def _find_bucket(
    nodes: Nodes, start: int, stop: int, scratch: Scratch, signature: int, mask: int, live: int
) -> int:
    """The bucket of the row with the same items as `start:stop`, or else an empty one."""
    bucket = (scatter(signature) >> 32) & mask
    while scratch.buckets[bucket]:
        other = scratch.buckets[bucket] - 1
        if scratch.row_signatures[other] == signature:
            if live <= EXACT_SIGNATURES:
                break
            row, same = scratch.rows[other], 0
            if row.start + stop - start == row.stop:
                for place in range(stop - start):
                    same += nodes.items[row.start + place] == nodes.items[start + place]
            if same == stop - start:
                break
        bucket = (bucket + 1) & mask
    return bucket


@helper
def order_columns(
    columns: Records, nodes: Nodes, start: int, scratch: Scratch, live: int, min_support: int
) -> None:
    """Give the live items their columns: by what the rest of their baskets is worth, ascending.

    A child keeps only the items after its own, so the children with the richest baskets get
    the fewest items. Free items go last, to be kept by all. `columns` are the parent's.
    `scratch.seen` is left in the new order.
    """
    for place in range(live):
        item = scratch.seen[place]
        tally = scratch.tallies[item]
        if tally.related:  # A tree moves as a whole, and its items keep their order.
            tally = scratch.tallies[top_ancestor(columns, scratch.tallies, item)]
        scratch.order[place].key = MAX_TOTAL if tally.free else tally.bound - tally.value
        scratch.order[place].tie = tally.support << 32 | item
    sort_keyed(scratch.order, live)
    first_span = start
    for place in range(live):
        scratch.seen[place] = item = scratch.order[place].tie & 0xFFFFFFFF
        tally, column = scratch.tallies[item], nodes.columns[start + place]
        column.item, column.bound = columns[item].item, tally.bound
        column.least_support = max(min_support, columns[item].least_support)
        column.up = column.descendants = 0
        column.start = tally.cursor = first_span
        first_span += tally.rows
        column.stop = first_span


@helper
def index_rows(
    nodes: Nodes, start: int, scratch: Scratch, rows: int, live: int, item_cost: int
) -> None:
    """Deal the rows' entries out to their columns, then collect them again in column order.

    That sorts each row, and yields each column's spans and subtree bound: an extension that
    takes this item first is worth at most the prefix, the item and the gain after it.
    """
    for number in range(rows):
        row = scratch.rows[number]
        for entry in range(row.start, row.stop):
            item = nodes.items[entry]
            if scratch.signatures[item]:
                tally = scratch.tallies[item]
                span = nodes.spans[tally.cursor]
                span.row, span.prefix = (
                    number,
                    nodes.values[entry],
                )  # Kept here until the row is rebuilt.
                tally.cursor += 1
                prefetch(nodes.spans, tally.cursor + 1)
        row.start, row.gain = row.stop, 0
    for item in range(live - 1, -1, -1):
        column, subtree = nodes.columns[start + item], 0
        for place in range(column.start, column.stop):
            span = nodes.spans[place]
            prefetch(scratch.rows, nodes.spans[min(place + 8, column.stop - 1)].row)
            row, value = scratch.rows[span.row], span.prefix
            prefix, gain, entry = row.prefix + value, row.gain, row.start
            set_span(span, prefix, gain, row.weight, entry, row.stop)
            subtree += max(0, prefix + gain)
            row.start, row.gain = entry - 1, gain + max(0, value)
            nodes.items[row.start], nodes.values[row.start] = item, value
        column.bound = min(column.bound, subtree - item_cost)
