"""A table's lines into baskets or sequences."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from utilmine.data.baskets import Baskets, from_runs
from utilmine.data.calendar import CALENDAR_PARTS, calendar_groups
from utilmine.data.database import Database, Tags
from utilmine.data.entries import group_lines
from utilmine.data.money import Amounts
from utilmine.data.runs import offsets_of
from utilmine.data.sequences import Sequences
from utilmine.data.summary import Summary
from utilmine.data.taxonomy import with_taxonomy
from utilmine.errors import InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading.formats.cells import as_text
from utilmine.reading.formats.opening import explained, open_parts
from utilmine.reading.formats.part import Joined, Part
from utilmine.reading.request import (
    BASKET_ROLES,
    ROW_LABEL,
    ColumnRequest,
    fold,
    is_level,
    place_of,
)
from utilmine.reading.shapes.lists import Shaping
from utilmine.reading.shapes.reshape import as_lines
from utilmine.reading.sources import Opened
from utilmine.reading.table import blanks, checks, labels
from utilmine.reading.table.choice import Choice
from utilmine.reading.table.column import FORMATTED_ROLES
from utilmine.reading.table.filters import failing_where, outside_dates, void_lines
from utilmine.reading.table.joins import Join
from utilmine.reading.table.levels import read_levels
from utilmine.reading.table.recognise.baskets import day_column, is_in_doubt, settle_baskets
from utilmine.reading.table.recognise.roles import choose_columns
from utilmine.reading.table.table import Table, read_table
from utilmine.reading.table.times import holds_dates, is_unread, read_times, steps_of, with_times
from utilmine.reading.table.values import has_returns, line_values, settle_numbers
from utilmine.runtime.jit import Codes, Marks

_MISSING_LISTED = 5


def read_tables(
    sources: Iterable[Opened],
    reopen: Callable[[], Iterable[Opened]] | None,
    request: ColumnRequest,
    names_parts: bool,
    threads: int,
) -> Database:
    """Columns that the job rarely needs are read in a second pass, if there can be one."""
    options, joins = request.options, list[Join]()

    def lines_of(sources: Iterable[Opened]) -> Iterator[Part]:
        shaping = Shaping(request)
        for part in (each for s in sources for each in open_parts(s, request, options.sheet)):
            yield joined(as_lines(part, shaping), joins, request)

    with explained():
        first = next(parts := lines_of(sources))
        choice = choose_columns(first, request)
        spare = spare_roles(choice, request) if reopen and not choice.wants_all else set()
        roles = [role for role in choice.headers if role not in spare]
        table = read_table(chain([first], parts), choice, roles, threads, names_parts)
        settle_numbers(table, options.decimal)
        if reopen and spare and _needs_spare_roles(table, choice, request):
            more = read_table(lines_of(reopen()), choice, spare, threads, names_parts)
            if more.summary.lines != table.summary.lines:
                raise InputError("The data changed while it was read.")
            table.columns |= more.columns
        if not options.fill_down:
            blanks.refuse_first_line_ids(table, request)
        data = encode(table, first, choice, request, threads)
    if table.labels is not None and options.split is None and not options.level:
        checks.refuse_joined_items(table.labels, data)
    note_choice(data.summary, choice, not first.may_lack_values, 0 if data.has_steps else len(data))
    return data


def spare_roles(choice: Choice, request: ColumnRequest) -> set[str]:
    """Those that serve only to net returns, check baskets, or fill the blanks of sequences."""
    used = {*choice.needs, *request.uses, *request.named.keys() & {"customer"}}
    return choice.headers.keys() & {"basket", "customer", "time", "store"} - used


def _needs_spare_roles(table: Table, choice: Choice, request: ColumnRequest) -> bool:
    if request.has_steps:
        return any(table.has_blanks(role) for role in BASKET_ROLES if role in table)
    return may_net(table, request.options) or is_in_doubt(table, choice)


def may_net(table: Table, options: ReadOptions) -> bool:
    return options.returns == "net" or (options.returns is None and has_returns(table))


def note_choice(summary: Summary, choice: Choice, has_headers: bool, baskets: int) -> None:
    if has_headers:
        own = {r for r, headers in choice.headers.items() if [*map(fold, headers)] == [r]}
        summary.columns, summary.recognised = (
            choice.as_options(),
            frozenset(choice.recognised - own),
        )
    summary.remarks += choice.remarks
    if 1 < baskets == summary.lines - sum(summary.skipped.values()):
        summary.remarks.append("every basket has one line, so no items are bought together")


def joined(part: Part, joins: list[Join], request: ColumnRequest) -> Part:
    """With the columns of the other tables, which are opened for the first part and kept."""
    options = request.options
    part = blanks.filled_down(part, request) if options.fill_down else part
    products = [] if options.items is None else [options.items]
    for number, source in enumerate([*options.join, *products]):
        if number == len(joins):
            joins.append(Join(source, part, request, is_product=number == len(options.join)))
        part = joins[number].onto(part)
    return part


def encode(
    table: Table, part: Part, choice: Choice, request: ColumnRequest, threads: int
) -> Database:
    """The table's numbers are settled already, and `part` is its first."""
    options = request.options
    if "time" in table:
        _settle_times(table, choice, request)
    joins = {
        role: part.joined.get(place_of(table[role].header, part.headers) or 0)
        for role in table.columns
    }
    for role in filter(joins.get, joins.keys() & {*FORMATTED_ROLES}):
        table.columns[role] = [each.only(slice(None)) for each in table.columns[role]]
    if choice.has_day and not request.has_steps:
        table.columns["basket"] = [*table.columns.get("basket", []), day_column(table["time"])]
    elif not request.has_steps and is_in_doubt(table, choice):
        settle_baskets(table, choice)
    table.columns.pop("store", None)
    blanks.share_within_baskets(table, part, request)
    if {"item", "name"} <= choice.recognised and table.has_blanks("item"):
        table.columns["item"] = [blanks.or_else(table["item"], table["name"])]
    of_products = {role for role, join in joins.items() if join and join.is_product}
    if "utility" in table and "utility" not in of_products:
        checks.refuse_order_totals(table, is_joined=bool(joins["utility"]))
    if request.has_steps:
        table.columns.pop("basket", None)
    counts = choice.counts
    factors = [] if counts else ["utility"] if "utility" in table else ["quantity", "price", "cost"]
    essential = {*request.needs, *factors, *request.named.keys() & {"group"}} - of_products
    table.skip_blanks(strict := [role for role in table.columns if role in essential])
    _filter(table, options)
    for join in [each for each in part.joined.values() if each.is_product][:1]:
        _refuse_unlisted(table, join, of_products & {*factors})
    if "level" in table:
        table.skip({f"no {table['level'].header}": table["level"].is_blank()})
    checks.refuse_bad_ids(table, [*strict, "level", *filter(is_level, table.columns)])
    table.note_forms()
    amounts = line_values(table, options, _fate_of_returns(table, choice, options, counts), counts)
    if request.has_steps:
        return _sequences_of(table, amounts, options, threads)
    return _baskets_of(table, amounts, choice, request, threads)


