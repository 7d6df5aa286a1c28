"""Which lines count, and in which basket."""

import numpy as np
import polars as pl

from utilmine.data.calendar import calendar_groups
from utilmine.errors import InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading.formats.cells import as_text
from utilmine.reading.formats.part import Joined, Part
from utilmine.reading.request import ColumnRequest, fold, is_level, place_of
from utilmine.reading.table import blanks, checks, labels
from utilmine.reading.table.choice import Choice
from utilmine.reading.table.column import FORMATTED_ROLES
from utilmine.reading.table.filters import failing_where, outside_dates, void_lines
from utilmine.reading.table.recognise.baskets import check_all_baskets, day_column, is_in_doubt
from utilmine.reading.table.table import Table
from utilmine.reading.table.times import holds_dates, is_unread, read_times, with_times
from utilmine.runtime.jit import Marks

_MISSING_LISTED = 5


def clean(table: Table, part: Part, choice: Choice, request: ColumnRequest) -> None:
    """Settle times and baskets, fill blanks, and leave only the lines that the job is about."""
    if "time" in table:
        _settle_times(table, choice, request)
    places = {role: place_of(table[role].header, part.headers) for role in table.columns}
    joins = {
        role: part.joined[n] for role, n in places.items() if n is not None and n in part.joined
    }
    for role in joins.keys() & {*FORMATTED_ROLES}:  # Their other rows have settled the format.
        table.columns[role] = [each.only(slice(None)) for each in table.columns[role]]
    if not request.has_steps:
        _settle_baskets(table, choice)
    blanks.share_within_baskets(table, part, request)
    if {"item", "name"} <= choice.recognised and table.has_blanks("item"):
        table.columns["item"] = [blanks.or_else(table["item"], table["name"])]
    of_products = {role for role, join in joins.items() if join.is_product}
    # A column of the lines that is called utility is taken at its word.
    is_meant = "utility" in table and fold(table["utility"].header) == "utility"
    if "utility" in table.columns.keys() - of_products and ("utility" in joins or not is_meant):
        checks.refuse_order_totals(table, is_joined="utility" in joins)
    if request.has_steps:
        table.columns.pop("basket", None)
    factors = ["utility"] if "utility" in table else ["quantity", "price", "cost"]
    needed = [*request.needs, *([] if choice.counts else factors)]
    needed += request.named.keys() & {"group"}
    strict = [role for role in dict.fromkeys(needed) if role in table and role not in of_products]
    table.skip_blanks(strict)
    _filter(table, request.options)
    if products := [each for each in part.joined.values() if each.is_product]:
        _refuse_unlisted(table, products[0], of_products & {*factors})
    if "level" in table:
        table.skip({f"no {table['level'].header}": table["level"].is_blank()})
    checks.refuse_bad_ids(table, [*strict, "level", *filter(is_level, table.columns)])
    table.note_forms()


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


def _settle_baskets(table: Table, choice: Choice) -> None:
    if choice.has_day:
        if not holds_dates(times := table["time"]):
            raise InputError(f"A basket's day needs dates, but {times.header!r} holds none.")
        table.columns["basket"] = [*table.columns.get("basket", []), day_column(times)]
    elif is_in_doubt(table, choice) and checks.rounded_ids(table["basket"].values) is None:
        check_all_baskets(table, choice)
    table.columns.pop("store", None)


def _filter(table: Table, options: ReadOptions) -> None:
    reasons: dict[str, Marks] = {}
    columns = {fold(each.header): each for each in table.columns.pop("where", [])}
    for name in dict.fromkeys(fold(each.column) for each in options.conditions):
        if name in columns:
            column = columns[name]
            reasons |= failing_where(
                column.header, labels.spellings_of(column), column.codes, options
            )
        else:  # A part of the time, such as the weekday.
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
