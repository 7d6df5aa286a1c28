"""The columns of a table that a job uses, gathered from all its parts."""

import operator
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from utilmine import limits
from utilmine.data.runs import count_codes
from utilmine.data.summary import Summary
from utilmine.errors import InputError
from utilmine.reading.formats.part import ROW_NUMBERS, Joined, Part
from utilmine.reading.request import fold, place_of
from utilmine.reading.table.choice import Choice
from utilmine.reading.table.column import FORMATTED_ROLES, Column, ColumnBuilder, origin_of
from utilmine.runtime.jit import Marks
from utilmine.runtime.threads import run_all

_ROWS_FOR_THREADS = 20_000
_LACKING = -1  # The place of a column that a part lacks.
_Key = tuple[str, str]  # A role and one of its headers.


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
    unlisted: frozenset[str] = frozenset()  # The items that a product table lacks.
    forms: frozenset[tuple[str, object]] = frozenset()  # The decimal marks and date orders used.

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Column:
        return self.columns[role][0]

    def is_blank(self, role: str) -> Marks:
        return reduce(operator.or_, (column.is_blank() for column in self.columns[role]))

    def has_blanks(self, role: str) -> bool:
        return any(column.values.has_nulls() for column in self.columns[role])

    def note_forms(self) -> None:
        columns = [each for each in chain(*self.columns.values()) if "form" in each.about]
        pairs = (
            (c.header, form) for c in columns for form in {*c.about["form"].unique()} - {0, None}
        )
        self.forms = frozenset(pairs)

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
    parts: Iterable[Part], choice: Choice, roles: Collection[str], threads: int, names_parts: bool
) -> Table:
    """The chosen columns of those roles. Errors name the part if `names_parts`."""
    wanted = [(role, header) for role in roles for header in choice.headers[role]]
    summary, builders, joins = Summary("table"), dict[_Key, ColumnBuilder](), dict[_Key, Joined]()
    for part in parts:
        name, places = part.name if names_parts else "", dict[_Key, int]()
        try:
            for key in (keys := [*wanted]):
                role, header = key
                place = place_of(header, part.headers)
                if place is None and role not in choice.optional:
                    raise InputError(f"It lacks the column {header!r}, which earlier files have.")
                builders.setdefault(key, ColumnBuilder(part.headers[place or 0].strip(), role))
                if place is not None and place in part.joined:
                    joins[key] = part.joined[place]
                    keys.append(_key_of(joins[key], wanted))
                else:
                    places[key] = _LACKING if place is None else place
            summary.lines += _add_lines(part, name, places, builders, threads)
        except InputError as error:
            raise InputError(f"In {name}: {error}") if name else error from None
        limits.check_lines(summary.lines)
        summary.remarks += chain.from_iterable(part.notes)
    if not summary.lines:
        raise NoRowsError(summary)

    @cache
    def column(key: _Key) -> Column:
        if join := joins.get(key):
            return _looked_up(builders[key], key[0], join, column(_key_of(join, wanted)), summary)
        return builders[key].build()

    table = Table(
        {role: [column((role, h)) for h in choice.headers[role]] for role in roles}, summary
    )
    column.cache_clear()
    return table


def _key_of(join: Joined, wanted: list[_Key]) -> _Key:
    """The column that it is joined on, which is often read for a role of its own."""
    ids = [key for key in wanted if key[0] in ("item", "basket", "customer")]
    return next((key for key in ids if fold(key[1]) == fold(join.key)), ("key", join.key))


def _add_lines(
    part: Part,
    name: str,
    places: dict[_Key, int],
    builders: dict[_Key, ColumnBuilder],
    threads: int,
) -> int:
    origin, lines = origin_of(name, part.trusts_points), 0
    for chunk in part.chunks({*places.values()} - {_LACKING}):
        chunk = chunk.with_columns(pl.lit(None).alias(str(_LACKING)))
        adds = [
            partial(builders[key].add, chunk[str(n)], chunk[ROW_NUMBERS], origin)
            for key, n in places.items()
        ]
        run_all(operator.call, adds, threads if len(chunk) > _ROWS_FOR_THREADS else 1)
        limits.check_lines(lines := lines + len(chunk))
    return lines


def _looked_up(
    builder: ColumnBuilder, role: str, join: Joined, keys: Column, summary: Summary
) -> Column:
    """Another table's column, as a part of its own. All its rows help to settle a format."""
    if join.conflict and role != "name":
        raise InputError(join.conflict)
    builder.add(join.cells, join.rows, origin_of(join.part.name, join.part.trusts_points))
    places, name = join.find(keys.values), Path(join.part.name).name
    if places.has_nulls() and not join.is_product:
        if not places.count():
            raise InputError(f"No line's {join.key!r} is in {join.part.name}.")
        unmatched = count_codes(keys.codes, len(places)) @ places.is_null().to_numpy()
        summary.counts["line", f"without a match in {name}"] = int(unmatched)
    column, rows = builder.build().with_blank_row(), places.fill_null(len(join.cells)).to_numpy()
    column = (
        column._replace(codes=column.codes[rows]) if role in FORMATTED_ROLES else column.only(rows)
    )
    return column._replace(codes=column.codes.take(keys.codes))
