"""What a report and a workbook tell their reader, beside the rows."""

from typing import TYPE_CHECKING

from utilmine.data.summary import counted
from utilmine.options.declaration import with_flags

if TYPE_CHECKING:
    from utilmine.results.patterns import Patterns


def extent(result: "Patterns", most: int) -> str:
    """Says which rows a document of at most that many holds."""
    if len(result) <= most:
        return f"{counted(len(result), 'pattern')}."
    return f"The first {most:,} of {len(result):,} patterns. A CSV or Parquet file holds them all."


def job_notes(result: "Patterns") -> list[str]:
    return [with_flags(note) for note in (*result.origin.notes, result.stopped) if note]


def data_facts(result: "Patterns") -> list[str]:
    data = result.table(0).data
    # File names only: a folder's name is nobody else's business.
    facts = [
        ", ".join(path.name for path in data.summary.files),
        f"{counted(data.summary.lines, 'line')} read; {data.headline}",
        f"{data.money(data.positive_total)} of positive utility",
        *map(with_flags, data.summary.notes()),
    ]
    return list(filter(None, facts))
