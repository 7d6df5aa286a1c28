"""One column of a table, encoded chunk by chunk.

A column becomes a short list of values and four bytes a row. Trimming, number formats and the
like are then settled once a value rather than once a row, and for the column as a whole.
"""

from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl

from utilmine.errors import InputError
from utilmine.reading.cells import MIXED, as_ids, as_number_text, as_text, plain, trimmed
from utilmine.reading.roles import NUMBER_ROLES
from utilmine.runtime.jit import Codes, Ints, Marks, kernel, prefetch

_FEW_VALUES = 1 << 22


class AmbiguityError(InputError):
    """More rows of the same column might have settled it."""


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

    def with_blank_row(self) -> "Column":
        return self._replace(
            values=self.values.extend_constant(None, 1),
            codes=np.append(self.codes, np.uint32(len(self.values))),
            origins=pl.concat([self.origins, self.origins.clear(1)]),
        )

    def refuse(self, is_bad: pl.Series, problem: str, error: type[InputError] = InputError) -> None:
        """Raise an error for the first row whose value is marked, if there is one."""
        if is_bad.any():
            code = int(self.codes[is_bad.fill_null(False).to_numpy()[self.codes].argmax()])
            (row, file), text = self.origins.row(code), str(self.values[code])[:60]
            where = f"Row {row:,}{f' of {file}' if file else ''}, column {self.header!r}"
            raise error(f"{where}: {text!r} {problem}")


class ColumnBuilder:
    def __init__(self, header: str, role: str, is_essential: bool) -> None:
        self._header, self._role, self._is_essential = header, role, is_essential
        self._as_text = as_number_text if role in NUMBER_ROLES else as_text
        self._values: list[pl.Series] = []
        self._origins: list[pl.DataFrame] = []
        self._codes: list[Codes] = []
        # The numbers of values now, and of values and chunks after the last merging.
        self._count = self._merged_count = self._merged_chunks = 0

    def add(self, cells: pl.Series, rows: pl.Series | int, file: str) -> None:
        """`rows` are the numbers that the user knows the cells by, or the first of a run."""
        cells = plain(cells, self._header, self._is_essential)
        if cells.dtype == MIXED and self._role not in NUMBER_ROLES:
            cells = as_text(cells)
        firsts, codes = number_distinct(cells)
        numbers = pl.Series(firsts + rows) if isinstance(rows, int) else rows.gather(firsts)
        values = cells.gather(firsts)
        values = self._as_text(values) if values.dtype == MIXED else values
        is_id = self._role not in (*NUMBER_ROLES, "time", "name")
        self._values.append(as_ids(values) if is_id else trimmed(values))
        self._origins.append(
            numbers.cast(pl.Int64).to_frame("row").with_columns(file=pl.lit(file, pl.Categorical))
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
        parts = self._values
        types = {part.dtype for part in parts if part.null_count() < len(part)} or {parts[0].dtype}
        if len(types) > 1 and not all(dtype.is_integer() for dtype in types):
            return pl.concat(map(self._as_text, parts), rechunk=True)
        dtype = types.pop() if len(types) == 1 else pl.Int128()
        return pl.concat((part.cast(dtype, strict=False) for part in parts), rechunk=True)

    def _merge_values(self) -> None:
        """In unsorted input every chunk repeats the same ids, which would outgrow the codes."""
        firsts, merged = number_distinct(values := self._joined_values())
        self._values = [values.gather(firsts)]
        self._origins = [pl.concat(self._origins)[firsts]]
        # Values that were merged before keep their numbers, unless they have become text since.
        is_stable = (merged[: self._merged_count] == np.arange(self._merged_count)).all()
        for codes in self._codes[self._merged_chunks if is_stable else 0 :]:
            merged.take(codes, out=codes)
        self._count = self._merged_count = len(firsts)
        self._merged_chunks = len(self._codes)


def number_distinct(cells: pl.Series) -> tuple[Codes, Codes]:
    """The place where each value first appears, ascending; and each cell's number among those.

    This is several times faster than grouping and joining.
    """
    if cells.dtype in (pl.Int32, pl.Int64) and not cells.has_nulls() and cells.is_sorted():
        numbers, is_new = cells.to_numpy(), np.ones(len(cells), bool)
        np.not_equal(numbers[1:], numbers[:-1], out=is_new[1:])
        return np.flatnonzero(is_new).astype(np.uint32), is_new.cumsum(dtype=np.uint32) - 1
    for seed in count():
        slots = np.zeros(2 << len(cells).bit_length(), np.uint32)
        firsts, codes = (np.empty(len(cells), np.uint32) for _ in range(2))
        hashes = cells.hash(seed).to_numpy(writable=True).view(np.int64)
        firsts = firsts[: _number_hashes(hashes, slots, firsts, codes)].copy()
        if cells.gather(firsts).gather(codes).equals(cells):  # Or else two hashes collided.
            break
    return firsts, codes


@kernel
def _number_hashes(hashes: Ints, slots: Codes, firsts: Codes, codes: Codes) -> int:
    """A slot holds a number plus 1. The distinct hashes move to the front as they are met."""
    distinct, mask, last, code = 0, len(slots) - 1, 0, 0
    for row in range(len(hashes)):
        prefetch(slots, hashes[min(row + 16, len(hashes) - 1)] & mask)
        if hashes[row] != last or not row:
            last = hashes[row]
            slot = last & mask
            while slots[slot] and hashes[slots[slot] - 1] != last:
                slot = (slot + 1) & mask
            if not slots[slot]:
                hashes[distinct], firsts[distinct], slots[slot] = last, row, distinct + 1
                distinct += 1
            code = slots[slot] - 1
        codes[row] = code
    return distinct
