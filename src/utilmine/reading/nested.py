"""Cells that hold more than one value: lists of items, and records with lines inside."""

import ast
import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from utilmine.errors import InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading.cells import MIXED, as_text, from_objects, plain
from utilmine.reading.frames import HEAD_ROWS, ROW_NUMBERS, Part, frame_of
from utilmine.reading.roles import NUMBER_ROLES, ColumnRequest, fold, is_level, is_role_like

_ELEMENT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d[\d.]*|None|null|nan"""
_LIST = rf"^(?:frozenset\()?[\[({{][\s\[\](),]*(?:(?:{_ELEMENT})[\s\[\](),]*)*[\])}}]\)?$"
_PLAIN_LIST = r"""^\['[^'\\]*'(?:, '[^'\\]*')*\]$"""
_SURE_LISTS = 10
# A field's column is named by its path, which starts with the place of the outer column.
_PATH_MARK, _RECORD = "\x1f", "record"
_MONEY_ROLES = ("utility", "price", "cost")


@dataclass
class Shaping:
    """What all the parts of a table share while they are made into lines."""

    request: ColumnRequest
    options: ReadOptions
    _rows_numbered: int = 0

    def row_ids(self, count: int) -> pl.Series:
        """Rows without ids are numbered from 1, through all the parts."""
        self._rows_numbered += count
        return pl.int_range(self._rows_numbered - count, self._rows_numbered, eager=True) + 1


def as_list_table(part: Part, request: ColumnRequest) -> Part | None:
    """A lone column of lists, perhaps after ids, is the item column."""
    if not part.head or not 0 < len(part.headers) <= max(2, part.index_width + 1):
        return None
    if not holds_lists(part.head()[:, -1]):
        return None
    ids = part.headers[:-1]
    if len(ids) == 1 and not request.named.keys() & {
        "basket",
        "customer",
        "time",
        "group",
        "where",
    }:
        ids = [request.row_role]
    return part._replace(headers=[*ids, "item"], may_lack_values=True)


def with_lists_opened(part: Part, shaping: Shaping, joiner: str | None) -> Part:
    """A line for each element of the lists in the item column, if it turns out to hold any."""
    request, headers = shaping.request, part.headers
    if not (found := request.places_of("item", headers)):
        return part
    item, made = found[0], _keys_to_make(part, shaping, found[0], joiner)
    keys = {role: str(place) for place, role in enumerate(made, len(headers))}
    roles = {n: role for role in NUMBER_ROLES for n in request.places_of(role, headers)}
    remarks: list[str] = []

    def read(places: list[int]) -> Iterator[pl.DataFrame]:
        values = {str(n): (roles[n], headers[n]) for n in places if n in roles}
        has_lists = None
        for chunk in part.numbered([item, *(n for n in places if n < len(headers))]):
            if has_lists is None:
                has_lists = bool(joiner or made) or holds_lists(chunk[str(item)])
                if has_lists and not part.may_lack_values:
                    remarks.append(f"each cell of {headers[item]!r} read as a list of items")
            if request.row_role in keys:
                ids = shaping.row_ids(len(chunk))
                chunk = chunk.with_columns(ids.alias(keys[request.row_role]))
            yield (
                _exploded(chunk, str(item), values, keys.get("time"), joiner)
                if has_lists
                else chunk
            )

    may_lack_values = part.may_lack_values or bool(made)
    lines = part._replace(headers=headers + made, read=read, may_lack_values=may_lack_values)
    return lines.noting(remarks)


def _keys_to_make(part: Part, shaping: Shaping, item: int, joiner: str | None) -> list[str]:
    """Without other columns to say so, a row's list is a basket, or a history."""
    request, options = shaping.request, shaping.options
    roles = ["customer", "time"] if request.has_steps else ["basket"]
    lacking = [role for role in roles if not request.places_of(role, part.headers)]
    if (
        not lacking
        or request.named.keys() & set(lacking)
        or (options.join and len(part.headers) > 1)
    ):
        return []
    if request.has_steps and len(part.headers) > 2 and options.layout != "rows":
        return []
    return lacking if joiner or (part.head and holds_lists(part.head()[:, item])) else []


