"""Independent draws of qualifying itemsets, exactly in proportion to their score."""

from dataclasses import replace

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.data.twu import BOUND, tally_twu
from utilmine.itemsets.evaluate import Evaluator
from utilmine.itemsets.plan import plan_itemsets
from utilmine.options.query import Query
from utilmine.sampling.proposals import Proposals, in_content_order, weighted_draws
from utilmine.search.admission import Bar, Criteria, admitted
from utilmine.search.driver import Driver

# Rejection gives way to mining past these. They count trials, never seconds: the time that a
# trial takes depends on its pattern, so a switch by the clock would bias the draws.
_FREE_TRIALS, _TRIALS_PER_DRAW = 1000, 100
_BATCH_TOKENS = 1 << 24


def draw_exact(
    data: Baskets, query: Query, count: int, rng: np.random.Generator, driver: Driver
) -> PatternArrays | None:
    """`count` draws, or fewer if time runs out; None if nothing qualifies.

    The query's minimum must be absolute.
    """
    bar = Bar.at(query.minimum(data.scale, data.positive_total), query.average)
    if query.min_utility is not None:
        data = without_hopeless_items(data, bar.whole)
    data = in_content_order(data)
    accepted = _by_rejection(data, query, bar, count, rng, driver)
    if accepted is None:
        return None
    if accepted.size >= count or driver.is_out_of_time():
        return accepted.between(0, min(count, accepted.size))
    reservoir = _Reservoir(count - accepted.size, query.average, rng)
    # One thread meets the patterns in a fixed order, so a seed fixes the draws.
    plan = plan_itemsets(data, query, replace(driver, threads=1))
    qualifying = plan.stream(reservoir.offer)
    if plan.stop:  # Draws from only the patterns met so far would be biased.
        return accepted
    return PatternArrays.joined([accepted, reservoir.patterns()]) if qualifying else None


def without_hopeless_items(data: Baskets, least: int) -> Baskets:
    """Drop, until none is left, each item whose baskets together gain less than `least`."""
    while True:
        bounds = tally_twu(data, np.ones(len(data.catalog), bool))[:, BOUND]
        if (is_kept := (bounds >= least)[data.items]).all():
            return data
        data = data.only_entries(is_kept)


def _by_rejection(
    data: Baskets, query: Query, bar: Bar, count: int, rng: np.random.Generator, driver: Driver
) -> PatternArrays | None:
    """The draws accepted within the budget; None if not even a proposal exists."""
    criteria = Criteria.of(query, data.longest)
    proposals = Proposals(data, criteria)
    if not len(proposals.sizes):
        return None
    positive = replace(data, values=data.values.clip(0)) if data.summary.negative_lines else None
    parts, trials, accepted = [], 0, 0
    while accepted < count and (budget := _FREE_TRIALS + _TRIALS_PER_DRAW * accepted - trials) > 0:
        expected = (count - accepted) * (trials + 1) // (accepted + 1)
        size = min(max(expected, 100), budget, _BATCH_TOKENS // criteria.max_length + 1)
        drawn = proposals.draw(size, rng)
        evaluator = Evaluator(data, drawn, driver.threads, driver.is_out_of_time)
        drawn.utilities[:], drawn.supports[:] = evaluator.score(data)
        gains = evaluator.score(positive)[0] if positive else None
        if driver.is_out_of_time():
            break
        is_accepted = admitted(drawn, bar, criteria)
        if gains is not None:
            is_accepted &= rng.integers(gains) < drawn.utilities
        parts.append(drawn.take(np.flatnonzero(is_accepted)))
        trials, accepted = trials + size, accepted + parts[-1].size
    return PatternArrays.joined(parts)


class _Reservoir:
    """Slots that each hold an independent draw from all the patterns offered so far."""

    def __init__(self, slots: int, average: bool, rng: np.random.Generator) -> None:
        self._average, self._rng = average, rng
        self._slots, self._total = np.zeros(slots, np.int64), 0.0
        self._parts: list[PatternArrays] = []
        self._stored = 0

    def offer(self, found: PatternArrays) -> None:
        scores = found.utilities / (found.lengths if self._average else 1)
        self._total += scores.sum()
        count = self._rng.binomial(len(self._slots), scores.sum() / self._total)
        if count:
            slots = self._rng.choice(len(self._slots), count, replace=False)
            self._slots[slots] = self._stored + np.arange(count)
            self._parts.append(found.take(weighted_draws(scores, count, self._rng)))
            self._stored += count

    def patterns(self) -> PatternArrays:
        return PatternArrays.joined(self._parts).take(self._slots)
