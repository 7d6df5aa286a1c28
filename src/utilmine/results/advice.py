"""What to point out about a result that is too large, or less useful than it looks."""

import numpy as np

from utilmine.data.database import Database, Dataset
from utilmine.data.overview import Overview
from utilmine.data.patterns import ITEM_BITS, Occurrences, PatternArrays
from utilmine.options.query import Query
from utilmine.results.table import PatternTable
from utilmine.runtime.jit import Ints

# With more items, a single basket has over a million subsets.
_MANY_ITEMS = 20
_FEW_PATTERNS = 5
RARE_SUPPORT = 2
_MANY_ROWS = 100
_READABLE = 10_000  # Nobody reads a longer result row by row.


def on_too_many(data: Overview, query: Query) -> str:
    if query.ties:
        return "Too many tie with the last. Use `top` without `ties`."
    if query.maximal:
        return "The maximal ones are picked from these. Try `min_support` or a higher minimum."
    cause, gain, size = "", data.richest.gain, len(data.richest.items)
    minimum = query.minimum(data.scale, data.positive_total)
    if gain >= minimum and query.min_support == 1 and size > _MANY_ITEMS and not query.average:
        worth = data.money(gain)
        cause = f"One {data.noun} of {size:,} items is worth {worth}, so its parts qualify too. "
    return (
        f"{cause}Try `top`, `min_support`, `max_length` or a higher minimum. To get them all, "
        "raise `max_patterns`, or stream them to a file with `unsorted`."
    )


def item_counts(patterns: PatternArrays, data: Overview) -> Ints:
    """For each item, the number of patterns that have it."""
    items = patterns.tokens & ITEM_BITS
    if data.has_steps:  # Only a sequence can hold an item twice.
        items = (
            np.unique(np.arange(patterns.size).repeat(patterns.lengths) << 32 | items) & ITEM_BITS
        )
    return np.bincount(items, minlength=1)


def dominant_item(patterns: PatternArrays, data: Overview) -> tuple[str, str] | None:
    """The name of an item that is in most of the patterns, and text such as "8 of these 9"."""
    if not _FEW_PATTERNS <= patterns.size <= _READABLE:
        return None
    counts = item_counts(patterns, data)
    name = data.catalog.label(int(counts.argmax()))
    share = f"{counts.max():,} of these {patterns.size:,}"
    return (name, share) if 2 * counts.max() > patterns.size else None


def on_few_sources(table: PatternTable, rows: Dataset, query: Query) -> list[str]:
    """Point out a result that mostly reflects one large order or one customer."""
    data, patterns = table.data, table.patterns
    if patterns.size < _FEW_PATTERNS or data.rows == 1:
        return []
    sources = {"one customer" if data.has_steps else "one basket": patterns.supports == 1}
    customers = rows.tags.get("customer") if isinstance(rows, Database) else None
    if customers and np.median(patterns.supports) <= _MANY_ROWS:
        spread = patterns.take(np.linspace(0, len(table) - 1, min(len(table), 200), dtype=int))
        found = Occurrences.joined(table.kind.occurrences(rows, spread, query, threads=1))
        buyers, starts = customers.codes[found.rows], found.offsets[:-1]
        first, last = (each.reduceat(buyers, starts) for each in (np.minimum, np.maximum))
        sources["one customer"] = (first == last) & (first >= 0)
    if data.rows > _MANY_ROWS:
        sources[f"one or two {data.noun}s"] = patterns.supports <= RARE_SUPPORT
    advice = "Most of these patterns come from just {} each. For common ones, add `min_support`."
    return [advice.format(source) for source, is_so in sources.items() if is_so.mean() > 0.5][:1]
