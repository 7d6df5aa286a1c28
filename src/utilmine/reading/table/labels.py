"""The text columns of a table: ids of baskets and items, and item names."""

from functools import reduce

import numpy as np
import polars as pl

from utilmine.data.catalog import Catalog, build_catalog
from utilmine.data.database import Tags
from utilmine.data.runs import count_codes
from utilmine.reading.formats.cells import as_text
from utilmine.reading.table.column import Column
from utilmine.reading.table.table import Table
from utilmine.runtime.jit import Codes, Ints


def number_groups(columns: list[Column]) -> Codes:
    """Number the rows' distinct ids from 0, in sorted order, so that row order leaves no trace."""
    return reduce(
        number_pairs, (dense_ranks(column.values).take(column.codes) for column in columns)
    )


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


def read_tags(column: Column, rows: Codes, ids: Tags, role: str, noun: str) -> Tags | None:
    """Each row's value; None if all are blank. All but customers ignore case, as items do."""
    keys, names = merge_spellings(column, ignore_case=role != "customer")
    by_line = Tags(names, keys.take(column.codes), header=column.header)
    return tags_by_row(by_line, rows, ids, noun) if names else None


def tags_by_row(by_line: Tags, rows: Codes, ids: Tags, noun: str) -> Tags:
    """The tag that each row's lines share, where some have none."""
    lines, codes = by_line.codes, np.full(len(ids.codes), -1)
    np.maximum.at(codes, rows, lines)
    tags = by_line._replace(codes=codes)
    for line in np.flatnonzero((lines >= 0) & (lines != codes[rows]))[:1]:
        row, advice = rows[line], "If ids repeat, add a second `basket` column."
        both = f"{tags.name(lines[line])!r} and {tags.name(codes[row])!r}"
        problem = f"{noun.title()} {ids.name(ids.codes[row])!r} has more than one {tags.header}"
        return tags._replace(conflict=f"{problem}: {both}. {advice if noun == 'basket' else ''}")
    return tags


def spellings_of(column: Column) -> pl.Series:
    return composed(as_text(column.values))


def composed(text: pl.Series) -> pl.Series:
    """With accents in one form. That is slow, and most text has none."""
    return text.str.normalize("NFC") if text.str.contains(r"[^\x00-\x7f]").any() else text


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
    return catalog, item_codes(ids, spellings_of(column), case_sensitive).take(column.codes)


def count_labels(items: Column, names: Column | None) -> pl.DataFrame:
    """How many lines have each `spelling` of an item with each `name`."""
    of_item = np.zeros(len(items.values), np.uint32)
    if names is not None:
        of_item[items.codes] = names.codes
    if names is None or (of_item.take(items.codes) == names.codes).all():
        counts = count_codes(items.codes, len(items.values))
        shown = None if names is None else spellings_of(names).gather(of_item)
        columns = {"spelling": as_text(items.values), "name": shown, "count": counts}
    else:
        pairs = pl.DataFrame({"item": items.codes, "name": names.codes}).group_by(pl.all()).len()
        columns = {
            "spelling": as_text(items.values).gather(pairs["item"]),
            "name": spellings_of(names).gather(pairs["name"]),
            "count": pairs["len"].cast(pl.Int64),
        }
    return pl.DataFrame(columns, schema_overrides={"name": pl.String})


def catalog_of(labels: pl.DataFrame, case_sensitive: bool) -> tuple[Catalog, int]:
    """Each item under its commonest spelling and name; and how many spellings that merges."""
    spellings = composed(labels["spelling"])
    keys = match_keys(spellings, not case_sensitive)
    ids = _commonest(keys, spellings, labels["count"]).sort("label")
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
