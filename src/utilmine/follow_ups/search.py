"""Finding every follow-up: pairs are screened, and those that pass are measured in full."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from utilmine.bundles.chance import beating_chance, log_level
from utilmine.data.runs import offsets_of, run_sums, stretches
from utilmine.errors import LimitError
from utilmine.follow_ups.figures import FIGURES, Rates, count_visits, measure
from utilmine.follow_ups.screen import MOST_LEADERS, Leaders, Limits, screen
from utilmine.follow_ups.visits import Cells, Firsts, Visits
from utilmine.runtime.jit import Codes, Records, kernel, signed
from utilmine.runtime.threads import in_order
from utilmine.search.driver import Driver

WEAK_LIFT = 3  # Below this, a range that customers use up can pass for a follow-up.
_LARGE_SUPPORT = 30  # With fewer customers, finer cells would explain anything away.
_WORK_PER_TASK = 10_000_000  # Purchases and visits read: about a hundredth of a second.
_COUNTS_HELD = 1 << 26  # Cells times leading items. More items are taken in several blocks.


class FollowUps(NamedTuple):
    pairs: Codes
    figures: Records
    is_whole: bool
    explained_away: int = 0  # Pairs that passed, but that a used-up range explains.


class FollowUpSearch:
    """The first of the `groupings` screens the pairs, and all of them judge those that pass."""

    def __init__(
        self,
        visits: Visits,
        groupings: Sequence[Cells],
        alpha: float,
        min_support: int,
        driver: Driver,
    ) -> None:
        self._visits, self._groupings, self._driver = visits, groupings, driver
        self._firsts, self._cells = visits.firsts, groupings[0]
        buyers = np.diff(self._firsts.starts)
        self._level = log_level(alpha, int(np.count_nonzero(buyers)), 2)
        self._limits = Limits.of(min_support, int(buyers.max()), self._level)
        # The commonest come first: their sums are then close together, and a stop spares them.
        codes = (-buyers).argsort(kind="stable")[: np.count_nonzero(buyers >= min_support)]
        self._codes = codes.astype(np.uint32)
        visit_counts = np.diff(self._firsts.last_visits.astype(np.int64), prepend=-1)
        work = (np.diff(visits.new_offsets) + visit_counts)[self._firsts.customers]
        self._work = run_sums(work, self._firsts.starts) + len(self._cells.sizes)

    def run(self) -> FollowUps:
        driver = self._driver
        step = min(MOST_LEADERS, max(1, _COUNTS_HELD // len(self._cells.sizes)))
        blocks = [self._codes[start : start + step] for start in range(0, len(self._codes), step)]
        cuts = self._cuts(self._codes)
        pairs, figures = [np.empty((0, 2), np.uint32)], [np.empty(0, FIGURES)]
        count, done, tasks = 0, 0, len(blocks) * len(cuts)
        with driver.watch() as progress:
            for found in (each for block in blocks for each in self._search(block, cuts)):
                pairs.append(found[0])
                figures.append(found[1])
                count, done = count + len(found[0]), done + 1
                if count > driver.max_patterns:
                    raise LimitError(
                        f"More than {driver.max_patterns:,} follow-ups beat chance. Try a higher "
                        "`min_support`, or `within` if stores differ in their range."
                    )
                if progress:
                    progress(done / tasks, count)
                if driver.is_out_of_time():
                    break
        every = FollowUps(np.concatenate(pairs), np.concatenate(figures), done == tasks)
        if every.is_whole and count and self._is_range_used_up(every):
            return FollowUps(pairs[0], figures[0], True, count)
        return every

    def _is_range_used_up(self, found: FollowUps) -> bool:
        """Whether all are weak, and none beats a chance that knows what customers had tried."""
        supports = found.figures["support"]
        is_weak = supports < WEAK_LIFT * found.figures["expected"]
        if not (is_weak & (supports >= _LARGE_SUPPORT)).all():
            return False
        finer = [*map(self._visits.by_experience, self._groupings)]
        expected = measure(self._firsts, finer, found.pairs)["expected"]
        return not beating_chance(supports, expected, self._level).any()

    def _cuts(self, codes: Codes) -> list[slice]:
        return stretches(offsets_of(self._work[codes]), _WORK_PER_TASK)

    def _search(self, block: Codes, cuts: list[slice]) -> Iterator[tuple[Codes, Records]]:
        if leaders := self._leaders(block):
            tasks = (self._codes[cut] for cut in cuts)
            yield from in_order(partial(self._follow_ups, leaders), tasks, self._driver.threads)

    def _leaders(self, block: Codes) -> Leaders | None:
        """None if time ran out."""
        after = np.empty((len(self._cells.sizes), len(block)), np.uint32)

        def count(cut: slice) -> None:
            rates = Rates.blank(self._cells)
            _count_visits_after(self._firsts, self._cells, block[cut], cut.start, rates, after)

        for _ in in_order(count, self._cuts(block), self._driver.threads):
            if self._driver.is_out_of_time():
                return None
        return Leaders.of(self._visits, self._cells, block, after)

    def _follow_ups(self, leaders: Leaders, followers: Codes) -> tuple[Codes, Records]:
        pairs = screen(self._firsts, self._cells, leaders, self._limits, followers)
        figures = measure(self._firsts, self._groupings, pairs)
        passes = beating_chance(figures["support"], figures["expected"], self._level)
        passes &= figures["support"] >= self._limits.min_support
        return pairs[passes], figures[passes]


@kernel
def _count_visits_after(
    firsts: Firsts, cells: Cells, items: Codes, first_number: int, rates: Rates, after: Codes
) -> None:
    for place, item in enumerate(items):
        count_visits(firsts, cells, signed(item), rates)
        for cell in range(len(cells.sizes)):
            after[cell, first_number + place] = rates.closed[cell]
