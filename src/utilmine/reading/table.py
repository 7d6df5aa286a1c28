"""The columns of a table that a job uses, gathered from all its parts."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain

import numpy as np
import polars as pl

from utilmine import limits
from utilmine.data.summary import Summary
from utilmine.errors import InputError
from utilmine.reading.column import Column, ColumnBuilder
from utilmine.reading.frames import ROW_NUMBERS, Part
from utilmine.reading.roles import ColumnRequest
from utilmine.runtime.jit import Marks
from utilmine.runtime.threads import run_all

# An export may give these only on a basket's first line.
BASKET_FACTS = ("customer", "time", "group", "where")
_ROWS_FOR_THREADS = 20_000
_Builders = dict[tuple[str, int], ColumnBuilder]  # By role, and number within it.


class NoRowsError(InputError):
    def __init__(self, summary: Summary) -> None:
        super().__init__(summary)
        self.summary = summary

    def __str__(self) -> str:
        if not self.summary.lines:
            return "The table has a header but no rows."
        return f"No usable rows: {'; '.join(self.summary.notes())}."


@dataclass
class Table:
    """Columns by role. A basket, a time and `where` can have several."""

    columns: dict[str, list[Column]]
    summary: Summary
    labels: pl.DataFrame | None = None  # Once items are read: see `labels.count_labels`.
    unlisted: pl.Series | None = None  # The items that a product table lacks.

    keeps_time: bool = False  # Whether baskets are tagged with their time.

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Column:
        return self.columns[role][0]

    def is_blank(self, role: str) -> Marks:
        return reduce(operator.or_, (column.is_blank() for column in self.columns[role]))

    def skip_blanks(self, roles: list[str]) -> None:
        """Drop the rows that are blank in any of these roles, each counted under one reason."""
        blanks = {f"blank {c.header}": c.is_blank() for role in roles for c in self.columns[role]}
        reasons = {"empty": reduce(operator.and_, blanks.values())} | blanks
        # Joined files and paged exports repeat the header among the rows.
        columns = [column for role in roles for column in self.columns[role]]
        if all(column.header_values().any() for column in columns):
            repeats = [column.header_values()[column.codes] for column in columns]
            reasons["repeated header"] = np.logical_and.reduce(repeats)
        self.skip(reasons)

    def skip(self, reasons: dict[str, Marks]) -> Marks:
        """Drop and count the marked rows. Return which rows were kept."""
        is_kept = np.ones(len(next(iter(reasons.values()))), bool)
        for reason, applies in reasons.items():
            if applies.any() and (count := int(np.count_nonzero(applies & is_kept))):
                self.summary.skipped[reason] = self.summary.skipped.get(reason, 0) + count
                is_kept &= ~applies
        if not is_kept.any():
            raise NoRowsError(self.summary)
        if not is_kept.all():
            self.columns = {
                role: [column.only(is_kept) for column in columns]
                for role, columns in self.columns.items()
            }
        return is_kept


def read_table(
    parts: Iterable[Part], request: ColumnRequest, names_parts: bool, threads: int = 1
) -> Table:
    """Each part has its own header. Errors name the part if `names_parts`."""
    builders: _Builders = {}
    summary, trusts_points = Summary("table"), True
    # Sequences need their baskets only to fill blanks, so those are encoded only if there are any.
    postponed: list[Callable[[], None]] | None = [] if request.has_steps else None
    for part in parts:
        name = part.name if names_parts else ""
        try:
            summary.lines += _add_part(part, request, builders, name, postponed, threads)
        except InputError as error:
            raise InputError(f"In {name}: {error}") if name else error from None
        limits.check_lines(summary.lines)
        trusts_points &= part.trusts_points
        summary.remarks += chain.from_iterable(part.notes)
    if not summary.lines:
        raise NoRowsError(summary)
    table = Table({}, summary)
    for role, number in sorted(builders, key=lambda key: bool(postponed) and key[0] == "basket"):
        if role == "basket" and postponed is not None:
            shared = (table.columns.get(each, []) for each in BASKET_FACTS)
            if not any(column.values.has_nulls() for column in chain.from_iterable(shared)):
                break
            while postponed:
                postponed.pop(0)()
            postponed = None
        table.columns.setdefault(role, []).append(builders[role, number].build(trusts_points))
    return table


def _add_part(
    part: Part,
    request: ColumnRequest,
    builders: _Builders,
    name: str,
    postponed: list[Callable[[], None]] | None,
    threads: int,
) -> int:
    roles = replace(request, may_lack_values=part.may_lack_values).locate(part.headers)
    places = {(role, n): place for role in roles for n, place in enumerate(roles[role])}
    if builders and builders.keys() != places.keys():
        odd = ", ".join(sorted(role for role, _ in builders.keys() ^ places.keys()))
        raise InputError(f"It differs from the files before it in these columns: {odd}.")
    for (role, n), place in places.items():
        is_essential = role not in request.optional or role in request.named
        header = part.headers[place].strip()
        builders.setdefault((role, n), ColumnBuilder(header, role, is_essential))
    rows = 0
    for chunk in filter(len, part.read(sorted(set(places.values())))):
        numbers = chunk.get_column(ROW_NUMBERS, default=part.first_row + rows)
        adds: list[Callable[[], None]] = []
        for key, place in places.items():
            tasks = postponed if key[0] == "basket" and postponed is not None else adds
            tasks.append(partial(builders[key].add, chunk[str(place)], numbers, name))
        run_all(operator.call, adds, threads if len(chunk) > _ROWS_FOR_THREADS else 1)
        rows += len(chunk)
        limits.check_lines(rows)
    return rows
