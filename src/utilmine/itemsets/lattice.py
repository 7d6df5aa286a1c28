"""Finishing a node of few items at once, by summing the utility of every subset of them.

Near the leaves of a dense search, these straight-line sums cost far less than the many tiny
nodes that they replace. A subset is a bit mask: live item `i` has signature `1 << i`.
"""

from typing import NamedTuple

import numpy as np

from utilmine.data.patterns import PatternArrays
from utilmine.itemsets.choice import Choice, begin_choice, report_choice, toggle
from utilmine.itemsets.layout import Nodes, Scratch
from utilmine.itemsets.relatives import is_below
from utilmine.runtime.jit import (
    Codes,
    Ints,
    Record,
    Records,
    count_bits,
    helper,
    record,
    signed,
    trailing_zeros,
    unsigned,
)
from utilmine.search.admission import Bar, Criteria, has_room, least_utility

# With more items than these, pruning by bounds is quicker than summing every subset.
_MAX_ITEMS = 11
_SUBSETS_PER_ENTRY = 16
# Where a paused listing resumes: the length of the node's pattern, its optional `items`, the
# subsets `left`, and the last one reported (`chosen`).
_PROGRESS = record(left="i8", length="i8", items="i8", chosen="i8", support="i8", words="i8")


class Lattice(NamedTuple):
    """A listing in progress. `sums` has a pair for each subset: its utility and its support."""

    sums: Ints
    candidates: Codes
    progress: Records

    @classmethod
    def sized(cls, items: int) -> "Lattice":
        subsets = 1 << min(max(items, 2), _MAX_ITEMS)
        tables = np.zeros(2 * subsets, np.int64), np.zeros(subsets, np.uint32)
        return cls(*tables, np.zeros(1, _PROGRESS))


@helper
def suits_lattice(items: int, entries: int) -> bool:
    return items <= _MAX_ITEMS and 1 << items <= _SUBSETS_PER_ENTRY * entries


@helper
def sum_subsets(
    lattice: Lattice, nodes: Nodes, spans: Records, scratch: Scratch, live: int
) -> None:
    """Enter each row under its own set of items, and then add every set to all its subsets.

    That would give each subset the row's whole worth. So each value is also taken off the set
    without its item, whose subsets are just those that lack the item.
    """
    sums = lattice.sums[: 2 << max(live, 2)]
    for place in range(len(sums)):
        sums[place] = 0
    for span in spans:
        items, worth = 0, span.prefix
        for entry in range(span.start, span.stop):
            items |= scratch.signatures[nodes.items[entry]]
            worth += nodes.values[entry]
        sums[unsigned(2 * items)] += worth
        sums[unsigned(2 * items + 1)] += span.weight
        for entry in range(span.start, span.stop):
            without = items ^ scratch.signatures[nodes.items[entry]]
            sums[unsigned(2 * without)] -= nodes.values[entry]
    _add_to_subsets(sums)


@helper
def _add_to_subsets(sums: Ints) -> None:
    """For one item after another, add each set with it to the same set without it."""
    # The first two items go together, as their own loops would be too short to vectorize.
    for block in range(len(sums) // 8):
        pairs = sums[8 * block :]
        for place in range(2):
            first, second, both = pairs[place + 2], pairs[place + 4], pairs[place + 6]
            pairs[place] += first + second + both
            pairs[place + 2], pairs[place + 4] = first + both, second + both
    stride = 8
    while stride < len(sums):
        start = 0
        while start < len(sums):
            lacking, holding = sums[start : start + stride], sums[start + stride :]
            for place in range(len(lacking)):
                lacking[place] += holding[place]
            start += 2 * stride
        stride *= 2


@helper
def strike_relatives(lattice: Lattice, columns: Records, items: Codes) -> None:
    """Take the utility from the subsets that hold an item and its ancestor."""
    for one in range(len(items)):
        for other in range(len(items)):
            if is_below(columns, items[one], items[other]):
                subset = pair = 1 << one | 1 << other
                while subset < 1 << len(items):
                    lattice.sums[2 * subset], subset = 0, (subset + 1) | pair


@helper
def begin_lattice(
    lattice: Lattice, choice: Choice, pattern: Codes, live: int, criteria: Criteria, bar: Bar
) -> None:
    """Prepare the listing, once the live items are keyed in the choice."""
    least, left = least_utility(bar, criteria, max(1, len(pattern))), 0
    for subset in range(1 << live):
        lattice.candidates[unsigned(left)] = subset
        left += lattice.sums[2 * subset] >= least
    if left:
        progress = lattice.progress[0]
        progress.left, progress.length, progress.chosen = left, len(pattern), 0
        progress.items, progress.words = live, begin_choice(choice, live, pattern)


@helper
def report_lattice(
    lattice: Lattice,
    choice: Choice,
    criteria: Criteria,
    bar: Bar,
    found: PatternArrays,
    state: Record,
) -> bool:
    """Go on with the listing, if there is one. False means that `found` filled up first."""
    progress = lattice.progress[0]
    while progress.left:
        if not has_room(found, state, criteria.max_length):
            return False
        progress.left -= 1
        subset = signed(lattice.candidates[unsigned(progress.left)])
        utility = lattice.sums[unsigned(2 * subset)]
        progress.support = lattice.sums[unsigned(2 * subset + 1)]
        length = progress.length + count_bits(subset)
        if length < criteria.min_length or length > criteria.max_length:
            continue
        least = least_utility(bar, criteria, length)
        if utility < least or progress.support < criteria.min_support:
            continue
        if criteria.takes_all_free and _lacks_free_item(lattice.sums, subset, progress.items):
            continue
        changed, progress.chosen = subset ^ progress.chosen, subset
        while changed:
            toggle(choice, trailing_zeros(changed))
            changed &= changed - 1
        report_choice(choice, progress, utility, utility == least, bar, found, state)
    return True


@helper
def _lacks_free_item(sums: Ints, subset: int, items: int) -> bool:
    same_support = 0
    for item in range(items):
        same_support += sums[2 * (subset | 1 << item) + 1] == sums[2 * subset + 1]
    return bool(same_support > count_bits(subset))
