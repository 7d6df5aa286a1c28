"""The arrays that the sequence search works on.

A node holds what follows its pattern in each sequence that contains it, cut down to the items
that may still be added, and renumbered. Each such remainder is a row. Under a span limit a
customer has a row for each step at which the pattern can start.
"""

from typing import NamedTuple

import numpy as np

from utilmine.data.sorting import KEYED
from utilmine.runtime.jit import Bytes, Codes, Floats, Ints, Records, record

# Zero and negative utilities are real, so "no occurrence" needs a value of its own.
ABSENT = -(2**63)

# Where an occurrence ends. `prefix` is the best utility that ends here, and entries `start:stop`
# follow it, up to the next end. `ceiling` bounds what this owner's ends so far can reach.
END = record(prefix="i8", ceiling="i8", start="u4", stop="u4", step="u4", owner="u4", opens_row="?")
# A child to extend, whose occurrences are ends `start:stop`; or, with none, a child to report.
# `shorter` bounds those of its descendants that stay below the length cap.
COLUMN = record(
    utility="i8", bound="i8", shorter="i8", token="u4", support="u4", start="u4", stop="u4"
)
# Sums over the owners that have an item, each owner counted at its best.
ITEM_TALLY = record(bound="i8", owner="u4", support="u4")
GAIN_TALLY = record(gain="i8", prefix="i8", best="i8", owner="i8")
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


class Nodes(NamedTuple):
    """Storage for nodes. The first three are their entries; `codes` undoes the renumbering."""

    items: Codes
    values: Ints
    steps: Codes
    codes: Codes
    ends: Records
    columns: Records


class Scratch(NamedTuple):
    """Room to build one node."""

    tallies: Records  # By the parent's item numbers.
    gains: Records
    is_live: Bytes
    numbers: Codes
    seen: Codes
    discounts: Floats  # By the node's own.
    children: Records  # Item `i` in a new step is `2 * i`, and in the last step `2 * i + 1`.
    order: Records
    largest: Ints
    window: Codes
    contexts: Records  # By entry, from the node's first.
    rows: Records
    ends: Records

    @classmethod
    def sized(cls, items: int, longest: int, entries: int) -> "Scratch":
        return cls(
            tallies=np.zeros(items, ITEM_TALLY),
            gains=np.zeros(items, GAIN_TALLY),
            is_live=np.zeros(items, np.uint8),
            numbers=np.empty(items, np.uint32),
            seen=np.empty(items + 1, np.uint32),
            discounts=np.empty(items, np.float64),
            children=np.zeros(2 * items, CHILD_TALLY),
            order=np.empty(2 * items, KEYED),
            largest=np.empty(longest + 1, np.int64),
            window=np.empty(entries, np.uint32),
            contexts=np.empty(entries, CONTEXT),
            rows=np.empty(entries, ROW),
            ends=np.empty(entries, END),
        )
