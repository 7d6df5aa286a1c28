"""Plain Python lists and dicts, which is also what JSON becomes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
import polars as pl

from utilmine.errors import InputError, UsageError
from utilmine.reading import layouts
from utilmine.reading.formats import part as parts
from utilmine.reading.formats.cells import ListLike, as_dicts, field_of, from_objects, keys_of
from utilmine.reading.formats.part import SAMPLE_ROWS, Cells, Grid, Part, in_chunks, typed_part
from utilmine.reading.request import ColumnRequest
from utilmine.reading.words import count_roles

_Batches = Iterable[list[Any]]


def open_columns(headers: list[str], columns: list[pl.Series]) -> Part:
    return typed_part(headers, lambda places, _: in_chunks((columns[n] for n in places), places))


def open_mapping(data: Mapping[Any, Any], request: ColumnRequest) -> Part:
    """Columns by their headers, baskets or records by their ids, prices, or else one record."""
    keys, values = [*data], [*data.values()]
    if {"columns", "data"} <= data.keys():  # As pandas writes with orient="split".
        return open_columns([*map(str, data["columns"])], _columns_of(data["data"]))
    headers = [*map(str, keys[:SAMPLE_ROWS])]
    # Products may be called "book" and "ticket", but hardly most of them.
    names_columns = request.matches(headers) > 1 or count_roles(headers) > max(1, len(keys) / 4)
    has_lists = any(isinstance(each, ListLike | Mapping) for each in values)
    if not has_lists and request.matches(headers) < 2:
        return open_columns(["item", "price"], [*map(from_objects, (keys, values))])
    if not all(map(_is_flat, values[:SAMPLE_ROWS])):
        if request.needs[0] in headers:  # As in JSON Lines with a single line.
            return open_objects([data], (), request)
        return open_columns([""], [from_objects([data])])._replace(grid=None)
    if names_columns:  # pandas writes a column as a dict from row numbers to cells.
        columns = [[*(each.values() if isinstance(each, Mapping) else each)] for each in values]
        if len(set(map(len, columns))) == 1:
            return open_columns([*map(str, keys)], [*map(from_objects, columns)])
    if isinstance(values[0], Mapping):
        return open_objects(values, (), request)
    part = open_columns([request.row_role, "item"], [*map(from_objects, (keys, values))])
    return part._replace(may_lack_values=True)


def _is_flat(value: Any) -> bool:
    """Whether it is a list or a dict, with no records inside."""
    if isinstance(value, Mapping):
        return not any(isinstance(each, ListLike | Mapping) for each in value.values())
    is_list = issubclass(type(value), ListLike)
    return is_list and not isinstance(next(iter(value), None), Mapping)


def open_objects(values: list[Any], later: _Batches, request: ColumnRequest) -> Part:
    """Records, baskets or histories; or with `no_header`, the rows of a table."""
    if not values or not isinstance(values[0], ListLike | Mapping):
        raise UsageError("A list of data must hold baskets, which are lists, or dicts.")

    def batches(peek: bool) -> Iterator[list[Any]]:
        size = max(1, parts.CHUNK_ROWS // 8)
        for batch in [values[:SAMPLE_ROWS]] if peek else chain([values], later):
            yield from (batch[start : start + size] for start in range(0, len(batch), size))

    if hasattr(values[0], "_fields"):
        values = [row._asdict() for row in values]
    if isinstance(values[0], Mapping):
        if request.options.layout == "matrix":  # Then each key is an item, however rare.
            values, later = [*chain(values, *later)], ()
            return _open_records(keys_of(_records(values), most=None), batches)
        return _open_records(keys_of(_records(values)), batches)
    if request.options.no_header:
        columns = _columns_of([*chain(values, *later)])
        return open_columns(layouts.numbered_headers(len(columns)), columns)
    if request.options.layout != "rows":
        _refuse_table_rows(values[:200])

    def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
        return (from_objects(batch).to_frame("0") for batch in batches(peek))

    return Part(["items"], read, may_nest=True)


def _columns_of(rows: list[Any]) -> list[pl.Series]:
    if len(set(map(len, rows))) != 1:
        raise InputError("The lists are to be a table's rows, but their lengths differ.")
    return [from_objects([row[place] for row in rows]) for place in range(len(rows[0]))]


def _refuse_table_rows(lists: list[Any]) -> None:
    """Rows of a table, or of a matrix, could pass for baskets."""
    inner = [each for row in lists if isinstance(row, list | tuple) for each in row]
    is_nested = any(isinstance(each, ListLike | Mapping) for each in inner)
    lists = [each for each in (inner if is_nested else lists) if isinstance(each, list | tuple)]
    rows = [[str(cell) if np.isscalar(cell) else "" for cell in row] for row in lists]
    is_even = len(rows) > 1 and len(set(map(len, rows))) == 1
    if is_even and (
        layouts.has_number_column(rows) or "zeros" in str(layouts.other_notation(rows))
    ):
        raise InputError(
            "These lists look like the rows of a table, not like baskets. Give dicts or a frame, "
            "or use `no_header=True` and name the columns by number. If they are baskets, use "
            '`layout="rows"`.'
        )


def _records(values: list[Any]) -> Sequence[dict[Any, Any]]:
    records = as_dicts(values)
    if records is not values and not all(isinstance(each, Mapping) for each in values):
        raise InputError("A list that starts with a record must hold only records.")
    return records


def _open_records(keys: list[Any], batches: Any) -> Part:
    def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
        for records in map(_records, batches(peek)):
            yield from in_chunks((from_objects(field_of(records, keys[n])) for n in places), places)

    def read_cells(labels: list[int], drops_zeros: bool) -> Iterator[Cells]:
        """Only the keys that each record has: a column for each could take memory squared."""
        place_of = {key: place for place, key in enumerate(keys)}
        for records in map(_records, batches(False)):
            found = map(place_of.get, chain.from_iterable(records), repeat(len(keys)))
            places = np.fromiter(found, np.uint32)
            rows = np.arange(len(records), dtype=np.uint32).repeat([*map(len, records)])
            cells = [*chain.from_iterable(map(dict.values, records))]
            items = np.flatnonzero(~np.isin(places, labels))
            kept, values = parts.filled_cells(from_objects([cells[n] for n in items]), drops_zeros)
            columns = [from_objects(field_of(records, keys[n])) for n in labels]
            yield Cells(len(records), columns, rows[items[kept]], places[items[kept]], values)

    def grid() -> Grid:
        first = _records(next(batches(True))[:50])
        rows = [["" if (x := each.get(key)) is None else str(x) for key in keys] for each in first]
        return Grid(rows, read_cells, [*map(str, keys)])

    return Part([*map(str, keys)], read, grid, may_nest=True)
