"""Finishing a node of few items at once, by summing the utility of every subset of them.

Near the leaves of a dense search, these straight-line sums cost far less than the many tiny
nodes that they replace.
"""

from typing import NamedTuple

import numpy as np

from utilmine.data.patterns import PatternArrays
from utilmine.itemsets.layout import Nodes, Scratch
from utilmine.itemsets.members import Members, choose, order_members, report_chosen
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
)
from utilmine.search.admission import Bar, Criteria, has_room, least_utility

# Past these, bounds prune more than the sums save.
_MAX_ITEMS = 9
_SUBSETS_PER_ENTRY = 16
_PROGRESS = record(left="i8", length="i8", members="i8")


class Lattice(NamedTuple):
    """A listing in progress. A subset is a bit mask, and indexes the first four arrays."""

    utilities: Ints
    supports: Ints
    in_row: Ints  # Its utility in one row.
    values: Ints  # Of that row's single items.
    candidates: Codes
    progress: Records

    @classmethod
    def blank(cls) -> "Lattice":
        tables = (np.zeros(1 << _MAX_ITEMS, kind) for kind in ("i8", "i8", "i8", "i8", "u4"))
        return cls._make([*tables, np.zeros(1, _PROGRESS)])


@helper
def suits_lattice(items: int, entries: int) -> bool:
    return items <= _MAX_ITEMS and 1 << items <= _SUBSETS_PER_ENTRY * entries


@helper
def sum_subsets(lattice: Lattice, nodes: Nodes, scratch: Scratch, rows: int, live: int) -> None:
    """Fill the lattice from the merged rows. Live item `i` has signature `1 << i`."""
    utilities, supports, in_row = lattice.utilities, lattice.supports, lattice.in_row
    for subset in range(1 << live):
        utilities[subset] = supports[subset] = 0
    for number in range(rows):
        row, absent = scratch.rows[number], ~scratch.row_signatures[number]
        for entry in range(row.start, row.stop):
            lattice.values[scratch.signatures[nodes.items[entry]]] = nodes.values[entry]
        in_row[0], size, weight = row.prefix, 1, signed(row.weight)
        while size <= ~absent:
            with_item, value = in_row[size:], lattice.values[size]
            for subset in range(size):
                with_item[subset] = in_row[subset] + value
            size *= 2
        for subset in range(size):
            occurs = -signed(subset & absent == 0)
            utilities[subset] += in_row[subset] & occurs
            supports[subset] += weight & occurs


@helper
def strike_relatives(lattice: Lattice, columns: Records, items: Codes) -> None:
    """Take the support from the subsets that hold an item and its ancestor."""
    for one in range(len(items)):
        for other in range(len(items)):
            if is_below(columns, items[one], items[other]):
                pair = 1 << one | 1 << other
                for subset in range(pair, 1 << len(items)):
                    lattice.supports[subset] *= subset & pair != pair


@helper
def begin_lattice(
    lattice: Lattice, members: Members, pattern: Codes, live: int, criteria: Criteria, bar: Bar
) -> None:
    """Prepare the listing, once the live items are keyed in `members`."""
    least, left = least_utility(bar, criteria, max(1, len(pattern))), 0
    for subset in range(1 << live):
        if lattice.utilities[subset] >= least and not (
            criteria.takes_all_free and _lacks_free_item(lattice, subset, live)
        ):
            lattice.candidates[left] = subset
            left += 1
    if left:
        progress = lattice.progress[0]
        progress.left, progress.length = left, len(pattern)
        progress.members = order_members(members, live, pattern)


@helper
def _lacks_free_item(lattice: Lattice, subset: int, live: int) -> bool:
    same_support = 0
    for item in range(live):
        same_support += lattice.supports[subset | 1 << item] == lattice.supports[subset]
    return bool(same_support > count_bits(subset))


@helper
def report_lattice(
    lattice: Lattice,
    members: Members,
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
        subset = signed(lattice.candidates[progress.left])
        utility, support = lattice.utilities[subset], lattice.supports[subset]
        length = progress.length + count_bits(subset)
        if criteria.min_length <= length <= criteria.max_length and support >= criteria.min_support:
            least = least_utility(bar, criteria, length)
            if utility >= least:
                while subset:
                    choose(members, trailing_zeros(subset))
                    subset &= subset - 1
                is_tie = utility == least
                report_chosen(
                    members, progress.members, utility, support, is_tie, bar, found, state
                )
    return True
