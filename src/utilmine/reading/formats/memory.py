"""Tables in memory: Polars, pandas, Arrow, Dask, NumPy and SciPy."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from utilmine.errors import InputError, UsageError
from utilmine.reading.formats import part as parts
from utilmine.reading.formats.cells import from_arrow, from_pandas
from utilmine.reading.formats.objects import open_columns, open_mapping, open_objects
from utilmine.reading.formats.part import SAMPLE_ROWS, Cells, Grid, Part, in_chunks, typed_part
from utilmine.reading.request import ColumnRequest
from utilmine.runtime.jit import Codes


def open_in_memory(data: Any, request: ColumnRequest) -> Part:
    if isinstance(data, pl.DataFrame | pl.LazyFrame | pl.Series):
        return open_lazy((data.to_frame() if isinstance(data, pl.Series) else data).lazy())
    if hasattr(data, "npartitions"):
        return open_in_memory((each.compute() for each in data.to_delayed()), request)
    if hasattr(data, "iloc"):
        return _open_pandas(data if hasattr(data, "columns") else data.to_frame())
    if hasattr(data, "column_names") and hasattr(data, "select"):
        return open_arrow(data)
    if hasattr(data, "to_pylist"):
        return open_lazy(from_arrow(data).to_frame().lazy())
    if hasattr(data, "__arrow_c_stream__"):
        import pyarrow as pa

        return open_arrow(pa.table(data))
    if hasattr(data, "tocoo") or _is_matrix(data, request):
        return _open_matrix(data)
    if isinstance(data, Mapping):
        return open_mapping(data, request)
    if not isinstance(data, Iterable) or isinstance(data, bytes):
        raise UsageError(
            "The data must be a path, a table, a matrix, or a list of baskets or of dicts, not "
            f"{type(data).__name__}."
        )
    values = iter(data.tolist() if isinstance(data, np.ndarray) else data)
    if hasattr(first := next(values, None), "columns"):
        return _open_frames(open_in_memory(first, request), values, request)
    return open_objects(data if isinstance(data, list) else [first, *values], (), request)


def open_lazy(table: pl.LazyFrame) -> Part:
    def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
        columns = table.select(pl.nth(place).alias(str(place)) for place in places)
        if peek:
            return iter([columns.head(SAMPLE_ROWS).collect()])
        return iter(columns.collect_batches(chunk_size=parts.CHUNK_ROWS))

    return typed_part(table.collect_schema().names(), read)


def open_arrow(table: Any) -> Part:
    def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
        columns = (table.slice(0, SAMPLE_ROWS) if peek else table).select(places).columns
        return in_chunks(map(from_arrow, columns), places)

    return with_saved_index(typed_part(table.column_names, read), table.schema.pandas_metadata)


def with_saved_index(part: Part, pandas_metadata: Any) -> Part:
    """pandas saves its index as the last columns."""
    names = (pandas_metadata or {}).get("index_columns", [])
    return part._replace(
        index_places=[n for n, header in enumerate(part.headers) if header in names]
    )


def _open_frames(first: Part, later: Iterator[Any], request: ColumnRequest) -> Part:
    """The pieces of one table, as `read_csv(chunksize=…)` gives them."""

    def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
        for piece in chain([first], (open_in_memory(each, request) for each in later)):
            if piece.headers != first.headers:
                raise InputError("The frames differ in their columns. Give them as a list.")
            yield from piece.read(places, peek)
            if peek:
                return

    return typed_part(first.headers, read)._replace(index_places=first.index_places)


def _is_matrix(data: Any, request: ColumnRequest) -> bool:
    if not isinstance(data, np.ndarray) or data.ndim != 2 or data.dtype.kind not in "biuf":
        return False
    layout, has_flags = request.options.layout, ((data == 0) | (data == 1)).all()
    return not request.options.no_header and (layout == "matrix" or (has_flags and not layout))


def _open_matrix(matrix: Any) -> Part:
    """Its items are the numbers of its columns, from 0."""
    if hasattr(matrix, "tocoo"):
        matrix = matrix.tocsr()
    rows, places = matrix.nonzero()
    quantities = np.asarray(matrix[rows, places]).ravel() + 0
    columns = [*map(pl.Series, (rows + 1, places, quantities))]
    part = open_columns(["basket", "item", "quantity"], columns)
    return part._replace(grid=None, may_lack_values=True)


def _open_pandas(table: Any) -> Part:
    index = table.index
    named = [n for n, name in enumerate(index.names) if name not in (None, *table.columns)]
    columns = [index.get_level_values(n).to_series() for n in named]
    columns += [column for _, column in table.items()]
    # pandas heads the columns of an unstacked table with pairs, such as ("quantity", "tea").
    names = [each.name[-1] if isinstance(each.name, tuple) else each.name for each in columns]

    def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
        rows = slice(SAMPLE_ROWS if peek else None)
        return in_chunks((_converted(columns[place].iloc[rows], peek) for place in places), places)

    def read_cells(labels: Sequence[int], drops_zeros: bool) -> Iterator[Cells]:
        found = {n: _filled(each, drops_zeros) for n, each in enumerate(columns) if n not in labels}
        yield parts.cells_of(len(table), [from_pandas(columns[n]) for n in labels], found)

    def grid() -> Grid:
        return Grid(parts.rows_as_text(part.sample(range(len(names)))), read_cells, part.headers)

    part = Part([*map(str, names)], read, grid, may_nest=True, index_places=range(len(named)))
    return part


def _converted(column: Any, is_short: bool) -> pl.Series:
    is_sparse = is_short and hasattr(column.array, "sp_values")
    return (
        pl.Series(np.asarray(column).tolist(), strict=False) if is_sparse else from_pandas(column)
    )


def _filled(column: Any, drops_zeros: bool) -> tuple[Codes, pl.Series]:
    """A sparse column stores just the cells that are wanted, if its others are zero or blank."""
    fill = getattr(column.dtype, "fill_value", 1)
    if not hasattr(column.array, "sp_values") or (fill == fill and fill):
        return parts.filled_cells(from_pandas(column), drops_zeros)
    rows, values = column.array.sp_index.to_int_index().indices, column.array.sp_values
    return rows.astype(np.uint32), pl.Series(values + 0 if values.dtype == bool else values)
