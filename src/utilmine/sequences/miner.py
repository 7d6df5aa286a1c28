"""The sequence search, as the rest of the package calls it."""

from fractions import Fraction
from functools import partial

import numpy as np

from utilmine.checks import read_distance
from utilmine.data.sequences import Sequences
from utilmine.search.admission import Bar
from utilmine.search.driver import Driver
from utilmine.search.plan import Plan
from utilmine.search.query import Query
from utilmine.sequences.constraints import Constraints, horizons
from utilmine.sequences.search import SequenceWalk, sequence_branch


def plan_sequences(data: Sequences, query: Query, driver: Driver) -> Plan:
    plan = _plan(data, query, driver, constraints_of(data, query))
    plan.seed(data)
    plan.minimum = max(plan.minimum, _whole_sequence_seed(data, query))
    return plan


def plan_next_steps(data: Sequences, query: Query, driver: Driver, utility_weight: float) -> Plan:
    limits = constraints_of(data, query)._replace(
        item_supports=data.item_totals[1],
        utility_weight=utility_weight,
        least_candidate=Bar.at(query.minimum(data.scale, data.positive_total), False).whole,
    )
    return _plan(data, query, driver, limits)


def _plan(data: Sequences, query: Query, driver: Driver, limits: Constraints) -> Plan:
    excluded = query.item_codes(data.catalog)[1]
    allowed = data.only_entries(~np.isin(data.items, excluded)) if len(excluded) else data
    branch = sequence_branch(allowed, limits.included)
    start = partial(SequenceWalk, branch, query.rules(data.longest), limits)
    return Plan(start, query, query.minimum(data.scale, data.positive_total), driver)


def constraints_of(data: Sequences, query: Query) -> Constraints:
    return Constraints(
        gap_horizons=horizons(data, read_distance("max_gap", query.max_gap)),
        span_horizons=horizons(data, read_distance("max_span", query.max_span)),
        no_repeats=bool(query.no_repeats),
        included=query.item_codes(data.catalog)[0],
        item_supports=np.empty(0, np.int64),
        utility_weight=0.0,
        least_candidate=0,
    )


def _whole_sequence_seed(data: Sequences, query: Query) -> Fraction:
    """A score that the top k reach: the richest sequence's, less any one of k cheap entries."""
    plain = Query(top=query.top, ties=query.ties, min_length=query.min_length)
    # With negative values, another customer could pull those patterns down.
    if not query.top or query != plain or data.summary.negative_lines:
        return Fraction(0)
    richest = int(data.gains.argmax())
    entries = slice(data.offsets[richest], data.offsets[richest + 1])
    items, values = data.items[entries], data.values[entries]
    # Leaving out either of two equal neighbours can give the same pattern.
    omissions = np.sort(values[np.diff(items.astype(np.int64), prepend=-1) != 0])
    if len(omissions) < query.top or len(values) <= query.min_length:
        return Fraction(0)
    return Fraction(int(values.sum() - omissions[query.top - 1]))
