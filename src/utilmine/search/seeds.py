"""Starting bars for top-k: each is reached by k distinct patterns that pass the query, or is 0."""

from fractions import Fraction

import numpy as np

from utilmine.data.overview import Overview
from utilmine.options.query import Query
from utilmine.search.admission import named_items


def starting_bar(data: Overview, query: Query) -> Fraction:
    if not query.top:
        return Fraction(0)
    return Fraction(
        max(seed(data, query, query.top) for seed in (kth_single_item, kth_near_richest))
    )


def kth_single_item(data: Overview, query: Query, k: int) -> int:
    if query.min_length > 1 or query.include:
        return 0
    is_eligible = data.supports >= int(min(query.min_support, 2**32))
    is_eligible[named_items(query, data.catalog)[1]] = False
    return int(np.partition(data.utilities[is_eligible], -k)[-k]) if k <= is_eligible.sum() else 0


def kth_near_richest(data: Overview, query: Query, k: int) -> int:
    """The richest basket or sequence, less any one of its k cheapest entries."""
    is_plain = query == Query(top=k, ties=query.ties, min_length=query.min_length)
    # With negative values, another row could pull those patterns down.
    if not is_plain or data.summary.negative_lines:
        return 0
    gain, items, values = data.richest
    # In a sequence, leaving out either of two equal neighbours can give the same pattern.
    omissions = np.sort(values[np.diff(items.astype(np.int64), prepend=-1) != 0])
    if len(omissions) < k or len(values) <= query.min_length:
        return 0
    return int(gain - omissions[k - 1])
