"""The itemset search, as the rest of the package calls it."""

from functools import partial

from utilmine.data.baskets import Baskets
from utilmine.itemsets.search import ItemsetWalk, itemset_branch
from utilmine.kernels import Codes
from utilmine.search.driver import Driver
from utilmine.search.plan import Plan
from utilmine.search.query import Query


def plan_itemsets(data: Baskets, query: Query, driver: Driver, weights: Codes | int = 1) -> Plan:
    """`weights` are what each basket adds to a pattern's support."""
    start = partial(ItemsetWalk, itemset_branch(data, weights), query.rules(data.longest))
    plan = Plan(start, query, query.minimum(data.scale, data.positive_total), driver)
    plan.seed(data)
    return plan
