"""Sampling HUP-Miner: mine a sample at a lower minimum, then check on all the data."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.itemsets.evaluate import Evaluator
from utilmine.itemsets.filters import Filter
from utilmine.itemsets.plan import plan_itemsets
from utilmine.options.query import Query
from utilmine.options.statistics import SampleOptions
from utilmine.sampling import samples
from utilmine.search.admission import Bar, Criteria, admitted
from utilmine.search.driver import Driver, Stop
from utilmine.search.ranking import best_of
from utilmine.search.sinks import TooManyPatternsError


class Approximate(NamedTuple):
    """`patterns` is None where sampling cannot pay, and `note` then says why."""

    patterns: PatternArrays | None
    note: str
    sampled_rows: int | None = None
    confidence: float | None = None
    stop: Stop | None = None


def mine_sample(
    data: Baskets, query: Query, settings: SampleOptions, rng: np.random.Generator, driver: Driver
) -> Approximate:
    minimum = query.minimum(data.scale, data.positive_total)
    if data.summary.negative_lines:
        return _exactly("sampling has no guarantee for negative values")
    if query.closed or query.maximal:
        return _exactly("a sample cannot tell which patterns are closed or maximal")
    if not 0 < minimum <= data.positive_total:
        return _exactly("no pattern can reach the minimum")
    if settings.sampler == "verified":
        sample = samples.thinned(data, minimum, settings.slack, settings.delta, rng)
    else:
        by_utility = settings.sampler == "weighted"
        sample = samples.mcdiarmid(data, minimum, settings.epsilon, settings.delta, by_utility, rng)
    if sample is None:
        return _exactly("the sample would hold over half the baskets")
    try:
        found, stop = _estimates(data, sample, query, driver)
    except TooManyPatternsError:
        return _exactly("too many patterns reach the lowered minimum")
    if settings.verify:
        found.utilities[:], found.supports[:] = Evaluator(data, found, driver.threads).score(data)
    bar = Bar.at(minimum * settings.verify, query.average)
    found = found.take(np.flatnonzero(admitted(found, bar, Criteria.of(query, data.longest))))
    found = Filter(data.overview, query, data)(found)
    is_certified = settings.sampler == "verified" and found.size < samples.PATTERN_CAP and not stop
    # An estimated support may fall short of what an option asks, and no bound covers that.
    is_certified &= settings.verify or not (
        query.min_support > 1 or query.min_lift or query.min_all_confidence
    )
    return Approximate(
        best_of(found, query.top, query.ties, query.average) if query.top else found,
        _guarantee(len(sample.rows), len(data), settings, is_certified, stop),
        len(sample.rows),
        1 - settings.delta if is_certified else None,
        stop,
    )


def _exactly(reason: str) -> Approximate:
    return Approximate(None, f"Mined exactly, because {reason}.")


def _estimates(
    data: Baskets, sample: samples.Sample, query: Query, driver: Driver
) -> tuple[PatternArrays, Stop | None]:
    """The patterns that reach the lowered minimum, with estimated utilities and supports."""
    part = data.take(sample.rows)
    # The search takes integers, so weights become fixed-point numbers as fine as still fit.
    utility_unit = 2.0 ** (60 - np.frexp(part.gains @ sample.weights + 1)[1])
    support_unit = 2.0 ** (30 - np.frexp(sample.weights.sum() + 1)[1])
    factors = (sample.weights * utility_unit).repeat(np.diff(part.offsets))
    part = replace(part, values=np.ceil(part.values * factors).astype(np.int64))
    weights = np.ceil(sample.weights * support_unit).astype(np.uint32)
    lowered = sample.lowered * Fraction(utility_unit) / 10**data.scale
    query = replace(
        query, top=None, ties=False, min_support=1, min_lift=None, min_all_confidence=None
    )
    query = replace(query, min_utility=lowered, min_share=None)
    plan = plan_itemsets(part, query, driver, weights)
    found = plan.candidates()
    found.utilities[:] = np.rint(found.utilities / utility_unit)
    found.supports[:] = np.rint(found.supports / support_unit).clip(1)
    return found, plan.stop


def _guarantee(
    rows: int, baskets: int, settings: SampleOptions, is_certified: bool, stop: Stop | None
) -> str:
    confidence = f"{100 * (1 - settings.delta):g}%"
    if stop:
        recall = "Any pattern may be missing."
    elif is_certified:
        recall = f"With {confidence} confidence, no qualifying pattern is missing."
    elif settings.sampler == "verified":
        chance = settings.delta / samples.PATTERN_CAP
        recall = f"A pattern that reaches the minimum is missed with chance {chance:.1g} at most."
    else:
        recall = f"Any one pattern is found with {confidence} confidence; some may be missing."
    figures = "Utilities and supports are exact."
    if not settings.verify:
        figures = "Utilities and supports are estimates, and some patterns are below the minimum."
    return f"Mined a sample of {rows:,} of {baskets:,} baskets. {recall} {figures}"
