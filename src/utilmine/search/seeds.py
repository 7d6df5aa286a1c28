"""Starting bars for top-k: each is reached by k distinct patterns that pass the query, or is 0."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from utilmine.data.database import Database, Dataset
from utilmine.data.overview import Overview
from utilmine.data.runs import run_sums, take_runs
from utilmine.options.query import Query
from utilmine.runtime.jit import Codes, Ints
from utilmine.search.admission import named_items


def starting_bar(data: Dataset, query: Query) -> Fraction:
    if not query.top:
        return Fraction(0)
    single = kth_single_item(data.overview, query, query.top)
    return Fraction(max(0, single, kth_near_richest(data, query, query.top, worth_beating=single)))


def kth_single_item(data: Overview, query: Query, k: int) -> int:
    if query.min_length > 1 or query.include:
        return 0
    is_eligible = data.supports >= int(min(query.min_support, 2**32))
    is_eligible[named_items(query, data.catalog)[1]] = False
    return int(np.partition(data.utilities[is_eligible], -k)[-k]) if k <= is_eligible.sum() else 0


def kth_near_richest(data: Dataset, query: Query, k: int, worth_beating: int = 0) -> int:
    """A score reached by k patterns: the richest row, each without one of its cheapest items."""
    overview = data.overview
    if replace(query, ties=False, min_length=1, exclude=()) != Query(top=k):
        return 0
    _, items, values = overview.richest
    is_usable = (values >= 0) & ~np.isin(items, named_items(query, overview.catalog)[1])
    items, values = items[is_usable], values[is_usable]
    # In a sequence, leaving out either of two equal neighbours can give the same pattern.
    omissions = np.sort(values[np.diff(items.astype(np.int64), prepend=-1) != 0])
    if len(omissions) < k or len(values) <= query.min_length:
        return 0
    utility = int(values.sum() - omissions[k - 1])
    if overview.summary.negative_lines and utility > worth_beating:
        richest = overview.richest
        own_losses = richest.values[np.isin(richest.items, items)].clip(max=0).sum()
        utility += int(data.total(partial(_losses_where_held, items))[0] - own_losses)
    return utility


def _losses_where_held(items: Codes, rows: Database) -> Ints:
    """The negative values of those items, summed over the rows that may hold all but one."""
    long_rows = np.flatnonzero(np.diff(rows.offsets) >= len(items) - 1)
    offsets, codes, values = take_runs(rows.offsets, long_rows, rows.items, rows.values)
    is_wanted = np.isin(codes, items)
    owners = np.arange(len(long_rows)).repeat(np.diff(offsets))
    held = np.unique(owners[is_wanted] << 32 | codes[is_wanted]) >> 32
    may_hold = np.bincount(held, minlength=len(long_rows)) >= len(np.unique(items)) - 1
    return np.array([run_sums(np.minimum(values, 0) * is_wanted, offsets)[may_hold].sum()])
