"""What to tell a user whose question went astray."""

from fractions import Fraction

import numpy as np

from utilmine.data.database import Database, Dataset
from utilmine.data.overview import Overview
from utilmine.data.patterns import ITEM_BITS, Occurrences, PatternArrays
from utilmine.options.query import Query
from utilmine.results.table import PatternTable

# With more items, a single basket has over a million subsets.
_MANY_ITEMS = 20
_FEW_PATTERNS = 5
_RARE = 100
_READABLE = 10_000  # Nobody reads a longer result row by row.


def on_too_many(data: Overview, query: Query, minimum: Fraction) -> str:
    if query.ties:
        return "Too many tie with the last. Use `top` without `ties`."
    if query.maximal:
        return "The maximal ones are picked from these. Try `min_support` or a higher minimum."
    cause, gain, size = "", data.richest.gain, len(data.richest.items)
    if gain >= minimum and query.min_support == 1 and size > _MANY_ITEMS and not query.average:
        worth = data.money(gain)
        cause = f"One {data.noun} of {size:,} items is worth {worth}, so its parts qualify too. "
    return (
        f"{cause}Try `top`, `min_support`, `max_length` or a higher minimum. To get them all, "
        "raise `max_patterns`, or stream them to a file with `unsorted`."
    )


def on_result(table: PatternTable, rows: Dataset, query: Query, job: str) -> list[str]:
    return [
        *_on_few_sources(table, rows, query),
        *(_on_near_copies(table, query) if job == "itemsets" else []),
    ]


def on_one_consequent(rules: PatternTable) -> list[str]:
    advice = "{} ends {} rules. If it is no product to suggest, leave it out with `exclude`."
    return _on_one_item(rules.patterns.sides()[1], rules.data, advice)


def _on_near_copies(table: PatternTable, query: Query) -> list[str]:
    advice = "{} is in {}. The bundles job leaves out near copies, and what meets by chance."
    return [] if query.include or query.losses else _on_one_item(table.patterns, table.data, advice)


def _on_one_item(patterns: PatternArrays, data: Overview, advice: str) -> list[str]:
    """The advice, if one item is in most of the patterns."""
    if not _FEW_PATTERNS <= patterns.size <= _READABLE:
        return []
    counts = np.bincount(patterns.tokens & ITEM_BITS)
    name, share = (
        data.catalog.label(int(counts.argmax())),
        f"{counts.max():,} of these {patterns.size:,}",
    )
    return [advice.format(repr(name), share)] if 2 * counts.max() > patterns.size else []


def _on_few_sources(table: PatternTable, rows: Dataset, query: Query) -> list[str]:
    """Point out a result that mostly reflects one large order or one customer."""
    data, patterns = table.data, table.patterns
    if patterns.size < _FEW_PATTERNS or data.rows == 1:
        return []
    sources = {"one customer" if data.has_steps else "one basket": patterns.supports == 1}
    customers = rows.tags.get("customer") if isinstance(rows, Database) else None
    if customers and np.median(patterns.supports) <= _RARE:
        spread = patterns.take(np.linspace(0, len(table) - 1, min(len(table), 200), dtype=int))
        found = Occurrences.joined(table.kind.occurrences(rows, spread, query, threads=1))
        buyers, starts = customers.codes[found.rows], found.offsets[:-1]
        first, last = (each.reduceat(buyers, starts) for each in (np.minimum, np.maximum))
        sources["one customer"] = (first == last) & (first >= 0)
    if data.rows > _RARE:
        sources[f"one or two {data.noun}s"] = patterns.supports <= 2
    advice = "Most of these patterns come from just {} each. For common ones, add `min_support`."
    return [advice.format(source) for source, is_so in sources.items() if is_so.mean() > 0.5][:1]
