"""A table as the reader sees it, whatever its format."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from utilmine.errors import InputError
from utilmine.reading.formats.cells import MIXED, as_text, concatenated, plain
from utilmine.runtime.jit import Codes

CHUNK_ROWS = 1 << 21
SAMPLE_ROWS = 2000
ROW_NUMBERS = "row"  # The column with the number by which the user knows each row.
# Yields the columns at some places in chunks of rows, each column named by its place. Told to
# peek, it yields just the first rows, and leaves them to be read again.
Reader: TypeAlias = Callable[[list[int], bool], Iterator[pl.DataFrame]]
_GRID_CELLS = 50_000  # Enough to tell a grid's shape.


class Cells(NamedTuple):
    """A chunk of a grid: the label columns whole, and of the others only the filled cells."""

    height: int
    labels: list[pl.Series]
    rows: Codes  # From 0 in the chunk.
    places: Codes
    values: pl.Series


class Grid(NamedTuple):
    """A table whose columns are too many, or too uneven, to be read one by one."""

    first_rows: Sequence[Sequence[str]]
    # Takes the places of the label columns, and whether it may leave out zeros as well as blanks.
    read: Callable[[list[int], bool], Iterator[Cells]]
    headers: list[str] | None = None  # None if a header, should there be one, is among the rows.
    separator: str = ""


class Joined(NamedTuple):
    """A column of another table."""

    cells: pl.Series
    rows: pl.Series
    part: "Part"
    key: str  # The header of the lines' column that it is joined on.
    find: Callable[[pl.Series], pl.Series]  # The places of some keys among its cells, or null.
    is_product: bool
    conflict: str  # If a key has two different cells, the message for a job that uses them.


class Part(NamedTuple):
    """One file, sheet or frame of a table."""

    headers: list[str]
    read: Reader
    grid: Callable[[], Grid] | None = None
    name: str = "the table"
    first_row: int = 1
    trusts_points: bool = True  # Whether 1.250 is a decimal unless the part shows otherwise.
    may_lack_values: bool = False  # Then a line is worth its quantity, or else 1.
    may_nest: bool = False  # Whether its cells can be records.
    index_places: Sequence[int] = ()  # The places of a pandas index.
    joined: Mapping[int, Joined] = {}
    notes: Sequence[Sequence[str]] = ()  # Lists of remarks, which are complete once it is read.

    def noting(self, remarks: Sequence[str]) -> "Part":
        return self._replace(notes=[*self.notes, remarks])

    def chunks(self, places: Iterable[int], peek: bool = False) -> Iterator[pl.DataFrame]:
        """Chunks that are not empty, and that all have `ROW_NUMBERS`."""
        row = self.first_row
        for chunk in filter(len, self.read(sorted(set(places)), peek)):
            yield chunk if ROW_NUMBERS in chunk else chunk.with_row_index(ROW_NUMBERS, row)
            row += len(chunk)

    def sample(self, places: Sequence[int]) -> list[pl.Series]:
        """The first cells of those columns."""
        if join := next((self.joined[n] for n in sorted(places)[::-1] if n in self.joined), None):
            added = [n for n in places if n in self.joined and self.joined[n].part is join.part]
            others = [self.headers.index(join.key), *(n for n in places if n not in added)]
            cells = dict(zip(others, self.sample(others), strict=True))
            rows = join.find(cells[others[0]])
            return [self.joined[n].cells.gather(rows) if n in added else cells[n] for n in places]
        if not places or (chunk := next(self.chunks(places, peek=True), None)) is None:
            return [pl.Series(dtype=pl.String) for _ in places]
        return [chunk[str(place)].head(SAMPLE_ROWS) for place in places]


def in_chunks(columns: Iterable[pl.Series], places: Iterable[int]) -> Iterator[pl.DataFrame]:
    return pl.DataFrame(dict(zip(map(str, places), columns, strict=True))).iter_slices(CHUNK_ROWS)


def typed_part(headers: list[str], read: Reader) -> Part:
    """A part whose headers are not among its rows."""
    part, cells = Part(headers, read, may_nest=True), partial(read_cells, read, len(headers))
    places = range(len(headers))
    return part._replace(grid=lambda: Grid(rows_as_text(part.sample(places)), cells, headers))


def rows_as_text(columns: list[pl.Series]) -> list[list[str]]:
    height = max(20, _GRID_CELLS // max(len(columns), 250))
    texts = [as_text(plain(each.head(height), "", False)).fill_null("") for each in columns]
    return [list(row) for row in zip(*(each.to_list() for each in texts), strict=True)]


def read_cells(read: Reader, width: int, labels: list[int], drops_zeros: bool) -> Iterator[Cells]:
    for chunk in read(list(range(width)), False):
        others = (place for place in range(width) if place not in labels)
        found = {place: filled_cells(chunk[str(place)], drops_zeros) for place in others}
        yield cells_of(len(chunk), [chunk[str(place)] for place in labels], found)


def filled_cells(column: pl.Series, drops_zeros: bool) -> tuple[Codes, pl.Series]:
    column = plain(column, column.name)
    if drops_zeros and column.dtype == pl.Boolean:
        column = column.cast(pl.Int8)
    if drops_zeros and (column.dtype.is_numeric() or column.dtype == pl.String):
        rows = (column != (0 if column.dtype.is_numeric() else "0")).arg_true()
    else:
        rows = (as_text(column) if column.dtype == MIXED else column).is_not_null().arg_true()
    return rows.to_numpy(), column.gather(rows)


def cells_of(
    height: int, labels: list[pl.Series], found: dict[int, tuple[Codes, pl.Series]]
) -> Cells:
    if not found:
        raise InputError("No column is left to hold items.")
    rows, values = zip(*found.values(), strict=True)
    places = np.array([*found], np.uint32).repeat([*map(len, rows)])
    cells = concatenated([each for each in values if len(each)] or values[:1])
    return Cells(height, labels, np.concatenate(rows), places, cells)
