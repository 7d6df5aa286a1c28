"""A table's lines into baskets or sequences."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from utilmine.data.baskets import Baskets, from_runs
from utilmine.data.database import Tags
from utilmine.data.entries import group_lines
from utilmine.data.money import Amounts
from utilmine.data.runs import offsets_of
from utilmine.data.sequences import Sequences
from utilmine.errors import InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading import labels
from utilmine.reading.frames import Part
from utilmine.reading.products import divide_roles, join_products, open_products
from utilmine.reading.roles import ColumnRequest
from utilmine.reading.sources import open_source
from utilmine.reading.table import Table, read_table
from utilmine.reading.times import read_local_times, read_times
from utilmine.reading.values import line_values
from utilmine.runtime.jit import Codes


@contextlib.contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise InputError(f"Cannot read the table: {str(error).splitlines()[0]}") from None


def read_lines(
    parts: Iterable[Part],
    request: ColumnRequest,
    options: ReadOptions,
    names_parts: bool,
    threads: int,
) -> Table:
    """The usable lines of all the parts, with the product table joined."""
    products, parts = None, iter(parts)
    with explained():
        if options.items is not None:
            products, offered = open_products(open_source(options.items), request, options)
            parts = chain([first_part := next(parts)], parts)
            request, offered = divide_roles(request, first_part.headers, offered)
        table = read_table(parts, request, names_parts, threads)
        table.keeps_time = "time" in (*request.required, *request.optional)
        strict = [
            role for role in table.columns if role != "level" and role not in request.may_be_blank
        ]
        table.skip_blanks(strict)
        if products:
            join_products(table, products, offered, options.case_sensitive)
    if "level" in table:
        table.skip({f"no {table['level'].header}": table["level"].is_blank()})
    return table


def baskets_of(table: Table, options: ReadOptions, threads: int) -> Baskets:
    amounts = line_values(table, options)
    numbers = labels.number_groups(table.columns["basket"])
    ids = labels.read_ids(table.columns["basket"], numbers)
    tags = {"id": ids} | _tags(table, ("customer", "group"), numbers, ids)
    if "time" in table and table.keeps_time:
        times = read_local_times(table["time"], options.time_format)
        tags["time"] = labels.read_time_tags(times, table["time"], numbers, len(ids.codes))
    return replace(_grouped(table, options, amounts, numbers, threads), tags=tags)


def _tags(table: Table, roles: tuple[str, ...], rows: Codes, ids: Tags) -> dict[str, Tags]:
    found = {
        role: labels.read_tags(table[role], rows, ids, role) for role in roles if role in table
    }
    return {role: tags for role, tags in found.items() if tags}


def sequences_of(table: Table, options: ReadOptions, threads: int) -> Sequences:
    amounts = line_values(table, options)
    customers, time = labels.number_groups([table["customer"]]), table["time"]
    times = read_times(time, options.time_format, options.step, options.decimal)
    numbers = labels.number_pairs(
        customers, labels.dense_ranks(pl.Series(times.numbers))[time.codes]
    )
    line_of_step = labels.some_lines(numbers)
    first_steps = offsets_of(np.bincount(customers[line_of_step]))
    dates = times.numbers[time.codes[line_of_step]] if times.are_dates else None
    ids = labels.read_ids([table["customer"]], customers)
    tags = {"id": ids} | _tags(table, ("group",), customers, ids)
    sequences = Sequences.of_steps(
        _grouped(table, options, amounts, numbers, threads), first_steps, dates
    )
    return replace(sequences, tags=tags)


def _grouped(
    table: Table, options: ReadOptions, amounts: Amounts, groups: Codes, threads: int
) -> Baskets:
    catalog, items = labels.read_items(table, options.case_sensitive)
    table.columns.clear()  # Frees their memory for the grouping.
    offsets, items, values = group_lines(groups, items, amounts.units)
    return from_runs(
        offsets, items, amounts._replace(units=values), catalog, table.summary, threads
    )
