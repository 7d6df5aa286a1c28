"""A top-k search that pauses if it proves slow: for a beam, and to secure a true partial answer.

docs/top-k.md explains the schedule.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from fractions import Fraction
from typing import Any

from utilmine.data.database import Dataset
from utilmine.data.patterns import PatternArrays
from utilmine.search.admission import Bar
from utilmine.search.driver import Driver, Stop
from utilmine.search.miner import Miner
from utilmine.search.sinks import TopK

# Guesses at the best patterns in small steps, given the best so far. Each step yields some patterns
# that qualify, with exact figures, or none.
Beam = Callable[[TopK], Iterator[PatternArrays]]
# The patterns kept of each length, and the lengths without gain after which a beam ends.
BEAM_WIDTH, BEAM_PATIENCE = 20, 3

# A search is slow after this long, and this much more for each entry. Pauses then grow rarer.
_SLOW_SECONDS, _SLOW_SECONDS_AN_ENTRY, _PAUSE_GROWTH = 0.15, 2e-7, 1.5
# The beam's time as a share of the search's, and the same while it raises the bar by 2% a turn.
_BEAM_SHARE, _USEFUL_BEAM_SHARE = 0.1, 1.0
_USEFUL_RISE = Fraction(102, 100)


def longest_exact_cap(lengths: range, driver: Driver, search: Callable[[int], bool]) -> int:
    """Search under ever longer caps while there is time. Return the last that was finished."""
    longest = lengths.start - 1
    while longest + 1 in lengths and not driver.is_out_of_time() and search(longest + 1):
        longest += 1
    return longest


class TopKSearch:
    """One search for the best `k`. The driver calls it back for each pause."""

    def __init__(
        self, miner: Miner[Any], data: Dataset, driver: Driver, k: int, beam: Beam | None
    ) -> None:
        self._miner, self._data, self._driver, self._k, self._beam = miner, data, driver, k, beam
        self._shortest = max(miner.criteria.min_length, len(miner.included))
        self._exact_up_to, self._salvage_at = self._shortest - 1, driver.before_reserve().deadline
        self._searched = self._beam_seconds = 0.0
        self._beam_share = _BEAM_SHARE
        self._stretch = _SLOW_SECONDS + _SLOW_SECONDS_AN_ENTRY * int(miner.overview.supports.sum())

    def run(self, bar: Bar, asked: Bar) -> tuple[PatternArrays, Stop | None]:
        """The best, in order. They reach `bar`, but if stopped, perhaps only what was `asked`."""
        self._best, self._asked = self._store(bar), asked
        self._guesses = self._beam(self._best) if self._beam else iter(())
        is_finished = self._driver.run(self._miner, self._data, self._best, pauses=self)
        self._guesses = iter(())  # Frees the beam's nodes.
        stop = None if is_finished else Stop.exact(self._exact_up_to, self._shortest)
        return self._best.patterns(), stop

    def seconds_to_next(self) -> float:
        return min(self._stretch, self._salvage_at - self._driver.clock.now())

    def pause(self) -> None:
        clock = self._driver.clock
        if (started := clock.now()) >= self._salvage_at:
            return self._salvage()
        self._beam_seconds += self._beam_share * self._stretch
        if self._beam_seconds > 0:
            self._guess(min(self._beam_seconds, self._salvage_at - started))
            # One step may overrun. The debt is bounded so that the beam goes on.
            self._beam_seconds = max(self._beam_seconds + started - clock.now(), -self._stretch)
        self._searched += self._stretch
        self._stretch = self._searched * (_PAUSE_GROWTH - 1)
        return None

    def _guess(self, seconds: float) -> None:
        """Run the beam, which earns more time by raising the bar."""
        before, turn = self._best.bar.score, self._driver.within(seconds)
        for found in self._guesses:
            self._best.accept_early(found)
            if turn.is_out_of_time():
                break
        is_useful = self._best.bar.score > _USEFUL_RISE * before
        self._beam_share = _USEFUL_BEAM_SHARE if is_useful else _BEAM_SHARE

    def _salvage(self) -> None:
        """Give the beam a last turn, and search exactly under ever longer caps."""
        self._guess(_BEAM_SHARE * self._driver.seconds_left)
        self._salvage_at, self._guesses = math.inf, iter(())
        driver, bars = replace(self._driver, watch=nullcontext), [self._asked]

        def search(length: int) -> bool:
            # Each cap has its own store, so that it is as quick when the user asks for it.
            store = self._store(bars[-1])
            is_finished = driver.run(self._miner.capped(length), self._data, store)
            self._best.accept_early(store.patterns())
            bars.append(store.bar)
            return is_finished

        lengths = range(self._shortest, self._miner.criteria.max_length)
        self._exact_up_to = longest_exact_cap(lengths, driver, search)

    def _store(self, bar: Bar) -> TopK:
        return TopK(bar, self._k, self._miner.criteria.average, self._driver.max_patterns)
