"""The columns of a table that a job uses, gathered from all its parts."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial, reduce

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

_ROWS_FOR_THREADS = 20_000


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
    """Columns by role. Only a basket can have several."""

    columns: dict[str, list[Column]]
    summary: Summary
    labels: pl.DataFrame | None = None  # Once items are read: see `labels.count_labels`.
    unlisted: pl.Series | None = None  # The items that a product table lacks.

    keeps_time: bool = False  # Whether baskets are tagged with their time.

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Column:
        return self.columns[role][0]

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
                self.summary.skipped[reason] = count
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
    builders: dict[tuple[str, int], ColumnBuilder] = {}
    lines, trusts_points = 0, True
    for part in parts:
        lines += _add_part(part, request, builders, part.name * names_parts, threads)
        limits.check_lines(lines)
        trusts_points &= part.trusts_points
    if not lines:
        raise NoRowsError(Summary("table"))
    table = Table({}, Summary("table", lines=lines))
    for (role, _), builder in builders.items():
        table.columns.setdefault(role, []).append(builder.build(trusts_points))
    return table


def _add_part(
    part: Part,
    request: ColumnRequest,
    builders: dict[tuple[str, int], ColumnBuilder],
    name: str,
    threads: int,
) -> int:
    try:
        roles = request.locate(part.headers)
        places = {(role, n): place for role in roles for n, place in enumerate(roles[role])}
        if builders and builders.keys() != places.keys():
            odd = ", ".join(sorted(role for role, _ in builders.keys() ^ places.keys()))
            raise InputError(f"It differs from the files before it in these columns: {odd}.")
        for (role, n), place in places.items():
            is_essential = role not in request.optional or role in request.named
            builders.setdefault((role, n), ColumnBuilder(part.headers[place].strip(), is_essential))
        rows = 0
        for chunk in filter(len, part.read(sorted(set(places.values())))):
            numbers = chunk.get_column(ROW_NUMBERS, default=part.first_row + rows)
            adds = (
                partial(builders[key].add, chunk[str(place)], numbers, name)
                for key, place in places.items()
            )
            run_all(operator.call, adds, threads if len(chunk) > _ROWS_FOR_THREADS else 1)
            rows += len(chunk)
            limits.check_lines(rows)
    except InputError as error:
        raise InputError(f"In {name}: {error}" if name else error) from None
    return rows
