"""The two ways to start the itemset search.

The kernel can build the first node as it does any other, merging equal baskets. On large, sparse
data that merges nothing, uses one thread and indexes every item at once. There the baskets are
sorted on all threads instead, and indexed for some of the items at a time.
"""

from collections.abc import Iterator

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.runs import count_codes, entries_of, offsets_of, stretches, thread_stretches
from utilmine.itemsets.layout import COLUMN, SPAN, Nodes, set_span
from utilmine.runtime.jit import Codes, Ints, Records, kernel, prefetch, record, signed
from utilmine.runtime.threads import in_order, run_all
from utilmine.search.walk import Branch, first_branch

UNREACHABLE = 2**32 - 1  # A least support that bars an item.
# Each batch reads all the baskets, so their number is fixed, and time grows with the data.
_MOST_BATCHES, _SPANS_AT_ONCE = 8, 1 << 22
# Where an item's next span goes; the sum of its subtree bounds; and its child's size at most.
_CURSOR = record(place="i8", bound="i8", entries="i8")


def item_columns(codes: Codes, least_supports: Ints) -> Records:
    columns = np.zeros(len(codes), COLUMN)
    columns["item"], columns["least_support"] = codes, least_supports[codes]
    return columns


def whole_branch(data: Baskets, weights: Codes, items: Records, included: Codes) -> Branch:
    """The whole search, from the `included` items. `items` has a column for each item."""
    spans, count = np.zeros(len(data), SPAN), len(items)
    spans["start"], spans["stop"] = data.offsets[:-1], data.offsets[1:]
    spans["gain"], spans["weight"] = data.gains, weights if len(weights) else 1
    if len(included):
        spans = _holding(data, included, spans)
    pattern, child = items["item"][included], np.zeros(1, COLUMN)
    child["bound"], child["stop"] = 2**63 - 1, len(spans)
    child["item"] = pattern[-1] if len(pattern) else 0
    child["least_support"] = items["least_support"][included].max(initial=0)
    columns = np.append(items, child)
    columns["least_support"][included] = UNREACHABLE
    nodes = Nodes(data.items, data.values, spans, columns)
    return first_branch(nodes, len(data.items), slice(count, count + 1), count, pattern)


def _holding(data: Baskets, included: Codes, spans: Records) -> Records:
    """The spans of the baskets that have all those items, with their values in the prefix."""
    is_included = np.zeros(len(data.catalog), bool)
    is_included[included] = True
    entries = np.flatnonzero(is_included.take(data.items))
    rows = data.offsets.searchsorted(entries, side="right") - 1
    entries = entries[np.bincount(rows)[rows] == len(included)].reshape(-1, len(included))
    spans = spans[data.offsets.searchsorted(entries[:, 0], side="right") - 1]
    spans["prefix"] = data.values[entries].sum(axis=1)
    spans["gain"] -= data.values[entries].clip(0).sum(axis=1)
    return spans


class FirstNode:
    """The node of the empty pattern. Item `i` of the ranked baskets has column `columns[i]`."""

    def __init__(self, ranked: Baskets, weights: Codes, columns: Records, threads: int = 1) -> None:
        self._data, self._weights, self._columns, self._threads = ranked, weights, columns, threads
        self.children = slice(0, len(columns))
        self._stretches = thread_stretches(ranked.offsets, threads, len(columns))
        parts = (ranked.items[entries_of(ranked.offsets, rows)] for rows in self._stretches)
        counts = in_order(lambda items: count_codes(items, len(columns)), parts, threads)
        # For each stretch and item, the baskets that hold it in the stretches before.
        self._before = np.cumsum([np.zeros(len(columns), np.int64), *counts], axis=0)

    def batches(self) -> Iterator[slice]:
        """Ranges of children whose index fits in memory, the most promising first."""
        starts = offsets_of(self._before[-1])
        return reversed(
            stretches(starts, max(_SPANS_AT_ONCE, int(starts[-1]) // _MOST_BATCHES + 1))
        )

    def branch(self, children: slice, item_cost: int) -> Branch:
        """Index those children. For averages, the `item_cost` is the bar's score."""
        data, columns = self._data, self._columns.copy()
        starts = offsets_of(self._before[-1, children])
        spans = np.empty(starts[-1], SPAN)
        cursors = np.zeros((len(self._stretches), len(starts) - 1), _CURSOR)
        cursors["place"] = starts[:-1] + self._before[:-1, children]

        def index(task: tuple[slice, Records]) -> None:
            rows, own = task
            baskets = data.offsets[rows.start : rows.stop + 1], data.items, data.values
            _index_first_items(*baskets, self._weights[rows], children.start, own, spans)

        run_all(index, zip(self._stretches, cursors, strict=True), self._threads)
        columns["start"][children], columns["stop"][children] = starts[:-1], starts[1:]
        bounds = columns["bound"][children]
        bounds[:] = np.minimum(bounds, cursors["bound"].sum(axis=0)) - item_cost
        largest = int(cursors["entries"].sum(axis=0).max(initial=0))
        nodes = Nodes(data.items, data.values, spans, columns)
        branch = first_branch(nodes, largest, children, len(columns), np.zeros(1, np.uint32))
        branch.frame["share"] = 1 / max(1, len(columns))
        return branch


@kernel
def _index_first_items(
    offsets: Ints,
    items: Codes,
    values: Ints,
    weights: Codes,
    first: int,
    cursors: Records,
    spans: Records,
) -> None:
    """Give each entry of items `first` onwards its span, as `index_rows` does in other nodes."""
    for row in range(len(offsets) - 1):
        entry, stop, gain = offsets[row + 1] - 1, offsets[row + 1], 0
        weight = weights[row] if len(weights) else 1
        while entry >= offsets[row] and items[entry] >= first:
            child, value = signed(items[entry]) - first, values[entry]
            if child < len(cursors):
                cursor = cursors[child]
                prefetch(spans, cursor.place + 2)
                set_span(spans[cursor.place], value, gain, weight, entry + 1, stop)
                cursor.place += 1
                cursor.bound += max(0, value + gain)
                cursor.entries += stop - entry
            entry, gain = entry - 1, gain + max(0, value)
