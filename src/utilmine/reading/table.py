"""A table's columns, encoded chunk by chunk.

Each column becomes a short list of values and four bytes a row. Trimming, number formats and
the like are then settled once a value rather than once a row, and for the column as a whole.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from utilmine.data.summary import Summary
from utilmine.errors import InputError
from utilmine.kernels import Codes, Ints
from utilmine.reading.columns import ColumnRequest
from utilmine.reading.delimited import read_delimited
from utilmine.reading.frames import Typed, open_typed
from utilmine.reading.headers import find_header
from utilmine.reading.sources import Frame, Parquet, Text

# Fixed-width exports pad with NUL, and joined files leave byte-order marks inside.
_PADDING = " \t\r\n\x00\u00a0\u202f\u3000\ufeff"


class Column(NamedTuple):
    """Row `i` holds `values[codes[i]]`. Values may repeat, and a blank one is null."""

    header: str
    values: pl.Series
    codes: Codes

    def is_blank(self) -> NDArray[np.bool_]:
        return self.values.is_null().to_numpy()[self.codes]

    def only(self, rows: NDArray[np.bool_] | Ints) -> "Column":
        """The column at those rows, without the values that they do not use."""
        codes = self.codes[rows]
        used = np.zeros(len(self.values), bool)
        used[codes] = True
        return Column(self.header, self.values.filter(used), (used.cumsum(dtype="u4") - 1)[codes])


@dataclass
class Table:
    """The columns in use, by role."""

    columns: dict[str, list[Column]]
    summary: Summary
    separator: str | None
    first_row: int  # The number that the user knows the first row by.
    kept_rows: Ints | None = None

    def skip_blanks(self, roles: list[str]) -> None:
        """Drop and count the rows that are blank in any of these roles."""
        blanks = {
            column.header: column.is_blank() for role in roles for column in self.columns[role]
        }
        is_empty = np.logical_and.reduce(list(blanks.values()))
        reasons = {"empty": is_empty} | {f"blank {header}": b for header, b in blanks.items()}
        for reason, is_skipped in _first_reasons(reasons):
            self.summary.skipped[reason] = int(is_skipped.sum())
        is_kept = ~np.logical_or.reduce(list(blanks.values()))
        if not is_kept.any():
            raise InputError(f"No usable rows: {'; '.join(self.summary.notes())}.")
        if not is_kept.all():
            self.kept_rows = np.flatnonzero(is_kept)
            self.columns = {
                role: [column.only(is_kept) for column in columns]
                for role, columns in self.columns.items()
            }

    def refuse(self, column: Column, is_bad: pl.Series, problem: str) -> None:
        """Raise an error for the first row whose value is marked, if there is one."""
        if is_bad.any():
            row = int(is_bad.fill_null(False).to_numpy()[column.codes].argmax())
            text = str(column.values[int(column.codes[row])])[:60]
            number = self.first_row + (row if self.kept_rows is None else self.kept_rows[row])
            raise InputError(f"Row {number:,}, column {column.header!r}: {text!r} {problem}")


def _first_reasons(
    reasons: dict[str, NDArray[np.bool_]],
) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Each row under only the first reason that applies to it."""
    is_taken = np.zeros((), bool)
    for reason, applies in reasons.items():
        if (is_new := applies & ~is_taken).any():
            yield reason, is_new
            is_taken = is_taken | is_new


def read_table(source: Text | Parquet | Frame, request: ColumnRequest) -> Table:
    summary = Summary("table", () if isinstance(source, Frame) else (source.path,))
    try:
        if isinstance(source, Text):
            header = find_header(source.first_lines(), request)
            headers, read = Typed(header.names, partial(read_delimited, source, header))
            table = Table({}, summary, header.separator, first_row=header.line + 2)
        else:
            headers, read = open_typed(source)
            table = Table({}, summary, None, first_row=1)
        roles = request.locate(headers)
        places = sorted({place for places in roles.values() for place in places})
        dispensable = roles.keys() & set(request.optional) - request.named.keys()
        essential = {place for role in roles.keys() - dispensable for place in roles[role]}
        columns = _encode(
            read(places), {place: headers[place].strip() for place in places}, essential
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(f"Cannot read the table: {str(error).splitlines()[0]}") from None
    table.columns = {role: [columns[place] for place in places] for role, places in roles.items()}
    summary.lines = len(columns[places[0]].codes)
    return table


def _encode(
    chunks: Iterator[pl.DataFrame], headers: dict[int, str], essential: set[int]
) -> dict[int, Column]:
    values: dict[int, list[pl.Series]] = {place: [] for place in headers}
    codes: dict[int, list[Codes]] = {place: [] for place in headers}
    for chunk in filter(len, chunks):
        for place, header in headers.items():
            column = _plain(chunk[str(place)], header, place in essential).to_frame("value")
            distinct = column.unique().with_row_index("code", sum(map(len, values[place])))
            joined = column.join(distinct, "value", "left", nulls_equal=True, maintain_order="left")
            values[place].append(_blank_to_null(distinct["value"]))
            codes[place].append(joined["code"].to_numpy())
    if not all(codes.values()):
        raise InputError("The table has a header but no rows.")
    return {
        place: Column(header, pl.concat(values[place]), np.concatenate(codes.pop(place)))
        for place, header in headers.items()
    }


def _plain(column: pl.Series, header: str, is_essential: bool) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        if not is_essential:
            return pl.repeat(None, len(column), dtype=pl.String, eager=True)
        raise InputError(f"Column {header!r} holds {column.dtype}. Give one plain value a row.")
    is_text = column.dtype in (pl.Categorical, pl.Enum, pl.Binary, pl.Null)
    return column.cast(pl.String) if is_text else column


def _blank_to_null(values: pl.Series) -> pl.Series:
    if values.dtype == pl.String:
        return values.str.strip_chars(_PADDING).replace("", None)
    return values.fill_nan(None) if values.dtype.is_float() else values
