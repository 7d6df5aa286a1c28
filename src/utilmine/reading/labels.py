"""The text columns of a table: ids of baskets and items, and item names."""

from functools import reduce

import numpy as np
import polars as pl

from utilmine.data.catalog import Catalog, build_catalog
from utilmine.data.database import Tags
from utilmine.data.runs import count_codes
from utilmine.reading.cells import as_text
from utilmine.reading.column import Column
from utilmine.reading.table import Table
from utilmine.runtime.jit import Codes, Ints


def number_groups(columns: list[Column]) -> Codes:
    """Number the rows' distinct ids from 0, in sorted order, so that row order leaves no trace."""
    return reduce(number_pairs, (dense_ranks(column.values)[column.codes] for column in columns))


def number_pairs(first: Codes, second: Codes) -> Codes:
    pairs = first.astype(np.uint64) << 32 | second
    # Lines of one basket are mostly adjacent, and then only the first need be ranked.
    is_new = np.append(True, pairs[1:] != pairs[:-1])
    return dense_ranks(pl.Series(pairs[is_new]))[is_new.cumsum(dtype=np.uint32) - 1]


def some_lines(numbers: Codes) -> Ints:
    """One line of each group, given the lines' dense numbers."""
    lines = np.empty(int(numbers.max()) + 1, np.int64)
    lines[numbers] = np.arange(len(numbers), dtype=np.uint32)
    return lines


def read_ids(columns: list[Column], numbers: Codes) -> Tags:
    lines = some_lines(numbers)
    parts = [as_text(column.values.gather(column.codes[lines])) for column in columns]
    names = reduce(lambda left, right: left + " / " + right, parts)
    return Tags(names, np.arange(len(lines)))


def read_tags(column: Column, baskets: Codes, ids: Tags, role: str) -> Tags | None:
    """Each basket's customer or group; None if all are blank. Groups ignore case, as items do."""
    keys, names = merge_spellings(column, ignore_case=role == "group")
    line_tags, tags = keys.astype(np.int32)[column.codes], np.full(len(ids.codes), -1, np.int32)
    np.maximum.at(tags, baskets, line_tags)
    conflict = None
    if len(odd := np.flatnonzero((line_tags >= 0) & (line_tags != tags[baskets]))):
        basket = baskets[odd[0]]
        conflict = (
            f"Basket {ids.name(basket)!r} has more than one {role}: {names[line_tags[odd[0]]]!r} "
            f"and {names[tags[basket]]!r}. If ids repeat, add a second `basket` column."
        )
    return Tags(names, tags.astype(np.int64), conflict, column.header) if names else None


def read_time_tags(moments: Ints, codes: Codes, baskets: Codes, count: int, header: str) -> Tags:
    """Each basket's earliest time, given each line's code among ascending moments, or past them."""
    names = np.unique(moments)
    places = np.append(names.searchsorted(moments), len(names))
    earliest = np.full(count, len(names))
    np.minimum.at(earliest, baskets, places[codes])
    earliest[earliest == len(names)] = -1
    return Tags(names.view("datetime64[us]"), earliest, header=header)


def spellings_of(column: Column) -> pl.Series:
    return as_text(column.values).str.normalize("NFC")


def match_keys(spellings: pl.Series, ignore_case: bool) -> pl.Series:
    """Spellings with equal keys mean one thing, in the lines and in a product table alike."""
    if not ignore_case:
        return spellings
    return spellings.str.to_lowercase().str.replace_all("\u00a0", " ", literal=True)


def merge_spellings(column: Column, ignore_case: bool) -> tuple[Ints, list[str]]:
    """A key for each value, or -1 for a blank; and each key's commonest spelling."""
    spellings = spellings_of(column)
    keys = match_keys(spellings, ignore_case).rank("dense").cast(pl.Int64) - 1
    counts = count_codes(column.codes, len(keys))
    commonest = _commonest(keys, spellings, counts).sort("key")
    return keys.fill_null(-1).to_numpy(), commonest["label"].to_list()


def read_items(table: Table, case_sensitive: bool) -> tuple[Catalog, Codes]:
    """The items, and every row's item code."""
    column = table["level" if "level" in table else "item"]
    names = table["name"] if "name" in table and "level" not in table else None
    table.labels = count_labels(column, names)
    catalog, table.summary.merged_spellings = catalog_of(table.labels, case_sensitive)
    ids = pl.Series(catalog.ids, dtype=pl.String)
    return catalog, item_codes(ids, spellings_of(column), case_sensitive)[column.codes]


def count_labels(items: Column, names: Column | None) -> pl.DataFrame:
    """How many lines have each `spelling` of an item with each `name`."""
    if names is None:
        counts = count_codes(items.codes, len(items.values))
        columns = {"spelling": as_text(items.values), "name": None, "count": counts}
    else:
        pairs = pl.DataFrame({"item": items.codes, "name": names.codes}).group_by(pl.all()).len()
        columns = {
            "spelling": as_text(items.values).gather(pairs["item"]),
            "name": spellings_of(names).gather(pairs["name"]),
            "count": pairs["len"].cast(pl.Int64),
        }
    return pl.DataFrame(columns, schema_overrides={"name": pl.String})


def merged_labels(parts: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(parts).group_by("spelling", "name").sum()


def catalog_of(labels: pl.DataFrame, case_sensitive: bool) -> tuple[Catalog, int]:
    """Each item under its commonest spelling and name; and how many spellings that merges."""
    spellings = labels["spelling"].str.normalize("NFC")
    keys = match_keys(spellings, not case_sensitive)
    ids = _commonest(keys, spellings, labels["count"])
    names = ids.join(_commonest(keys, labels["name"], labels["count"]), "key").drop("key")
    catalog, _ = build_catalog(ids["label"].to_list(), dict(names.iter_rows()))
    return catalog, labels["spelling"].n_unique() - len(ids)


def item_codes(ids: pl.Series, spellings: pl.Series, case_sensitive: bool) -> Codes:
    """The place among a catalog's ids of the item that each spelling means."""
    known, sought = (
        match_keys(each, not case_sensitive).to_frame("key") for each in (ids, spellings)
    )
    found = sought.join(known.with_row_index(), "key", "left", maintain_order="left")
    return found["index"].to_numpy(writable=True)


def dense_ranks(values: pl.Series) -> Codes:
    """A blank comes last."""
    return (values.rank("dense") - 1).fill_null(len(values)).cast(pl.UInt32).to_numpy()


def _commonest(keys: object, labels: pl.Series, counts: object) -> pl.DataFrame:
    """Each key's label with the largest count, the first by code point among equals."""
    table = pl.DataFrame({"key": keys, "label": labels, "count": counts}).drop_nulls()
    if table["key"].n_unique() == len(table):
        return table.drop("count")
    return (
        table.group_by("key", "label")
        .sum()
        .sort("key", "count", "label", descending=[False, True, False])
        .unique("key", keep="first", maintain_order=True)
        .drop("count")
    )
