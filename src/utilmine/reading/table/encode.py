"""A table's columns into baskets or sequences."""

from dataclasses import replace

import numpy as np
import polars as pl

from utilmine.data.baskets import Baskets, from_runs
from utilmine.data.catalog import Catalog
from utilmine.data.database import Database, ItemLabels, Tags
from utilmine.data.entries import group_lines
from utilmine.data.money import Amounts
from utilmine.data.runs import offsets_of
from utilmine.data.sequences import Sequences
from utilmine.data.taxonomy import with_taxonomy
from utilmine.errors import InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading.formats.part import Part
from utilmine.reading.request import (
    ROW_LABEL,
    ColumnRequest,
)
from utilmine.reading.table import labels
from utilmine.reading.table.choice import Choice
from utilmine.reading.table.cleaning import clean
from utilmine.reading.table.column import Column
from utilmine.reading.table.levels import read_levels
from utilmine.reading.table.table import Table
from utilmine.reading.table.times import read_times, steps_of
from utilmine.reading.table.values import line_values
from utilmine.runtime.jit import Codes


def encode(
    table: Table, part: Part, choice: Choice, request: ColumnRequest, threads: int
) -> Database:
    """The table's numbers are settled already, and `part` is its first."""
    clean(table, part, choice, request)
    amounts = line_values(table, choice, request.options)
    if request.has_steps:
        return _sequences_of(table, amounts, request.options, threads)
    return _baskets_of(table, amounts, choice, request, threads)


def _baskets_of(
    table: Table, amounts: Amounts, choice: Choice, request: ColumnRequest, threads: int
) -> Baskets:
    """A column that was only recognised, and that the job can do without, never stops it."""
    numbers, optional = labels.number_groups(table.columns["basket"]), choice.optional
    for role in ("customer", "time"):
        if role not in (*request.needs, *request.uses, *request.named.keys() - {"time"}):
            table.columns.pop(role, None)
        elif role in choice.rivals:
            table.columns.pop(role)
            table.summary.remarks.append(f"no {role} was used. {choice.question([role]).problem}")
    tags = _tags(table, "basket", numbers)
    if "customer" in optional and "customer" in tags:
        tags["customer"] = tags["customer"]._replace(conflict=None)
    try:
        tags |= _time_tags(table, numbers, len(tags["id"].codes)) if "time" in table else {}
    except InputError as error:
        if "time" in choice.needs or "time" in request.named:
            raise
        table.summary.remarks.append(f"no time was used. {error}")
    return replace(_grouped(table, request.options, amounts, numbers, threads), tags=tags)


def _tags(table: Table, row_role: str, rows: Codes) -> dict[str, Tags]:
    ids = labels.read_ids(table.columns[row_role], rows)
    if ROW_LABEL in table:
        shown = labels.read_ids(table.columns[ROW_LABEL], rows)
        ids = ids if shown.names.has_nulls() or shown.names.is_duplicated().any() else shown
    tags = {"id": ids}
    for role in {"customer", "group", "keep"} - {row_role}:
        for number, column in enumerate(table.columns.get(role, [])):
            if found := labels.read_tags(column, rows, ids, role, row_role):
                tags[f"keep {number}" if role == "keep" else role] = found
    return tags


def _time_tags(table: Table, baskets: Codes, count: int) -> dict[str, Tags]:
    """Each basket is at the earliest time of its lines."""
    columns, is_given = table.columns["time"], ~table.is_blank("time")
    if not is_given.any():
        return {}
    if not is_given.all():
        columns, baskets = [each.only(is_given) for each in columns], baskets[is_given]
    moments, codes = read_times(columns)
    earliest = np.full(count, len(moments.ranks), np.uint32)
    np.minimum.at(earliest, baskets, codes)
    places, header = earliest.astype(np.int64), columns[0].header
    places[earliest == len(moments.ranks)] = -1
    return {
        "time": moments.as_dates(places, header),
        "moment": Tags(moments, places, header=header),
    }


def _sequences_of(table: Table, amounts: Amounts, options: ReadOptions, threads: int) -> Sequences:
    customers = labels.number_groups([table["customer"]])
    moments, codes = read_times(table.columns["time"])
    ranks, times = steps_of(moments, options.step, table["time"].header)
    numbers = labels.number_pairs(customers, ranks[codes])
    tags = _tags(table, "customer", customers)
    line_of_step = labels.some_lines(numbers)
    first_steps = offsets_of(np.bincount(customers[line_of_step]))
    dates = times[codes[line_of_step]] if moments.scale is None else None
    steps = _grouped(table, options, amounts, numbers, threads)
    sequences = Sequences.of_steps(steps, first_steps, dates)
    return replace(sequences, tags=tags, item_labels=steps.item_labels)


def _grouped(
    table: Table, options: ReadOptions, amounts: Amounts, groups: Codes, threads: int
) -> Baskets:
    catalog, items = labels.read_items(table, options.case_sensitive)
    taxonomy = None
    if len(options.level) > 1:
        catalog, items, taxonomy = read_levels(table, catalog, items, options)
    item_labels = _item_labels(table["across"], catalog, items) if "across" in table else None
    table.columns.clear()  # Frees their memory for the grouping.
    offsets, items, values = group_lines(groups, items, amounts.units)
    data = from_runs(
        offsets, items, amounts._replace(units=values), catalog, table.summary, threads
    )
    data = replace(data, item_labels=item_labels)
    return with_taxonomy(data, taxonomy, threads) if taxonomy else data


def _item_labels(column: Column, catalog: Catalog, items: Codes) -> ItemLabels:
    """An item whose lines disagree gets their commonest value."""
    keys, names = labels.merge_spellings(column, ignore_case=True)
    lines = pl.DataFrame({"item": items, "key": keys.take(column.codes)}).filter(pl.col("key") >= 0)
    counts = lines.group_by(pl.all()).len().sort("len", "key", descending=[False, True])
    by_id = {catalog.ids[item]: names[key] for item, key, _ in counts.iter_rows()}
    return ItemLabels(column.header, by_id)
