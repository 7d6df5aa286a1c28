"""The encoded sequence database."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from utilmine.data.baskets import Baskets
from utilmine.data.database import Database
from utilmine.kernels import Codes, Ints, kernel


@dataclass(frozen=True, repr=False, eq=False)
class Sequences(Database):
    """Customers' histories ready to be mined, any number of times.

    `steps` gives each entry's step, numbered from 1 through the whole database. A step's item
    codes are distinct and ascending. `times[step - 1]` is in microseconds, if steps have dates.
    """

    noun = "sequence"

    steps: Codes
    times: Ints | None

    @classmethod
    def of_steps(cls, steps: Baskets, first_steps: Ints, times: Ints | None) -> "Sequences":
        """Sequence `i` is made of `steps` from `first_steps[i]` up to `first_steps[i + 1]`."""
        numbers = np.arange(1, len(steps) + 1, dtype=np.uint32).repeat(np.diff(steps.offsets))
        common = steps.items, steps.values, steps.scale, steps.catalog, steps.summary
        return cls(steps.offsets[first_steps], *common, numbers, times)

    def only_entries(self, is_kept: NDArray[np.bool_]) -> Self:
        """Steps keep their numbers, so gaps stay as they were read."""
        return replace(super().only_entries(is_kept), steps=self.steps[is_kept])

    def _sum_items(self, utilities: Ints, supports: Ints) -> None:
        best, seen_in = np.zeros_like(utilities), np.full_like(utilities, -1)
        _sum_best_values(self.offsets, self.items, self.values, utilities, supports, best, seen_in)


@kernel
def _sum_best_values(
    offsets: Ints, items: Codes, values: Ints, sums: Ints, supports: Ints, best: Ints, seen_in: Ints
) -> None:
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            item, value = items[entry], values[entry]
            if seen_in[item] != row:
                seen_in[item], best[item] = row, value
                sums[item] += value
                supports[item] += 1
            elif value > best[item]:
                sums[item] += value - best[item]
                best[item] = value
