"""The first rows of a result, and the words and figures that sentences about them need."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from utilmine.data.money import Amounts
from utilmine.data.summary import counted
from utilmine.options.declaration import with_flags
from utilmine.results.origin import Origin
from utilmine.results.table import Labels, PatternTable
from utilmine.results.view import Row, view
from utilmine.runtime.jit import Ints

SUMMARY_ROWS = 1000  # Findings are drawn from at most this many of the first rows.
ITEMS_NAMED = 4


class Strong(str):
    """The part of a sentence that a skimming reader should see."""


Sentence = tuple[str, ...]
Sentences = Iterator[Sentence]


class Document:
    """Holds at most `most` rows of the `whole` table, with a cell for every single value."""

    def __init__(self, whole: PatternTable, order: Ints | None, origin: Origin, most: int) -> None:
        self.whole, self.table, self.total = whole, whole.first(most, order), len(whole)
        self.origin, self.query, self.facts = origin, origin.query, origin.facts
        self.data, self.columns = whole.data, self.table.columns()

    @cached_property
    def rows(self) -> list[Row]:
        return self.rows_of(self.table)

    def rows_of(self, table: PatternTable) -> list[Row]:
        simple = np.ndarray | Amounts | Labels
        names = tuple(name for name, each in self.columns.items() if isinstance(each, simple))
        return view(replace(table, shown=names + table.shown), self.origin.item_utilities)

    def highest(self, column: str, rows: list[Row] | None = None) -> Row:
        return max(rows or self.rows, key=lambda row: row[column].value)

    def support(self, row: Row) -> str:
        return counted(int(row["support"].value), self.noun)

    @property
    def noun(self) -> str:
        """What support counts. In a sales table, a sequence is a customer's history."""
        is_table = not self.data.summary.is_spmf
        return "customer" if self.data.has_steps and is_table else self.data.noun

    @property
    def score(self) -> str:
        """The column by which the job judges its patterns."""
        return "average_utility" if self.query.average else self.table.shown[0]

    @property
    def per_item(self) -> str:
        return " per item" if self.query.average else ""

    @property
    def source(self) -> str:
        """File names only, so that a shared page does not reveal the user's folders."""
        return ", ".join(path.name for path in self.data.summary.files)

    @property
    def data_facts(self) -> list[str]:
        data = self.data
        facts = [
            self.source,
            f"{counted(data.summary.lines, 'line')} read; {data.headline}",
            f"{data.money(data.positive_total)} earned in all, before any negative lines",
            *map(with_flags, data.summary.notes()),
        ]
        return list(filter(None, facts))


def named(row: Row, places: slice = slice(None)) -> Strong:
    return Strong(row.text(ITEMS_NAMED, places))


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
