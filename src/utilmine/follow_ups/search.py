"""Finding every follow-up, for one following item B at a time.

One pass over the histories of B's buyers gives its support with every leading item A. The visits
after A are counted once, by cell. Weighted by B's rates, they give the expected support, but for
those that are no longer open to B, which the same pass sums. That screens the pairs, and only
those that may beat chance are measured in full.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from utilmine.bundles.chance import MARGIN, beating_chance, log_level
from utilmine.data.entries import DROPPED
from utilmine.data.factorials import log_factorials
from utilmine.data.runs import offsets_of, run_sums, stretches
from utilmine.data.sorting import KEYED, seek, sort_keyed
from utilmine.errors import LimitError
from utilmine.follow_ups.figures import FIGURES, Rates, count_visits, measure, sum_rates_after
from utilmine.follow_ups.visits import Cells, Firsts, Visits
from utilmine.runtime.jit import (
    Codes,
    Floats,
    Ints,
    Records,
    helper,
    kernel,
    record,
    signed,
    unsigned,
)
from utilmine.runtime.threads import in_order
from utilmine.search.driver import Driver

_WORK_PER_TASK = 20_000_000  # Purchases and visits read: some hundredths of a second.
_PAIRS_AT_ONCE = 1 << 12
_COUNTS_HELD = 1 << 26  # Cells times leading items. More items are taken in several blocks.
# Half-size sums keep a large shop's in the processor's cache. The screen allows for their rounding.
_SUMS, _ROUNDING = record(support="u4", closed="f4"), 2.0**-22
_CANDIDATE = record(leader="i8", room="f8")


class FollowUps(NamedTuple):
    pairs: Codes
    figures: Records
    is_whole: bool


class _Leaders(NamedTuple):
    """A block of leading items, numbered from 0, and each customer's first purchases of them."""

    codes: Codes
    offsets: Ints
    numbers: Codes
    visits: Codes
    visits_after: Codes  # By cell and number.


class _Test(NamedTuple):
    min_support: int
    most_expected: Floats  # By support. With more, a pair cannot beat chance.


