"""A table as the reader sees it, and tables in memory: Polars, pandas, Arrow and plain Python."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from utilmine.errors import InputError, UsageError
from utilmine.reading.cells import (
    MIXED,
    ListLike,
    as_dicts,
    as_text,
    concatenated,
    field_of,
    from_arrow,
    from_objects,
    from_pandas,
    keys_of,
    plain,
)
from utilmine.reading.layouts import has_number_column, numbered_headers, other_notation
from utilmine.reading.roles import ColumnRequest, fold
from utilmine.runtime.jit import Codes

CHUNK_ROWS = 1 << 21
HEAD_ROWS = 200
# A chunk whose rows are not consecutive in their file has their numbers in this column.
ROW_NUMBERS = "row"
# Yields the columns at some places, in chunks of rows. Each column is named by its place.
Reader: TypeAlias = Callable[[list[int]], Iterator[pl.DataFrame]]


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


class Part(NamedTuple):
    """One file, sheet or frame of a table."""

    headers: list[str]
    read: Reader
    head: Callable[[], pl.DataFrame] | None = None  # The first rows, leaving them to be read.
    grid: Callable[[], Grid] | None = None
    name: str = "the table"
    first_row: int = 1  # The number that the user knows the first row by.
    trusts_points: bool = True
    may_lack_values: bool = False  # Then a line is worth its quantity, or else 1.
    index_width: int = 0  # How many of the first columns are a pandas index.
    notes: Sequence[Sequence[str]] = ()  # Lists of remarks, which are complete once it is read.

    def noting(self, remarks: Sequence[str]) -> "Part":
        return self._replace(notes=[*self.notes, remarks])

    def numbered(self, places: Iterable[int]) -> Iterator[pl.DataFrame]:
        """Chunks that all have `ROW_NUMBERS`."""
        row = self.first_row
        for chunk in self.read(sorted(set(places))):
            is_numbered = ROW_NUMBERS in chunk.columns
            yield chunk if is_numbered else chunk.with_row_index(ROW_NUMBERS, row)
            row += len(chunk)


def typed_part(headers: list[str], read: Reader, head: Callable[[], pl.DataFrame]) -> Part:
    head = cache(head)
    cells = partial(read_cells, read, len(headers))
    return Part(headers, read, head, lambda: Grid(rows_as_text(head()), cells, headers))


def rows_as_text(table: pl.DataFrame) -> list[list[str]]:
    columns = [as_text(plain(each, "", is_essential=False)).fill_null("") for each in table]
    return [list(row) for row in zip(*(each.to_list() for each in columns), strict=True)]


def read_cells(read: Reader, width: int, labels: list[int], drops_zeros: bool) -> Iterator[Cells]:
    for chunk in read(list(range(width))):
        others = (place for place in range(width) if place not in labels)
        found = {place: _filled(chunk[str(place)], drops_zeros) for place in others}
        yield _cells_of(len(chunk), [chunk[str(place)] for place in labels], found)


def _filled(column: pl.Series, drops_zeros: bool) -> tuple[Codes, pl.Series]:
    column = plain(column, column.name)
    if drops_zeros and column.dtype == pl.Boolean:
        rows = column.arg_true()
        return rows.to_numpy(), pl.Series(np.ones(len(rows), np.int64))
    if drops_zeros and (column.dtype.is_numeric() or column.dtype == pl.String):
        rows = (column != (0 if column.dtype.is_numeric() else "0")).arg_true()
    else:
        rows = (as_text(column) if column.dtype == MIXED else column).is_not_null().arg_true()
    return rows.to_numpy(), column.gather(rows)


def _cells_of(
    height: int, labels: list[pl.Series], found: dict[int, tuple[Codes, pl.Series]]
) -> Cells:
    if not found:
        raise InputError("No column is left to hold items.")
    rows, values = zip(*found.values(), strict=True)
    places = np.array([*found], np.uint32).repeat([*map(len, rows)])
    cells = concatenated([each for each in values if len(each)] or values[:1])
    return Cells(height, labels, np.concatenate(rows), places, cells)


def open_in_memory(data: Any, request: ColumnRequest) -> Part:
    if isinstance(data, pl.DataFrame | pl.LazyFrame | pl.Series):
        return open_lazy((data.to_frame() if isinstance(data, pl.Series) else data).lazy())
    if hasattr(data, "iloc"):
        return _open_pandas(data if hasattr(data, "columns") else data.to_frame())
    if hasattr(data, "column_names") and hasattr(data, "select"):
        return open_arrow(data.column_names, data.select, lambda: data.slice(0, HEAD_ROWS))
    if hasattr(data, "to_pylist"):
        return open_lazy(from_arrow(data).to_frame().lazy())
    if hasattr(data, "__arrow_c_stream__"):
        import pyarrow as pa

        return open_in_memory(pa.table(data), request)
    if isinstance(data, Mapping):
        return _open_mapping(data, request)
    if isinstance(data, Iterable) and not isinstance(data, bytes) and not hasattr(data, "tocsr"):
        values = data.tolist() if isinstance(data, np.ndarray) else data
        return open_objects(values if isinstance(values, list) else list(values), request)
    raise UsageError(
        "The data must be a path, a Polars, pandas or Arrow table, or a list of baskets or of "
        f"dicts, not {type(data).__name__}."
    )


def open_lazy(table: pl.LazyFrame) -> Part:
    def read(places: list[int]) -> Iterator[pl.DataFrame]:
        return iter(by_place(table, places).collect_batches(chunk_size=CHUNK_ROWS))

    headers = table.collect_schema().names()
    return typed_part(headers, read, lambda: table.head(HEAD_ROWS).collect())


def by_place(table: pl.LazyFrame, places: Iterable[int]) -> pl.LazyFrame:
    return table.select(pl.nth(place).alias(str(place)) for place in places)


def in_chunks(columns: Iterable[pl.Series], places: Iterable[int]) -> Iterator[pl.DataFrame]:
    return pl.DataFrame(dict(zip(map(str, places), columns, strict=True))).iter_slices(CHUNK_ROWS)


def frame_of(columns: Iterable[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({str(place): column for place, column in enumerate(columns)})


def open_arrow(
    headers: list[str], select: Callable[[list[int]], Any], head: Callable[[], Any]
) -> Part:
    return typed_part(
        headers,
        lambda places: in_chunks(map(from_arrow, select(places).columns), places),
        lambda: frame_of(map(from_arrow, head().columns)),
    )


def _open_pandas(table: Any) -> Part:
    index = table.index
    named = [n for n, name in enumerate(index.names) if name not in (None, *table.columns)]
    columns = [index.get_level_values(n).to_series() for n in named]
    columns += [column for _, column in table.items()]
    # pandas heads the columns of an unstacked table with pairs, such as ("quantity", "tea").
    names = [
        column.name[-1] if isinstance(column.name, tuple) else column.name for column in columns
    ]
    sparse = {n for n, column in enumerate(columns) if _is_sparse(column)}

    def read(places: list[int]) -> Iterator[pl.DataFrame]:
        return in_chunks((from_pandas(columns[place]) for place in places), places)

    def head() -> pl.DataFrame:
        blank = pl.Series([None] * min(len(table), HEAD_ROWS), dtype=pl.String)
        return frame_of(
            blank if n in sparse else from_pandas(column.iloc[:HEAD_ROWS])
            for n, column in enumerate(columns)
        )

    def read_sparse(labels: list[int], drops_zeros: bool) -> Iterator[Cells]:
        found = {
            n: _filled_sparse(column.array) if n in sparse else _filled(from_pandas(column), True)
            for n, column in enumerate(columns)
            if n not in labels
        }
        yield _cells_of(len(table), [from_pandas(columns[place]) for place in labels], found)

    part = typed_part([*map(str, names)], read, head)._replace(index_width=len(named))
    if not sparse:
        return part
    return part._replace(grid=lambda: Grid(rows_as_text(head()), read_sparse, part.headers))


def _is_sparse(column: Any) -> bool:
    """Whether only the cells that are neither zero nor blank are stored."""
    fill = getattr(column.dtype, "fill_value", 1)
    return hasattr(column.array, "sp_values") and bool(fill != fill or not fill)


def _filled_sparse(array: Any) -> tuple[Codes, pl.Series]:
    rows, values = array.sp_index.to_int_index().indices, array.sp_values
    return rows.astype(np.uint32), pl.Series(values + 0 if values.dtype == bool else values)


def _open_mapping(data: Mapping[Any, Any], request: ColumnRequest) -> Part:
    """Columns by their headers, records or baskets by their ids, or prices by their items."""
    keys, values = [*data], [*data.values()]
    if {"columns", "data"} <= data.keys():  # As pandas writes with orient="split".
        return _open_columns(
            [*map(str, data["columns"])], [*map(from_objects, _columns_of(data["data"]))]
        )
    if sum(fold(str(key)) in request.sought for key in keys[:HEAD_ROWS]) > 1:
        # pandas writes a column as a dict from row numbers to cells.
        columns = [[*(each.values() if isinstance(each, Mapping) else each)] for each in values]
        return _open_columns([*map(str, keys)], [*map(from_objects, columns)])
    if values and isinstance(values[0], Mapping):
        return _open_records(values)
    if all(isinstance(each, ListLike) for each in values[:HEAD_ROWS]):
        part = _open_columns([request.row_role, "item"], [*map(from_objects, (keys, values))])
        return part._replace(may_lack_values=True)
    return _open_columns(["item", "price"], [*map(from_objects, (keys, values))])


def _open_columns(headers: list[str], columns: list[pl.Series]) -> Part:
    return open_lazy(frame_of(columns).lazy())._replace(headers=headers)


def open_objects(values: list[Any], request: ColumnRequest) -> Part:
    """Records, baskets or histories; or with `no_header`, the rows of a table."""
    first = values[:HEAD_ROWS]
    if not first or not isinstance(first[0], ListLike | Mapping):
        raise UsageError("A list of data must hold baskets, which are lists, or dicts.")
    if isinstance(first[0], Mapping) or hasattr(first[0], "_fields"):
        records = values if isinstance(first[0], Mapping) else [row._asdict() for row in values]
        return _open_records(records)
    if request.no_header:
        columns = [*map(from_objects, _columns_of(values))]
        return _open_columns(numbered_headers(len(columns)), columns)
    refuse_table_rows(first, request)

    def read(places: list[int]) -> Iterator[pl.DataFrame]:
        size = max(1, CHUNK_ROWS // 8)
        for start in range(0, len(values), size):
            yield from_objects(values[start : start + size]).to_frame("0")

    return Part(["items"], read, lambda: from_objects(first).to_frame("0"))


def _columns_of(rows: list[Any]) -> Iterator[list[Any]]:
    if len(set(map(len, rows))) != 1:
        raise InputError("The lists are to be a table's rows, but their lengths differ.")
    return ([row[place] for row in rows] for place in range(len(rows[0])))


def refuse_table_rows(lists: list[Any], request: ColumnRequest) -> None:
    """Rows of a table, or of a matrix, could pass for baskets."""
    if request.layout == "rows":
        return
    inner = [each for row in lists if isinstance(row, list | tuple) for each in row]
    is_nested = any(isinstance(each, ListLike | Mapping) for each in inner)
    lists = [each for each in (inner if is_nested else lists) if isinstance(each, list | tuple)]
    rows = [["" if cell is None else str(cell) for cell in row] for row in lists]
    if len(set(map(len, rows))) == 1 and (
        (len(rows) > 1 and has_number_column(rows)) or "zeros" in (other_notation(rows) or "")
    ):
        raise InputError(
            "These lists look like the rows of a table, not like baskets. Give dicts or a frame, "
            "or use `no_header=True` and name the columns by number. If they are baskets, use "
            '`layout="rows"`.'
        )


def _open_records(values: list[Any]) -> Part:
    if not all(issubclass(kind, Mapping) for kind in set(map(type, values))):
        raise InputError("A list that starts with a dict must hold only dicts.")
    keys = keys_of(records := as_dicts(values))

    def columns(rows: Sequence[Any], places: Iterable[int]) -> Iterator[pl.Series]:
        return (field_of(rows, keys[place]) for place in places)

    return typed_part(
        [*map(str, keys)],
        lambda places: in_chunks(columns(records, places), places),
        lambda: frame_of(columns(records[:HEAD_ROWS], range(len(keys)))),
    )
