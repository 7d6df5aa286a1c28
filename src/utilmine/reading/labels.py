"""The text columns of a table: ids of baskets and items, and item names."""

from functools import reduce

import numpy as np
import polars as pl

from utilmine.data.catalog import Catalog, build_catalog
from utilmine.kernels import Codes
from utilmine.reading.table import Column, Table


def number_groups(columns: list[Column]) -> Codes:
    """Number the rows' distinct ids from 0, in sorted order, so that row order leaves no trace."""
    return reduce(number_pairs, (dense_ranks(column.values)[column.codes] for column in columns))


def number_pairs(first: Codes, second: Codes) -> Codes:
    return dense_ranks(pl.Series(first.astype(np.uint64) << 32 | second))


def read_items(table: Table, case_sensitive: bool) -> tuple[Catalog, Codes]:
    """The items, each under its commonest spelling and name, and every row's item code."""
    column = table.columns["item"][0]
    spellings = as_text(column.values).str.normalize("NFC")
    keys = dense_ranks(spellings if case_sensitive else spellings.str.to_lowercase())
    ids = _commonest(keys, spellings, np.bincount(column.codes))["label"].to_list()
    table.summary.merged_spellings = spellings.n_unique() - len(ids)
    row_keys, names = keys[column.codes], {}
    for labels in table.columns.get("name", []):
        pairs = pl.DataFrame({"key": row_keys, "code": labels.codes}).group_by("key", "code").len()
        texts = as_text(labels.values).str.normalize("NFC").gather(pairs["code"])
        named = _commonest(pairs["key"], texts, pairs["len"])
        names = {ids[key]: label for key, label in named.iter_rows()}
    catalog, codes = build_catalog(ids, names)
    return catalog, codes[row_keys]


def as_text(values: pl.Series) -> pl.Series:
    """Ids as text. pandas turns whole numbers into floats when one is missing: undo that."""
    text = values.cast(pl.String)
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def dense_ranks(values: pl.Series) -> Codes:
    return (values.rank("dense") - 1).cast(pl.UInt32).to_numpy()


def _commonest(keys: object, labels: pl.Series, counts: object) -> pl.DataFrame:
    """Each key's label with the largest count, the first by code point among equals."""
    return (
        pl.DataFrame({"key": keys, "label": labels, "count": counts})
        .drop_nulls()
        .group_by("key", "label")
        .sum()
        .sort("key", "count", "label", descending=[False, True, False])
        .unique("key", keep="first", maintain_order=True)
        .drop("count")
    )
