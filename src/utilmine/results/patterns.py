"""The result of a job."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, BinaryIO

from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.errors import UsageError
from utilmine.extras import require
from utilmine.options import FilePath
from utilmine.results.legend import Legend
from utilmine.results.writers import open_writer
from utilmine.search.query import Query
from utilmine.search.threads import usable_cores

if TYPE_CHECKING:
    import polars as pl


@dataclass(repr=False, eq=False)
class Patterns:
    """A table of patterns, and how it came about.

    Its columns are `pattern`, `length`, `utility`, `average_utility`, `share`, `support`, and
    `item_ids` where names differ from ids. `complete` is false if a limit cut the search
    short. `timings` gives the seconds of each stage, and `notes` what a statistical job
    guarantees. After approximate mining, `sampled_rows` is the size of the sample, and
    `confidence` that of no pattern being missing, where it is known.
    """

    _arrays: PatternArrays | None  # None if the rows were streamed to a file.
    _legend: Legend
    _count: int
    query: Query
    complete: bool = True
    sampled_rows: int | None = None
    confidence: float | None = None
    notes: list[str] = field(default_factory=list)
    timings: dict[str, float] = field(default_factory=dict)

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        if self._arrays is None:
            return f"<{counted(len(self), 'pattern')}, streamed to the output>"
        return self.to_text(rows=20)

    def to_polars(self) -> "pl.DataFrame":
        from utilmine.results.frames import Tabulator

        return Tabulator(self._legend, "typed")(self._rows())

    def to_pandas(self) -> Any:
        """A pandas table. `pattern` is backed by Arrow, so it costs no object per row."""
        pandas, arrow = require("pandas", extra="pandas"), require("pyarrow", extra="pandas")

        def column_type(kind: Any) -> Any:
            return pandas.ArrowDtype(kind) if arrow.types.is_nested(kind) else None

        return self.to_polars().to_arrow().to_pandas(types_mapper=column_type)

    def to_text(self, rows: int = 1000, width: int = 100) -> str:
        """The first rows as an aligned table."""
        from utilmine.results.terminal import pattern_table

        return pattern_table(self._rows(), self._legend, self.query.average, rows, width)

    def write(self, output: FilePath | BinaryIO, *, threads: int | None = None) -> None:
        """Write .csv, .tsv, .parquet, .jsonl or SPMF .txt. The file appears whole or not at all."""
        rows = self._rows()
        with open_writer(output, self._legend) as writer:
            writer.write_in_order(rows, threads or usable_cores())

    def _rows(self) -> PatternArrays:
        if self._arrays is None:
            raise UsageError("These patterns were streamed to the output, not kept. Read it back.")
        return self._arrays
