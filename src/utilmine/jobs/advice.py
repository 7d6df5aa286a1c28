"""What to tell a user whose question went astray."""

from fractions import Fraction

import numpy as np

from utilmine.data.database import Database
from utilmine.data.patterns import PatternArrays
from utilmine.results.view import money
from utilmine.search.query import Query

# With more items, a single basket has over a million subsets.
_MANY_ITEMS = 20
_FEW_PATTERNS = 5


def on_too_many(data: Database, query: Query, minimum: Fraction) -> str:
    if query.ties:
        return "Too many tie with the last. Use --top without --ties."
    if query.maximal:
        return "The maximal ones are picked from these. Try --min-support or a higher minimum."
    cause, richest = "", int(data.gains.argmax())
    size, gain = data.offsets[richest + 1] - data.offsets[richest], int(data.gains[richest])
    if gain >= minimum and query.min_support == 1 and size > _MANY_ITEMS and not query.average:
        worth = money(gain, data.scale)
        cause = f"One {data.noun} of {size:,} items is worth {worth}, so its parts qualify too. "
    return (
        f"{cause}Try --top, --min-support, --max-length or a higher minimum. To get them all, "
        "raise --max-patterns, or stream them to a file with --unsorted."
    )


def on_result(data: Database, patterns: PatternArrays) -> list[str]:
    lone = np.count_nonzero(patterns.supports == 1)
    if lone < _FEW_PATTERNS or 2 * lone <= patterns.size or len(data) == 1:
        return []
    source = "basket" if data.noun == "basket" else "customer"
    return [
        f"{lone:,} of the {patterns.size:,} patterns come from just one {source}. "
        "For those that recur, add --min-support."
    ]
