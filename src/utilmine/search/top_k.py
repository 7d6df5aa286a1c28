"""A top-k search. If slow it pauses for a beam. Its last time goes to short patterns.

docs/top-k.md explains the schedule.
"""

from collections.abc import Callable, Iterator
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


def search_under_caps(
    shortest: int, longest: int, driver: Driver, search: Callable[[int], bool], noun: str
) -> Stop | None:
    """Search under ever longer caps while there is time. None if even the longest was finished."""
    for length in range(shortest, longest + 1):
        if driver.is_out_of_time() or not search(length):
            return Stop.exact(length - 1, shortest, noun)
    return None


class TopKSearch:
    """One search for the best `k`. The driver calls it back for each pause."""

    def __init__(
        self, miner: Miner[Any], data: Dataset, driver: Driver, k: int, beam: Beam | None
    ) -> None:
        self._miner, self._data, self._driver, self._k, self._beam = miner, data, driver, k, beam
        self._main = driver.before_reserve()
        self._searched = self._beam_seconds = 0.0
        self._beam_share = _BEAM_SHARE
        self.stretch = _SLOW_SECONDS + _SLOW_SECONDS_AN_ENTRY * int(miner.overview.supports.sum())

    def run(self, bar: Bar, asked: Bar) -> tuple[PatternArrays, Stop | None]:
        """The best, in order. They reach `bar`, but if stopped, perhaps only what was `asked`."""
        self._best = self._store(bar)
        self._guesses = self._beam(self._best) if self._beam else iter(())
        is_finished = self._main.run(self._miner, self._data, self._best, pauses=self)
        if not is_finished and not self._driver.is_out_of_time():
            self._guess(self._driver.within(_BEAM_SHARE * self._driver.seconds_left))
        self._guesses = iter(())  # Frees the beam's nodes.
        stop = None if is_finished else self._salvage(asked)
        return self._best.patterns(), stop

    def pause(self) -> None:
        self._beam_seconds += self._beam_share * self.stretch
        if self._beam_seconds > 0:
            self._guess(turn := self._main.within(self._beam_seconds))
            # One step may overrun. The debt is bounded so that the beam goes on.
            self._beam_seconds = max(turn.seconds_left, -self.stretch)
        self._searched += self.stretch
        self.stretch = self._searched * (_PAUSE_GROWTH - 1)

    def _guess(self, turn: Driver) -> None:
        """Run the beam, which earns more time by raising the bar."""
        before = self._best.bar.score
        for found in self._guesses:
            self._best.accept_early(found)
            if turn.is_out_of_time():
                break
        is_useful = self._best.bar.score > _USEFUL_RISE * before
        self._beam_share = _USEFUL_BEAM_SHARE if is_useful else _BEAM_SHARE

    def _salvage(self, asked: Bar) -> Stop | None:
        driver, criteria, bars = self._driver, self._miner.criteria, [asked]

        def search(length: int) -> bool:
            # Each cap has its own store, so that it is as quick when the user asks for it.
            is_whole = length == criteria.max_length
            store = self._store(self._best.bar if is_whole else bars[-1])
            miner = self._miner if is_whole else self._miner.capped(length)
            is_finished = driver.run(miner, self._data, store)
            self._best.accept_early(store.patterns())
            bars.append(store.bar)
            return is_finished

        shortest = max(criteria.min_length, len(self._miner.included))
        return search_under_caps(shortest, criteria.max_length, driver, search, "pattern")

    def _store(self, bar: Bar) -> TopK:
        return TopK(bar, self._k, self._miner.criteria.average, self._driver.max_patterns)
