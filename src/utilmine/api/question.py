"""A job's question on its data: the resolved query, the time limit, and the way to a result."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from utilmine.api.run import Run
from utilmine.data.database import Database, Dataset
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.errors import LimitError
from utilmine.kinds import Kind
from utilmine.options.query import DEFAULT_TOP
from utilmine.options.running import DEFAULT_SECONDS, DEFAULT_SECONDS_A_MILLION_LINES
from utilmine.results import advice
from utilmine.results.files.folder import open_folder
from utilmine.results.files.writers import is_document, open_writer
from utilmine.results.origin import Origin
from utilmine.results.patterns import Patterns
from utilmine.results.report.presentation import Presentation
from utilmine.results.table import PatternTable
from utilmine.runtime.jit import Ints
from utilmine.search.driver import Stop
from utilmine.search.plan import Plan
from utilmine.search.ranking import rank
from utilmine.search.sinks import TooManyPatternsError

Tabulate = Callable[[PatternArrays], PatternTable]  # Gives found patterns their job's columns.

# Without a cap, the best patterns of long rows are one customer's whole year.
FIRST_LENGTH = 3
_CHARTED = 30  # Patterns whose items' parts a result keeps.


def first_length(run: Run) -> int | None:
    """The cap for a question with no top, minimum or length, which a note then states."""
    if run.is_given("top", "min_utility", "min_share", "min_length", "max_length"):
        return None
    length = max(FIRST_LENGTH, len(run.asked.include))
    run.notes.append(f"Looked at patterns of up to {length} items. `max_length` changes that.")
    return length


class Question:
    """Making one starts the time limit. `top` and `max_length` are the job's defaults.

    A job that only scores what it is given is no search, and has no limit by default.
    """

    def __init__(
        self,
        run: Run,
        data: Dataset,
        top: int | None = DEFAULT_TOP,
        max_length: int | None = None,
        is_search: bool = True,
    ) -> None:
        self.run, self.data, options = run, data, run.options
        self.query = run.asked.resolved(data.overview.rows, top, max_length)
        self._seconds = options.time_limit or math.inf
        if is_search and not (options.time_limit or self.query.has_minimum or run.cluster):
            millions = data.overview.summary.lines / 10**6
            self._seconds = round(DEFAULT_SECONDS + DEFAULT_SECONDS_A_MILLION_LINES * millions, 1)
        self.driver = run.driver().within(self._seconds)

    @property
    def streams(self) -> bool:
        return self._is_unsorted and self.run.options.output is not None

    @property
    def _is_unsorted(self) -> bool:
        options = self.run.options
        return options.partitioned or (options.unsorted and not is_document(options.output))

    def layout(self, kind: Kind, *shown: str) -> PatternTable:
        """An empty table with the columns that the query calls for on a screen and in SPMF text."""
        query = self.query
        asked = {
            "average_utility": query.average,
            "support": query.closed or query.maximal or self.run.is_given("min_support"),
            "all_confidence": query.min_all_confidence,
        }
        fields = tuple(dict.fromkeys([*kind.spmf_fields, *filter(asked.get, asked)]))
        first = ("utility", "average_utility") if query.average else ("utility",)
        shown = (*first, "share", "support", *(shown or ["lift"]))
        return PatternTable(kind, self.data.overview, shown=shown, spmf_fields=fields)

    @contextlib.contextmanager
    def searching(self) -> Iterator[None]:
        """Time the block, and add advice to a refusal of too many patterns."""
        try:
            with self.run.timing("search"):
                yield
        except TooManyPatternsError as error:
            what_to_try = advice.on_too_many(self.data.overview, self.query)
            raise LimitError(f"{error} {what_to_try}") from None

    def search(
        self,
        plan: Plan,
        tabulate: Tabulate,
        presentation: type[Presentation],
        advise: Callable[[PatternTable], Iterable[str]] = lambda _: (),
    ) -> Patterns:
        """Run a search: straight into the output if it need not be sorted, or else into memory."""
        if self.streams:
            blank = tabulate(PatternArrays.blank())
            with self.searching(), self._open_output(blank, tabulate) as write:
                count = plan.stream(write)
            return self.deliver(blank, presentation, plan.stop, streamed=count)
        with self.searching():
            found = plan.collect()
        table = tabulate(found)
        self.run.notes += [*advice.on_few_sources(table, self.data, self.query), *advise(table)]
        return self.deliver(table, presentation, plan.stop, self.ranked(found))

    def ranked(self, patterns: PatternArrays) -> Ints | None:
        if self._is_unsorted:
            return None
        with self.run.timing("sort"):
            return rank(patterns, self.query.average, self.driver.threads)

    def deliver(
        self,
        table: PatternTable,
        presentation: type[Presentation],
        stop: Stop | None = None,
        order: Ints | None = None,
        streamed: int | None = None,
        **facts: Any,
    ) -> Patterns:
        """Make the result, and write it to any output unless its rows were `streamed` there.

        `facts` are further fields of its `Origin`.
        """
        run, output = self.run, self.run.options.output
        origin = self._origin(table, stop, facts)
        may_be_drawn = is_document(output) or (output is None and not run.narrator.in_command)
        if may_be_drawn and presentation.splits_bars and "item_utilities" not in table.own_columns:
            origin = replace(origin, item_utilities=self._parts(table.first(_CHARTED, order)))
        result = Patterns(origin, presentation, table, order, streamed)
        if output is not None and streamed is None:
            with run.timing("write"):
                if run.options.partitioned:
                    with open_folder(output, table.with_rows) as folder:
                        folder.add(table)
                else:
                    result.write(output, threads=self.driver.threads)
        found = f"Found {counted(len(result), 'pattern')} in {sum(run.timings.values()):.2f} s."
        for line in (found, *origin.notes):
            run.narrator.say(line)
        return result

    @contextlib.contextmanager
    def _open_output(
        self, blank: PatternTable, tabulate: Tabulate
    ) -> Iterator[Callable[[PatternArrays], None]]:
        if self.run.options.partitioned:
            with open_folder(self.run.options.output, tabulate) as folder:
                yield folder
        else:
            with open_writer(self.run.options.output, blank) as writer:
                yield lambda found: writer.write_batch(tabulate(found))

    def _parts(self, table: PatternTable) -> dict[bytes, Ints]:
        """Each item's part of its pattern. A single item's is known, which may spare a pass."""
        patterns = table.patterns
        threads = self.driver.threads if isinstance(self.data, Database) else 1
        parts, is_long = patterns.utilities.repeat(patterns.lengths), patterns.lengths > 1
        if is_long.any():
            long = patterns.take(np.flatnonzero(is_long))
            parts_in = partial(
                table.kind.item_utilities, patterns=long, query=self.query, threads=threads
            )
            parts[is_long.repeat(patterns.lengths)] = self.data.total(parts_in)
        runs = enumerate(np.split(parts, patterns.offsets[1:])[:-1])
        return {patterns.tokens_of(row).tobytes(): run for row, run in runs}

    def _origin(self, table: PatternTable, stop: Stop | None, facts: dict[str, Any]) -> Origin:
        run, notes = self.run, tuple(self.run.notes)
        if "median_delay" in table.own_columns:
            facts["delay_unit"] = "step" if getattr(self.data, "times", ()) is None else "day"
            notes += (f"Delays are in {facts['delay_unit']}s.",)
        if stop:
            reached = f"The time limit of {self._seconds:g} s was reached"
            longer = "" if run.options.time_limit else "`time_limit=inf` lets it run."
            said = f"{reached}, so the result is incomplete.", stop.claim, longer
            facts["stopped"] = " ".join(filter(None, said))
            facts["exact_up_to"] = stop.exact_up_to
        call, defaults = run.call, {"top": self.query.top, "max_length": self.query.max_length}
        asked = call.as_flags({k: v for k, v in defaults.items() if v} | run.given)
        return Origin(
            call.command, call.question, asked, self.query, notes, run.timings, run.inputs, **facts
        )
