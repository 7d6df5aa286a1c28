"""A result as something to send on: its best part, with all that a reader needs to know."""

from dataclasses import dataclass

from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.results.legend import Legend
from utilmine.results.view import money
from utilmine.search.ranking import best_of


@dataclass(frozen=True)
class Document:
    title: str
    asked: list[str]
    notes: list[str]
    patterns: PatternArrays
    legend: Legend
    average: bool

    def best_part(self, most: int) -> tuple[PatternArrays, str]:
        """Up to `most` patterns, and a sentence that says which they are."""
        if (size := self.patterns.size) <= most:
            return self.patterns, f"{counted(size, 'pattern')}."
        best = best_of(self.patterns, most, False, self.average)
        return (
            best,
            f"The best {most:,} of {size:,} patterns. A CSV or Parquet file holds them all.",
        )

    @property
    def data_facts(self) -> list[str]:
        data = self.legend.data
        # File names only: a folder's name is nobody else's business.
        files = ", ".join(path.name for path in data.summary.files)
        return [
            *[files] * bool(files),
            f"{counted(data.summary.lines, 'line')} read; {data.headline}",
            f"{money(data.positive_total, data.scale)} of positive utility",
            *data.summary.notes(),
        ]
