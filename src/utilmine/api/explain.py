"""What is this pattern worth, and who bought it?"""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from utilmine import limits
from utilmine.api.given import GivenPatterns
from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.data.database import Database, Tags
from utilmine.data.money import Amounts
from utilmine.data.patterns import Occurrences
from utilmine.data.runs import offsets_of, run_sums
from utilmine.data.sequences import Sequences
from utilmine.data.summary import counted
from utilmine.options.query import ExplainOptions
from utilmine.results.patterns import Patterns
from utilmine.results.table import Column, Labels, Lists, joined_lists


@public
def explain(run: Run) -> Patterns:
    """Score given patterns: their utility, support, each item's part, and who is behind them.

    `pattern` is text such as "tea + jam" or "tea > jam", a result's row or its pattern, or several
    of these. `patterns` is a result, a slice of one, or the file it was saved to, and may come from
    other data. Baskets and customers are listed by what they spent on the pattern.

    >>> why = um.explain("examples/shop.csv", name="name", pattern="Brie de Meaux + Rioja Reserva")
    >>> why[0].utility, why[0].support, len(why[0].baskets)
    (4593.6, 129, 129)
    """
    given = GivenPatterns(run.settings(ExplainOptions))
    needs_steps = given.needs_steps or run.is_given("max_gap", "max_span")
    wanted: Any = Sequences if needs_steps else Database
    read = run.read(wanted, uses=("customer",))
    kind, data, patterns = given.encode(read)
    if absent := len(data.catalog) - len(read.catalog):
        run.notes.append(f"Not in this data: {counted(absent, 'item')} of these patterns.")
    with run.timing("search"):
        parts, supports, buyers = _gather(
            kind.occurrences(data, patterns, run.query, run.threads), data
        )
    patterns = patterns._replace(utilities=run_sums(parts, patterns.offsets), supports=supports)
    columns = {"item_utilities": Lists(patterns.offsets, Amounts(parts, data.scale)), **buyers}
    return run.deliver(run.layout(kind, data).with_rows(patterns, columns), data)


def _gather(batches: Iterable[Occurrences], data: Database) -> tuple[Any, Any, dict[str, Column]]:
    """The items' parts, the supports, and the columns of ids. Only those outlast their batch."""
    tags = {"baskets" if isinstance(data, Baskets) else "customers": data.tags.get("id")}
    if "customer" in data.tags:
        tags["customers"] = data.tags["customer"]
    parts, supports, listed = [], [], 0
    lists: dict[str, list[Lists]] = {name: [] for name in tags}
    for found in chain([Occurrences.joined([])], batches):
        limits.check_listed(listed := listed + len(found.rows))
        parts.append(found.parts)
        supports.append(np.diff(found.offsets))
        for name, each in tags.items():
            lists[name].append(_by_spending(found, each))
    columns = {name: joined_lists(batches) for name, batches in lists.items()}
    return np.concatenate(parts), np.concatenate(supports), dict(columns)


def _by_spending(found: Occurrences, tags: Tags | None) -> Lists:
    """For each pattern, the distinct tags of its rows, the largest spender first."""
    codes = tags.codes[found.rows] if tags else found.rows
    spent = pl.DataFrame({"pattern": found.patterns(), "code": codes, "utility": found.utilities})
    if tags and tags.header:  # Ids have no header, and are distinct already.
        spent = spent.filter(pl.col("code") >= 0).group_by("pattern", "code").sum()
    spent = spent.sort("pattern", "utility", "code", descending=[False, True, False])
    counts = np.bincount(spent["pattern"].to_numpy(), minlength=len(found.offsets) - 1)
    codes = spent["code"].to_numpy().astype(np.uint32)
    return Lists(offsets_of(counts), Labels(codes, tags.names if tags else None))
