"""The result of a job."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, Self, overload

import numpy as np

from utilmine.data.database import Database
from utilmine.data.patterns import Occurrences
from utilmine.data.summary import counted
from utilmine.errors import UsageError, require
from utilmine.options.query import Query
from utilmine.results.files.destination import replacing
from utilmine.results.files.writers import check_output, is_document, open_writer
from utilmine.results.origin import Origin
from utilmine.results.report.document import SUMMARY_ROWS
from utilmine.results.report.presentation import Presentation
from utilmine.results.table import PatternTable
from utilmine.results.view import view
from utilmine.runtime.jit import Ints
from utilmine.runtime.threads import usable_cores

if TYPE_CHECKING:
    import polars as pl

_ROWS_AT_ONCE = 10_000


class PatternList(list[Any]):
    """A row's pattern. `explain` can tell it from a list of several patterns."""


class PatternRow(dict[str, Any]):
    """One row of a result. Its columns are keys, and attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def _from_origin(name: str, about: str) -> Any:
    return property(operator.attrgetter(f"origin.{name}"), doc=about)


@dataclass(frozen=True, repr=False, eq=False)
class Patterns:
    """A table of patterns, as a value: it holds no data, and can be pickled.

    `result["utility"]` is a column, `result[0]` a row and `result[:5]` another result. Looping
    gives the rows. Any library that takes an Arrow stream takes a result.

    >>> best = um.mine_itemsets("examples/shop.csv", min_length=2)
    >>> best[0].pattern, best[0].support
    (['Brie de Meaux', 'Fig chutney', 'Rioja Reserva'], 109)
    >>> len(best.filter(lambda row: "Fig chutney" in row.pattern)[:3])
    3
    """

    origin: Origin
    _presentation: type[Presentation]
    _table: PatternTable
    _order: Ints | None = None  # Of the table's rows. A file is quicker written straight from it.
    _streamed: int | None = None  # The number of rows, if they went to the output and not here.

    query: ClassVar[Query] = _from_origin("query", "What was asked, with the defaults filled in.")
    timings: ClassVar[dict[str, float]] = _from_origin("timings", "The seconds of each stage.")
    stopped: ClassVar[str] = _from_origin("stopped", "Why the search was cut short, if it was.")
    exact_up_to: ClassVar[int | None] = _from_origin(
        "exact_up_to", "After a stop: no pattern of up to this many items is missing."
    )
    sampled_rows: ClassVar[int | None] = _from_origin("sampled_rows", "The size of a mined sample.")
    confidence: ClassVar[float | None] = _from_origin(
        "confidence", "After mining a sample: the chance that no pattern is missing, if known."
    )

    @property
    def complete(self) -> bool:
        """False if a limit cut the search short."""
        return not self.stopped

    @property
    def notes(self) -> list[str]:
        """All that the command's summary says: guarantees, advice, and how the data was read."""
        return [*self.origin.notes, *self._table.data.summary.notes()]

    @property
    def columns(self) -> list[str]:
        from utilmine.results.frames import column_names

        return column_names(self._table)

    def __len__(self) -> int:
        return len(self._table) if self._streamed is None else self._streamed

    def __repr__(self) -> str:
        if self._streamed is not None:
            return f"<{counted(len(self), 'pattern')}, streamed to the output>"
        return self.to_text(rows=20)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Patterns) and self.to_polars().equals(other.to_polars())

    @overload
    def __getitem__(self, key: int) -> PatternRow: ...
    @overload
    def __getitem__(self, key: str) -> "pl.Series": ...
    @overload
    def __getitem__(self, key: slice | Iterable[int] | Iterable[bool]) -> Self: ...
    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            if key not in self.columns:
                raise KeyError(f"There is no column {key!r}. The columns are {self.columns}.")
            return self.to_polars()[key]
        if isinstance(key, slice):
            return self._only(np.arange(*key.indices(len(self))))
        if isinstance(key, Iterable):
            return self._only(np.arange(len(self))[list(key)])
        return next(iter(self._only(np.array([range(len(self))[key]]))))

    def __iter__(self) -> Iterator[PatternRow]:
        for start in range(0, len(self), _ROWS_AT_ONCE):
            for row in map(PatternRow, self[start : start + _ROWS_AT_ONCE].to_polars().to_dicts()):
                if isinstance(row["pattern"], list):
                    row["pattern"] = PatternList(row["pattern"])
                yield row

    def head(self, n: int = 5) -> Self:
        """The first `n` rows, as another result."""
        return self[:n]

    def filter(self, condition: "pl.Expr | Callable[[PatternRow], bool] | Iterable[bool]") -> Self:
        """The rows that pass a Polars expression, a function of a row, or a mask."""
        import polars as pl

        if isinstance(condition, pl.Expr):
            condition = self.to_polars().select(condition).to_series().fill_null(False)
        passes = list(map(condition, self) if callable(condition) else condition)
        if len(passes) != len(self):
            raise UsageError(f"The mask has {len(passes):,} values, for {len(self):,} rows.")
        return self._only(np.flatnonzero(passes))

    def to_polars(self, text: bool = False) -> "pl.DataFrame":
        """With `text`, patterns and other lists are text, which joins and databases can take."""
        from utilmine.results.frames import Tabulator

        return Tabulator(table := self.table(), "text" if text else "typed")(table)

    def to_pandas(self, text: bool = False) -> Any:
        """The same for pandas. Lists are Python lists, as it cannot reload Arrow-backed ones."""
        pandas, frame = require("pandas"), self.to_polars(text)
        lists = {
            each.name: pandas.Series(each.to_list(), dtype=object)
            for each in frame
            if each.dtype.is_nested()
        }
        return frame.drop(lists).to_pandas().assign(**lists)[frame.columns]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_polars().to_arrow().__arrow_c_stream__(requested_schema)

    def matrix(self, data: Database) -> tuple[Any, list[str]]:
        """Features for a model: each pattern's utility in each basket or sequence of any data.

        It returns a SciPy sparse array, with a row for each of the data's rows and a column for
        each pattern, and then the rows' ids.

        >>> baskets = um.read_baskets("examples/shop.csv")
        >>> features, ids = um.mine_itemsets(baskets, top=5).matrix(baskets)
        >>> features.shape, len(ids)
        ((1087, 5), 1087)
        """
        sparse, table = require("scipy.sparse"), self.table()
        if not isinstance(data, table.kind.database):
            raise UsageError(f"This needs what read_{table.kind.database.noun}s returns.")
        data, patterns = data.translated(table.patterns, table.data.catalog)
        found = Occurrences.joined(
            table.kind.occurrences(data, patterns, self.query, usable_cores())
        )
        values = found.utilities / 10**data.scale if data.scale else found.utilities
        features = sparse.csc_array((values, found.rows, found.offsets), (len(data), len(self)))
        return features.tocsr(), data.row_ids()

    def to_text(self, rows: int = 1000, width: int = 100) -> str:
        """The first rows as an aligned table."""
        from utilmine.results.terminal import pattern_table

        return pattern_table(view(self.table(rows)), len(self), width)

    def plot(self, top: int = 15) -> Any:
        """The report's main picture of the first patterns, as an Altair chart."""
        from utilmine.results.report.chart import altair_chart

        return altair_chart(self.document(top))

    def _repr_html_(self) -> str | None:
        from utilmine.results.report.page import notebook_table

        return notebook_table(self.document()) if self._streamed is None else None

    def write(self, output: str | PathLike[str] | BinaryIO, *, threads: int | None = None) -> None:
        """Write .csv, .tsv, .parquet, .jsonl, SPMF .txt, .xlsx or .html, whole or not at all."""
        self._require_rows()
        check_output(output, self.origin.inputs)
        if not is_document(output):
            with open_writer(output, self._table) as writer:
                return writer.write_in_order(self._table, self._order, threads or usable_cores())
        from utilmine.results.report import page, workbook

        with replacing(path := Path(output).expanduser()) as file:  # type: ignore[arg-type]
            if path.suffix.lower() == ".html":
                return page.write_page(file, self.document())
            return workbook.write_workbook(
                file, self.document(workbook.SHEET_ROWS), self.document()
            )

    def table(self, rows: int | None = None) -> PatternTable:
        """The first rows or all of them, encoded, for utilmine's own writers and views."""
        self._require_rows()
        return self._table.first(rows, self._order)

    def document(self, rows: int = SUMMARY_ROWS) -> Presentation:
        """The first rows with their job's findings and figures, for utilmine's own pages."""
        self._require_rows()
        return self._presentation(self._table, self._order, self.origin, rows)

    def _only(self, rows: Ints) -> Self:
        self._require_rows()
        table = self._table.take(rows if self._order is None else self._order[rows])
        origin = replace(self.origin, is_excerpt=True) if len(rows) < len(self) else self.origin
        return replace(self, origin=origin, _table=table, _order=None)

    def _require_rows(self) -> None:
        if self._streamed is not None:
            raise UsageError("These patterns were streamed to the output, not kept. Read it back.")
