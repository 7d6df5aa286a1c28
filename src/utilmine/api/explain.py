"""What is this pattern worth, and who bought it?"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from utilmine import limits
from utilmine.api.given import GivenPatterns
from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.data.calendar import CALENDAR_PARTS, groups_of
from utilmine.data.database import Database, Tags
from utilmine.data.money import Amounts
from utilmine.data.patterns import Occurrences
from utilmine.data.runs import offsets_of, run_sums
from utilmine.data.sequences import Sequences
from utilmine.data.summary import counted
from utilmine.errors import InputError, LimitError
from utilmine.kinds import SequenceRule
from utilmine.options.query import ExplainOptions
from utilmine.options.rules import RuleOptions
from utilmine.results.patterns import Patterns
from utilmine.results.table import Columns, Labels, Lists, PatternTable, joined_lists
from utilmine.runtime.jit import Codes, Ints
from utilmine.sequence_rules.evaluate import delay_note, first_purchases


@public
def explain(run: Run) -> Patterns:
    """Score given patterns: their utility, support, each item's part, and who is behind them.

    `pattern` is text such as "tea + jam", "tea > jam" or "tea => jam", a result's row or its
    pattern, or several of these. `patterns` is a result, a slice of one, or the file it was saved
    to, and may come from other data.

    Baskets and customers are listed by what they spent on the pattern. With `by`, there is a row of
    totals for each pattern and group instead.

    >>> why = um.explain("examples/shop.csv", name="name", pattern="Brie de Meaux + Rioja Reserva")
    >>> why[0].utility, why[0].support, len(why[0].baskets)
    (4593.6, 129, 129)
    """
    options = run.settings(ExplainOptions)
    given, only_firsts = GivenPatterns(options), run.settings(RuleOptions).first_purchases
    read = _read(
        run, options.by, given.needs_steps or only_firsts or run.is_given("max_gap", "max_span")
    )
    if only_firsts and isinstance(read, Sequences):
        read = first_purchases(read)
    kind, data, patterns = given.encode(read)
    if absent := len(data.catalog) - len(read.catalog):
        run.notes.append(f"Not in this data: {counted(absent, 'item')} of these patterns.")
    if isinstance(kind, SequenceRule):
        run.notes.append(delay_note(data))
    batches = chain(
        [Occurrences.joined([])], kind.occurrences(data, patterns, run.query, run.threads)
    )
    with run.timing("search"):
        if options.by:
            table = _by_group(
                run,
                PatternTable(kind, data.overview, patterns),
                batches,
                groups_of(data, options.by),
            )
        else:
            table = _with_buyers(
                run.layout(kind, data, "confidence", "lift", "median_delay").with_rows(patterns),
                batches,
                data,
                run.threads,
            )
    return run.deliver(table, data, is_charted=False)


def _read(run: Run, by: str | None, needs_steps: bool) -> Database:
    by_time = (by or "").strip().casefold() in CALENDAR_PARTS
    kind: Any = Sequences if needs_steps else Baskets if by_time else Database
    run.reading = replace(run.reading, group=by)
    try:
        return run.read(kind, uses=("customer",))
    except InputError as error:
        raise InputError(str(error).replace("`group`", "`by`")) from None


def _by_group(
    run: Run, table: PatternTable, batches: Iterable[Occurrences], groups: Tags
) -> PatternTable:
    """A row for each pattern and each group that has rows."""
    sizes = np.bincount(groups.codes + 1)[1:]
    present = np.flatnonzero(sizes)
    if len(table) * len(present) > run.options.max_patterns:
        raise LimitError(
            f"{len(table):,} patterns in {len(present):,} groups make over "
            f"{run.options.max_patterns:,} rows. Raise `max_patterns`."
        )
    totals = []
    for found in batches:
        codes = groups.codes[found.rows]
        cells = found.patterns() * len(present) + present.searchsorted(codes)
        sums = np.zeros((2, (len(found.offsets) - 1) * len(present)), np.int64)
        np.add.at(sums[0], cells[codes >= 0], found.utilities[codes >= 0])
        np.add.at(sums[1], cells[codes >= 0], 1)
        totals.append(sums)
    utilities, supports = np.hstack(totals)
    patterns = table.patterns.take(np.arange(len(table)).repeat(len(present)))
    codes = np.tile(present, len(table))
    columns: Columns = {"group": Labels(codes, groups.names), "rate": supports / sizes[codes]}
    table = table.with_rows(patterns._replace(utilities=utilities, supports=supports), columns)
    return replace(table, shown=("group", "utility", "support", "rate"), has_measures=False)


def _with_buyers(
    table: PatternTable, batches: Iterable[Occurrences], data: Database, threads: int
) -> PatternTable:
    """Of each batch, only the columns that it adds to are kept."""
    tags = {"basket" if isinstance(data, Baskets) else "customer": data.tags.get("id")}
    if "customer" in data.tags:
        tags["customer"] = data.tags["customer"]
    parts, supports, listed = [], [], 0
    lists: defaultdict[str, list[Lists]] = defaultdict(list)
    for found in batches:
        limits.check_listed(listed := listed + len(found.rows))
        parts.append(found.parts)
        supports.append(np.diff(found.offsets))
        for noun, each in tags.items():
            offsets, codes, spent = _by_spending(found, each)
            lists[f"{noun}s"].append(Lists(offsets, Labels(codes, each.names if each else None)))
            lists[f"{noun}_utilities"].append(Lists(offsets, Amounts(spent, data.scale)))
    item_parts, patterns = np.concatenate(parts), table.patterns
    utilities = run_sums(item_parts, patterns.offsets)
    patterns = patterns._replace(utilities=utilities, supports=np.concatenate(supports))
    columns = table.kind.scored_columns(data, patterns, item_parts, threads)
    columns["item_utilities"] = Lists(patterns.offsets, Amounts(item_parts, data.scale))
    columns |= {name: joined_lists(lists.pop(name)) for name in list(lists)}
    return table.with_rows(patterns, columns)


def _by_spending(found: Occurrences, tags: Tags | None) -> tuple[Ints, Codes, Ints]:
    """For each pattern, the distinct tags of its rows and what each spent, the largest first."""
    codes = tags.codes[found.rows] if tags else found.rows
    spent = pl.DataFrame({"pattern": found.patterns(), "code": codes, "utility": found.utilities})
    if tags and tags.header:  # Ids have no header, and are distinct already.
        spent = spent.filter(pl.col("code") >= 0).group_by("pattern", "code").sum()
    spent = spent.sort("pattern", "utility", "code", descending=[False, True, False])
    counts = np.bincount(spent["pattern"].to_numpy(), minlength=len(found.offsets) - 1)
    codes = spent["code"].to_numpy().astype(np.uint32)
    return offsets_of(counts), codes, spent["utility"].to_numpy(writable=True)
