"""The itemset search, as the rest of the package calls it."""

from dataclasses import replace
from functools import partial

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.itemsets.filters import Filter, only_maximal
from utilmine.itemsets.layout import COLUMN, SPAN, Nodes
from utilmine.itemsets.search import ItemsetWalk
from utilmine.kernels import Codes, Ints, Records
from utilmine.search.driver import Driver
from utilmine.search.plan import Plan
from utilmine.search.query import Query
from utilmine.search.walk import Branch, first_branch

_UNREACHABLE = 2**32 - 1


def plan_itemsets(data: Baskets, query: Query, driver: Driver, weights: Codes | int = 1) -> Plan:
    """`weights` are what each basket adds to a pattern's support."""
    rules, (included, excluded) = query.rules(data.longest), query.item_codes(data.catalog)
    conditions = Filter(data, query)
    least_supports = (
        conditions.least_supports if query.all_confidence else np.zeros(len(data.catalog), np.int64)
    )
    # A maximal pattern takes every free item too, if doing so cannot make it fail.
    always_grows = not (
        query.average or rules.is_capped or query.all_confidence or data.summary.negative_lines
    )
    rules = rules._replace(
        takes_all_free=bool(query.closed or (query.maximal and always_grows)),
        min_support=int(least_supports[included].max(initial=rules.min_support)),
    )
    branch = _root(data, weights, included, excluded, least_supports, rules.min_support)
    plan = Plan(
        partial(ItemsetWalk, branch, rules),
        query,
        query.minimum(data.scale, data.positive_total),
        driver,
    )
    if query.closed or query.lift or query.all_confidence:
        plan = replace(plan, keep=conditions)
    elif not query.maximal:
        plan.seed(data)
    if query.maximal:
        plan = replace(plan, reduce=partial(only_maximal, data, threads=driver.threads))
    return plan


def _root(
    data: Baskets,
    weights: Codes | int,
    included: Codes,
    excluded: Codes,
    least_supports: Ints,
    min_support: int,
) -> Branch:
    """The whole search, as one branch. It starts at the pattern of the included items."""
    spans, count = np.zeros(len(data), SPAN), len(data.catalog)
    spans["start"], spans["stop"] = data.offsets[:-1], data.offsets[1:]
    spans["gain"], spans["weight"] = data.gains, weights
    if len(included):
        spans = _holding(data, included, spans)
    columns = np.zeros(count + 1, COLUMN)
    columns["item"][:count], columns["least_support"][:count] = np.arange(count), least_supports
    columns["least_support"][[*included, *excluded]] = _UNREACHABLE
    columns[count] = (2**63 - 1, included[-1] if len(included) else 0, min_support, 0, len(spans))
    nodes = Nodes(data.items, data.values, spans, columns)
    return first_branch(nodes, len(data.items), child=count, items=count, pattern=included)


def _holding(data: Baskets, included: Codes, spans: Records) -> Records:
    is_included = np.zeros(len(data.catalog), bool)
    is_included[included] = True
    entries = np.flatnonzero(is_included.take(data.items))
    rows = data.offsets.searchsorted(entries, side="right") - 1
    entries = entries[np.bincount(rows)[rows] == len(included)].reshape(-1, len(included))
    spans = spans[data.offsets.searchsorted(entries[:, 0], side="right") - 1]
    spans["prefix"] = data.values[entries].sum(axis=1)
    spans["gain"] -= data.values[entries].clip(0).sum(axis=1)
    return spans
