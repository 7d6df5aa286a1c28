"""Building a node: copy what can follow the pattern, and find where its children end."""

from utilmine.data.sorting import seek
from utilmine.runtime.jit import Codes, Record, Records, helper, signed, unsigned
from utilmine.sequences.constraints import Constraints
from utilmine.sequences.layout import ABSENT, Node, Nodes, Scratch

# Chains of gaps longer than this are not worth following to cut a row short.
_LONGEST_CHAIN = 8


@helper
def copy_live(
    source: Nodes, ends: Records, nodes: Nodes, at: int, scratch: Scratch
) -> tuple[int, int]:
    """Copy the live entries to `at` onwards, and their ends to `scratch.ends`.

    Ceilings fall to what the live entries allow, and rows left empty are dropped. The copy
    never overtakes its source, so it can run in place. Return the ends kept and the new `at`.
    """
    kept = first_of_row = ceiling = owner = 0
    row_start, row_ceiling = at, ABSENT
    for place in range(len(ends)):
        end, copy, start = ends[place], scratch.ends[kept], at
        row_ceiling = max(row_ceiling, end.prefix)
        for entry in range(end.start, end.stop):
            item, value, to = source.items[entry], source.values[entry], unsigned(at)
            nodes.items[to], nodes.values[to], nodes.steps[to] = item, value, source.steps[entry]
            row_ceiling += max(0, value) * scratch.is_live[item]
            at += scratch.is_live[item]
        copy.prefix, copy.ceiling, copy.owner = end.prefix, end.ceiling, end.owner
        copy.start, copy.stop, copy.step, copy.opens_row = start, at, end.step, end.opens_row
        kept += 1
        if place + 1 == len(ends) or ends[place + 1].opens_row:
            ceiling, owner = max(row_ceiling, ceiling * (copy.owner == owner)), signed(copy.owner)
            for earlier in range(first_of_row, kept):
                scratch.ends[earlier].ceiling = min(scratch.ends[earlier].ceiling, ceiling)
            kept = first_of_row = kept if at > row_start else first_of_row
            row_start, row_ceiling = at, ABSENT
    return kept, at


@helper
def find_prefixes(
    nodes: Nodes, ends: Records, start: int, scratch: Scratch, horizons: Codes
) -> int:
    """Renumber the copied entries, and give each its best prefixes. Count the rows.

    `window[first:last]` holds the ends in earlier steps that the gap still allows and that no
    later one beats, so its first is the best.
    """
    window, rows, first, last = scratch.window, 0, 0, 0
    for place in range(len(ends)):
        end = ends[place]
        if end.opens_row:
            scratch.rows[rows].start, scratch.rows[rows].owner = end.start - start, end.owner
            rows, first, last = rows + 1, 0, 0
        scratch.rows[rows - 1].stop = end.stop - start
        entry = signed(end.start)
        while first < last and len(horizons) and horizons[ends[window[first]].step] < end.step:
            first += 1
        best = ends[window[first]].prefix if first < last else ABSENT
        while entry < end.stop and nodes.steps[unsigned(entry)] == end.step:
            _set_context(nodes, entry, scratch, start, best, end.prefix)
            entry += 1
        while last > first and ends[window[last - 1]].prefix <= end.prefix:
            last -= 1
        window[last], last = place, last + 1
        best = ends[window[first]].prefix
        for later in range(entry, end.stop):
            while (
                len(horizons)
                and first < last
                and horizons[ends[window[first]].step] < nodes.steps[later]
            ):
                first += 1
                best = ends[window[first]].prefix if first < last else ABSENT
            _set_context(nodes, later, scratch, start, best, ABSENT)
    return rows


@helper
def _set_context(
    nodes: Nodes, entry: int, scratch: Scratch, start: int, before: int, beside: int
) -> None:
    context = scratch.contexts[unsigned(entry - start)]
    context.before, context.beside = before, beside
    nodes.items[unsigned(entry)] = scratch.numbers[nodes.items[unsigned(entry)]]


@helper
def index_ends(
    nodes: Nodes, node: Node, scratch: Scratch, rows: int, constraints: Constraints
) -> None:
    """List the ends of each child that was given a cursor."""
    start, room = node.start, node.room - 1
    starts_span = node.length == 0 and len(constraints.span_horizons) > 0
    is_limited = starts_span or (len(constraints.gap_horizons) > 0 and room <= _LONGEST_CHAIN)
    for number in range(rows):
        row = scratch.rows[number]
        for entry in range(row.start, row.stop):
            context, at = scratch.contexts[entry], unsigned(start + entry)
            for same_step in range(2):
                prefix = context.beside if same_step else context.before
                child = scratch.children[2 * nodes.items[at] + same_step]
                if prefix == ABSENT or not child.ends or context.rest == ABSENT:
                    continue
                end = nodes.ends[child.cursor]
                end.prefix, end.owner = prefix + nodes.values[at], row.owner
                end.start, end.stop, end.step = start + entry + 1, start + row.stop, nodes.steps[at]
                end.ceiling, end.opens_row = end.prefix + context.rest, True
                if child.owner == row.owner:
                    _follow(
                        nodes.ends[child.cursor - 1], end, child.row == number and not starts_span
                    )
                child.cursor, child.owner, child.row = child.cursor + 1, row.owner, number
                if is_limited:
                    _cut_at_horizon(nodes.steps, end, constraints, room, starts_span)


@helper
def _follow(earlier: Record, end: Record, shares_row: bool) -> None:
    end.ceiling = max(end.ceiling, earlier.ceiling)
    if shares_row:
        earlier.stop, end.opens_row = min(earlier.stop, end.start), False


@helper
def _cut_at_horizon(
    steps: Codes, end: Record, constraints: Constraints, room: int, starts_span: bool
) -> None:
    """Leave out what lies past the span, or past as many gaps as there is room for items."""
    horizon = constraints.span_horizons[end.step] if starts_span else steps[end.stop - 1]
    if len(constraints.gap_horizons) and room <= _LONGEST_CHAIN:
        chained = end.step
        for _ in range(room):
            chained = constraints.gap_horizons[chained]
        horizon = min(horizon, chained)
    end.stop = seek(steps, signed(end.start), signed(end.stop), signed(horizon) + 1)
