"""What is in this data, and which threshold is sensible?"""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from utilmine.data.database import Database
from utilmine.data.money import as_decimal
from utilmine.data.sequences import Sequences
from utilmine.itemsets.miner import plan_itemsets
from utilmine.jobs.job import Job
from utilmine.options import DescribeOptions
from utilmine.reading.sources import Source
from utilmine.results.description import Description, ItemTotal
from utilmine.search.query import Query
from utilmine.sequences.miner import plan_sequences

_RESULT_SIZES = (10, 100, 1000)
_SECONDS_A_SEARCH = 3
_ITEMS_LISTED = 10
# Without a cap, the best sequences of long histories are one customer's whole year.
_SEQUENCE_LENGTH = 3


def describe(data: Database | Source, **options: Unpack[DescribeOptions]) -> Description:
    """Size up the data, and find the minimum utilities that give 10, 100 and 1,000 patterns.

    A table is read as baskets, or as sequences if `customer`, `time` or `step` is given.
    """
    with Job(options, DescribeOptions) as job:
        database = job.read(data, Database)  # type: ignore[type-abstract]
        max_length = _SEQUENCE_LENGTH if isinstance(database, Sequences) else None
        minimums = _minimums(job, database, max_length)
    scale, sizes = database.scale, np.diff(database.offsets)
    utilities, supports = database.item_totals
    best = np.argsort(-utilities, kind="stable")[:_ITEMS_LISTED]
    return Description(
        kind=database.noun,
        rows=len(database),
        items=len(database.catalog),
        median_length=float(np.median(sizes)),
        longest=int(sizes.max()),
        total_utility=as_decimal(int(database.values.sum()), scale),
        positive_utility=as_decimal(database.positive_total, scale),
        richest=as_decimal(int(database.gains.max()), scale),
        best_items=[
            ItemTotal(database.catalog.names[i], as_decimal(utilities[i], scale), int(supports[i]))
            for i in best
        ],
        minimums={size: as_decimal(units, scale) for size, units in minimums.items()},
        max_length=max_length,
        summary=database.summary,
    )


def _minimums(job: Job, database: Any, max_length: int | None) -> dict[int, int]:
    """The k-th best utility for each result size that is quick to reach."""
    for top in reversed(_RESULT_SIZES):
        make_plan = plan_sequences if isinstance(database, Sequences) else plan_itemsets
        driver = replace(job.driver, seconds=_SECONDS_A_SEARCH)
        best = (
            make_plan(database, Query(top=top, max_length=max_length), driver).collect().utilities
        )
        if not driver.timed_out:
            sizes = sorted({min(size, len(best)) for size in _RESULT_SIZES} - {0})
            return {size: int(best[size - 1]) for size in sizes}
    return {}
