"""The encoded basket database."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from utilmine.data.catalog import Catalog
from utilmine.data.money import Amounts
from utilmine.data.sorting import KEYED, sort_keyed
from utilmine.data.summary import Summary, counted
from utilmine.kernels import Codes, Ints, Records, kernel


@dataclass(frozen=True, repr=False, eq=False)
class Baskets:
    """Baskets ready to be mined, any number of times.

    Basket `i` is entries `offsets[i]:offsets[i + 1]`, never empty, with distinct, ascending
    item codes. An entry is worth `value / 10**scale`.
    """

    offsets: Ints
    items: Codes
    values: Ints
    scale: int
    catalog: Catalog
    summary: Summary

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<Baskets: {self.headline}>"

    @property
    def headline(self) -> str:
        return f"{counted(len(self), 'basket')} of {counted(len(self.catalog), 'item')}"

    @cached_property
    def longest(self) -> int:
        return int(np.diff(self.offsets).max())

    @cached_property
    def gains(self) -> Ints:
        """Each basket's positive utility."""
        values = np.maximum(self.values, 0) if self.summary.negative_lines else self.values
        return np.add.reduceat(values, self.offsets[:-1])

    @cached_property
    def positive_total(self) -> int:
        return int(self.gains.sum())

    @cached_property
    def item_totals(self) -> tuple[Ints, Ints]:
        """Each item's utility and support."""
        utilities = np.zeros(len(self.catalog), np.int64)
        np.add.at(utilities, self.items, self.values)
        return utilities, np.bincount(self.items, minlength=len(self.catalog))


def from_runs(
    offsets: Ints, items: Codes, amounts: Amounts, catalog: Catalog, summary: Summary
) -> Baskets:
    """Build baskets from lines already grouped by basket. The arrays are reused."""
    values = amounts.units
    summary.negative_lines = int(np.count_nonzero(values < 0))
    summary.rounded_to = amounts.scale if amounts.rounded else None
    _sum_repeats(offsets, items, values, np.empty(np.diff(offsets).max(), KEYED))
    entries = int(offsets[-1])
    summary.merged_lines = len(items) - entries
    return Baskets(offsets, items[:entries], values[:entries], amounts.scale, catalog, summary)


def group_lines(baskets: Codes, items: Codes, values: Ints) -> tuple[Ints, Codes, Ints]:
    """Bring the lines of each basket together, given dense basket numbers."""
    offsets = np.concatenate([[0], np.bincount(baskets).cumsum()])
    grouped = np.empty_like(items), np.empty_like(values)
    _deal_lines(baskets, items, values, offsets.copy(), *grouped)
    return offsets, *grouped


@kernel
def _deal_lines(
    baskets: Codes, items: Codes, values: Ints, ends: Ints, to_items: Codes, to_values: Ints
) -> None:
    for line in range(len(baskets)):
        place = ends[baskets[line]]
        to_items[place], to_values[place] = items[line], values[line]
        ends[baskets[line]] = place + 1


@kernel
def _sum_repeats(offsets: Ints, items: Codes, values: Ints, lines: Records) -> None:
    """Sort each basket by item and sum the lines of one item, closing the gaps."""
    start = end = 0
    for basket in range(1, len(offsets)):
        count = offsets[basket] - start
        for place in range(count):
            lines[place].key, lines[place].tie = items[start + place], values[start + place]
        sort_keyed(lines, count)
        for place in range(count):
            if place and lines[place].key == lines[place - 1].key:
                values[end - 1] += lines[place].tie
            else:
                items[end], values[end] = lines[place].key, lines[place].tie
                end += 1
        start, offsets[basket] = offsets[basket], end
