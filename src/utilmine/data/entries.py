"""Bringing entries into the form that rows have: grouped, sorted by item, each item once."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from utilmine.data.runs import (
    count_codes,
    entries_of,
    offsets_of,
    places_by_code,
    stretches,
    thread_stretches,
)
from utilmine.data.sorting import KEYED, sort_entries
from utilmine.runtime.jit import Codes, Ints, Records, kernel, signed, trailing_zeros, unsigned
from utilmine.runtime.threads import in_order

DROPPED = 2**32 - 1


def sorted_runs(
    offsets: Ints, items: Codes, values: Ints, numbers: Codes | None, threads: int
) -> tuple[Ints, Codes, Ints]:
    """Sort each run by item and sum the entries of one item: in place, or renumbered in a copy."""
    lengths = np.diff(offsets)
    if numbers is None:

        def sort(rows: slice) -> slice:
            entries, spare = entries_of(offsets, rows), np.empty(lengths[rows].max(), KEYED)
            kept = _sum_repeats(lengths[rows], items[entries], values[entries], spare)
            return slice(entries.start, entries.start + kept)

        return _joined(in_order(sort, stretches(offsets), threads), lengths, items, values)

    size = int(numbers.max(initial=0, where=numbers != DROPPED)) + 1
    cuts = thread_stretches(offsets, threads, size)
    counts = in_order(
        lambda rows: _count_kept(items[entries_of(offsets, rows)], numbers), cuts, threads
    )
    starts = offsets_of(np.array([*counts]))
    copy = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.int64)

    def renumber(task: tuple[slice, int]) -> slice:
        rows, start = task
        entries, target = entries_of(offsets, rows), (copy[0][start:], copy[1][start:])
        source = lengths[rows], items[entries], values[entries]
        return slice(start, start + _renumber(*source, numbers, _ItemSet.sized(size), *target))

    return _joined(in_order(renumber, zip(cuts, starts, strict=False), threads), lengths, *copy)


def _joined(
    parts: Iterable[slice], lengths: Ints, items: Codes, values: Ints
) -> tuple[Ints, Codes, Ints]:
    """Close the gaps that summed repeats leave between the parts."""
    end = 0
    for part in parts:
        place = slice(end, end := end + part.stop - part.start)
        if place != part:
            items[place], values[place] = items[part], values[part]
    return offsets_of(lengths), items[:end], values[:end]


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
def _count_kept(items: Codes, numbers: Codes) -> int:
    kept = 0
    for item in items:
        kept += numbers[item] != DROPPED
    return kept


class _ItemSet(NamedTuple):
    """One row's values by item, and a tree of bits that lists its items in order without a sort.

    A bit of `leaves` stands for an item, one of `twigs` for a word of leaves, and so on.
    """

    values: Ints
    leaves: Ints
    twigs: Ints
    boughs: Ints

    @classmethod
    def sized(cls, items: int) -> "_ItemSet":
        return cls._make(np.zeros(items // 64**level + 1, np.int64) for level in range(4))


@kernel
def _renumber(
    lengths: Ints,
    items: Codes,
    values: Ints,
    numbers: Codes,
    row: _ItemSet,
    to_items: Codes,
    to_values: Ints,
) -> int:
    """Return the number of entries written. The set is empty before and after each row."""
    start = end = 0
    for basket, length in enumerate(lengths):
        for entry in range(unsigned(start), unsigned(start + length)):
            item = signed(numbers[items[entry]])
            if item != DROPPED:
                row.values[unsigned(item)] += values[entry]
                row.leaves[unsigned(item >> 6)] |= 1 << (item & 63)
                row.twigs[unsigned(item >> 12)] |= 1 << (item >> 6 & 63)
                row.boughs[unsigned(item >> 18)] |= 1 << (item >> 12 & 63)
        first = end
        for bough in range(len(row.boughs)):
            twigs, row.boughs[bough] = row.boughs[bough], 0
            while twigs:
                twig, twigs = 64 * bough + trailing_zeros(twigs), twigs & (twigs - 1)
                leaves, row.twigs[unsigned(twig)] = row.twigs[unsigned(twig)], 0
                while leaves:
                    leaf, leaves = 64 * twig + trailing_zeros(leaves), leaves & (leaves - 1)
                    bits, row.leaves[unsigned(leaf)] = row.leaves[unsigned(leaf)], 0
                    while bits:
                        code, bits = unsigned(64 * leaf + trailing_zeros(bits)), bits & (bits - 1)
                        to_items[unsigned(end)], to_values[unsigned(end)] = code, row.values[code]
                        row.values[code], end = 0, end + 1
        start, lengths[basket] = start + length, end - first
    return end
