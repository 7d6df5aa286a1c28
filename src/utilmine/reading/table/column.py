"""One column of a table, encoded chunk by chunk.

A column becomes a short list of values and four bytes a row. Trimming, number formats and the
like are then settled once a value rather than once a row, and for the column as a whole.
"""

from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl

from utilmine.data.runs import count_codes
from utilmine.errors import InputError
from utilmine.reading.formats.cells import (
    MIXED,
    as_ids,
    as_number_text,
    as_text,
    number_distinct,
    plain,
    trimmed,
)
from utilmine.reading.request import NUMBER_ROLES
from utilmine.runtime.jit import Codes, Ints, Marks

FORMATTED_ROLES = (*NUMBER_ROLES, "time")
_FEW_VALUES = 1 << 22
_part_numbers = count()


class AmbiguityError(InputError):
    """More rows of the same column might have settled it."""


def origin_of(file: str, trusts_points: bool) -> dict[str, pl.Expr]:
    """What the values from one part have in common. Errors name the `file`, if there is one."""
    part = pl.lit(next(_part_numbers), pl.Int64)
    return {
        "part": part,
        "file": pl.lit(file, pl.Categorical),
        "trusts_points": pl.lit(trusts_points),
    }


class Column(NamedTuple):
    """Row `i` holds `values[codes[i]]`. Values may repeat, and a blank one is null."""

    header: str
    values: pl.Series
    codes: Codes
    # For each value: the `row` and `origin_of` where it was first met; and later how it is read.
    about: pl.DataFrame

    def is_blank(self) -> Marks:
        if not self.values.has_nulls():
            return np.zeros(len(self.codes), bool)
        return self.values.is_null().to_numpy().take(self.codes)

    def header_values(self) -> Marks:
        """Which values spell the column's own header."""
        if self.values.dtype != pl.String:
            return np.zeros(len(self.values), bool)
        return self.values.str.to_lowercase().eq_missing(self.header.lower()).to_numpy()

    def only(self, rows: Marks | Ints | slice) -> "Column":
        """The column at those rows, without the values that they do not use."""
        codes = self.codes[rows]
        if (used := count_codes(codes, len(self.values)) > 0).all():
            return self._replace(codes=codes)
        return self._replace(
            values=self.values.filter(used),
            codes=(used.cumsum(dtype=np.uint32) - 1).take(codes),
            about=self.about.filter(used),
        )

    def with_blank_row(self) -> "Column":
        return self._replace(
            values=self.values.extend_constant(None, 1),
            codes=np.append(self.codes, np.uint32(len(self.values))),
            about=pl.concat([self.about, self.about.clear(1)]),
        )

    def refuse(self, is_bad: pl.Series, problem: str, error: type[InputError] = InputError) -> None:
        """Raise an error for the first row whose value is marked, if there is one."""
        if is_bad.any():
            code = int(self.codes[is_bad.fill_null(False).to_numpy()[self.codes].argmax()])
            row, file = self.about["row"][code], self.about["file"][code]
            where = f"Row {row:,}{f' of {file}' if file else ''}, column {self.header!r}"
            raise error(f"{where}: {str(self.values[code])[:60]!r} {problem}")


class ColumnBuilder:
    def __init__(self, header: str, role: str) -> None:
        self._header, self._role = header, role
        self._as_text = as_number_text if role in NUMBER_ROLES else as_text
        # One spelling of a number or a date may mean different things in two parts.
        self._has_format = role in FORMATTED_ROLES
        self._values: list[pl.Series] = []
        self._origins: list[pl.DataFrame] = []
        self._codes: list[Codes] = []
        # The numbers of values now, and of values and chunks after the last merging.
        self._count = self._merged_count = self._merged_chunks = 0

    def add(self, cells: pl.Series, rows: pl.Series, origin: dict[str, pl.Expr]) -> None:
        cells = plain(cells, self._header, is_essential=self._role in ("item", *NUMBER_ROLES))
        if cells.dtype == MIXED and self._role not in NUMBER_ROLES:
            cells = as_text(cells)
        firsts, codes = number_distinct(cells)
        values = cells.gather(firsts)
        values = self._as_text(values) if values.dtype == MIXED else values
        is_id = not self._has_format and self._role != "name"
        self._values.append(as_ids(values) if is_id else trimmed(values))
        self._origins.append(
            rows.gather(firsts).cast(pl.Int64).to_frame("row").with_columns(**origin)
        )
        codes += self._count
        self._codes.append(codes)
        self._count += len(firsts)
        if self._count > 2 * max(self._merged_count, _FEW_VALUES):
            self._merge_values()

    def build(self) -> Column:
        if len(self._values) > 1 and self._count <= _FEW_VALUES:
            self._merge_values()
        codes, self._codes = np.concatenate(self._codes), []
        return Column(self._header, self._joined_values(), codes, pl.concat(self._origins))

    def _joined_values(self) -> pl.Series:
        parts = self._values
        types = {part.dtype for part in parts if part.null_count() < len(part)} or {parts[0].dtype}
        if len(types) > 1 and not all(dtype.is_integer() for dtype in types):
            return pl.concat(map(self._as_text, parts), rechunk=True)
        dtype = types.pop() if len(types) == 1 else pl.Int128()
        return pl.concat((part.cast(dtype, strict=False) for part in parts), rechunk=True)

    def _merge_values(self) -> None:
        """In unsorted input every chunk repeats the same ids, which would outgrow the codes."""
        values, origins = self._joined_values(), pl.concat(self._origins)
        is_by_part = self._has_format and origins["part"][0] != origins["part"][-1]
        keys = origins.select("part", value=values).to_struct() if is_by_part else values
        firsts, merged = number_distinct(keys)
        self._values, self._origins = [values.gather(firsts)], [origins[firsts]]
        # Values that were merged before keep their numbers, unless they have become text since.
        is_stable = (merged[: self._merged_count] == np.arange(self._merged_count)).all()
        for codes in self._codes[self._merged_chunks if is_stable else 0 :]:
            merged.take(codes, out=codes)
        self._count = self._merged_count = len(firsts)
        self._merged_chunks = len(self._codes)
