"""The same purchases in every shape and container. A basket is a dict from item to quantity."""

import bz2
import csv
import gzip
import io
import json
import lzma
import sqlite3
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse


def lines(baskets):
    return pl.DataFrame(
        {
            "basket": np.arange(1, len(baskets) + 1).repeat([*map(len, baskets)]),
            "item": [item for basket in baskets for item in basket],
            "utility": [quantity for basket in baskets for quantity in basket.values()],
        }
    )


def repeated(baskets):
    """Each item as often as it was bought."""
    return [[item for item in basket for _ in range(basket[item])] for basket in baskets]


def padded(rows, blank=""):
    width = max(map(len, rows))
    return [[*row, *[blank] * (width - len(row))] for row in rows]


def sparse(baskets):
    table = lines(baskets)
    names, codes = table["item"].unique().sort(), table["item"].rank("dense").to_numpy() - 1
    matrix = scipy.sparse.csc_array(
        (table["utility"].to_numpy(), (table["basket"].to_numpy() - 1, codes))
    )
    columns = {n: pd.arrays.SparseArray.from_spmatrix(matrix[:, [k]]) for k, n in enumerate(names)}
    return pd.DataFrame(columns)


def dense(baskets):
    return sparse(baskets).sparse.to_dense().fillna(0).astype("int8")


def nested(baskets):
    return [
        {"order": number, "lines": [{"item": i, "utility": q} for i, q in basket.items()]}
        for number, basket in enumerate(baskets, 1)
    ]


def separated(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode()


def as_csv(baskets):
    return lines(baskets).write_csv().encode()


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def in_sqlite(**tables):
    database = sqlite3.connect(":memory:")
    for name, table in tables.items():
        name, columns = (", ".join(map(json.dumps, each)) for each in ([name], table.columns))
        database.execute(f"CREATE TABLE {name} ({columns})")
        marks = ", ".join("?" * table.width)
        database.executemany(f"INSERT INTO {name} VALUES ({marks})", table.iter_rows())
    database.commit()
    return database.serialize()


def json_lines(values):
    return "\n".join(map(json.dumps, values)).encode()


def in_cells(baskets, spell):
    return separated([("basket", "item"), *enumerate(map(spell, repeated(baskets)), 1)])


ROWS, MATRIX, COUNT = {"layout": "rows"}, {"layout": "matrix"}, {"count": True}
# How to make each shape, as a file's bytes or as an object, and the options that read it.
SHAPES = {
    "csv": (as_csv, {}),
    "gzip": (lambda b: gzip.compress(as_csv(b), 1), {}),
    "bz2": (lambda b: bz2.compress(as_csv(b), 1), {}),
    "xz": (lambda b: lzma.compress(as_csv(b), preset=0), {}),
    "zstd": (lambda b: pa.compress(as_csv(b), "zstd", asbytes=True), {}),
    "zip": (lambda b: zipped(**{"a/lines.csv": as_csv(b), "shops.csv": "shop,town\n1,x\n"}), {}),
    "sqlite": (lambda b: in_sqlite(shops=pl.DataFrame({"shop": [1]}), sales=lines(b)), {}),
    "parquet": (lambda b: written(lines(b).write_parquet), {}),
    "feather": (lambda b: written(lines(b).write_ipc), {}),
    "arrow stream": (lambda b: written(lines(b).write_ipc_stream), {}),
    "no header": (
        lambda b: lines(b).write_csv(include_header=False).encode(),
        {"no_header": True, "basket": 1, "item": 2, "utility": 3},
    ),
    "json": (lambda b: lines(b).write_json().encode(), {}),
    "json lines": (lambda b: lines(b).write_ndjson().encode(), {}),
    "nested json": (lambda b: json.dumps(nested(b), indent=1).encode(), {"basket": "order"}),
    "nested json lines": (lambda b: json_lines(nested(b)), {}),
    "wrapped json": (lambda b: json.dumps({"orders": nested(b)}).encode(), {"basket": "order"}),
    "json baskets": (lambda b: json_lines(repeated(b)), {}),
    "rows": (lambda b: separated(repeated(b)), ROWS),
    "rows with tabs": (lambda b: separated(repeated(b), "\t"), ROWS),
    "lists in cells": (lambda b: in_cells(b, repr), COUNT),
    "json in cells": (lambda b: in_cells(b, json.dumps), COUNT),
    "joined cells": (lambda b: in_cells(b, "|".join), COUNT | {"split": "|"}),
    "matrix": (
        lambda b: pl.from_pandas(dense(b)).with_row_index("basket", 1).write_csv().encode(),
        MATRIX,
    ),
    "lists": (repeated, {}),
    "series of lists": (lambda b: pd.Series(repeated(b)), {}),
    "list column": (lambda b: pl.from_arrow(pa.table({"basket": pa.array(repeated(b))})), {}),
    "dicts": (lambda b: lines(b).to_dicts(), {}),
    "nested dicts": (nested, {"basket": "order"}),
    "frame of rows": (lambda b: pd.DataFrame(padded(repeated(b), None)), ROWS),
    "dense frame": (dense, MATRIX),
    "sparse frame": (sparse, MATRIX),
}
