"""Building a node: copy what can follow the pattern, and find where its children end."""

import numpy as np

from utilmine.kernels import Codes, Records, helper, signed, unsigned
from utilmine.sequences.constraints import Constraints
from utilmine.sequences.layout import ABSENT, Nodes, Scratch

# Chains of gaps longer than this are not worth following to cut a row short.
_LONGEST_CHAIN = 8


@helper
def continues_row(ends: Records, place: int, limits: Constraints, length: int) -> bool:
    """Whether this end shares a row with the one before. A span starts a row at each first item."""
    if place == 0 or place == len(ends) or (length == 1 and len(limits.span_horizons) > 0):
        return False
    return bool(ends[place].stop == ends[place - 1].stop)


@helper
def segment_stop(
    steps: Codes, ends: Records, place: int, limits: Constraints, length: int, room: int
) -> int:
    """Where the entries stop that follow this end more closely than any other, within reach."""
    end = ends[place]
    stop = signed(
        ends[place + 1].start if continues_row(ends, place + 1, limits, length) else end.stop
    )
    if len(limits.gap_horizons) and length and room <= _LONGEST_CHAIN:
        horizon = end.step
        for _ in range(room):
            horizon = limits.gap_horizons[horizon]
        return first_after(steps, end.start, stop, horizon)
    return stop


@helper
def first_after(steps: Codes, start: int, stop: int, step: int) -> int:
    """The first of entries `start:stop` in a later step."""
    low, high = signed(start), signed(stop)
    while low < high:
        middle = (low + high) >> 1
        if steps[middle] <= step:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def copy_rows(
    parent: Nodes,
    ends: Records,
    nodes: Nodes,
    start: int,
    scratch: Scratch,
    limits: Constraints,
    length: int,
    room: int,
) -> tuple[int, int]:
    """Copy the live entries with their best prefixes. Return the numbers of rows and entries.

    `window[first:last]` holds the ends in earlier steps that the gap still allows and that no
    later one beats, so its first is the best.
    """
    window, horizons = scratch.window, limits.gap_horizons
    items, values, steps = nodes.items[start:], nodes.values[start:], nodes.steps[start:]
    rows = copied = row_start = first = last = 0
    for place in range(len(ends)):
        end, is_in_window = ends[place], False
        stop = segment_stop(parent.steps, ends, place, limits, length, room)
        for entry in range(end.start, np.uint32(stop)):
            number, step = scratch.tallies[parent.items[entry]].number, parent.steps[entry]
            if number < 0:
                continue
            if not is_in_window and step > end.step:
                last, is_in_window = _admit(window, first, last, ends, place), True
            while len(horizons) and first < last and horizons[ends[window[first]].step] < step:
                first += 1
            at = unsigned(copied)
            items[at], values[at], steps[at] = number, parent.values[entry], step
            scratch.contexts[at].before = ends[window[first]].prefix if first < last else ABSENT
            scratch.contexts[at].beside = ABSENT if is_in_window else end.prefix
            copied += 1
        if continues_row(ends, place + 1, limits, length):
            last = last if is_in_window else _admit(window, first, last, ends, place)
        else:
            row = scratch.rows[rows]
            row.start, row.stop, row.owner = row_start, copied, end.owner
            rows += copied > row_start
            row_start, first, last = copied, 0, 0
    return rows, copied


@helper
def _admit(window: Codes, first: int, last: int, ends: Records, place: int) -> int:
    while last > first and ends[window[last - 1]].prefix <= ends[place].prefix:
        last -= 1
    window[last] = place
    return last + 1


@helper
def index_ends(
    nodes: Nodes, start: int, scratch: Scratch, rows: int, limits: Constraints, length: int
) -> None:
    """List the ends of each child that was given a cursor."""
    for number in range(rows):
        row = scratch.rows[number]
        for entry in range(row.start, row.stop):
            context, at = scratch.contexts[entry], unsigned(start + entry)
            for same_step in range(2):
                prefix = context.beside if same_step else context.before
                if prefix == ABSENT or context.rest == ABSENT:
                    continue
                child = scratch.children[2 * nodes.items[at] + same_step]
                if child.ends:
                    end = nodes.ends[child.cursor]
                    child.cursor += 1
                    end.prefix = prefix + nodes.values[at]
                    end.ceiling = end.prefix + context.rest
                    end.start, end.stop = start + entry + 1, start + row.stop
                    end.step, end.owner = nodes.steps[at], row.owner
                    if length == 0 and len(limits.span_horizons):
                        horizon = limits.span_horizons[end.step]
                        end.stop = first_after(nodes.steps, end.start, end.stop, horizon)
