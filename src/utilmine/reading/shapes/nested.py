"""Records with their lines inside. Fields become columns, such as lines.price."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from utilmine.errors import InputError
from utilmine.reading.formats.cells import (
    MIXED,
    as_dicts,
    field_of,
    flattened,
    from_objects,
    keys_of,
)
from utilmine.reading.formats.part import ROW_NUMBERS, SAMPLE_ROWS, Part
from utilmine.reading.request import NUMBER_ROLES, ColumnRequest, fold, is_level
from utilmine.reading.shapes.lists import MONEY_ROLES, Shaping
from utilmine.reading.words import count_roles, roles_of
from utilmine.runtime.jit import Ints

_Path = tuple[Any, ...]  # The place of a column, and then the names of fields.
_Cells = pl.Series | list[Any]  # Python's objects are converted only once they are plain.
_DEEPEST = 32
_PERIOD = re.compile(
    r"(19|20)\d\d([-/ ]?[QW]?\d\d?){0,2}|(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w*", re.I
)
_LINES = re.compile("item|line", re.IGNORECASE)


class _Field(NamedTuple):
    path: _Path
    lists: tuple[_Path, ...]  # The lists of records that it lies in, outermost first.
    name: str

    @property
    def depth(self) -> int:
        """How many names lead to it from its innermost list."""
        return len(self.path) - (len(self.lists[-1]) if self.lists else 0)

    def spellings(self) -> set[str]:
        """A field may be named with any end of its path."""
        names = self.name.split(".")
        return {fold(".".join(names[start:])) for start in range(len(names))}


def unnested(part: Part, shaping: Shaping) -> Part:
    request, places = shaping.request, range(len(part.headers))
    is_flat = request.likely("item", part.headers) and request.is_header(part.headers)
    columns = [] if is_flat or not part.may_nest else part.sample(places)
    if not any(map(_holds_records, columns)):
        return part
    is_wrapper = part.headers == [""]
    joins_lists = is_wrapper and request.options.layout == "lines"
    fields = [
        each
        for place, cells in enumerate(columns)
        for each in _fields(cells, _Field((place,), (), part.headers[place]), joins_lists)
    ]
    lists, remarks = _lists_of_lines(fields, request, is_wrapper)
    fields = [each for each in fields if each.lists == lists[: len(each.lists)]]
    headers = _headers(fields, len(lists), request, is_wrapper)
    # A lone record may be only a wrapper around the lines of many baskets.
    has_orders = len(lists) > is_wrapper and "period" not in headers and not request.has_steps
    if has_orders and "basket" not in request.named and not request.likely("basket", headers):
        headers.append("basket")

    def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
        wanted = {place: fields[place] for place in places if place < len(fields)}
        outer = [path[0] for path in (*lists[:1], *(each.path for each in wanted.values()))]
        for chunk in part.chunks(outer, peek):
            # For each level: its records by their path, and the record that each line lies in.
            records = {(place,): _unboxed(chunk[str(place)]) for place in outer}
            owners: list[Any] = [np.arange(len(chunk))]
            for path in lists:
                lengths, records[path] = _elements(_cells_at(path, records), peek)
                parents = np.arange(len(lengths)).repeat(lengths)[: len(records[path])]
                owners = [*(each[parents] for each in owners), np.arange(len(parents))]
            lines = {ROW_NUMBERS: chunk[ROW_NUMBERS].gather(owners[0])}
            for place, each in wanted.items():
                cells = _boxed(_cells_at(each.path, records))
                is_own = len(each.lists) == len(lists)
                lines[str(place)] = cells if is_own else cells.gather(owners[len(each.lists)])
            if len(fields) in places:
                lines[str(len(fields))] = shaping.row_ids(len(lengths), peek).gather(owners[-2])
            yield pl.DataFrame(lines)

    return part._replace(headers=headers, read=read, grid=None).noting(remarks)


def _holds_records(cells: pl.Series) -> bool:
    inner = cells.dtype.inner if isinstance(cells.dtype, pl.List) else cells.dtype
    return inner == pl.Object or (isinstance(inner, pl.Struct) and inner != MIXED)


def _fields(cells: pl.Series, at: _Field, joins_lists: bool = False) -> Iterator[_Field]:
    """The plain fields in these cells."""
    if len(at.path) > _DEEPEST or not _holds_records(cells):
        yield at
        return
    records = _unboxed(cells)
    values = records if isinstance(records, list) else []
    first = next((each for each in values if isinstance(each, list | Mapping) and each), None)
    if cells.dtype == pl.List or isinstance(first, list) or joins_lists or _is_by_id(first):
        records, at = _elements(records, peek=True)[1], at._replace(lists=(*at.lists, at.path))
    for name in keys_of(as_dicts(records)) if isinstance(records, list) else records.struct.fields:
        inner = _Field((*at.path, name), at.lists, f"{at.name}.{name}".lstrip("."))
        yield from _fields(_boxed(_field(records, name)), inner)


def _unboxed(cells: pl.Series) -> _Cells:
    return cells.to_list() if cells.dtype == pl.Object else cells


def _boxed(cells: _Cells) -> pl.Series:
    return from_objects(cells) if isinstance(cells, list) else cells


def _is_by_id(record: Any) -> bool:
    """Whether its keys are ids or months, each with its records. It then stands for a list."""
    return isinstance(record, Mapping) and all(
        isinstance(value, list | Mapping) and (re.search(r"\d", f"{key}") or _PERIOD.fullmatch(key))
        for key, value in record.items()
    )


def _field(records: _Cells, name: Any) -> _Cells:
    """A chunk of JSON without any such record has a plain, blank column."""
    if isinstance(records, pl.Series) and _holds_records(records):
        return records.struct.field(name)
    return field_of(records, name)


def _cells_at(path: _Path, records: dict[_Path, _Cells]) -> _Cells:
    return records[path] if path in records else _field(_cells_at(path[:-1], records), path[-1])


def _elements(lists: _Cells, peek: bool) -> tuple[Ints, _Cells]:
    """The lengths of the lists, and their records."""
    if isinstance(lists, pl.Series) and _holds_records(lists):
        lengths = lists.list.len().fill_null(0).cast(pl.Int64).to_numpy()
        return lengths, lists.explode(keep_nulls=False, empty_as_null=False)
    if any(issubclass(kind, dict) for kind in set(map(type, lists))):
        lists = [_listed(each) if isinstance(each, dict) else each for each in lists]
    lengths, records = flattened(lists if isinstance(lists, list) else lists.to_list())
    return lengths, records[:SAMPLE_ROWS] if peek else records


def _listed(records: dict[Any, Any]) -> list[Any]:
    """Lists or records by their ids, as a list. Any other record is a list of one."""
    if not all(isinstance(each, list | Mapping) for each in records.values()):
        return [records]
    name = "period" if all(_PERIOD.fullmatch(str(key)) for key in records) else "key"
    return [
        {name: key, **(value if isinstance(value, Mapping) else {"lines": value})}
        for key, value in records.items()
    ]


def _lists_of_lines(
    fields: list[_Field], request: ColumnRequest, is_wrapper: bool
) -> tuple[tuple[_Path, ...], list[str]]:
    """The lists that lead to the items, and a remark if there were others."""
    items = [each for each in fields if request.names_of("item") & each.spellings()]
    items = items or [each for each in fields if "item" in roles_of(str(each.path[-1]))]
    rivals = {each.lists: each for each in items if each.lists}
    if not rivals and not items:  # Then the message about missing columns is about the likeliest.
        names = {each.lists: [f.name for f in fields if f.lists == each.lists] for each in fields}
        return max(names, key=lambda lists: (count_roles(names[lists]), len(lists)), default=()), []
    if len(rivals) < 2:
        return next(iter(rivals), ()), []
    likely = [
        lists for lists in rivals if len(lists) > is_wrapper and _LINES.search(_name(lists, fields))
    ]
    likely = [lists for lists in likely if len(lists) == min(map(len, likely))]
    paths = ", ".join(repr(each.name) for each in [*rivals.values()][:10])
    if len(likely) == 1:
        return likely[0], [f"of {paths}, only the lines of {rivals[likely[0]].name!r} were read"]
    raise InputError(
        f"Several lists could hold the lines: those of {paths}. Name one of these as the `item`"
        + (', or use `layout="lines"` to read them all as one table.' if is_wrapper else ".")
    )


def _name(lists: tuple[_Path, ...], fields: list[_Field]) -> str:
    """The name of the innermost list."""
    inside = next(each for each in fields if each.lists == lists)
    return inside.name.rsplit(".", inside.depth)[0].rpartition(".")[2]


def _headers(
    fields: list[_Field], depth: int, request: ColumnRequest, is_wrapper: bool
) -> list[str]:
    """A name that an order and its lines both have goes to the one that suits its role."""
    # Without the names of its lists, a field's own words can be recognised.
    shorts = [".".join(each.name.split(".")[-each.depth :]) for each in fields]
    counts = Counter(shorts)
    headers = [
        short if counts[short] == 1 and roles_of(short).keys() - {"id"} else each.name
        for short, each in zip(shorts, fields, strict=True)
    ]
    of_lines = request.names_of(
        "item", "name", "level", *NUMBER_ROLES, *filter(is_level, request.named)
    )
    unusable = {n for n, each in enumerate(fields) if is_wrapper and depth > 1 and not each.lists}
    for name in sorted(request.sought | {*request.uses, "basket", "customer", "date", "time"}):
        level = depth if name in of_lines else depth - 1
        fitting = sorted(
            (abs(len(each.lists) - level), -len(each.lists), len(each.path), place)
            for place, each in enumerate(fields)
            if name in each.spellings() and place not in unusable
        )
        for rank, (distance, *_, place) in enumerate(fitting):
            # An order's total would be counted once for each of its lines.
            if not rank and not (distance and name in request.names_of(*MONEY_ROLES)):
                headers[place] = name
            elif fold(headers[place]) == name:
                headers[place] += " (of the whole order)"
    return [
        f"{each} (of the whole file)" if n in unusable else each for n, each in enumerate(headers)
    ]