class _Scratch(NamedTuple):
    rates: Rates
    ranked_cells: Records
    sums: Records  # By leading item.
    candidates: Records  # `room` is how much more may be expected of each.
    chances: Floats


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
        self._firsts, self._cells, buyers = (
            visits.firsts,
            groupings[0],
            np.diff(visits.firsts.starts),
        )
        self._level = log_level(alpha, int(np.count_nonzero(buyers)), 2)
        self._factorials = log_factorials(int(buyers.max()))
        least = min(min_support, len(self._factorials))
        self._test = _Test(least, _most_expected(self._level, self._factorials))
        # The commonest come first: their sums are then close together, and a stop spares them.
        codes = (-buyers).argsort(kind="stable")[: np.count_nonzero(buyers >= least)]
        self._codes = codes.astype(np.uint32)
        visit_counts = np.diff(self._firsts.last_visits.astype(np.int64), prepend=-1)
        self._most_visits = int(visit_counts.max())
        work = (np.diff(visits.new_offsets) + visit_counts)[self._firsts.customers]
        self._work = run_sums(work, self._firsts.starts) + len(self._cells.sizes)

    def run(self) -> FollowUps:
        driver, step = self._driver, max(1, _COUNTS_HELD // len(self._cells.sizes))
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
        return FollowUps(np.concatenate(pairs), np.concatenate(figures), done == tasks)

    def _cuts(self, codes: Codes) -> list[slice]:
        return stretches(offsets_of(self._work[codes]), _WORK_PER_TASK)

    def _search(self, block: Codes, cuts: list[slice]) -> Iterator[tuple[Codes, Records]]:
        if leaders := self._leaders(block):
            tasks = (self._codes[cut] for cut in cuts)
            yield from in_order(partial(self._follow_ups, leaders), tasks, self._driver.threads)

    def _leaders(self, block: Codes) -> _Leaders | None:
        """None if time ran out."""
        visits, after = self._visits, np.empty((len(self._cells.sizes), len(block)), np.uint32)

        def count(cut: slice) -> None:
            rates = Rates.blank(self._cells)
            _count_visits_after(self._firsts, self._cells, block[cut], cut.start, rates, after)

        for _ in in_order(count, self._cuts(block), self._driver.threads):
            if self._driver.is_out_of_time():
                return None
        numbers = np.full(len(self._work), DROPPED, np.uint32)
        numbers[block] = np.arange(len(block))
        is_kept = (numbers := numbers[visits.new_items]) != DROPPED
        offsets = offsets_of(run_sums(is_kept, visits.new_offsets))
        return _Leaders(block, offsets, numbers[is_kept], visits.new_visits[is_kept], after)

    def _follow_ups(self, leaders: _Leaders, followers: Codes) -> tuple[Codes, Records]:
        count, cells, screened = len(leaders.codes), self._cells, []
        scratch = _Scratch(
            Rates.blank(cells),
            np.empty(len(cells.sizes), KEYED),
            np.zeros(count, _SUMS),
            np.empty(count + 1, _CANDIDATE),
            np.empty(self._most_visits),
        )
        room = np.empty((_PAIRS_AT_ONCE + count, 2), np.uint32)
        while len(followers):
            done, found = _screen(
                self._firsts, cells, leaders, self._test, followers, scratch, room
            )
            screened.append(room[:found].copy())
            followers = followers[done:]
        figures = measure(self._firsts, self._groupings, pairs := np.concatenate(screened))
        passes = beating_chance(figures["support"], figures["expected"], self._level)
        passes &= figures["support"] >= self._test.min_support
        return pairs[passes], figures[passes]


def _most_expected(level: float, factorials: Floats) -> Floats:
    """By bisection: above these, the first term of the Poisson tail is too likely by itself."""
    supports = np.arange(len(factorials))
    low, high = np.zeros(len(supports)), supports + 1.0
    for _ in range(24):
        mean = (low + high) / 2
        is_rare = supports * np.log(mean) - mean - factorials <= level
        low, high = np.where(is_rare, mean, low), np.where(is_rare, high, mean)
    return high * (1 + _ROUNDING) / MARGIN


@kernel
def _count_visits_after(
    firsts: Firsts, cells: Cells, items: Codes, first_number: int, rates: Rates, after: Codes
) -> None:
    for place, item in enumerate(items):
        count_visits(firsts, cells, signed(item), rates)
        for cell in range(len(cells.sizes)):
            after[cell, first_number + place] = rates.closed[cell]


@kernel
def _screen(
    firsts: Firsts,
    cells: Cells,
    leaders: _Leaders,
    test: _Test,
    followers: Codes,
    scratch: _Scratch,
    pairs: Codes,
) -> tuple[int, int]:
    """List pairs while there is room. Return the numbers of followers done, and of pairs."""
    done = found = 0
    while done < len(followers) and found + len(leaders.codes) <= len(pairs):
        item, done = signed(followers[done]), done + 1
        count_visits(firsts, cells, item, scratch.rates)
        used = _rank_cells(scratch)
        least = _least_support(test, scratch, used)
        if not least:
            continue
        count = _pass_over_buyers(firsts, cells, leaders, item, least, scratch)
        allowance = 1 + _ROUNDING * (firsts.starts[item + 1] - firsts.starts[item])
        for candidate in scratch.candidates[:count]:
            sums = scratch.sums[candidate.leader]
            candidate.room = test.most_expected[sums.support] + allowance * sums.closed
        _clear_sums(firsts, leaders, item, scratch.sums)
        for ranked in scratch.ranked_cells[:used]:
            after, rate = leaders.visits_after[ranked.tie], scratch.rates.shares[ranked.tie]
            count = _use_up_room(scratch.candidates, count, after, rate)
        for candidate in scratch.candidates[:count]:
            pairs[found, 0], pairs[found, 1] = leaders.codes[candidate.leader], item
            found += 1
    return done, found


@helper
def _rank_cells(scratch: _Scratch) -> int:
    """List the cells in which the item was tried, the most often first, and count them."""
    used = 0
    for cell, tried in enumerate(scratch.rates.tried):
        if tried:
            scratch.ranked_cells[used].key, scratch.ranked_cells[used].tie = -tried, cell
            used += 1
    sort_keyed(scratch.ranked_cells, used)
    return used


@helper
def _least_support(test: _Test, scratch: _Scratch, used: int) -> int:
    """That could beat chance, or 0 if none could. Each visit of the support adds its own rate."""
    lowest_rate, tried = 1.0, 0
    for ranked in scratch.ranked_cells[:used]:
        lowest_rate, tried = min(lowest_rate, scratch.rates.shares[ranked.tie]), tried - ranked.key
    for support in range(test.min_support, tried + 1):
        if support * lowest_rate <= test.most_expected[support]:
            return support
    return 0


@helper
def _pass_over_buyers(
    firsts: Firsts, cells: Cells, leaders: _Leaders, item: int, least: int, scratch: _Scratch
) -> int:
    """Sum each leader's support, and the rates of the visits after it that are closed to the item.

    Those that reach the least support become candidates. Return their number.
    """
    count, chances = 0, scratch.chances
    for place in range(firsts.starts[item], firsts.starts[item + 1]):
        customer, visit = signed(firsts.customers[place]), signed(firsts.visits[place])
        sum_rates_after(cells, scratch.rates, visit, signed(firsts.last_visits[customer]), chances)
        start, stop = leaders.offsets[customer], leaders.offsets[customer + 1]
        middle, closed = seek(leaders.visits, start, stop, visit), np.float32(chances[0])
        for leader in leaders.numbers[start:middle]:
            sums = scratch.sums[leader]
            sums.closed += closed
            sums.support += 1
            if sums.support == least:
                scratch.candidates[count].leader = leader
                count += 1
        numbers, visits = leaders.numbers[middle:stop], leaders.visits[middle:stop]
        for later in range(len(numbers)):
            scratch.sums[numbers[later]].closed += chances[unsigned(visits[later] - visit)]
    return count


@helper
def _clear_sums(firsts: Firsts, leaders: _Leaders, item: int, sums: Records) -> None:
    """Those that the pass touched, or all of them if that is quicker."""
    buyers, touched = firsts.customers[firsts.starts[item] : firsts.starts[item + 1]], 0
    for customer in buyers:
        touched += leaders.offsets[signed(customer) + 1] - leaders.offsets[customer]
    if 8 * touched > len(sums):
        for each in sums:
            each.support, each.closed = 0, 0
        return
    for customer in buyers:
        start, stop = leaders.offsets[customer], leaders.offsets[signed(customer) + 1]
        for leader in leaders.numbers[start:stop]:
            sums[leader].support, sums[leader].closed = 0, 0


@helper
def _use_up_room(candidates: Records, count: int, visits_after: Codes, rate: float) -> int:
    """Take one cell's part of the expected support off each, and keep those with room left."""
    kept = 0
    for candidate in candidates[:count]:
        leader = candidate.leader
        room = candidate.room - rate * visits_after[unsigned(leader)]
        candidates[unsigned(kept)].leader, candidates[unsigned(kept)].room = leader, room
        kept += room >= 0
    return kept
