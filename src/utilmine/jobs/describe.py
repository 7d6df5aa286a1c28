"""What is in this data, and which threshold is sensible?"""

from typing import Unpack

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.money import as_decimal
from utilmine.jobs.itemsets import plan_itemsets
from utilmine.jobs.job import Job
from utilmine.options import DescribeOptions
from utilmine.reading.sources import Source
from utilmine.results.description import Description, ItemTotal
from utilmine.search.query import Query

_RESULT_SIZES = (10, 100, 1000)
_SECONDS_A_SEARCH = 3
_ITEMS_LISTED = 10


def describe(data: Baskets | Source, **options: Unpack[DescribeOptions]) -> Description:
    """Size up the data, and find the minimum utilities that give 10, 100 and 1,000 patterns."""
    with Job(options, DescribeOptions) as job:
        baskets = job.read(data)
        job.seconds = _SECONDS_A_SEARCH
        minimums = _minimums(job, baskets)
    scale, sizes = baskets.scale, np.diff(baskets.offsets)
    utilities, supports = baskets.item_totals
    best = np.argsort(-utilities, kind="stable")[:_ITEMS_LISTED]
    return Description(
        baskets=len(baskets),
        items=len(baskets.catalog),
        median_length=float(np.median(sizes)),
        longest=int(sizes.max()),
        total_utility=as_decimal(int(utilities.sum()), scale),
        positive_utility=as_decimal(baskets.positive_total, scale),
        richest=as_decimal(int(baskets.gains.max()), scale),
        best_items=[
            ItemTotal(baskets.catalog.names[i], as_decimal(utilities[i], scale), int(supports[i]))
            for i in best
        ],
        minimums={size: as_decimal(units, scale) for size, units in minimums.items()},
        summary=baskets.summary,
    )


def _minimums(job: Job, baskets: Baskets) -> dict[int, int]:
    """The k-th best utility for each result size that is quick to reach."""
    for top in reversed(_RESULT_SIZES):
        plan = plan_itemsets(job, baskets, Query(top=top))
        best = plan.collect().utilities
        if plan.complete:
            sizes = sorted({min(size, len(best)) for size in _RESULT_SIZES} - {0})
            return {size: int(best[size - 1]) for size in sizes}
    return {}
