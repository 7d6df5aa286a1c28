"""A product table, joined on the item: names, unit prices and categories."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from utilmine.errors import InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading.column import Column, as_text
from utilmine.reading.frames import Part
from utilmine.reading.labels import match_keys, spellings_of
from utilmine.reading.parts import open_parts
from utilmine.reading.roles import ColumnRequest, fold
from utilmine.reading.sources import Opened
from utilmine.reading.table import Table, read_table

_PRODUCT_ROLES = ("name", "price", "cost", "level")
_MISSING_LISTED = 5


def open_products(
    source: Opened, request: ColumnRequest, options: ReadOptions
) -> tuple[Part, ColumnRequest]:
    """The table, and a request for its key and for every role that it could fill."""
    named = {role: request.named[role] for role in _PRODUCT_ROLES if role in request.named}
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
        column = table.columns.setdefault(role, [_with_blank_row(products[role]).only(rows)])[0]
        if role in ("price", "cost"):
            _refuse_missing(item, column, part.name)


def _with_blank_row(column: Column) -> Column:
    return column._replace(
        values=column.values.extend_constant(None, 1),
        codes=np.append(column.codes, np.uint32(len(column.values))),
        origins=pl.concat([column.origins, column.origins.clear(1)]),
    )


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
