"""Which lines count: filling in what an export leaves blank, filtering, and refusing the unsure."""

import contextlib
import difflib
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl

from utilmine.data.database import Database
from utilmine.data.runs import count_codes
from utilmine.data.sequences import Sequences
from utilmine.data.summary import counted
from utilmine.errors import InputError, UsageError
from utilmine.options.reading import Condition, ReadOptions
from utilmine.reading.cells import as_ids, as_text, concatenated, plain
from utilmine.reading.column import Column
from utilmine.reading.frames import Part
from utilmine.reading.labels import dense_ranks, match_keys, number_groups, spellings_of
from utilmine.reading.numbers import read_decimals
from utilmine.reading.roles import NUMBER_ROLES, ColumnRequest, fold
from utilmine.reading.table import BASKET_FACTS, Table
from utilmine.reading.times import read_times
from utilmine.runtime.jit import Codes, Marks

_TOTAL = r"(?i)^\s*(grand |sub-?)?(total|totals|sum|summe|gesamt)\s*:?\s*$"
_ERROR_CELL = r"^#(ERROR!|N/A|REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!)$"
_JOINERS = ",;|"
_MANY = 0.3  # Of the lines. In real product names, separators are rarer.
_LISTED = 8


def filled_down(part: Part, request: ColumnRequest) -> Part:
    """A blank id takes the one above. Sequences without baskets fill customers and times."""
    ids = request.places_of("basket", part.headers)
    if request.has_steps and not ids:
        ids = [n for role in ("customer", "time") for n in request.places_of(role, part.headers)]
    items, remarks = request.places_of("item", part.headers), list[str]()

    def read(places: list[int]) -> Iterator[pl.DataFrame]:
        above: dict[int, pl.Series] = {}
        for chunk in filter(len, part.numbered([*places, *ids, *items])):
            names = (as_text(plain(chunk[str(place)], "item")) for place in items)
            is_total = next((each.str.contains(_TOTAL).fill_null(False) for each in names), None)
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


def refuse_first_line_ids(
    table: Table, strict: list[str], options: ReadOptions, has_steps: bool
) -> None:
    """If no id is on two lines, the lines without one may well belong to the id above them."""
    role = "basket" if "basket" in table else "customer"
    if not any(column.values.has_nulls() for column in table.columns[role]):
        return
    if has_steps and role == "basket" and not table["customer"].values.has_nulls():
        return
    # A line that a join left blank, or that `where` is to skip, is accounted for.
    skipped = {
        fold(each.column) for each in options.conditions if not each.is_equal and not each.value
    }
    if fold(table[role].header) in skipped or (options.join and role == "customer"):
        return
    has_id = ~table.is_blank(role)
    is_orphan = ~has_id & np.logical_or.accumulate(has_id)
    is_orphan &= (
        ~spellings_of(table["item"])
        .str.contains(_TOTAL)
        .fill_null(True)
        .to_numpy()[table["item"].codes]
    )
    for other in set(strict) & set(NUMBER_ROLES):
        is_orphan &= ~table.is_blank(other)
    columns = table.columns[role]
    if role == "customer":  # An unknown customer's purchases have times of their own.
        columns, times = [*columns, *table.columns["time"]], number_groups(table.columns["time"])
        is_own_time = ~table.is_blank("time") & (times != np.roll(times, 1))
        if np.count_nonzero(is_orphan & is_own_time) >= np.count_nonzero(is_orphan) / 2:
            return
    if is_orphan.any() and np.bincount(number_groups(columns)[has_id]).max() == 1:
        other_way = " If another column names each line's order, give it as `basket`."
        raise InputError(
            f"{columns[0].header!r} is blank on {counted(int(is_orphan.sum()), 'line')} with "
            "items, and no id is on two lines. If it is only on an order's first line, use "
            "`fill_down=True`."
            f'{other_way} To skip those lines, use `where="{columns[0].header}!="`.'
        )


def share_within_baskets(table: Table, roles: list[str], options: ReadOptions) -> None:
    """A blank customer, time or group takes its basket's value, if the basket has just one."""
    roles = [*roles, "customer", "time"] if options.returns == "net" else roles
    gaps = [
        (role, number)
        for role in BASKET_FACTS
        for number, column in enumerate(table.columns.get(role, []) if role in roles else [])
        if column.values.has_nulls()
    ]
    if not gaps or "basket" not in table:
        return
    baskets, has_basket = number_groups(table.columns["basket"]), ~table.is_blank("basket")
    for role, number in gaps:
        column = table.columns[role][number]
        is_given = has_basket & ~column.is_blank()
        # Otherwise it is a fact about lines, and blank means that the line has no such value.
        if role == "where" and not _are_first_lines(is_given, baskets):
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
            fate = f"given the basket's {column.header!r}"
            table.summary.counts["line", fate] = int(np.count_nonzero(takes))


def _are_first_lines(is_given: Marks, baskets: Codes) -> bool:
    is_first = np.zeros(len(baskets), bool)
    is_first[np.unique(baskets, return_index=True)[1]] = True
    return not (is_given & ~is_first).any()


