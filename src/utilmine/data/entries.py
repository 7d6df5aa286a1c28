"""Bringing entries into the form that rows have: grouped, sorted by item, each item once."""

import numpy as np

from utilmine.data.runs import count_codes, entries_of, offsets_of, places_by_code, stretches
from utilmine.data.sorting import KEYED, sort_entries
from utilmine.runtime.jit import Codes, Ints, Records, kernel, unsigned
from utilmine.runtime.threads import in_order

DROPPED = 2**32 - 1


def sorted_runs(
    offsets: Ints, items: Codes, values: Ints, numbers: Codes | None, threads: int
) -> tuple[Ints, Codes, Ints]:
    """Sort each run by item and sum the entries of one item: in place, or renumbered in a copy."""
    lengths, end = np.diff(offsets), 0
    to_items, to_values = (
        (items, values) if numbers is None else map(np.empty_like, (items, values))
    )

    def sort(rows: slice) -> tuple[int, Codes, Ints]:
        entries = entries_of(offsets, rows)
        part = items[entries], values[entries]
        if numbers is not None:
            copy = np.empty_like(part[0]), np.empty_like(part[1])
            _renumber(lengths[rows], *part, numbers, *copy)
            part = copy
        kept = _sum_repeats(lengths[rows], *part, np.empty(lengths[rows].max(), KEYED))
        return entries.start, part[0][:kept], part[1][:kept]

    for start, kept_items, kept_values in in_order(sort, stretches(offsets), threads):
        place = slice(end, end := end + len(kept_items))
        if numbers is not None or place.start < start:
            to_items[place], to_values[place] = kept_items, kept_values
    return offsets_of(lengths), to_items[:end], to_values[:end]


def group_lines(baskets: Codes, items: Codes, values: Ints) -> tuple[Ints, Codes, Ints]:
    """Bring the lines of each basket together, given dense basket numbers."""
    count = int(baskets.max()) + 1
    if (baskets[1:] >= baskets[:-1]).all():
        return offsets_of(count_codes(baskets, count)), items, values
    offsets, lines = places_by_code(baskets, count)
    return offsets, items[lines], values[lines]


@kernel
def _sum_repeats(lengths: Ints, items: Codes, values: Ints, spare: Records) -> int:
    """Sort each basket by item and sum the lines of one item, closing the gaps."""
    start = end = 0
    for basket, length in enumerate(lengths):
        lines = slice(start, start + length)
        lengths[basket] = sort_entries(
            items[lines], values[lines], items[end:], values[end:], spare
        )
        start, end = start + length, end + lengths[basket]
    return end


@kernel
def _renumber(
    lengths: Ints, items: Codes, values: Ints, numbers: Codes, to_items: Codes, to_values: Ints
) -> None:
    start = end = 0
    for basket, length in enumerate(lengths):
        first = end
        for entry in range(unsigned(start), unsigned(start + length)):
            to_items[unsigned(end)], to_values[unsigned(end)] = numbers[items[entry]], values[entry]
            end += numbers[items[entry]] != DROPPED
        start, lengths[basket] = start + length, end - first
