"""Significant HUP-Miner: fix a family of patterns without looking at the labels, then test it."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.itemsets.evaluate import Evaluator
from utilmine.options.query import Query
from utilmine.options.statistics import ContrastOptions
from utilmine.runtime.jit import Floats, Ints
from utilmine.significance import corrections, fisher
from utilmine.significance.permutations import permuted_minima
from utilmine.significance.units import Units


class GroupScores(NamedTuple):
    """Arrays with a row for each group. Support is counted both in baskets and in units."""

    utilities: Ints
    baskets: Ints
    units: Ints


class Discoveries(NamedTuple):
    """The figures cover all units; the p-values only the `tested_units`."""

    patterns: PatternArrays
    scores: GroupScores
    log_p: Floats
    adjusted_log_p: Floats
    family_size: int
    tested_units: int


def discover(
    units: Units,
    query: Query,
    test: ContrastOptions,
    mine: Callable[[Baskets, Query], PatternArrays],
    rng: np.random.Generator,
    threads: int,
) -> Discoveries:
    mined, tested = units.halves(rng) if test.holdout else (units, units)
    margins = fisher.Margins.of(*tested.sizes)
    least = fisher.least_testable_support(margins, test.alpha)
    family = PatternArrays.blank()
    if least is not None and len(mined.data):
        family = mine(mined.data, _scaled(query, units, mined, least))
    scores = _score(family, tested, threads)
    supports = scores.units.sum(axis=0)
    least_log_p = fisher.least_log_p_values(margins, supports)
    rows = np.flatnonzero(least_log_p <= math.log(test.alpha) + fisher.LOG_TOLERANCE)
    log_p = adjusted = fisher.log_p_values(margins, supports[rows], scores.units[0, rows])
    if test.correction == "westfall-young" and len(rows):
        testable = family._replace(supports=scores.baskets.sum(axis=0)).take(rows)
        minima = permuted_minima(testable, tested, test.permutations, rng, threads)
        adjusted = corrections.westfall_young(log_p, minima)
    elif len(rows):
        adjusted = adjust(test, log_p, least_log_p[rows])
    is_found = adjusted <= math.log(test.alpha) + fisher.LOG_TOLERANCE
    found = family.take(rows[is_found])
    scores = GroupScores(*(each[:, rows[is_found]] for each in scores))
    if test.holdout:
        scores = GroupScores(*map(np.add, scores, _score(found, mined, threads)))
    found.utilities[:], found.supports[:] = scores.utilities.sum(axis=0), scores.baskets.sum(axis=0)
    return Discoveries(
        found, scores, log_p[is_found], adjusted[is_found], len(rows), sum(tested.sizes)
    )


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
    minimum = query.minimum_amount(units.data.scale, units.data.positive_total)
    return replace(
        query,
        min_utility=max(minimum * share, Fraction(1, 10**12)),
        min_share=None,
        top=None,
        ties=False,
        min_support=math.ceil(max(query.min_support, least_testable) * share),
    )


def _score(patterns: PatternArrays, units: Units, threads: int) -> GroupScores:
    evaluator = Evaluator(units.data, patterns, threads)
    return GroupScores(
        *np.stack([evaluator.score_by_owner(*group) for group in units.groups], axis=1)
    )
