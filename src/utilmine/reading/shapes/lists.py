"""Cells that hold a list of items."""

import ast
import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from utilmine.errors import InputError
from utilmine.reading.formats.cells import MIXED, as_text, from_objects, plain
from utilmine.reading.formats.part import ROW_NUMBERS, Part
from utilmine.reading.request import BASKET_ROLES, NUMBER_ROLES, ROW_LABEL, ColumnRequest
from utilmine.reading.words import roles_of

MONEY_ROLES = ("utility", "price", "cost")
_ELEMENT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d[\d.]*|None|null|nan"""
_LIST = rf"^(?:frozenset\()?[\[({{][\s\[\](),]*(?:(?:{_ELEMENT})[\s\[\](),]*)*[\])}}]\)?$"
_PLAIN_LIST = r"""^\['[^'\\]*'(?:, '[^'\\]*')*\]$"""
_SURE_LISTS = 10


@dataclass
class Shaping:
    """What all the parts of a table share while they are made into lines."""

    request: ColumnRequest
    _rows_numbered: int = 0

    def row_ids(self, count: int, peek: bool) -> pl.Series:
        """Rows without ids are numbered from 1, through all the parts."""
        first = self._rows_numbered + 1
        self._rows_numbered += 0 if peek else count
        return pl.int_range(first, first + count, eager=True)


def as_id_header(header: str, request: ColumnRequest) -> str:
    """What to call a column beside rows of items. Only its header can say that it groups them."""
    roles = roles_of(header)
    if request.row_role in roles:
        return request.row_role
    return header if request.has_steps and "time" in roles else ROW_LABEL


def as_list_table(part: Part, request: ColumnRequest) -> Part | None:
    """A lone column of lists, perhaps beside ids, is the item column."""
    others = [place for place in range(len(part.headers)) if place not in part.index_places]
    if not 0 < len(others) <= (1 if part.index_places else 2) or not holds_lists(
        *part.sample(others[-1:])
    ):
        return None
    headers = [*part.headers]
    if len(headers) == 2 and not request.named.keys() & {*BASKET_ROLES}:
        headers = [as_id_header(header, request) for header in headers]
    headers[others[-1]] = "item"
    return part._replace(headers=headers, may_lack_values=True)


def with_lists_opened(part: Part, shaping: Shaping, joiner: str | None) -> Part:
    """A line for each element of the lists in the item column, if it turns out to hold any."""
    request, headers = shaping.request, part.headers
    if not (found := request.likely("item", headers)):
        return part
    item, made = found[0], _keys_to_make(part, shaping, found[0], joiner)
    keys = {role: str(place) for place, role in enumerate(made, len(headers))}
    roles = {n: role for role in NUMBER_ROLES for n in request.likely(role, headers)}
    remarks: list[str] = []

    def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
        values = {str(n): (roles[n], headers[n]) for n in places if n in roles}
        has_lists = None
        for chunk in part.chunks([item, *(n for n in places if n < len(headers))], peek):
            if has_lists is None:
                has_lists = bool(joiner or made) or holds_lists(chunk[str(item)])
                if has_lists and not peek and not part.may_lack_values:
                    remarks.append(f"each cell of {headers[item]!r} read as a list of items")
            if request.row_role in keys:
                ids = shaping.row_ids(len(chunk), peek)
                chunk = chunk.with_columns(ids.alias(keys[request.row_role]))
            if has_lists:
                chunk = _exploded(chunk, str(item), values, keys.get("time"), joiner)
            yield chunk

    may_lack_values = part.may_lack_values or bool(made)
    lines = part._replace(headers=headers + made, read=read, may_lack_values=may_lack_values)
    return lines.noting(remarks)


def _keys_to_make(part: Part, shaping: Shaping, item: int, joiner: str | None) -> list[str]:
    """Without other columns to say so, a row's list is a basket, or a history."""
    request, options = shaping.request, shaping.request.options
    roles = ["customer", "time"] if request.has_steps else ["basket"]
    lacking = [role for role in roles if not request.likely(role, part.headers)]
    is_elsewhere = request.named.keys() & set(lacking) or (options.join and len(part.headers) > 1)
    if not lacking or is_elsewhere:
        return []
    if request.has_steps and len(part.headers) > 2 and options.layout != "rows":
        return []
    return lacking if joiner or holds_lists(*part.sample([item])) else []


def holds_lists(cells: pl.Series) -> bool:
    """Whether they are typed lists, or text such as ['tea', 'jam'] more often than by chance."""
    if cells.dtype == pl.Object:
        cells = from_objects(cells.head(200).to_list())
    if isinstance(cells.dtype, pl.List | pl.Array):
        return cells.dtype.inner != pl.Struct or cells.dtype.inner == MIXED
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
            is_odd = (lengths > 1) & (role in MONEY_ROLES)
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
