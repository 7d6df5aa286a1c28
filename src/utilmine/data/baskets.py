"""The encoded basket database."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from utilmine import limits
from utilmine.data.catalog import Catalog
from utilmine.data.database import Database
from utilmine.data.entries import sorted_runs
from utilmine.data.money import Amounts
from utilmine.data.runs import take_runs
from utilmine.data.summary import Summary
from utilmine.runtime.jit import Codes, Ints, kernel


@dataclass(frozen=True, repr=False, eq=False)
class Baskets(Database):
    """Baskets ready to be mined, any number of times. Each has distinct, ascending item codes."""

    noun, has_steps = "basket", False

    def take(self, rows: Ints) -> "Baskets":
        return self._with_rows(rows, *take_runs(self.offsets, rows, self.items, self.values))

    def between(self, start: int, stop: int) -> "Baskets":
        """A run of the baskets, sharing their memory."""
        offsets = self.offsets[start : stop + 1]
        entries = slice(offsets[0], offsets[-1])
        arrays = offsets - offsets[0], self.items[entries], self.values[entries]
        return self._with_rows(slice(start, stop), *arrays)

    def renumbered(self, numbers: Codes, threads: int = 1) -> "Baskets":
        """With item `i` as `numbers[i]`, or left out if that is DROPPED. Rows may be left empty."""
        arrays = sorted_runs(self.offsets, self.items, self.values, numbers, threads)
        return replace(self, offsets=arrays[0], items=arrays[1], values=arrays[2])

    def _with_rows(self, rows: Ints | slice, offsets: Ints, items: Codes, values: Ints) -> Self:
        tags = {role: each._replace(codes=each.codes[rows]) for role, each in self.tags.items()}
        return replace(self, offsets=offsets, items=items, values=values, tags=tags)

    def _sum_items(self, utilities: Ints, supports: Ints) -> None:
        _add_entries(self.items, self.values, utilities, supports)


@kernel
def _add_entries(items: Codes, values: Ints, utilities: Ints, supports: Ints) -> None:
    for entry in range(len(items)):
        utilities[items[entry]] += values[entry]
        supports[items[entry]] += 1


def from_runs(
    offsets: Ints,
    items: Codes,
    amounts: Amounts,
    catalog: Catalog,
    summary: Summary,
    threads: int = 1,
) -> Baskets:
    """Build baskets from lines already grouped by basket. The arrays are reused."""
    values = amounts.units
    summary.negative_lines = int(np.count_nonzero(values < 0))
    summary.rounded_to = amounts.scale if amounts.rounded else None
    arrays = sorted_runs(offsets, items, values, None, threads)
    summary.merged_lines = len(items) - len(arrays[1])
    baskets = Baskets(*arrays, amounts.scale, catalog, summary)
    advice = "Check the column that groups the lines."
    limits.check(baskets.longest, limits.BASKET_ITEMS, "A basket has over {} items", advice)
    return baskets
