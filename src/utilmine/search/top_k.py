"""A top-k search that pauses if it proves slow: for a beam, and to secure a true partial answer.

docs/top-k.md explains the schedule.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from fractions import Fraction
from typing import Any

from utilmine.data.database import Dataset
from utilmine.data.patterns import PatternArrays
from utilmine.search.admission import Bar
from utilmine.search.driver import Driver, Forecast
from utilmine.search.miner import Miner
from utilmine.search.sinks import TopK

# Guesses at the best patterns in small steps, given the best so far. Each step yields some patterns
# that qualify, with exact figures, or none.
Beam = Callable[[TopK], Iterator[PatternArrays]]
# The patterns kept of each length, and the lengths without gain after which a beam ends.
BEAM_WIDTH, BEAM_PATIENCE = 20, 3

# A search is slow after this long, and this much more for each entry. Pauses then grow rarer.
_SLOW_SECONDS, _SLOW_SECONDS_AN_ENTRY, _PAUSE_GROWTH = 0.15, 2e-7, 1.5
# The beam's time as a share of the search's, and the same while it is raising the bar.
_BEAM_SHARE, _USEFUL_BEAM_SHARE = 0.1, 1.0
_FORECAST_SHARE, _LONGEST_FORECAST = 0.05, 2.0
# A forecast is 100 times too long with a chance of 1% at most, so a search of an hour is safe.
_HOPELESS_SECONDS = 100 * 3600
_SECONDS_BEFORE_DOUBT, _SALVAGE_SECONDS = 3, 8
# The rises of the bar that show a beam to be useful, and that make a forecast out of date.
_USEFUL_RISE, _NOTABLE_RISE = Fraction(102, 100), Fraction(110, 100)
# Under a time limit, the shares of it that are left when a salvage may begin, and when it must.
_EARLY_SALVAGE, _LAST_SALVAGE = 0.6, 0.1


class TopKSearch:
    """If it is stopped, no pattern of up to `exact_up_to` items is missing from what it returns."""

    def __init__(
        self, miner: Miner[Any], data: Dataset, driver: Driver, k: int, beam: Beam | None
    ) -> None:
        self._miner, self._data, self._driver, self._k, self._beam = miner, data, driver, k, beam
        self.shortest = max(miner.criteria.min_length, len(miner.included))
        self.exact_up_to = self.shortest - 1
        self._time_limit, self._start = driver.seconds, driver.spent
        self._beam_share, self._has_salvaged = _BEAM_SHARE, False
        self._beam_seconds = 0.0
        self._doubted_score: Fraction | None = None
        self._last_pause = driver.spent
        self._schedule(_SLOW_SECONDS + _SLOW_SECONDS_AN_ENTRY * int(miner.overview.supports.sum()))

    def run(self, bar: Bar, asked: Bar) -> PatternArrays:
        """The best, in order. They reach `bar`, but if stopped, perhaps only what was `asked`."""
        self._best, self._asked = self._store(bar), asked
        self._guesses = self._beam(self._best) if self._beam else iter(())
        self._driver.run(self._miner, self._data, self._best, pauses=self)
        del self._guesses  # Its nodes may be large.
        return self._best.patterns()

    def pause(self, forecast: Forecast) -> None:
        driver = self._driver
        searched, stretch = driver.spent - self._start, driver.spent - self._last_pause
        self._last_pause = driver.spent
        self._beam_seconds += self._beam_share * stretch
        if self._beam_seconds > 0:
            started = time.monotonic()
            self._guess(self._beam_seconds)
            # One step may overrun, or compile. The debt is bounded so that the beam goes on.
            self._beam_seconds = max(self._beam_seconds + started - time.monotonic(), -stretch)
        look_seconds = min(_FORECAST_SHARE * searched, _LONGEST_FORECAST)
        if self._doubted_score:
            look_seconds = _LONGEST_FORECAST
        if self._time_limit < math.inf:
            left = driver.seconds / self._time_limit
            if left <= _LAST_SALVAGE or (
                left <= _EARLY_SALVAGE and forecast(4 * driver.seconds, look_seconds)
            ):
                self._salvage(driver.seconds)
        elif driver.may_give_up and searched >= _SECONDS_BEFORE_DOUBT:
            self._weigh_giving_up(forecast(_HOPELESS_SECONDS, look_seconds))
        self._schedule(searched * (_PAUSE_GROWTH - 1))

    def _schedule(self, seconds: float) -> None:
        """The next pause is after that much more searching, or at a salvage that comes sooner."""
        if self._time_limit < math.inf and not self._has_salvaged:
            shares = _EARLY_SALVAGE, _LAST_SALVAGE
            waits = [self._driver.seconds - share * self._time_limit for share in shares]
            seconds = min([seconds, *(wait for wait in waits if wait > 0)])
        self.due = self._driver.spent + seconds

    def _weigh_giving_up(self, is_hopeless: bool) -> None:
        """A forecast holds only for its bar, so it takes two, with no notable rise between them."""
        if not is_hopeless:
            return
        if self._doubted_score and self._best.bar.score <= _NOTABLE_RISE * self._doubted_score:
            self._driver.give_up()
            return
        self._salvage(_SALVAGE_SECONDS)
        self._doubted_score = max(self._best.bar.score, Fraction(1))

    def _guess(self, seconds: float) -> None:
        """Run the beam, which earns more time by raising the bar."""
        before = self._best.bar.score
        with self._aside(seconds) as deadline:
            for found in self._guesses:
                self._best.accept_early(found)
                self._driver.check_cancelled()
                if time.monotonic() >= deadline:
                    break
        is_useful = self._best.bar.score > _USEFUL_RISE * before
        self._beam_share = _USEFUL_BEAM_SHARE if is_useful else _BEAM_SHARE

    def _salvage(self, seconds: float) -> None:
        """Once: give the beam a last turn, and search exactly under ever longer caps."""
        if self._has_salvaged:
            return
        self._has_salvaged = True
        self._guess(_BEAM_SHARE * seconds)
        bar = self._asked
        with self._aside((1 - _BEAM_SHARE) * seconds) as deadline:
            for length in range(self.shortest, self._miner.criteria.max_length):
                # Each cap has its own store, so that it is as quick when the user asks for it.
                store, left = self._store(bar), deadline - time.monotonic()
                driver = replace(self._driver, seconds=max(left, 1e-3), watch=nullcontext)
                driver.run(self._miner.capped(length), self._data, store)
                self._best.accept_early(store.patterns())
                if not driver.timed_out:
                    self.exact_up_to, bar = length, store.bar
                if driver.timed_out or time.monotonic() >= deadline:
                    break

    @contextmanager
    def _aside(self, seconds: float) -> Iterator[float]:
        """Give a deadline. Overruns, as by compiling, are not charged to the time limit."""
        started = time.monotonic()
        yield started + seconds
        self._driver.seconds -= min(seconds, time.monotonic() - started)

    def _store(self, bar: Bar) -> TopK:
        return TopK(bar, self._k, self._miner.criteria.average, self._driver.max_patterns)