def _settle_times(table: Table, choice: Choice, request: ColumnRequest) -> None:
    options = request.options
    times = with_times(
        table.columns["time"], choice.time_format or options.time_format, options.decimal
    )
    if [fold(each.header) for each in times] == ["date", "time"] and holds_dates(times[1]):
        del times[0]
    if "time" in choice.optional:  # A job that can do without it skips what is no time.
        times = [each._replace(values=each.values.set(is_unread(each), None)) for each in times]
    table.columns["time"] = times
    if choice.has_day and not request.has_steps and not holds_dates(times[0]):
        raise InputError(f"A basket's day needs dates, but {times[0].header!r} holds none.")


def _fate_of_returns(table: Table, choice: Choice, options: ReadOptions, counts: bool) -> str:
    """By default they are netted, if customers and times are known. None is counted as a sale."""
    if options.returns or not has_returns(table):
        return options.returns or "keep"
    if not {"customer", "time"} <= choice.headers.keys():
        return "drop" if counts else "keep"
    if unsure := [role for role in ("customer", "time") if role in choice.rivals]:
        raise choice.question(unsure)
    return "net"


def _filter(table: Table, options: ReadOptions) -> None:
    reasons: dict[str, Marks] = {}
    columns = {fold(each.header): each for each in table.columns.pop("where", [])}
    for name in dict.fromkeys(fold(each.column) for each in options.conditions):
        if name in columns:
            column = columns[name]
            reasons |= failing_where(
                column.header, labels.spellings_of(column), column.codes, options
            )
        else:
            assert name in CALENDAR_PARTS
            moments, codes = read_times(table.columns["time"])
            groups = calendar_groups(moments.as_dates(codes.astype(np.int64), name), name)
            reasons |= failing_where(name, pl.Series(groups.names), groups.codes, options)
    for column in table.columns.pop("status", []):
        reasons |= void_lines(column.header, labels.spellings_of(column), column.codes)
    if options.since or options.until:
        reasons |= outside_dates(table["time"].header, *read_times(table.columns["time"]), options)
    if reasons:
        table.skip(reasons)


def _refuse_unlisted(table: Table, products: Joined, needed: set[str]) -> None:
    """Count the items that the product table lacks, and refuse them if it has to price them."""
    item = table["item"]
    unlisted = item.values.filter(products.find(item.values).is_null())
    table.unlisted = frozenset(labels.match_keys(as_text(unlisted), ignore_case=True))
    table.summary.unlisted_items = len(table.unlisted)
    for column in map(table.__getitem__, needed):
        if len(lacking := item.only(column.is_blank()).values.unique().sort()):
            shown = ", ".join(map(repr, as_text(lacking.head(_MISSING_LISTED))))
            raise InputError(
                f"{products.part.name} has no {column.header!r} for {len(lacking):,} of the items "
                f"sold: {shown}{', …' if len(lacking) > _MISSING_LISTED else '.'}"
            )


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
    numbers, tags = (
        labels.number_pairs(customers, ranks[codes]),
        _tags(table, "customer", customers),
    )
    line_of_step = labels.some_lines(numbers)
    first_steps = offsets_of(np.bincount(customers[line_of_step]))
    dates = times[codes[line_of_step]] if moments.scale is None else None
    steps = _grouped(table, options, amounts, numbers, threads)
    return replace(Sequences.of_steps(steps, first_steps, dates), tags=tags)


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
