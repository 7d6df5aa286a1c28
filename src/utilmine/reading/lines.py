"""A table's lines into baskets or sequences."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from utilmine.data.baskets import Baskets, from_runs
from utilmine.data.database import Tags
from utilmine.data.entries import group_lines
from utilmine.data.money import Amounts
from utilmine.data.runs import offsets_of
from utilmine.data.sequences import Sequences
from utilmine.data.taxonomy import with_taxonomy
from utilmine.options.reading import ReadOptions
from utilmine.reading import cleaning, labels
from utilmine.reading.frames import Part
from utilmine.reading.joins import Join, divide_roles, join_products, open_products
from utilmine.reading.levels import read_levels
from utilmine.reading.nested import Shaping
from utilmine.reading.parts import explained, open_parts
from utilmine.reading.roles import ColumnRequest, fold, is_level
from utilmine.reading.shapes import as_lines
from utilmine.reading.sources import Opened, open_source
from utilmine.reading.table import Table, read_table
from utilmine.reading.times import holds_dates, read_local_times, read_times
from utilmine.reading.values import line_values
from utilmine.runtime.jit import Codes


def read_tables(
    sources: Iterable[Opened],
    request: ColumnRequest,
    options: ReadOptions,
    names_parts: bool,
    threads: int,
) -> Baskets | Sequences:
    with explained():
        parts = _parts_of_lines(sources, request, options)
        table = read_lines(parts, request, options, names_parts, threads, is_whole=True)
    data = (sequences_of if request.has_steps else baskets_of)(table, options, threads)
    if table.labels is not None and options.split is None and not options.level:
        cleaning.refuse_joined_items(table.labels, data)
    return data


def _parts_of_lines(
    sources: Iterable[Opened], request: ColumnRequest, options: ReadOptions
) -> Iterator[Part]:
    shaping, joins = Shaping(request, options), list[Join]()
    for part in (each for source in sources for each in open_parts(source, request, options.sheet)):
        part = as_lines(part, shaping)
        part = cleaning.filled_down(part, request) if options.fill_down else part
        for number, source in enumerate(options.join):
            if number == len(joins):
                joins.append(Join(source, part, request, options))
            part = joins[number].onto(part)
        yield part


def read_lines(
    parts: Iterable[Part],
    request: ColumnRequest,
    options: ReadOptions,
    names_parts: bool,
    threads: int,
    is_whole: bool,
) -> Table:
    """The usable lines, with the product table joined. Only a whole table shows its habits."""
    products, parts = None, iter(parts)
    if options.items is not None:
        source = open_source(options.items, options.encoding)
        products, offered = open_products(source, request, options)
        parts = chain([first_part := next(parts)], parts)
        request, offered = divide_roles(request, first_part.headers, offered)
    table = read_table(parts, request, names_parts, threads)
    table.keeps_time = "time" in (*request.required, *request.optional)
    times = table.columns.get("time", [])
    is_pair = [fold(column.header) for column in times] == ["date", "time"]
    if is_pair and holds_dates(times[1], options.time_format):
        del times[0]
    strict = [role for role in table.columns if role not in ("level", *request.may_be_blank)]
    if is_whole and not options.fill_down:
        cleaning.refuse_first_line_ids(table, strict, options, request.has_steps)
    cleaning.share_within_baskets(table, [*strict, "where"], options)
    if request.has_steps:
        table.columns.pop("basket", None)
    table.skip_blanks(strict)
    cleaning.keep_wanted(table, options)
    if products:
        join_products(table, products, offered, options.case_sensitive)
    if "level" in table:
        table.skip({f"no {table['level'].header}": table["level"].is_blank()})
    cleaning.refuse_error_cells(table, [*strict, "level", *filter(is_level, table.columns)])
    return table


def baskets_of(table: Table, options: ReadOptions, threads: int) -> Baskets:
    amounts = line_values(table, options)
    numbers = labels.number_groups(table.columns["basket"])
    ids = labels.read_ids(table.columns["basket"], numbers)
    tags = {"id": ids} | _tags(table, ("customer", "group"), numbers, ids)
    if "time" in table and table.keeps_time:
        times, header = read_local_times(table.columns["time"], options), table["time"].header
        count = len(ids.codes)
        tags["time"] = labels.read_time_tags(times.numbers, times.ranks, numbers, count, header)
    return replace(_grouped(table, options, amounts, numbers, threads), tags=tags)


def _tags(table: Table, roles: tuple[str, ...], rows: Codes, ids: Tags) -> dict[str, Tags]:
    found = {
        role: labels.read_tags(table[role], rows, ids, role) for role in roles if role in table
    }
    return {role: tags for role, tags in found.items() if tags}


def sequences_of(table: Table, options: ReadOptions, threads: int) -> Sequences:
    amounts = line_values(table, options)
    customers = labels.number_groups([table["customer"]])
    times = read_times(table.columns["time"], options, options.step)
    numbers = labels.number_pairs(customers, times.ranks)
    line_of_step = labels.some_lines(numbers)
    first_steps = offsets_of(np.bincount(customers[line_of_step]))
    dates = times.numbers[times.ranks[line_of_step]] if times.are_dates else None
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
    taxonomy = None
    if len(options.level) > 1:
        catalog, items, taxonomy = read_levels(table, catalog, items, options)
    table.columns.clear()  # Frees their memory for the grouping.
    offsets, items, values = group_lines(groups, items, amounts.units)
    data = from_runs(
        offsets, items, amounts._replace(units=values), catalog, table.summary, threads
    )
    return with_taxonomy(data, taxonomy, threads) if taxonomy else data
