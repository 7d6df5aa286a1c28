"""The sequence search, as the rest of the package calls it."""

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
