"""The arrays that the sequence search works on.

A node holds what follows its pattern in each sequence that contains it, cut down to the items
that may still be added, and renumbered. Each such remainder is a row. Under a span limit a
customer has a row for each step at which the pattern can start. A row's owner is its customer.
"""

from typing import NamedTuple

import numpy as np

from utilmine.data.sorting import KEYED
from utilmine.runtime.jit import Bytes, Codes, Floats, Ints, Records, record
from utilmine.search.admission import Bar, Criteria
from utilmine.search.walk import empty_places
from utilmine.sequences.constraints import Constraints

# Zero and negative utilities are real, so "no occurrence" needs a value of its own.
ABSENT = -(2**63)

# Where an occurrence ends. `prefix` is the best utility that ends here, and entries `start:stop`
# follow it, up to the next end. `ceiling` bounds what this owner's ends so far can reach.
END = record(prefix="i8", ceiling="i8", start="u4", stop="u4", step="u4", owner="u4", opens_row="?")
# A child to extend, whose occurrences are ends `start:stop`; or, with none, a child to report.
# `bound` is on the first kind's descendants, and `bound_below_cap` on those shorter than the cap.
# The second kind has its parent's figures, against which next steps are scored.
COLUMN = record(
    utility="i8",
    bound="i8",
    bound_below_cap="i8",
    parent_utility="i8",
    parent_support="u4",
    token="u4",
    support="u4",
    start="u4",
    stop="u4",
)
# Sums over the owners that have an item, each owner counted at its best.
# The last three are kept only under a cap or for averages.
ITEM_TALLY = record(bound="i8", owner="u4", support="u4", gain="i8", prefix="i8", best="i8")
CHILD_TALLY = record(
    utility="i8",
    positive="i8",
    bound="i8",
    best_utility="i8",
    best_ceiling="i8",
    owner="u4",
    support="u4",
    ends="u4",
    cursor="u4",
    row="i8",
)
# For an entry: the best prefix that it can follow in a later step and in the same step, and a
# bound on what can be added after it.
CONTEXT = record(before="i8", beside="i8", rest="i8")
ROW = record(start="u4", stop="u4", owner="u4")

# A look-ahead follows this many items, for this many of a node's children at most. They must have
# room for no more items than the first figure.
WATCHED_ITEMS, _WATCHED_CHILDREN = 16, 4096


class Goal(NamedTuple):
    """All that decides which patterns are sought."""

    criteria: Criteria
    constraints: Constraints
    bar: Bar


class Node(NamedTuple):
    """The node being built, once its items are pruned."""

    length: int  # Its pattern's, as are the next two.
    utility: int
    support: int
    room: int  # The items that the length cap lets descendants add.
    start: int  # Its first place in `Nodes`.
    items: int
    top_gain: int  # No item that a qualifying descendant adds collects more.


class Nodes(NamedTuple):
    """Storage for nodes. The first three are their entries; `codes` undoes the renumbering."""

    items: Codes
    values: Ints
    steps: Codes
    codes: Codes
    ends: Records
    columns: Records


class LookAhead(NamedTuple):
    """Room for `look_ahead`. A child that it follows has a slot, and an item a rank by gain."""

    child_slots: Ints
    ranks: Codes
    # In the current owner. By slot: the child's first end and its utility.
    first_ends: Ints
    utilities: Ints
    found_slots: Ints
    later_values: Ints  # By rank: the best value after some entry, or -1.
    top_values: Ints
    # By slot and rank, summed over the owners in which that item follows the child.
    gains: Ints
    prefixes: Ints
    gains_with_top: Ints  # Only over those in which the top item follows too.
    with_top: Ints  # By slot and j - 1: a bound on the child with the top item added j times.

    @classmethod
    def sized(cls, items: int) -> "LookAhead":
        slots = min(2 * items, _WATCHED_CHILDREN)
        return cls(
            np.empty(2 * items, np.int64),
            np.empty(items, np.uint32),
            *np.empty((3, slots + 1), np.int64),
            *np.empty((2, WATCHED_ITEMS + 1), np.int64),
            *np.empty((4, slots, WATCHED_ITEMS), np.int64),
        )


class Scratch(NamedTuple):
    """Room to build one node."""

    tallies: Records  # By the parent's item numbers.
    is_live: Bytes
    numbers: Codes
    seen: Codes
    discounts: Floats  # By the node's own.
    live_gains: Ints
    children: Records  # Item `i` in a new step is `2 * i`, and in the last step `2 * i + 1`.
    order: Records
    largest: Ints
    window: Codes
    contexts: Records  # By entry, from the node's first.
    rows: Records
    ends: Records
    ahead: LookAhead

    @classmethod
    def sized(cls, items: int, longest: int, entries: int) -> "Scratch":
        return cls(
            tallies=np.zeros(items, ITEM_TALLY),
            is_live=np.zeros(items, np.uint8),
            numbers=np.empty(items, np.uint32),
            seen=np.empty(items + 1, np.uint32),
            discounts=np.empty(items, np.float64),
            live_gains=np.empty(items, np.int64),
            children=np.zeros(2 * items, CHILD_TALLY),
            order=np.empty(2 * items, KEYED),
            largest=np.empty(longest + 1, np.int64),
            window=empty_places(entries, np.uint32),
            contexts=empty_places(entries, CONTEXT),
            rows=empty_places(entries, ROW),
            ends=empty_places(entries, END),
            ahead=LookAhead.sized(items),
        )
