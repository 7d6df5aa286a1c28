"""Answering a query with one or two runs of a search."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from utilmine.data.database import Database
from utilmine.data.patterns import PatternArrays
from utilmine.errors import LimitError
from utilmine.search.admission import Bar
from utilmine.search.driver import Driver
from utilmine.search.query import Query
from utilmine.search.ranking import best_of
from utilmine.search.seeds import kth_near_richest, kth_single_item
from utilmine.search.sinks import Collector, Sink, Stream, TopK, last_score
from utilmine.search.walk import Walk

# Half a gigabyte. A result past this is counted first, and stored only if it is in the limit.
_TOKENS_ON_TRUST = 1 << 27


class TooManyPatternsError(LimitError):
    """More patterns qualify than may be held."""


@dataclass
class Plan:
    """One query on one database."""

    start: Callable[[], Walk]
    query: Query
    minimum: Fraction
    driver: Driver
    keep: Callable[[PatternArrays], PatternArrays] | None = None  # Filters each batch.
    reduce: Callable[[PatternArrays], PatternArrays] | None = None  # Filters the whole answer.

    def seed(self, data: Database) -> None:
        """Raise the minimum to a score that the top k are sure to reach."""
        if top := self.query.top:
            seeds = kth_single_item(data, self.query, top), kth_near_richest(data, self.query, top)
            self.minimum = max(self.minimum, Fraction(max(seeds)))

    def collect(self) -> PatternArrays:
        """The answer, in no particular order."""
        top = self.query.top
        if self.reduce:
            reduced = self.reduce(self._collect_from(self.minimum))
            return best_of(reduced, top, self.query.ties, self.query.average)
        if top is None or top > self.driver.max_patterns:
            return self._collect_from(self.minimum)
        store = TopK(self._bar(self.minimum), top, self.query.average)
        self._run(store)
        best = store.patterns()
        # Ties wait for the final score: at a lower one there may be exponentially many.
        if self.query.ties and best.size == top and not self.driver.timed_out:
            with_ties = self._collect_from(last_score(best, self.query.average))
            return best if self.driver.timed_out else with_ties
        return best

    def stream(self, write: Callable[[PatternArrays], None]) -> int:
        """Hand the answer to `write` in batches, from several threads; return its size."""
        if self.query.top is not None or self.reduce:
            write(best := self.collect())
            return best.size
        self._run(sink := Stream(self._bar(self.minimum), write))
        return sink.count

    def _collect_from(self, minimum: Fraction) -> PatternArrays:
        collector = Collector(self._bar(minimum), self.driver.max_patterns, _TOKENS_ON_TRUST)
        self._run(collector)
        if collector.satisfied:
            raise TooManyPatternsError(f"More than {self.driver.max_patterns:,} patterns qualify.")
        if collector.overflowed and not self.driver.timed_out:
            collector = Collector(self._bar(minimum), self.driver.max_patterns, float("inf"))
            self._run(collector)
        return collector.patterns()

    def _bar(self, score: Fraction) -> Bar:
        return Bar.at(score, self.query.average)

    def _run(self, sink: Sink) -> None:
        sink.keep = self.keep
        self.driver.run(self.start(), sink)
