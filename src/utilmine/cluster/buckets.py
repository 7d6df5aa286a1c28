"""What workers do to read a Parquet folder: deal its lines into buckets, and encode each bucket.

All lines of one basket or customer go to one bucket, which is then read like any other table.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from utilmine.data.catalog import Catalog
from utilmine.data.database import Database
from utilmine.data.money import Amounts, magnitude
from utilmine.data.runs import places_by_code
from utilmine.data.summary import Summary
from utilmine.errors import ClusterError
from utilmine.reading.folders import Findings, Folder
from utilmine.runtime.jit import Ints


@dataclass
class Piece:
    """Some lines, as an Arrow table, which travels several times faster than a Polars one."""

    hash_check: int
    lines: Any

    def __sizeof__(self) -> int:
        return int(self.lines.nbytes)


@dataclass
class Dealt(Piece):
    """Bucket `i` has lines `offsets[i]:offsets[i + 1]`."""

    offsets: Ints

    def piece(self, bucket: int) -> Piece:
        # A copy: a slice would keep all the lines alive.
        return Piece(
            self.hash_check, self.lines.take(np.arange(*self.offsets[bucket : bucket + 2]))
        )


@dataclass
class Bucket:
    data: Database | None  # None if no line of it is usable.
    ids: pl.Series
    findings: Findings

    def __sizeof__(self) -> int:
        return self.data.__sizeof__()

    def facts(self) -> tuple[Findings, int, int, float]:
        """Its findings, its number of rows, its scale, and the sum of its absolute values."""
        if (data := self.data) is None:
            return self.findings, 0, 0, 0
        return self.findings, len(data), data.scale, magnitude(Amounts(data.values, data.scale))


def deal(folder: Folder, start: int, stop: int, buckets: int) -> Dealt:
    lines, ids = folder.lines(start, stop)
    # Lines without an id are only counted, so they may go anywhere.
    is_blank = ids.select(pl.any_horizontal(pl.all().is_null())).to_series()
    anywhere = pl.int_range(len(lines), dtype=pl.UInt64, eager=True)
    numbers = anywhere.zip_with(is_blank, ids.hash_rows()) % buckets
    offsets, order = places_by_code(numbers.cast(pl.UInt32).to_numpy(writable=True), buckets)
    return Dealt(_hash_check(), lines[order].to_arrow(), offsets)


def would_tear(folder: Folder, pieces: list[Piece]) -> bool:
    return folder.would_tear(_lines_of(pieces))


def _lines_of(pieces: list[Piece]) -> pl.DataFrame:
    if len({piece.hash_check for piece in pieces}) > 1:
        raise ClusterError("The workers hash ids differently. Give all the same Polars.")
    return pl.concat(pl.DataFrame(piece.lines) for piece in pieces)


def encode(folder: Folder, pieces: list[Piece]) -> Bucket:
    data, findings = folder.encode(_lines_of(pieces))
    ids = pl.Series([] if data is None else data.catalog.ids, dtype=pl.String)
    return Bucket(None if data is None else data.bare(), ids, findings)


def recode(
    folder: Folder, bucket: Bucket, ids: pl.Series, scale: int, summary: Summary
) -> Database:
    """The bucket's rows in the item codes and at the scale of the whole folder."""
    assert bucket.data is not None
    values = Amounts(bucket.data.values, bucket.data.scale).at_scale(scale).units
    catalog = Catalog.of_size(len(ids))
    data = replace(bucket.data, values=values, scale=scale, catalog=catalog, summary=summary)
    return data.renumbered(folder.item_codes(ids, bucket.ids))


def _hash_check() -> int:
    """Polars promises equal hashes only within one version. Others would tear baskets apart."""
    return int(pl.DataFrame({"text": "a", "number": 1}).hash_rows().item())
