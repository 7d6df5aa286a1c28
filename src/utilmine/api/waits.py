"""Which rows of a sequence search get their typical waits, and the columns that hold them."""

import numpy as np

from utilmine.api.question import Question
from utilmine.data.money import Amounts
from utilmine.data.patterns import SAME_PART, PatternArrays
from utilmine.data.runs import offsets_of
from utilmine.results.table import Columns, Lists
from utilmine.runtime.jit import Floats, Ints
from utilmine.search.ranking import rank
from utilmine.sequences.waits import has_dates, median_waits

# A row's waits take a pass over its customers, which can cost far more than finding it did.
TIMED_ROWS = 1000
_DECIMALS = 5  # Of a day: under a second.


def gives_waits(question: Question) -> bool:
    """Streamed rows are written where they are found, which on a cluster is away from the dates."""
    is_dated = has_dates(question.data)
    if is_dated and question.streams:
        question.run.notes.append("Rows that are written unsorted have no typical waits.")
    return is_dated and not question.streams


def every_wait(question: Question, found: PatternArrays) -> Columns:
    """`median_delays`: the days before each step after the first."""
    rows, waits = _best_waits(question, found)
    counts = np.zeros(found.size, np.int64)
    counts[rows] = [*map(len, waits)]
    days = np.concatenate([np.empty(0), *(waits[place] for place in rows.argsort())])
    if len(days):
        question.run.notes.append("Delays are in days.")
    amounts = Amounts(np.rint(days * 10**_DECIMALS).astype(np.int64), _DECIMALS)
    return {"median_delays": Lists(offsets_of(counts), amounts)}


def last_wait(question: Question, found: PatternArrays) -> Columns:
    """`median_delay`: the days before the last item, or 0 if that joins the step before it."""
    days = np.full(found.size, np.nan)
    for row, waits in zip(*_best_waits(question, found), strict=True):
        days[row] = waits[-1] if found.tokens_of(row)[-1] < SAME_PART else 0
    return {"median_delay": days}


def _best_waits(question: Question, found: PatternArrays) -> tuple[Ints, list[Floats]]:
    rows, waits = _best_rows(found, question.query.average), list[Floats]()
    with question.searching():
        for batch in median_waits(question.data, found.take(rows), question.query):
            waits += batch
            if len(waits) < len(rows) and question.driver.is_out_of_time():
                break
    if len(waits) < found.size:
        why = ", as time ran out" if len(waits) < len(rows) else ""
        question.run.notes.append(f"Only the best {len(waits):,} rows have typical waits{why}.")
    return rows[: len(waits)], waits


def _best_rows(found: PatternArrays, average: bool) -> Ints:
    """The first of the ranking, without sorting all of a large result."""
    rows = np.arange(found.size)
    if found.size > TIMED_ROWS:
        scores = found.utilities // found.lengths if average else found.utilities
        rows = np.flatnonzero(scores >= np.partition(scores, -TIMED_ROWS)[-TIMED_ROWS])
    return rows[rank(found.take(rows), average)[:TIMED_ROWS]]
