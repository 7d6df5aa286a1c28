"""Answering a query with one or two runs of a search."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from utilmine.data.database import Dataset
from utilmine.data.patterns import PatternArrays
from utilmine.search.admission import Bar
from utilmine.search.driver import Driver, Stop
from utilmine.search.miner import Miner
from utilmine.search.ranking import best_of
from utilmine.search.sinks import Collector, Sink, Stream, last_score
from utilmine.search.top_k import Beam, TopKSearch

# Half a gigabyte. A result past this is counted first, and stored only if it is in the limit.
_TOKENS_ON_TRUST = 1 << 27
_CANDIDATES_AFTER_STOP = 1000


class Plan:
    """One query on one database.

    `minimum` is a score that the answer is known to reach, if that is above the query's own.
    `reduce` picks the answer from all the patterns that qualify. `beam` helps a slow top-k search.
    """

    def __init__(
        self,
        miner: Miner[Any],
        data: Dataset,
        driver: Driver,
        minimum: Fraction | None = None,
        reduce: Callable[[PatternArrays], PatternArrays] | None = None,
        beam: Beam | None = None,
    ) -> None:
        self.miner, self.data, self.driver, self.query = miner, data, driver, miner.query
        asked = self.query.minimum(data.overview.scale, data.overview.positive_total)
        self.minimum, self.reduce = max(asked, minimum or Fraction(0)), reduce
        self._asked, self._beam = asked, beam
        self.stop: Stop | None = None  # Set if time runs out.

    def candidates(self) -> PatternArrays:
        """The answer, for a caller with more work to do on each pattern: few once time is up."""
        return self._few_if_stopped(self.collect())

    def collect(self) -> PatternArrays:
        """The answer, in no particular order."""
        top = self.query.top
        if self.reduce:
            reduced = self.reduce(self._few_if_stopped(self._collect_from(self.minimum)))
            self.stop = self.stop and Stop("A pattern may be part of a larger one that qualifies.")
            return best_of(reduced, top, self.query.ties, self.query.average)
        if top is None or top > self.driver.max_patterns:
            return self._collect_from(self.minimum)
        best = self._best(top)
        if score := self._tied_score(best):
            with_ties = self._collect_from(score)
            return best if self.stop else with_ties
        return best

    def stream(self, write: Callable[[PatternArrays], None]) -> int:
        """Hand the answer to `write` in batches, from several threads; return its size."""
        top = self.query.top
        if top and top <= self.driver.max_patterns and not self.reduce:
            held = self._best(top)
            if score := self._tied_score(held):
                return self._stream_from(score, write)
        elif top or self.reduce:
            held = self.collect()
        else:
            return self._stream_from(self.minimum, write)
        write(held)
        return held.size

    def _stream_from(self, minimum: Fraction, write: Callable[[PatternArrays], None]) -> int:
        self._run(sink := Stream(self._bar(minimum), write))
        return sink.count

    def _best(self, top: int) -> PatternArrays:
        search = TopKSearch(self.miner, self.data, self.driver, top, self._beam)
        best, self.stop = search.run(self._bar(self.minimum), self._bar(self._asked))
        return best

    def _few_if_stopped(self, found: PatternArrays) -> PatternArrays:
        if not self.stop:
            return found
        return best_of(found, _CANDIDATES_AFTER_STOP, False, self.query.average)

    def _tied_score(self, best: PatternArrays) -> Fraction | None:
        """Ties wait for the final score: at a lower one there may be exponentially many."""
        has_ties = self.query.ties and best.size == self.query.top and not self.stop
        return last_score(best, self.query.average) if has_ties else None

    def _collect_from(self, minimum: Fraction) -> PatternArrays:
        collector = Collector(self._bar(minimum), self.driver.max_patterns, _TOKENS_ON_TRUST)
        self._run(collector)
        collector.check_limits()
        if collector.overflowed and not self.stop:
            collector = Collector(self._bar(minimum), self.driver.max_patterns)
            self._run(collector)
        return collector.patterns(self.driver.threads)

    def _bar(self, score: Fraction) -> Bar:
        return Bar.at(score, self.query.average)

    def _run(self, sink: Sink) -> None:
        if not self.driver.run(self.miner, self.data, sink):
            self.stop = Stop()
