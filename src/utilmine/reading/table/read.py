"""Reading the parts of a table: choosing its columns, gathering them, and encoding them."""

import contextlib
import gc
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from utilmine.data.database import Database
from utilmine.data.summary import Summary
from utilmine.errors import InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading.formats.opening import explained, open_parts
from utilmine.reading.formats.part import Part
from utilmine.reading.request import BASKET_ROLES, ColumnRequest, fold
from utilmine.reading.shapes.lists import Shaping
from utilmine.reading.shapes.reshape import as_lines
from utilmine.reading.sources import Opened
from utilmine.reading.table import blanks, checks
from utilmine.reading.table.choice import Choice
from utilmine.reading.table.encode import encode
from utilmine.reading.table.joins import Join
from utilmine.reading.table.recognise.baskets import is_in_doubt
from utilmine.reading.table.recognise.roles import choose_columns
from utilmine.reading.table.table import Table, read_table
from utilmine.reading.table.values import has_returns, settle_numbers


@contextlib.contextmanager
def _without_collector() -> Iterator[None]:
    """JSON makes millions of objects and no garbage. Looking for some would double its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collector()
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
        spare = _spare_roles(choice, request) if reopen and not choice.wants_all else set()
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


def _spare_roles(choice: Choice, request: ColumnRequest) -> set[str]:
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
    """Rows of items and matrices have no headers that options could name."""
    if has_headers:
        own = {role for role, names in choice.headers.items() if [*map(fold, names)] == [role]}
        summary.recognised = frozenset(choice.recognised - (own - {"name", "status"}))
        summary.columns = choice.as_options()
    summary.remarks += choice.remarks
    if 1 < baskets == summary.lines - sum(summary.skipped.values()):
        summary.remarks.append("every basket has one line, so no items are bought together")
