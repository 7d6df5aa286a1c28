"""Parquet files and folders, and Feather files."""

import base64
import io
import json
import os
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from utilmine.errors import InputError
from utilmine.reading.formats.cells import MIXED, concatenated, from_arrow
from utilmine.reading.formats.memory import open_arrow, open_lazy, with_saved_index
from utilmine.reading.formats.part import Part
from utilmine.reading.sources import PARQUET_MARK, Feather, starts_with

_WIDEST_DECIMAL = 38


def open_feather(source: Feather) -> Part:
    import pyarrow as pa

    content = source.content
    file = pa.memory_map(str(content)) if isinstance(content, Path) else pa.BufferReader(content)
    is_file = file.read_at(6, 0) == b"ARROW1"
    return open_arrow((pa.ipc.open_file if is_file else pa.ipc.open_stream)(file).read_all())


class ParquetFiles:
    """A file, or the files of a folder as one table with the columns of the first."""

    def __init__(self, content: Path | bytes) -> None:
        is_folder = isinstance(content, Path) and content.is_dir()
        files: list[Any] = [*_files_in(Path(str(content)))] if is_folder else [content]
        if not files:
            raise InputError(f"{content!s} holds no Parquet files.")
        # Each run of files with the same columns and types is one scan.
        runs = groupby(files, lambda file: (_schema(file), _partition_keys(file) * is_folder))
        scans = [((run := [*each])[0], _scan(run, *layout)) for layout, each in runs]
        schemas = [scan.collect_schema() for _, scan in scans]
        self.headers = schemas[0].names()
        self._pandas_metadata = json.loads(pl.read_parquet_metadata(files[0]).get("pandas", "{}"))
        self._lacking = {
            header: file
            for (file, _), schema in zip(scans, schemas, strict=True)
            for header in self.headers
            if header not in schema
        }
        self.table = _united([scan for _, scan in scans], schemas)

    def check_columns(self, places: list[int]) -> None:
        for header in {self.headers[place] for place in places} & self._lacking.keys():
            raise InputError(f"{self._lacking[header]} lacks the column {header!r}.")

    def part(self) -> Part:
        part = with_saved_index(open_lazy(self.table), self._pandas_metadata)

        def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
            self.check_columns([] if peek else places)
            return part.read(places, peek)

        return part._replace(read=read)


def _files_in(folder: Path) -> Iterator[Path]:
    """As in PyArrow, a name that starts with . or _ is a writer's own business."""
    for path in sorted(folder.iterdir()):
        if path.name in ("_delta_log", ".hoodie"):
            raise InputError(
                f"{folder} is a Delta or Hudi table, whose files hold deleted rows too. Export it "
                "to Parquet, or in Python give the frame that Polars' scan_delta returns."
            )
        if path.name.startswith((".", "_")):
            continue
        if path.is_dir():
            yield from _files_in(path)
        elif path.is_file() and starts_with(path, PARQUET_MARK):
            yield path
        elif path.stat().st_size:
            raise InputError(
                f"{path} is not Parquet. For some of a folder's files, give them as "
                f"{folder}{os.sep}*{path.suffix}"
            )


def _partition_keys(file: Path | bytes) -> list[str]:
    folders = file.parent.parts if isinstance(file, Path) else ()
    return [name.partition("=")[0] for name in folders if name.count("=") == 1]


def _schema(file: Path | bytes) -> dict[str, pl.DataType] | None:
    """None if it has a type that only PyArrow reads. Polars panics at a zone such as +05:30."""
    arrow_schema = base64.b64decode(pl.read_parquet_metadata(file).get("ARROW:schema", ""))
    if re.search(rb"[\5\6]\0\0\0[-+]\d\d:?\d\d\0", arrow_schema):
        return None
    schema = dict(pl.scan_parquet(file, glob=False, hive_partitioning=False).collect_schema())
    precisions = (getattr(dtype, "precision", None) or 0 for dtype in schema.values())
    return schema if max(precisions, default=0) <= _WIDEST_DECIMAL else None


def _scan(files: list[Any], schema: dict[str, pl.DataType] | None, keys: list[str]) -> pl.LazyFrame:
    """A value in a folder's name is text, so that item=007 and item=7 stay apart."""
    if schema is None:
        return pl.concat(_read_with_arrow(file, keys) for file in files).lazy()
    if not set(keys) - set(schema):
        return pl.scan_parquet(files, glob=False, hive_partitioning=False)
    types = {key: schema.get(key, pl.String()) for key in keys}
    return pl.scan_parquet(files, glob=False, hive_partitioning=True, hive_schema=types)


def _read_with_arrow(file: Path | bytes, keys: list[str]) -> pl.DataFrame:
    from urllib.parse import unquote

    import pyarrow.parquet as pq

    table = pq.ParquetFile(file if isinstance(file, Path) else io.BytesIO(file)).read()
    columns: dict[str, Any] = {name: from_arrow(table[name]) for name in table.column_names}
    for key, _, value in (name.partition("=") for name in getattr(file, "parts", ())):
        if key in keys and key not in columns:
            columns[key] = pl.repeat(unquote(value), len(table), eager=True)
    return pl.DataFrame(columns)


def _united(scans: list[pl.LazyFrame], schemas: list[pl.Schema]) -> pl.LazyFrame:
    """Integers widen. Where a column's types differ otherwise, its cells become `MIXED`."""
    if len(scans) == 1:
        return scans[0]
    headers = schemas[0].names()
    types = {name: {each[name] for each in schemas if name in each} - {pl.Null} for name in headers}
    uneven = [n for n in headers if len(types[n]) > 1 and not all(t.is_integer() for t in types[n])]

    def as_mixed(cells: pl.Series) -> pl.Series:
        return concatenated([cells, pl.Series(dtype=MIXED)]) if cells.dtype != MIXED else cells

    columns = {
        name: pl.col(name).map_batches(as_mixed, MIXED, is_elementwise=True) for name in uneven
    }
    selected = (
        scan.select(columns.get(name, pl.col(name)) for name in headers if name in schema)
        for scan, schema in zip(scans, schemas, strict=True)
    )
    return pl.concat(selected, how="diagonal_relaxed")
