"""The arrays that the itemset search works on.

A node is EFIM's projected database: the baskets that hold its pattern, cut down to the items that
may still be added, and with equal ones merged into rows. Items are renumbered in each node, in the
order in which its children take them.
"""

from typing import NamedTuple

import numpy as np

from utilmine.data.sorting import KEYED
from utilmine.runtime.jit import (
    Codes,
    Floats,
    Ints,
    Record,
    Records,
    helper,
    prefetch,
    record,
    unsigned,
)

# The rest of `weight` merged baskets: entries `start:stop`, whose positive values sum to
# `gain`. The pattern so far is worth `prefix` in them.
SPAN = record(prefix="i8", gain="i8", start="u4", stop="u4", weight="u4", row="u4")
# One item of a node. Spans `start:stop` are what follows it in each basket that holds it,
# so they are both the item's index and its child's projection. A pattern with the item needs
# `least_support`. Under a taxonomy, its nearest ancestor is `up` columns before it (0 for none),
# and its `descendants` are the next columns.
COLUMN = record(
    bound="i8", item="u4", least_support="u4", start="u4", stop="u4", up="u4", descendants="u4"
)
# One item's sums over some spans. `free` marks an item that is in all of a node's baskets, and
# `related` one with an ancestor or descendant there. `cursor` is where its next span goes.
TALLY = record(bound="i8", value="i8", support="u4", rows="u4", free="?", related="?", cursor="u4")
# One item in the lost-rows bound. It claims a `fraction` of its positive values, which sum to
# `gain`; `unclaimed` is the other fraction in fixed point. `weight` is its `pull` as an integer.
# `exempt` sums the rates of the rows that hold it. Unused items have 0 unclaimed and no weight.
CLAIM = record(unclaimed="i8", weight="i8", exempt="i8", gain="i8", fraction="f8", pull="f8")
AHEAD = 12  # Rows lie scattered, so they are fetched this many before their turn.


class Nodes(NamedTuple):
    """Storage for nodes. `items` and `values` are the entries of their baskets."""

    items: Codes
    values: Ints
    spans: Records
    columns: Records


class Scratch(NamedTuple):
    """Room to build one node. The first six are indexed by the parent's item numbers."""

    sieve: Ints  # Sums of TWU. An extra last place holds a ceiling on all of them.
    tallies: Records
    signatures: Ints  # Summed over a row, they tell which items it has. Zero for a pruned item.
    gains: Ints  # For averages: the sum of an item's positive values, and their discount.
    discounts: Floats
    claims: Records
    seen: Codes  # The items with a tally; after pruning, the live ones first.
    order: Records  # Their sort keys.
    largest: Ints  # Under a length cap, a heap of one row's best values.
    rows: Records  # The node's merged baskets, as spans.
    row_signatures: Ints
    buckets: Codes  # A hash table of row numbers plus 1, by signature.
    best_from: Ints  # These two are by place in one row of related items.
    skips: Ints

    @classmethod
    def sized(cls, items: int, rows: int) -> "Scratch":
        return cls(
            sieve=np.zeros(items + 1, np.int64),
            tallies=np.zeros(items, TALLY),
            signatures=np.empty(items, np.int64),
            gains=np.empty(items, np.int64),
            discounts=np.empty(items, np.float64),
            claims=np.zeros(items, CLAIM),
            seen=np.empty(items + 1, np.uint32),
            order=np.empty(items, KEYED),
            largest=np.empty(items, np.int64),
            rows=np.empty(rows, SPAN),
            row_signatures=np.empty(rows, np.int64),
            buckets=np.empty(4 * rows + 4, np.uint32),
            best_from=np.empty(items + 1, np.int64),
            skips=np.empty(items, np.int64),
        )


@helper
def fetch_ahead(nodes: Nodes, spans: Records, place: int) -> None:
    upcoming = spans[unsigned(min(place + AHEAD, len(spans) - 1))].start
    prefetch(nodes.items, upcoming)
    prefetch(nodes.values, upcoming)
    prefetch(nodes.values, upcoming + 8)


@helper
def set_span(span: Record, prefix: int, gain: int, weight: int, start: int, stop: int) -> None:
    span.prefix, span.gain, span.weight = prefix, gain, weight
    span.start, span.stop = start, stop
