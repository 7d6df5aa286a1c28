"""A result as a report, a workbook or a chart reads it: its first rows, and how it came about."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from utilmine.data.money import Amounts
from utilmine.data.patterns import ITEM_BITS
from utilmine.data.summary import counted
from utilmine.options.declaration import with_flags
from utilmine.results.table import Labels, PatternTable
from utilmine.results.view import Row, view
from utilmine.runtime.jit import Ints

if TYPE_CHECKING:
    from utilmine.results.patterns import Patterns

SUMMARY_ROWS = 1000  # Findings are drawn from at most this many of the first rows.


class Document:
    """Holds at most `most` rows of a result, with a cell for every column of single values."""

    def __init__(self, result: "Patterns", most: int) -> None:
        self.result, self.origin, self.table = result, result.origin, result.table(most)
        self.job, self.query, self.data = self.origin.job, self.origin.query, self.table.data
        self.columns = self.table.columns()

    @cached_property
    def rows(self) -> list[Row]:
        return self.rows_of(self.table)

    def rows_of(self, table: PatternTable) -> list[Row]:
        simple = np.ndarray | Amounts | Labels
        names = tuple(name for name, each in self.columns.items() if isinstance(each, simple))
        return view(replace(table, shown=names), self.origin.item_utilities)

    @property
    def title(self) -> str:
        if self.query.losses:
            return "Which combinations lose most?"
        return {
            "sample": "Valuable combinations, drawn at random",
            "describe": "What is in this data?",
            "by group": "How does this pattern vary between groups?",
        }.get(self.subject, self.origin.title)

    @property
    def subject(self) -> str:
        """The job, unless an option changes what a row is."""
        return "by group" if self.job == "explain" and "group" in self.columns else self.job

    @property
    def noun(self) -> str:
        """What support counts. In a sales table, a sequence is a customer's history."""
        is_table = not self.data.summary.form.startswith("SPMF")
        return "customer" if self.data.has_steps and is_table else self.data.noun

    @property
    def row_noun(self) -> str:
        nouns = {"bundles": "bundle", "sample": "draw", "by group": "row", "explain": "pattern"}
        kind = self.table.kind
        usual = "rule" if kind.is_rule else "sequence" if kind.joiner else "combination"
        return nouns.get(self.subject, usual)

    @property
    def score(self) -> str:
        """The column by which the job judges its patterns."""
        extra = next((each for each in ("extra_per_basket", "extra") if each in self.columns), "")
        return extra or ("average_utility" if self.query.average else "utility")

    @cached_property
    def item_counts(self) -> Ints:
        """For each item, the number of rows that have it."""
        patterns, size = self.table.patterns, len(self.data.catalog)
        pairs = np.arange(patterns.size).repeat(patterns.lengths) * size
        return np.bincount(np.unique(pairs + (patterns.tokens & ITEM_BITS)) % size, minlength=1)

    def was_asked(self, flag: str) -> bool:
        return any(each.split()[0] == flag for each in self.origin.asked)

    @property
    def extent(self) -> str:
        held, total = len(self.table), len(self.result)
        if held == total:
            return f"{counted(total, self.row_noun)}."
        return (
            f"The first {held:,} of {counted(total, self.row_noun)}. A CSV or Parquet file holds "
            "them all."
        )

    @property
    def source(self) -> str:
        """File names only: a folder's name is nobody else's business."""
        return ", ".join(path.name for path in self.data.summary.files)

    @property
    def subtitle(self) -> str:
        noun = f"earlier {self.noun}" if "later_support" in self.columns else self.noun
        return " · ".join(filter(None, [self.source, counted(self.data.rows, noun)]))

    @property
    def delay_unit(self) -> str:
        """Empty if the job does not say."""
        units = (unit for unit in ("day", "step") if f"Delays are in {unit}s." in self.origin.notes)
        return next(units, "")

    @property
    def job_notes(self) -> list[str]:
        """Without those that explain an empty result, which are its findings."""
        return [with_flags(note) for note in self.origin.notes if note not in self.origin.why_empty]

    @property
    def stopped(self) -> str:
        return with_flags(self.origin.stopped)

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
