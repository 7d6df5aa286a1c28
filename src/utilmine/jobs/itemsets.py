"""Which combinations earn most?"""

from functools import partial
from typing import Unpack

from utilmine.data.baskets import Baskets
from utilmine.itemsets.search import ItemsetWalk, itemset_branch
from utilmine.jobs.job import Job
from utilmine.options import ItemsetOptions
from utilmine.reading.sources import Source
from utilmine.results.patterns import Patterns
from utilmine.search.plan import Plan
from utilmine.search.query import Query


def mine_itemsets(data: Baskets | Source, **options: Unpack[ItemsetOptions]) -> Patterns:
    """Find, exactly, the sets of items that earn most together.

    `data` comes from `read_baskets`, or is anything that it reads, with its options. Ask with
    `top`, `min_utility` or `min_share`, and narrow with `min_length`, `max_length` and
    `min_support`; `measure="average"` scores by utility per item. `output` also writes the
    result, and with `unsorted=True` streams it there instead of keeping it.
    """
    with Job(options, ItemsetOptions) as job:
        query = Query.of(options)
        baskets = job.read(data, Baskets)
        return job.answer(baskets, plan_itemsets(job, baskets, query))


def plan_itemsets(job: Job, baskets: Baskets, query: Query) -> Plan:
    plan = job.plan(baskets, query, partial(ItemsetWalk, itemset_branch(baskets)))
    plan.seed(baskets)
    return plan
