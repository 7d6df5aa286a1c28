"""The encoded sequence database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.database import Database
from utilmine.data.entries import sorted_runs
from utilmine.data.runs import offsets_of, run_places
from utilmine.runtime.jit import Codes, Ints, Marks, kernel


@dataclass(frozen=True, repr=False, eq=False)
class Sequences(Database):
    """Customers' histories ready to be mined, any number of times.

    `steps` gives each entry's step, numbered from 1 through the whole database. A step's item
    codes are distinct and ascending. `times[step - 1]` is in microseconds, if steps have dates.
    """

    noun, has_steps = "sequence", True

    steps: Codes
    times: Ints | None

    @classmethod
    def of_steps(cls, steps: Baskets, first_steps: Ints, times: Ints | None) -> "Sequences":
        """Sequence `i` is made of `steps` from `first_steps[i]` up to `first_steps[i + 1]`."""
        numbers = np.arange(1, len(steps) + 1, dtype=np.uint32).repeat(np.diff(steps.offsets))
        common = steps.items, steps.values, steps.scale, steps.catalog, steps.summary
        return cls(steps.offsets[first_steps], *common, numbers, times)

    def only_entries(self, is_kept: Marks) -> Self:
        """Steps keep their numbers, so gaps stay as they were read."""
        return replace(super().only_entries(is_kept), steps=self.steps[is_kept])

    def renumbered(self, numbers: Codes) -> "Sequences":
        """With item `i` as `numbers[i]`. The numbers must be distinct."""
        step_starts = np.flatnonzero(np.diff(self.steps, prepend=0, append=0))
        _, items, values = sorted_runs(step_starts, self.items, self.values, numbers, threads=1)
        return replace(self, items=items, values=values)

    def excerpt(self, entries: Ints, offsets: Ints) -> Self:
        """Steps are numbered afresh, but those left out inside a row still count."""
        steps = self.steps[entries].astype(np.int64)
        firsts, lasts = steps[offsets[:-1]], steps[offsets[1:] - 1]
        spans = offsets_of(lasts - firsts + 1)
        steps += (spans[:-1] + 1 - firsts).repeat(np.diff(offsets))
        times = None if self.times is None else self.times[run_places(firsts - 1, spans)]
        part = super().excerpt(entries, offsets)
        return replace(part, steps=steps.astype(np.uint32), times=times)

    def followed_by(self, others: Sequence[Self]) -> Self:
        """Each must be an excerpt, so that its last step is the last of its times."""
        parts, steps, last = [self, *others], [], 0
        for part in parts:
            steps.append(part.steps + np.uint32(last))
            last = int(steps[-1].max(initial=last))
        times = [part.times for part in parts if part.times is not None]
        return replace(
            super().followed_by(others),
            steps=np.concatenate(steps),
            times=np.concatenate(times) if times else None,
        )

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
