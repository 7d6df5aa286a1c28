"""Other tables beside the lines: products, joined on the item; and any, on a shared column."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import polars as pl

from utilmine.data.summary import counted
from utilmine.errors import InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading.cells import as_ids, as_text, concatenated, plain
from utilmine.reading.column import Column, number_distinct
from utilmine.reading.frames import Part, frame_of
from utilmine.reading.labels import match_keys, spellings_of
from utilmine.reading.parts import open_parts
from utilmine.reading.roles import ColumnRequest, fold
from utilmine.reading.sources import Opened, Source, open_source
from utilmine.reading.table import Table, read_table

_PRODUCT_ROLES = ("name", "price", "cost", "level")
_MISSING_LISTED = 5


def open_products(
    source: Opened, request: ColumnRequest, options: ReadOptions
) -> tuple[Part, ColumnRequest]:
    """The table, and a request for its key and for every role that it could fill."""
    named = {
        role: request.named[role] for role in request.named if role.split()[0] in _PRODUCT_ROLES
    }
    key = options.items_key or options.item or "item"
    part = next(open_parts(source, ColumnRequest(named | {"items_key": [key]}, (), (), True), ()))
    present = set(map(fold, part.headers))
    if not options.items_key and fold(key) not in present and "item" in present:
        key = "item"
    implied = {"name": ["name"]} | ({"price": ["price"]} if request.takes_price else {})
    offered = {role: h for role, h in (implied | named).items() if fold(h[0]) in present}
    return part, ColumnRequest(offered | {"items_key": [key]}, (), (), count=True)


def divide_roles(
    lines: ColumnRequest, headers: Sequence[str], products: ColumnRequest
) -> tuple[ColumnRequest, ColumnRequest]:
    """A column that both tables have is taken from the lines."""
    present = set(map(fold, headers))
    if "utility" in present and not lines.named.keys() & {"quantity", "price", "cost"}:
        present.add("price")  # The lines have their own value.
    joined = {
        role: names
        for role, names in products.named.items()
        if role == "items_key"
        or fold(names[0]) not in present
        or (role == "name" and role not in lines.named)
    }
    return replace(lines, joined=frozenset(joined)), replace(products, named=joined)


def join_products(table: Table, part: Part, request: ColumnRequest, case_sensitive: bool) -> None:
    products = read_table([part], request, names_parts=True)
    products.skip_blanks(["items_key"])
    table.summary.remarks += products.summary.remarks
    key, item = products.columns.pop("items_key")[0], table["item"]
    offered, sold = (match_keys(spellings_of(each), not case_sensitive) for each in (key, item))
    listed = offered.gather(key.codes).to_frame("key").with_row_index()
    for role in products.columns.keys() - {"name"}:
        _refuse_conflicts(listed["key"], products[role], part.name)
    firsts = listed.unique("key", keep="first")
    found = sold.to_frame("key").join(firsts, "key", "left", maintain_order="left")
    table.unlisted = found.filter(pl.col("index").is_null())["key"].drop_nulls().unique()
    table.summary.unlisted_items = len(table.unlisted)
    rows = found["index"].fill_null(len(listed)).to_numpy()[item.codes]
    for role in products.columns:
        column = table.columns.setdefault(role, [products[role].with_blank_row().only(rows)])[0]
        if role in ("price", "cost"):
            _refuse_missing(item, column, part.name)


class Join:
    """A table whose columns are added to the lines, on the one column name that they share."""

    def __init__(self, source: Source, lines: Part, request: ColumnRequest, options: ReadOptions):
        known = frozenset(map(fold, lines.headers)) - {""}
        request = replace(request, possible_keys=known, no_header=False)
        self._part = next(open_parts(open_source(source, options.encoding), request, ()))
        headers = self._part.headers
        shared = [place for place, header in enumerate(headers) if fold(header) in known]
        if len(shared) != 1:
            listed = ", ".join(repr(headers[n]) for n in shared or range(min(len(headers), 60)))
            problem = f"shares {len(shared)}: {listed}" if shared else f"shares none of {listed}"
            raise InputError(
                f"`join` needs exactly one column name shared with the lines, and "
                f"{self._part.name} {problem}. Rename columns, or give a product table as `items`."
            )
        self._key, self._key_header = shared[0], headers[shared[0]]
        self._others = [place for place in range(len(headers)) if place != self._key]
        is_item = fold(self._key_header) in request.names_of("item")
        self._ignores_case = is_item and not options.case_sensitive

    def onto(self, lines: Part) -> Part:
        width, name = len(lines.headers), self._part.name
        (key,) = ColumnRequest({}, (self._key_header,), (), True).locate(lines.headers).popitem()[1]
        remarks = [f"{Path(name).name} joined on {self._key_header!r}"]

        def read(places: list[int]) -> Iterator[pl.DataFrame]:
            (keys, table), matched, unmatched = self._rows, 0, 0
            for chunk in lines.numbered([key, *(place for place in places if place < width)]):
                firsts, codes = number_distinct(cells := plain(chunk[str(key)], self._key_header))
                sought = self._keys(cells.gather(firsts))
                found = keys.search_sorted(sought).clip(upper_bound=len(keys) - 1)
                rows = found.set(keys.gather(found).ne_missing(sought), None).gather(codes)
                matched, unmatched = matched + rows.count(), unmatched + rows.null_count()
                added = {str(n): table[str(self._others[n - width])] for n in places if n >= width}
                yield chunk.with_columns(**{n: cells.gather(rows) for n, cells in added.items()})
            if unmatched and not matched:
                raise InputError(f"No line's {self._key_header!r} is in {name}.")
            if unmatched:
                remarks.append(f"{counted(unmatched, 'line')} without a match in {Path(name).name}")
            remarks.extend(chain.from_iterable(self._part.notes))

        return lines._replace(
            headers=[*lines.headers, *(self._part.headers[place] for place in self._others)],
            read=read,
            trusts_points=lines.trusts_points and self._part.trusts_points,
        ).noting(remarks)

    def _keys(self, cells: pl.Series) -> pl.Series:
        text = as_text(as_ids(plain(cells, self._key_header))).str.normalize("NFC")
        return match_keys(text, self._ignores_case).alias("key")

    @cached_property
    def _rows(self) -> tuple[pl.Series, pl.DataFrame]:
        """The distinct keys, ascending, and their rows."""
        places, name = range(len(self._part.headers)), self._part.name
        try:
            chunks = [*self._part.read([*places])]
        except InputError as error:
            raise InputError(f"In {name}: {error}") from None
        if not sum(map(len, chunks)):
            raise InputError(f"{name} has a header but no rows.")
        table = frame_of(concatenated([chunk[str(n)] for chunk in chunks]) for n in places)
        keys = self._keys(table[str(self._key)])
        table = table.drop(str(self._key)).with_columns(keys).drop_nulls("key")
        if table["key"].n_unique() < len(table):
            table = table.unique(maintain_order=True)
            for key in table.filter(pl.col("key").is_duplicated())["key"].head(1):
                raise InputError(
                    f"{self._key_header!r} {key!r} is in {name} with different rows, so joining it "
                    "would multiply the lines."
                )
        if table.is_empty():
            raise InputError(f"Column {self._key_header!r} of {name} is blank.")
        table = table.sort("key")
        return table["key"], table


def _refuse_conflicts(keys: pl.Series, column: Column, name: str) -> None:
    pairs = pl.DataFrame({"key": keys, "value": column.values.gather(column.codes)}).unique()
    if len(repeated := pairs.filter(pl.col("key").is_duplicated())):
        raise InputError(
            f"Item {repeated['key'].min()!r} is in {name} more than once, with different values "
            f"in column {column.header!r}."
        )


def _refuse_missing(item: Column, column: Column, name: str) -> None:
    lacking = item.only(column.is_blank()).values.drop_nulls().unique().sort()
    if len(lacking):
        shown = ", ".join(map(repr, as_text(lacking.head(_MISSING_LISTED))))
        raise InputError(
            f"{name} has no {column.header!r} for {len(lacking):,} of the items sold: {shown}"
            f"{', …' if len(lacking) > _MISSING_LISTED else '.'}"
        )
