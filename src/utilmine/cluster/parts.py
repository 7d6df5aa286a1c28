"""Searching spread rows part by part, for when even one item's shard would not fit a worker.

A pattern that reaches a score over m parts reaches an m-th of it in one of them. So each part is
searched at that lower bar, and whatever any of them finds is then scored on all.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from utilmine.cluster.connection import Cluster, Future
from utilmine.cluster.spread import Spread
from utilmine.cluster.turns import Workload
from utilmine.data.database import Database
from utilmine.data.patterns import PatternArrays
from utilmine.errors import LimitError
from utilmine.runtime.jit import Ints
from utilmine.search.admission import Bar, admitted
from utilmine.search.miner import Miner
from utilmine.search.ranking import best_of
from utilmine.search.sinks import Distinct, Sink, TopK, last_score

# Searches some workloads, each with its share of the job, into a sink. False if time ran out.
Search = Callable[[Iterator[tuple[Future, float]], Sink], bool]


class PartSearch:
    def __init__(self, cluster: Cluster, data: Spread, miner: Miner[Any], search: Search) -> None:
        self._cluster, self._data, self._miner, self._search = cluster, data, miner, search

    def run(self, sink: Sink, max_patterns: int) -> bool:
        parts, average = self._data.parts, self._miner.criteria.average
        score = sink.bar.score
        if isinstance(sink, TopK):
            score = max(score, self._guess_kth_score(sink.k))
        candidates = Distinct(Bar.at(score / len(parts), average), max_patterns)
        is_finished = self._search(self._workloads(parts, candidates.bar, 1), candidates)
        if candidates.satisfied:
            raise LimitError(
                f"Over {max_patterns:,} patterns come near the minimum in parts of the data. Try "
                "`max_length`, a higher minimum, or workers with more memory."
            )
        sink.offer(self._passing(candidates.patterns(), score), None)
        return is_finished

    def _guess_kth_score(self, k: int) -> Fraction:
        """A score that k patterns reach: mine one bucket of rows, and score its best on all."""
        parts, criteria = self._data.parts, self._miner.criteria
        best = TopK(Bar.at(Fraction(0), criteria.average), 2 * k, criteria.average)
        support = math.ceil(criteria.min_support / len(parts))
        self._search(self._workloads(parts[:1], best.bar, support), best)
        kept = best_of(self._passing(best.patterns(), Fraction(0)), k, False, criteria.average)
        return last_score(kept, criteria.average) if kept.size == k else Fraction(0)

    def _workloads(
        self, parts: list[Future], bar: Bar, min_support: int
    ) -> Iterator[tuple[Future, float]]:
        query = replace(self._miner.query, min_lift=None, min_all_confidence=None, maximal=False)
        query = replace(query, min_support=min_support)
        miner = self._cluster.share(type(self._miner)(self._data.overview, query))
        for part in parts:
            yield self._cluster.submit(Workload, miner, part, bar, None), 1 / len(parts)

    def _passing(self, found: PatternArrays, score: Fraction) -> PatternArrays:
        miner = self._miner
        scores = self._cluster.total(_score, self._data.parts, miner, found)
        found.utilities[:], found.supports[:] = scores
        bar = Bar.at(score, miner.criteria.average)
        found = found.take(np.flatnonzero(admitted(found, bar, miner.criteria)))
        return keep(found) if (keep := miner.filter(None)) else found


def _score(part: Database, miner: Miner[Any], patterns: PatternArrays) -> Ints:
    return np.array(miner.score(part, patterns))
