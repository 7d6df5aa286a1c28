"""What is this pattern worth, and who bought it?"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np
import polars as pl

from utilmine.data.baskets import Baskets
from utilmine.data.catalog import Catalog
from utilmine.data.database import Database
from utilmine.data.money import Amounts
from utilmine.data.patterns import SAME_STEP, Explanation, PatternArrays
from utilmine.data.runs import offsets_of, run_sums
from utilmine.data.sequences import Sequences
from utilmine.data.summary import counted
from utilmine.errors import UsageError
from utilmine.jobs.job import Job
from utilmine.options import ExplainOptions
from utilmine.reading.saved import read_saved
from utilmine.reading.sources import Source
from utilmine.results.legend import Lists
from utilmine.results.notation import parse_sequence
from utilmine.results.patterns import Patterns
from utilmine.search.query import Query


class _Given(NamedTuple):
    """A saved pattern names ids, which other data may lack. A typed one may be misspelt."""

    steps: list[list[str]]
    is_sequence: bool
    is_saved: bool


def explain(data: Database | Source, **options: Unpack[ExplainOptions]) -> Patterns:
    """Score given patterns: their utility, support, each item's part, and who is behind them.

    `pattern` is text such as `"tea + jam"` or `"tea > jam"`, or a list of patterns, each text or
    a list as results hold it. `patterns` is a result, or the file it was saved to, which may
    come from other data. Baskets and customers are listed by what they spent on the pattern.
    """
    with Job(options, ExplainOptions) as job:
        query, given = Query.of(options, default_top=None), _given_patterns(job.options)
        has_steps = any(each.is_sequence for each in given) or options.keys() & {
            "max_gap",
            "max_span",
        }
        kind: Any = Sequences if has_steps else Database
        database = job.read(data, kind, uses=("customer",))
        catalog, patterns = _encode(given, database.catalog, isinstance(database, Sequences))
        if absent := len(catalog) - len(database.catalog):
            job.notes.append(f"Not in this data: {counted(absent, 'item')} of these patterns.")
            database = replace(database, catalog=catalog)
        legend = job.legend(database, query)
        with job.timing("search"):
            found = legend.explain(patterns)
        patterns = patterns._replace(
            utilities=run_sums(found.parts, patterns.offsets), supports=np.diff(found.offsets)
        )
        columns = {"item_utilities": Lists(patterns.offsets, Amounts(found.parts, database.scale))}
        columns |= _holder_columns(database, found)
        return job.deliver(
            patterns, replace(legend, extra_columns=partial(_rows_of, columns)), query
        )


def _given_patterns(options: dict[str, Any]) -> list[_Given]:
    if not options.keys() & {"pattern", "patterns"}:
        raise UsageError("Give a --pattern, or a saved result with --patterns.")
    typed, saved = options.get("pattern", []), options.get("patterns", [])
    if isinstance(saved, Patterns):
        table = saved.to_polars()
        saved = table["item_ids" if "item_ids" in table else "pattern"].to_list()
    elif not isinstance(saved, list):
        saved = read_saved(saved)
    typed = [typed] if isinstance(typed, str) else typed
    return [_parse(each, False) for each in typed] + [_parse(each, True) for each in saved]


def _parse(pattern: Any, is_saved: bool) -> _Given:
    if isinstance(pattern, str):
        steps = parse_sequence(pattern)
        return _Given(steps, len(steps) > 1, is_saved)
    if not isinstance(pattern, list | tuple) or not pattern or [] in pattern:
        raise UsageError(f"{pattern!r} is not a pattern.")
    is_nested = all(isinstance(step, list | tuple) for step in pattern)
    return _Given(
        [[*map(str, step)] for step in (pattern if is_nested else [pattern])], is_nested, is_saved
    )


def _encode(
    given: list[_Given], catalog: Catalog, has_steps: bool
) -> tuple[Catalog, PatternArrays]:
    """The patterns, and a catalog with any ids that the data lacks added."""
    absent: dict[str, int] = {}

    def code_of(item: str, is_saved: bool) -> int:
        if not is_saved:
            return catalog.find_one(item)
        codes = catalog.matches(item)
        return codes[0] if codes else absent.setdefault(item, len(catalog) + len(absent))

    encoded = [
        [
            code | SAME_STEP * (has_steps and place > 0)
            for step in steps
            for place, code in enumerate(sorted({code_of(item, is_saved) for item in step}))
        ]
        for steps, _, is_saved in given
    ]
    patterns = PatternArrays.blank(len(given))._replace(
        tokens=np.array([token for tokens in encoded for token in tokens], np.uint32),
        offsets=offsets_of(np.array([len(tokens) for tokens in encoded], np.int64)),
        notes=np.arange(len(given)).reshape(-1, 1),
    )
    ids = [*catalog.ids, *absent]
    return Catalog(ids, [*catalog.names, *absent] if catalog.named else ids), patterns


def _holder_columns(data: Database, found: Explanation) -> dict[str, Lists]:
    sizes = np.diff(found.offsets)
    tags = {"baskets" if isinstance(data, Baskets) else "customers": data.ids}
    if isinstance(data, Baskets) and data.customers:
        tags["customers"] = data.customers
    columns = {}
    for name, labels in tags.items():
        codes = labels.codes[found.rows] if labels else found.rows
        holders = (
            pl.DataFrame(
                {
                    "row": np.arange(len(sizes)).repeat(sizes),
                    "code": codes,
                    "utility": found.utilities,
                }
            )
            .filter(pl.col("code") >= 0)
            .group_by("row", "code")
            .sum()
            .sort("row", "utility", "code", descending=[False, True, False])
        )
        ids = pl.Series(labels.names).gather(holders["code"]) if labels else holders["code"] + 1
        counts = np.bincount(holders["row"].to_numpy(), minlength=len(sizes))
        columns[name] = Lists(offsets_of(counts), ids.cast(pl.String))
    return columns


def _rows_of(columns: dict[str, Lists], batch: PatternArrays) -> dict[str, Lists]:
    taken = {}
    for name, (offsets, elements) in columns.items():
        rows = batch.notes.ravel()
        kept = offsets_of(offsets[rows + 1] - offsets[rows])
        places = np.arange(kept[-1]) + (offsets[rows] - kept[:-1]).repeat(np.diff(kept))
        is_amounts = isinstance(elements, Amounts)
        taken[name] = Lists(
            kept,
            elements._replace(units=elements.units[places])
            if is_amounts
            else elements.gather(places),
        )
    return taken