def holds_lists(cells: pl.Series) -> bool:
    """Whether they are typed lists, or text such as ['tea', 'jam'] more often than by chance."""
    if cells.dtype == pl.Object:
        cells = from_objects(cells.head(HEAD_ROWS).to_list())
    if isinstance(cells.dtype, pl.List | pl.Array):
        return not _holds_records(cells.dtype)
    if cells.dtype not in (pl.String, pl.Categorical, MIXED):
        return False
    text = as_text(cells.gather_every(1 + len(cells) // 5000)).drop_nulls().str.strip_chars()
    count = text.str.contains(_LIST).sum()
    return bool(count >= _SURE_LISTS or 2 * count > len(text))


def _as_lists(cells: pl.Series, joiner: str | None) -> pl.Series:
    if cells.dtype == pl.Object:
        cells = from_objects(cells.to_list())
    if isinstance(cells.dtype, pl.List | pl.Array):
        return cells if isinstance(cells.dtype, pl.List) else cells.arr.to_list()
    text = as_text(plain(cells, cells.name)).str.strip_chars()
    if joiner and not holds_lists(text):
        if text.str.contains(r"^\[.*\]$|^\{.*\}$").all():  # As Spark and PostgreSQL write lists.
            text = text.str.slice(1).str.head(-1)
        return text.str.split(joiner)
    if not text.str.starts_with("['").any():
        with contextlib.suppress(pl.exceptions.PolarsError):
            return text.str.json_decode(pl.List(pl.String))
    # Python parses only the cells that cannot simply be split.
    others = (~text.str.contains(_PLAIN_LIST)).arg_true()
    is_list = text.gather(others).str.contains(_LIST)
    parsed = from_objects([[], *map(_parsed_list, text.gather(others).to_list(), is_list)])[1:]
    if parsed.dtype != pl.List(pl.String):
        return from_objects([*map(_parsed_list, text.to_list(), text.str.contains(_LIST))])
    split = text.str.strip_prefix("['").str.strip_suffix("']").str.split("', '")
    places = np.arange(len(text))
    places[others.to_numpy()] = np.arange(len(text), len(text) + len(others))
    return pl.concat([split, parsed]).gather(places)


def _parsed_list(text: str | None, is_list: bool) -> object:
    if not text or not is_list:
        return [text]
    try:
        return json.loads(text)
    except ValueError:
        pass
    if re.match(r".\s*[\[(]", text):  # A history.
        with contextlib.suppress(ValueError, SyntaxError):
            return ast.literal_eval(text)
    # NumPy prints no commas, and Python would join the strings.
    return [*map(_parsed_element, re.findall(_ELEMENT, text))]


def _parsed_element(text: str) -> str | None:
    if text[0] not in "'\"":
        return text if text[-1].isdigit() else None
    return str(ast.literal_eval(text)) if "\\" in text else text[1:-1]


def _exploded(
    chunk: pl.DataFrame,
    item: str,
    values: dict[str, tuple[str, str]],
    time: str | None,
    joiner: str | None,
) -> pl.DataFrame:
    """`values` are the value columns' roles and headers. `time` gets each element's place."""
    lists = {item: _as_lists(chunk[item], joiner)}
    lengths = lists[item].list.len().fill_null(0)
    for key, (role, header) in values.items():
        is_split = joiner and chunk[key].dtype == pl.String and joiner not in ",."
        if is_split or holds_lists(chunk[key]):
            lists[key] = _as_lists(chunk[key], joiner)
            is_odd = lists[key].list.len().fill_null(0) != lengths
        else:
            is_odd = (lengths > 1) & (role in _MONEY_ROLES)
        if is_odd.any():
            raise InputError(
                f"Row {chunk[ROW_NUMBERS].filter(is_odd)[0]:,} has several items, and column "
                f"{header!r} does not give a value for each. Use `count`, or prices from `items`."
            )
    if time:
        lists[time] = pl.int_ranges(0, lengths, eager=True)
    chunk = chunk.with_columns(**lists).explode(*lists, keep_nulls=True, empty_as_null=True)
    if isinstance(chunk[item].dtype, pl.List):
        if not time:
            raise InputError("The lists hold lists, so they are histories: mine them as sequences.")
        chunk = chunk.explode(item, keep_nulls=True, empty_as_null=True)
    return chunk


def unnested(part: Part, shaping: Shaping) -> Part:
    """Fields become columns, such as lines.price, and the records' lines become rows."""
    request = shaping.request
    if not part.head or not any(map(_holds_records, (head := frame_of(part.head())).dtypes)):
        return part
    paths = _Paths(part.headers)
    opened = paths.lists_to_open(head, request)
    flat = _flat(head, opened)
    keys = flat.columns
    headers = paths.headers_of(keys, opened[-1] if opened else "", request)
    lacks_ids = "basket" not in request.named and not request.places_of("basket", headers)
    # A lone record may be only a wrapper around the lines of many baskets.
    if opened and lacks_ids and not request.has_steps and len(_flat(head, opened[:-1])) > 1:
        keys, headers = [*keys, _RECORD], [*headers, "basket"]

    def read(places: list[int]) -> Iterator[pl.DataFrame]:
        wanted = {str(place): keys[place] for place in places}
        outer = {key.split(_PATH_MARK)[0] for key in chain(wanted.values(), opened)} - {_RECORD}
        for chunk in part.numbered(map(int, outer)):
            chunk = _flat(chunk, opened[:-1])
            if _RECORD in wanted.values():
                chunk = chunk.with_columns(shaping.row_ids(len(chunk)).alias(_RECORD))
            chunk = _flat(chunk, opened[-1:])
            columns = {
                n: pl.col(key) if key in chunk else pl.lit(None) for n, key in wanted.items()
            }
            yield chunk.select(ROW_NUMBERS, **columns)

    return part._replace(headers=headers, read=read, head=lambda: flat.head(HEAD_ROWS), grid=None)


@dataclass
class _Paths:
    outer_headers: list[str]

    def of(self, key: str) -> list[str]:
        place, *fields = key.split(_PATH_MARK)
        return [self.outer_headers[int(place)], *fields]

    def spellings(self, *keys: str) -> set[str]:
        """A field may be named with any end of its path."""
        paths = map(self.of, keys)
        return {fold(".".join(path[start:])) for path in paths for start in range(len(path))}

    def lists_to_open(self, head: pl.DataFrame, request: ColumnRequest) -> list[str]:
        """The lists of records that lead to the items, outermost first."""

        def promise(key: str) -> tuple[int, int]:
            names = self.spellings(*_leaves(key, flat[key].dtype))
            return len(names & request.sought), sum(map(is_role_like, names))

        opened: list[str] = []
        while True:
            flat = _flat(head, opened)
            lists = [key for key, dtype in flat.schema.items() if _holds_records(dtype)]
            plain_keys = set(flat.columns) - set(lists)
            if not lists or request.names_of("item") & self.spellings(*plain_keys):
                # A name that the order has may yet be meant as its lines' own.
                inner = [each for key in lists for each in _leaves(key, flat[key].dtype)]
                if not request.names_of("item") & self.spellings(*inner):
                    return opened
            opened.append(max(lists, key=promise))

    def headers_of(self, keys: list[str], lines: str, request: ColumnRequest) -> list[str]:
        """A name that an order and its `lines` both have goes to the one that suits its role."""
        headers = [".".join(self.of(key)) for key in keys]
        is_in_line = [not lines or key.startswith(lines + _PATH_MARK) for key in keys]
        of_lines = request.names_of(
            "item", "name", "level", *NUMBER_ROLES, *filter(is_level, request.named)
        )
        for name in sorted(request.may_use):
            fitting = sorted(
                (is_in_line[place] != (name in of_lines), key.count(_PATH_MARK), place)
                for place, key in enumerate(keys)
                if name in self.spellings(key)
            )
            for rank, (_, _, place) in enumerate(fitting):
                # An order's total would be counted once for each of its lines.
                if not rank and (is_in_line[place] or name not in request.names_of(*_MONEY_ROLES)):
                    headers[place] = name
                elif fold(headers[place]) == name:
                    headers[place] += " (of the whole order)"
        return headers


def _holds_records(dtype: object) -> bool:
    inner = dtype.inner if isinstance(dtype, pl.List) else dtype
    return isinstance(inner, pl.Struct) and inner != MIXED


def _leaves(key: str, dtype: Any) -> Iterator[str]:
    if not _holds_records(dtype):
        yield key
        return
    for field in getattr(dtype, "inner", dtype).fields:
        yield from _leaves(key + _PATH_MARK + field.name, field.dtype)


def _flat(table: pl.DataFrame, opened: list[str]) -> pl.DataFrame:
    """With a column for each field of a record, and a row for each element of the opened lists."""
    for key in ["", *opened]:
        if key in table and isinstance(table[key].dtype, pl.List):
            table = table.explode(key, keep_nulls=True, empty_as_null=True)
        while records := [
            name for name, dtype in table.schema.items() if dtype == pl.Struct and dtype != MIXED
        ]:
            table = table.unnest(records, separator=_PATH_MARK)
    return table
