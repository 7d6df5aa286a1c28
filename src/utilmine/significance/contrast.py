"""Significant HUP-Miner: fix a family of patterns without looking at the labels, then test it."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.errors import UsageError
from utilmine.itemsets.evaluate import Evaluator
from utilmine.options.query import Query
from utilmine.options.statistics import ContrastOptions
from utilmine.runtime.jit import Codes, Floats, Ints
from utilmine.significance import corrections, fisher, testability
from utilmine.significance.bitmaps import BitmapScorer
from utilmine.significance.clustered import FEWEST_BUYERS, clustered_log_p
from utilmine.significance.permutations import permuted_minima
from utilmine.significance.units import ClusteredBaskets, Units

FAMILY_SIZE = 1000  # Without a minimum, this many of the best itemsets are tested.


class GroupScores(NamedTuple):
    """Arrays with a row for each group. Support is counted both in baskets and in units."""

    utilities: Ints
    baskets: Ints
    units: Ints


class NearMiss(NamedTuple):
    """The pattern with the smallest p-value. Its `rates` are those of the tested units."""

    items: Codes
    rates: Floats
    p_value: float
    adjusted_p: float


class Discoveries(NamedTuple):
    """The figures cover all units; the p-values only the `tested_units`."""

    patterns: PatternArrays
    scores: GroupScores
    log_p: Floats
    adjusted_log_p: Floats
    family_size: int
    tested_units: int
    near_miss: NearMiss | None  # If patterns were tested, and none is a discovery.


def discover(
    units: Units,
    query: Query,
    test: ContrastOptions,
    mine: Callable[[Baskets, Query], PatternArrays],
    rng: np.random.Generator,
    threads: int,
) -> Discoveries:
    is_clustered = isinstance(units, ClusteredBaskets)
    if is_clustered and test.correction == "westfall-young":
        raise UsageError(
            '`correction="westfall-young"` shuffles customers between the groups, but some are in '
            'both. `correction="tarone"` also limits the chance of any false discovery.'
        )
    mined, tested = units.halves(rng) if test.holdout else (units, units)
    margins = fisher.Margins.of(*tested.sizes)
    least = FEWEST_BUYERS if is_clustered else fisher.least_testable_support(margins, test.alpha)
    family = PatternArrays.blank()
    if least is not None and len(mined.rows):
        data = mined.data
        # Under these three, leaving an item out would let other patterns into the family.
        if query.has_minimum and not (query.closed or query.maximal):
            data = testability.without_rare_items(data, tested, least)
        if data.positive_total:
            family = mine(data, _scaled(query, units, mined, least))
            family = testability.without_rare_pairs(family, tested, least)
    scorer = _scorer(units, family, threads)
    scores = _score(scorer, tested)
    family = family._replace(supports=scores.baskets.sum(axis=0))
    if is_clustered:
        rows, log_p = clustered_log_p(family, tested, threads)
        least_log_p = np.full(len(rows), -np.inf)  # A normal tail has no floor.
    else:
        rows, log_p, least_log_p = _exact_tests(margins, scores.units, test.alpha)
    adjusted = log_p
    if test.correction == "westfall-young" and len(rows):
        minima = permuted_minima(family.take(rows), tested, test.permutations, rng, threads)
        adjusted = corrections.westfall_young(log_p, minima)
    elif len(rows):
        adjusted = adjust(test, log_p, least_log_p)
    is_found = adjusted <= math.log(test.alpha) + fisher.LOG_TOLERANCE
    near_miss = None
    if len(rows) and not is_found.any():
        best = int(log_p.argmin())
        rates = scores.units[:, rows[best]] / tested.sizes
        near_miss = NearMiss(
            family.tokens_of(rows[best]), rates, math.exp(log_p[best]), math.exp(adjusted[best])
        )
    kept = rows[is_found]
    found, scores = family.take(kept), GroupScores(*(each[:, kept] for each in scores))
    if test.holdout and found.size:
        if 2 * found.size > family.size:  # Scoring the rest too is quicker than setting up again.
            others = [each[:, kept] for each in _score(scorer, mined)]
        else:
            others = [*_score(_scorer(units, found, threads), mined)]
        scores = GroupScores(*map(np.add, scores, others))
    found.utilities[:], found.supports[:] = scores.utilities.sum(axis=0), scores.baskets.sum(axis=0)
    p_values = log_p[is_found], adjusted[is_found]
    return Discoveries(found, scores, *p_values, len(rows), sum(tested.sizes), near_miss)


def _exact_tests(
    margins: fisher.Margins, holding: Ints, alpha: float
) -> tuple[Ints, Floats, Floats]:
    """The rows that could be significant, their p-values, and the least that those could be."""
    supports = holding.sum(axis=0)
    least_log_p = fisher.least_log_p_values(margins, supports)
    rows = np.flatnonzero(least_log_p <= math.log(alpha) + fisher.LOG_TOLERANCE)
    return rows, fisher.log_p_values(margins, supports[rows], holding[0, rows]), least_log_p[rows]


def adjust(test: ContrastOptions, log_p: Floats, least_log_p: Floats) -> Floats:
    if test.correction == "tarone":
        return corrections.tarone(log_p, least_log_p, test.alpha)
    return {
        "by": corrections.benjamini_yekutieli,
        "bh": corrections.benjamini_hochberg,
        "rb20": corrections.right_boundary,
    }[test.correction](log_p)


def _scaled(query: Query, units: Units, part: Units, least_testable: int) -> Query:
    """The query for a part of the units. Testability prunes as a minimum support.

    A customer holds a pattern in at least one basket, so that is sound for customers too.
    """
    share = Fraction(len(part.in_first), len(units.in_first))
    minimum = query.minimum_amount(units.source.scale, units.data_in_any_order.positive_total)
    return replace(
        query,
        min_utility=max(minimum * share, Fraction(1, 10**12)) if query.has_minimum else None,
        min_share=None,
        top=None if query.has_minimum else FAMILY_SIZE,
        ties=False,
        min_support=math.ceil(max(query.min_support, least_testable) * share),
    )


def _scorer(units: Units, patterns: PatternArrays, threads: int) -> Evaluator | BitmapScorer:
    is_by_basket = len(units.rows) == len(units.in_first)
    bitmaps = BitmapScorer.of(units.source, patterns, threads) if is_by_basket else None
    return bitmaps or Evaluator(units.source, patterns, threads)


def _score(scorer: Evaluator | BitmapScorer, units: Units) -> GroupScores:
    return GroupScores(*np.stack([scorer.score_by_owner(*group) for group in units.groups], axis=1))