def keep_wanted(table: Table, options: ReadOptions) -> None:
    """Apply `where`, `since` and `until`."""
    reasons = {}
    for column in table.columns.pop("where", []):
        conditions = [
            each for each in options.conditions if fold(each.column) == fold(column.header)
        ]
        reasons[f"`where` on {column.header}"] = ~_meets(column, conditions, options.case_sensitive)
    if not reasons and not options.since and not options.until:
        return
    # All the lines settle the decimal mark and the order of dates, as the few kept might not.
    with contextlib.suppress(InputError):
        read_decimals([table[role] for role in NUMBER_ROLES[:4] if role in table], options.decimal)
    if options.since or options.until:
        reasons |= _outside_dates(table.columns["time"], options)
    elif "time" in table and not table.is_blank("time").any():
        with contextlib.suppress(InputError):
            read_times(table.columns["time"], options)
    table.skip(reasons)


def _meets(column: Column, conditions: list[Condition], case_sensitive: bool) -> Marks:
    spellings = spellings_of(column).fill_null("")
    keys = match_keys(spellings, not case_sensitive)
    wanted = as_ids(pl.Series([each.value for each in conditions])).fill_null("")
    wanted = match_keys(wanted.str.normalize("NFC"), not case_sensitive)
    for condition, key in zip(conditions, wanted, strict=True):
        if not (keys == key).any() and (key or condition.is_equal):
            order = np.argsort(-count_codes(column.codes, len(keys)), kind="stable")
            known = spellings.gather(order[:10_000]).unique(maintain_order=True).to_list()
            near = difflib.get_close_matches(condition.value, known, 3)
            listed = ", ".join(map(repr, [*dict.fromkeys(near + known)][:_LISTED]))
            raise UsageError(
                f"No line has {condition.value!r} in column {column.header!r}, as `where` expects. "
                f"Its values include {listed}."
            )
    is_equal = pl.Series([each.is_equal for each in conditions])
    fits = ~keys.is_in(wanted.filter(~is_equal).to_list())
    if is_equal.any():
        fits &= keys.is_in(wanted.filter(is_equal).to_list())
    return fits.to_numpy()[column.codes]


def _outside_dates(columns: list[Column], options: ReadOptions) -> dict[str, Marks]:
    """A bound is on the local clock, unless it has a zone of its own."""
    bounds = {"since": options.since, "until": options.until}
    is_zoned = {
        name: bool(getattr(bound, "tzinfo", None)) for name, bound in bounds.items() if bound
    }
    times = {each: read_times(columns, options, local=not each) for each in {*is_zoned.values()}}
    reasons = {}
    for name, zoned in is_zoned.items():
        ranks, moments, are_dates = times[zoned]
        if not are_dates:
            raise UsageError(
                f"`{name}` needs dates, but column {columns[0].header!r} holds none. Numbers need "
                "a `time_format` such as %Y%m%d."
            )
        first, last = _microseconds(bounds[name])
        is_outside = moments < first if name == "since" else moments > last
        reasons["before `since`" if name == "since" else "after `until`"] = is_outside[ranks]
    return reasons


def _microseconds(bound: date | None) -> tuple[int, int]:
    """The first and the last that a date, or a moment, covers."""
    assert bound
    is_moment, tick = isinstance(bound, datetime), timedelta(microseconds=1)
    start = bound if isinstance(bound, datetime) else datetime(bound.year, bound.month, bound.day)
    first = (start.replace(tzinfo=start.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)) // tick
    return first, first if is_moment else first + timedelta(days=1) // tick - 1


def refuse_error_cells(table: Table, roles: list[str]) -> None:
    """As an id, an error would lump unrelated things together. As a name, it is just no name."""
    labels = ("basket", "customer", "group", "item", "level", "name")
    for role in [role for role in table.columns if role.split()[0] in labels]:
        for number, column in enumerate(table.columns[role]):
            if column.values.dtype != pl.String or not column.values.str.starts_with("#").any():
                continue
            is_error = column.values.str.contains(_ERROR_CELL).fill_null(False)
            if role in roles:
                column.refuse(is_error, "is a spreadsheet's error, not an id. Mend the cell.")
            table.columns[role][number] = column._replace(values=column.values.set(is_error, None))


def has_joined_items(labels: pl.DataFrame) -> str | None:
    """The separator that many of the lines' items hold, if there is one."""
    counts = {
        mark: labels["count"].filter(labels["spelling"].str.contains(mark, literal=True)).sum()
        for mark in _JOINERS
    }
    mark = max(counts, key=counts.__getitem__)
    return mark if counts[mark] > _MANY * int(labels["count"].sum()) else None


def refuse_joined_items(labels: pl.DataFrame, data: Database) -> None:
    """One line for every basket, and a separator in many items, suggest several items a cell."""
    groups = int(data.steps[-1]) if isinstance(data, Sequences) else len(data)
    is_one_each = 1 < groups == len(data.items) and not data.summary.merged_lines
    if not is_one_each or not (mark := has_joined_items(labels)):
        return
    cells = labels["spelling"].unique(maintain_order=True)
    joined = cells.filter(cells.str.contains(mark, literal=True))
    pieces = joined.str.split(mark).explode().str.strip_chars()
    # One item a step is usual, so there it takes an item that is also found alone.
    if not data.has_steps or pieces.is_in(cells.to_list()).any():
        raise InputError(
            f"Every basket has one line, and many items hold {mark!r}, such as "
            f"{joined.min()!r:.80}. "
            f'If those are several items, use `split="{mark}"`; if not, `split=""`.'
        )
