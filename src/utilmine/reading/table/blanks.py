"""Filling in what an export states only once for each order."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from utilmine.data.summary import counted
from utilmine.errors import InputError
from utilmine.reading.formats.cells import as_ids, as_text, concatenated, plain
from utilmine.reading.formats.part import Part
from utilmine.reading.request import BASKET_ROLES, NUMBER_ROLES, ColumnRequest, fold
from utilmine.reading.table.column import Column
from utilmine.reading.table.labels import dense_ranks, number_groups, spellings_of
from utilmine.reading.table.table import Table
from utilmine.reading.words import TOTAL
from utilmine.runtime.jit import Codes, Marks

_BY_CHANCE = 4  # A line's flag may fall on this many first lines, and on no others.


def filled_down(part: Part, request: ColumnRequest) -> Part:
    """A blank id takes the one above. Sequences without baskets fill customers and times."""
    ids = request.likely("basket", part.headers)
    if request.has_steps and not ids:
        ids = [n for role in ("customer", "time") for n in request.likely(role, part.headers)]
    items, remarks = request.likely("item", part.headers), list[str]()

    def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
        above: dict[int, pl.Series] = {}
        for chunk in part.chunks([*places, *ids, *items], peek):
            names = (as_text(plain(chunk[str(place)], "item", False)) for place in items)
            is_total = next((each.str.contains(TOTAL).fill_null(False) for each in names), None)
            for place in ids:
                cells = as_ids(plain(chunk[str(place)], part.headers[place]))
                filled = concatenated([above.get(place, cells.clear(1)), cells])
                filled = (filled if filled.dtype == cells.dtype else as_text(filled)).forward_fill()
                above[place], filled = filled[-1:], filled[1:]
                if is_total is not None:
                    filled = filled.set(is_total & cells.is_null(), None)
                if filled.null_count() < cells.null_count():
                    remarks.append(f"blanks in {part.headers[place]!r} filled from above")
                chunk = chunk.with_columns(filled.alias(str(place)))
            yield chunk

    return part._replace(read=read).noting(remarks)


def or_else(ids: Column, names: Column) -> Column:
    """A line without an id goes by its name."""
    codes = np.where(ids.is_blank(), names.codes + len(ids.values), ids.codes)
    values = pl.concat([as_text(ids.values), as_text(names.values)])
    return Column(ids.header, values, codes, pl.concat([ids.about, names.about])).only(slice(None))


def refuse_first_line_ids(table: Table, request: ColumnRequest) -> None:
    """If no id is on two lines, the lines without one may well belong to the id above them."""
    role, options = "basket" if "basket" in table else "customer", request.options
    if not table.has_blanks(role) or not table.has_blanks(request.row_role):
        return
    # A line that a join left blank, or that `where` is to skip, is accounted for.
    skipped = {fold(c.column) for c in options.conditions if not c.is_equal and not c.value}
    if fold(table[role].header) in skipped or (options.join and role == "customer"):
        return
    has_id, items = ~table.is_blank(role), table["item"]
    is_orphan = ~has_id & np.logical_or.accumulate(has_id)
    is_orphan &= ~spellings_of(items).str.contains(TOTAL).fill_null(True).to_numpy()[items.codes]
    for other in table.columns.keys() & {*NUMBER_ROLES[:3]}:
        is_orphan &= ~table.is_blank(other)
    columns = table.columns[role]
    if role == "customer":  # An unknown customer's purchases have times of their own.
        columns, times = [*columns, *table.columns["time"]], number_groups(table.columns["time"])
        is_own_time = ~table.is_blank("time") & (times != np.roll(times, 1))
        if np.count_nonzero(is_orphan & is_own_time) >= np.count_nonzero(is_orphan) / 2:
            return
    if is_orphan.any() and np.bincount(number_groups(columns)[has_id]).max() == 1:
        raise InputError(
            f"{columns[0].header!r} is blank on {counted(int(is_orphan.sum()), 'line')} with "
            "items, and no id is on two lines. If it is only on an order's first line, use "
            "`fill_down=True`. If another column names each line's order, give it as `basket`. "
            f'To skip those lines, use `where="{columns[0].header}!="`.'
        )


def share_within_baskets(table: Table, part: Part, request: ColumnRequest) -> None:
    """A blank customer, time or group takes its basket's value, if the basket has just one."""
    roles = [role for role in BASKET_ROLES[1:] if role in table and table.has_blanks(role)]
    if not roles or "basket" not in table:
        return
    baskets, has_basket = number_groups(table.columns["basket"]), ~table.is_blank("basket")
    for role, number in [(r, n) for r in roles for n in range(len(table.columns[r]))]:
        column = table.columns[role][number]
        is_given = has_basket & ~column.is_blank()
        if role in ("where", "status") and not _is_about_orders(
            column, is_given, baskets, has_basket, part, request
        ):
            continue
        ranks = dense_ranks(column.values)[column.codes[is_given]].astype(np.int64)
        lowest, highest = np.full((2, int(baskets.max()) + 1), [[len(column.values)], [-1]])
        np.minimum.at(lowest, baskets[is_given], ranks)
        np.maximum.at(highest, baskets[is_given], ranks)
        takes = has_basket & ~is_given & (lowest == highest)[baskets]
        if takes.any():
            source = np.zeros(len(lowest), np.int64)
            source[baskets[is_given]] = np.flatnonzero(is_given)
            lines = np.where(takes, source[baskets], np.arange(len(baskets)))
            table.columns[role][number] = column.only(lines)
            # A customer or time that only serves a check is not worth a note.
            if role not in ("customer", "time") or role in (*request.needs, *request.uses):
                fate = f"given the basket's {column.header!r}"
                table.summary.counts["line", fate] = int(np.count_nonzero(takes))


def _is_about_orders(
    column: Column,
    is_given: Marks,
    baskets: Codes,
    has_basket: Marks,
    part: Part,
    request: ColumnRequest,
) -> bool:
    """Whether it is only on first lines, in a table that has some column on all and only those."""
    is_first, options = np.zeros(len(baskets), bool), request.options
    is_first[np.unique(baskets, return_index=True)[1]] = True
    is_first &= has_basket
    at_stake = np.count_nonzero(np.bincount(baskets)[baskets[is_given]] > 1)
    if not at_stake or (is_given & ~is_first).any() or options.layout == "lines":
        return False
    if options.fill_down or (is_given == is_first).all():
        return True
    for cells in part.sample(range(len(part.headers))):
        is_filled = as_ids(plain(cells, "", is_essential=False)).is_not_null().to_numpy()
        if not is_filled.all() and (is_filled == is_first[: len(is_filled)]).all():
            return True
    if at_stake > _BY_CHANCE:
        raise InputError(
            f"{column.header!r} is filled only on some baskets' first lines. If it is about the "
            'whole basket, use `fill_down=True`; if just about that line, `layout="lines"`.'
        )
    return False
