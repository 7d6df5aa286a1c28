"""One column of a table, encoded chunk by chunk.

A column becomes a short list of values and four bytes a row. Trimming, number formats and the
like are then settled once a value rather than once a row, and for the column as a whole.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from utilmine.errors import InputError
from utilmine.reading.distinct import number_distinct
from utilmine.runtime.jit import Codes, Ints, Marks

_FEW_VALUES = 1 << 22
# Fixed-width exports pad with NUL, and joined files leave byte-order marks inside.
_PADDING = " \t\r\n\x00\u00a0\u202f\u3000\ufeff"


class Column(NamedTuple):
    """Row `i` holds `values[codes[i]]`. Values may repeat, and a blank one is null."""

    header: str
    values: pl.Series
    codes: Codes
    origins: pl.DataFrame  # The `row` and `file` in which each value was first met.
    trusts_points: bool  # Whether 1.250 is a decimal unless the column shows otherwise.
    forms: set[str]  # Once it is read: the decimal marks or date orders that fit, if any matter.

    def is_blank(self) -> Marks:
        if not self.values.has_nulls():
            return np.zeros(len(self.codes), bool)
        return self.values.is_null().to_numpy()[self.codes]

    def header_values(self) -> Marks:
        """Which values spell the column's own header."""
        if self.values.dtype != pl.String:
            return np.zeros(len(self.values), bool)
        return self.values.str.to_lowercase().eq_missing(self.header.lower()).to_numpy()

    def only(self, rows: Marks | Ints) -> "Column":
        """The column at those rows, without the values that they do not use."""
        codes = self.codes[rows]
        used = np.zeros(len(self.values), bool)
        used[codes] = True
        return self._replace(
            values=self.values.filter(used),
            codes=(used.cumsum(dtype=np.uint32) - 1)[codes],
            origins=self.origins.filter(used),
        )

    def refuse(self, is_bad: pl.Series, problem: str) -> None:
        """Raise an error for the first row whose value is marked, if there is one."""
        if is_bad.any():
            code = int(self.codes[is_bad.fill_null(False).to_numpy()[self.codes].argmax()])
            (row, file), text = self.origins.row(code), str(self.values[code])[:60]
            where = f"Row {row:,}{f' of {file}' if file else ''}, column {self.header!r}"
            raise InputError(f"{where}: {text!r} {problem}")


class ColumnBuilder:
    def __init__(self, header: str, is_essential: bool) -> None:
        self._header, self._is_essential = header, is_essential
        self._values: list[pl.Series] = []
        self._origins: list[pl.DataFrame] = []
        self._codes: list[Codes] = []
        # The numbers of values now, and of values and chunks after the last merging.
        self._count = self._merged_count = self._merged_chunks = 0

    def add(self, cells: pl.Series, rows: pl.Series | int, file: str) -> None:
        """`rows` are the numbers that the user knows the cells by, or the first of a run."""
        firsts, codes = number_distinct(cells := plain(cells, self._header, self._is_essential))
        numbers = pl.Series(firsts + rows) if isinstance(rows, int) else rows.gather(firsts)
        self._values.append(trimmed(cells.gather(firsts)))
        self._origins.append(
            numbers.to_frame("row").with_columns(file=pl.lit(file, pl.Categorical))
        )
        codes += self._count
        self._codes.append(codes)
        self._count += len(firsts)
        if self._count > 2 * max(self._merged_count, _FEW_VALUES):
            self._merge_values()

    def build(self, trusts_points: bool) -> Column:
        if len(self._values) > 1 and self._count <= _FEW_VALUES:
            self._merge_values()
        codes, self._codes = np.concatenate(self._codes), []
        origins = pl.concat(self._origins)
        return Column(self._header, self._joined_values(), codes, origins, trusts_points, set())

    def _joined_values(self) -> pl.Series:
        is_mixed = len({part.dtype for part in self._values}) > 1
        return pl.concat(map(as_text, self._values) if is_mixed else self._values, rechunk=True)

    def _merge_values(self) -> None:
        """In unsorted input every chunk repeats the same ids, which would outgrow the codes."""
        firsts, merged = number_distinct(values := self._joined_values())
        self._values = [values.gather(firsts)]
        self._origins = [pl.concat(self._origins)[firsts]]
        # Values that were merged before keep their numbers, unless they have become text since.
        is_stable = (merged[: self._merged_count] == np.arange(self._merged_count)).all()
        for codes in self._codes[self._merged_chunks * is_stable :]:
            merged.take(codes, out=codes)
        self._count = self._merged_count = len(firsts)
        self._merged_chunks = len(self._codes)


def plain(cells: pl.Series, header: str, is_essential: bool) -> pl.Series:
    """Text, numbers or times. A column that the job can do without is blank if it is none."""
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        if is_essential:
            raise InputError(f"Column {header!r} holds {cells.dtype}. Give one plain value a row.")
        return pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    is_text = cells.dtype in (pl.Categorical, pl.Enum, pl.Binary, pl.Null)
    return cells.cast(pl.String) if is_text else cells


def as_text(values: pl.Series) -> pl.Series:
    """Ids as text. pandas turns whole numbers into floats when one is missing: undo that."""
    text = values.cast(pl.String)
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def trimmed(values: pl.Series) -> pl.Series:
    """Without outer spaces, and null where blank."""
    if values.dtype == pl.String:
        return values.str.strip_chars(_PADDING).replace("", None)
    return values.fill_nan(None) if values.dtype.is_float() else values
