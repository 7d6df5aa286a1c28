"""What workers do to read a Parquet folder: deal its lines into buckets, and encode each bucket.

All lines of one basket or customer go to one bucket, which is then read like any other table.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from utilmine.data.catalog import Catalog
from utilmine.data.database import Database
from utilmine.data.money import Amounts, magnitude
from utilmine.data.runs import places_by_code
from utilmine.data.summary import Summary
from utilmine.errors import ClusterError, InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading.cells import as_ids, plain
from utilmine.reading.columnar import ParquetFiles
from utilmine.reading.frames import ROW_NUMBERS, Part, by_place
from utilmine.reading.labels import item_codes
from utilmine.reading.lines import baskets_of, read_lines, sequences_of
from utilmine.reading.parts import explained
from utilmine.reading.roles import ColumnRequest, fold
from utilmine.reading.table import NoRowsError
from utilmine.runtime.jit import Ints


@dataclass(frozen=True)
class Folder:
    path: Path
    request: ColumnRequest
    options: ReadOptions
    has_steps: bool

    def count_rows(self) -> int:
        if not self.path.is_dir():
            raise InputError(f"A worker has no folder {self.path}. All must see it at that path.")
        with explained():
            return int(ParquetFiles(self.path).table.select(pl.len()).collect().item())

    def deal(self, start: int, stop: int, buckets: int) -> "Dealt":
        with explained():
            files = ParquetFiles(self.path)
            headers, keys = (
                files.headers,
                self.request.places_of(self.request.row_role, files.headers),
            )
            places = [p for p, name in enumerate(headers) if fold(name) in self.request.may_use]
            lines = by_place(files.table.slice(start, stop - start), places)
            frame = lines.collect().with_row_index(ROW_NUMBERS)
            ids = pl.DataFrame([_id(frame[str(key)], headers[key]) for key in keys])
        # Lines without an id are only counted, so they may go anywhere.
        is_blank = ids.select(pl.any_horizontal(pl.all().is_null())).to_series()
        numbers = frame[ROW_NUMBERS].cast(pl.UInt64).zip_with(is_blank, ids.hash_rows()) % buckets
        offsets, order = places_by_code(numbers.cast(pl.UInt32).to_numpy(writable=True), buckets)
        return Dealt(headers, start + 1, _hash_check(), frame[order].to_arrow(), offsets)

    def encode(self, pieces: "list[Piece]") -> "Bucket":
        if len({piece.hash_check for piece in pieces}) > 1:
            raise ClusterError("The workers hash ids differently. Give all the same Polars.")
        lines = pl.concat(map(Piece.numbered, pieces))
        part = Part(pieces[0].headers, partial(_chunks, lines), name=str(self.path))
        try:
            with explained():
                table = read_lines([part], self.request, self.options, False, 1, is_whole=False)
            forms = {
                column.header: column.forms for each in table.columns.values() for column in each
            }
            data = (sequences_of if self.has_steps else baskets_of)(table, self.options, 1)
        except NoRowsError as error:
            return Bucket(None, pl.Series(dtype=pl.String), Findings(error.summary))
        total = magnitude(Amounts(data.values, data.scale))
        findings = Findings(data.summary, table.labels, table.unlisted, forms, data.scale, total)
        return Bucket(data.bare(), pl.Series(data.catalog.ids, dtype=pl.String), findings)

    def recode(self, bucket: "Bucket", ids: pl.Series, scale: int, summary: Summary) -> Database:
        """The bucket's rows in the item codes and at the scale of the whole folder."""
        assert bucket.data is not None
        codes = item_codes(ids, bucket.ids, self.options.case_sensitive)
        values = Amounts(bucket.data.values, bucket.data.scale).at_scale(scale).units
        catalog = Catalog.of_size(len(ids))
        data = replace(bucket.data, values=values, scale=scale, catalog=catalog, summary=summary)
        return data.renumbered(codes)


@dataclass
class Piece:
    """Some lines, as an Arrow table, which travels several times faster than a Polars one."""

    headers: list[str]
    first_row: int
    hash_check: int
    lines: Any

    def __sizeof__(self) -> int:
        return int(self.lines.nbytes)

    def numbered(self) -> pl.DataFrame:
        rows = pl.col(ROW_NUMBERS).cast(pl.Int64) + self.first_row
        return pl.DataFrame(self.lines).with_columns(rows)


@dataclass
class Dealt(Piece):
    """Bucket `i` has lines `offsets[i]:offsets[i + 1]`."""

    offsets: Ints

    def piece(self, bucket: int) -> Piece:
        # A copy: a slice would keep all the lines alive.
        lines = self.lines.take(np.arange(*self.offsets[bucket : bucket + 2]))
        return Piece(self.headers, self.first_row, self.hash_check, lines)


class Findings(NamedTuple):
    """What one bucket must agree on with the others. See `Table` and `Column`."""

    summary: Summary
    labels: pl.DataFrame | None = None
    unlisted: pl.Series | None = None
    forms: Mapping[str, set[str]] = {}
    scale: int = 0
    magnitude: float = 0


@dataclass
class Bucket:
    data: Database | None  # None if no line of it is usable.
    ids: pl.Series
    findings: Findings

    def __sizeof__(self) -> int:
        return self.data.__sizeof__()


def _hash_check() -> int:
    """Polars promises equal hashes only within one version. Others would tear baskets apart."""
    return int(pl.DataFrame({"text": "a", "number": 1}).hash_rows().item())


def _id(cells: pl.Series, header: str) -> pl.Series:
    """Equal for all cells that name one basket or customer."""
    return as_ids(plain(cells, header)).alias(cells.name)


def _chunks(lines: pl.DataFrame, places: list[int]) -> Iterator[pl.DataFrame]:
    yield lines.select(*map(str, places), ROW_NUMBERS)
