"""The steps that every job takes: check the options, read, search, sort, write."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, Self

from utilmine.data.database import Database
from utilmine.data.summary import counted
from utilmine.errors import LimitError, UsageError
from utilmine.options import BasketOptions, HistoryOptions, check_known, flag, given
from utilmine.reading.databases import Kind, read_database
from utilmine.reading.sources import Source
from utilmine.results.legend import Legend
from utilmine.results.narrator import Narrator
from utilmine.results.patterns import Patterns
from utilmine.results.terminal import money
from utilmine.results.writers import check_output, open_writer
from utilmine.search.admission import Rules
from utilmine.search.driver import Driver
from utilmine.search.plan import DEFAULT_MAX_PATTERNS, Plan, TooManyPatternsError
from utilmine.search.query import Query, check_count, positive_number
from utilmine.search.ranking import rank
from utilmine.search.threads import usable_cores
from utilmine.search.walk import Walk


class Job(contextlib.ExitStack):
    """One call of the API. Options are checked on creation, before anything slow is done."""

    def __init__(self, options: Mapping[str, Any], allowed: type) -> None:
        super().__init__()
        check_known(options, allowed)
        self.options = options = given(options, allowed)
        for keyword in ("threads", "max_patterns"):
            check_count(keyword, options.get(keyword))
        self.threads = int(options.get("threads", usable_cores()))
        self.seconds = float("inf")
        if "time_limit" in options:
            self.seconds = float(positive_number("time_limit", options["time_limit"]))
        self.narrator = Narrator(bool(options.get("progress")))
        self.timings: dict[str, float] = {}

    def __enter__(self) -> Self:
        self.enter_context(self.narrator.announcing_compilation())
        return self

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        super().__exit__(kind, error, trace)
        if isinstance(error, MemoryError):
            raise LimitError("Out of memory. Try --top, a higher minimum, or --unsorted.") from None

    @contextlib.contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.timings[stage] = self.timings.get(stage, 0) + time.perf_counter() - started

    def read(self, data: Source, kind: type[Kind]) -> Kind:
        if "output" in self.options:
            paths = [Path(data).expanduser()] if isinstance(data, str | os.PathLike) else []
            check_output(self.options["output"], paths)
        reading = given(self.options, BasketOptions) | given(self.options, HistoryOptions)
        if isinstance(data, Database):
            if reading:
                raise UsageError(f"{flag(next(iter(reading)))} is for data that is not read yet.")
            if not isinstance(data, kind):
                raise UsageError(f"This job needs {kind.noun}s: use read_{kind.noun}s.")
            return data
        with self.timing("read"):
            database = read_database(data, reading, kind)
        summary = database.summary
        self.narrator.say(
            f"Read {counted(summary.lines, 'line')} ({summary.form}): {database.headline}."
        )
        for note in summary.notes():
            self.narrator.say(f"  {note}")
        return database

    def plan(self, data: Database, query: Query, start: Callable[[Rules], Walk]) -> Plan:
        return Plan(
            partial(start, query.rules(data.longest)),
            query,
            query.minimum(data.scale, data.positive_total),
            Driver(self.threads, self.seconds, self.narrator.progress_bar),
            int(self.options.get("max_patterns", DEFAULT_MAX_PATTERNS)),
        )

    def answer(self, data: Database, plan: Plan, legend: Legend | None = None) -> Patterns:
        legend, output = legend or Legend.of(data), self.options.get("output")
        unsorted = self.options.get("unsorted")
        try:
            with self.timing("search"):
                if unsorted and output is not None:
                    with open_writer(output, legend) as writer:
                        rows, count = None, plan.stream(writer.write_batch)
                else:
                    rows = plan.collect()
                    count = rows.size
        except TooManyPatternsError as error:
            raise LimitError(f"{error} {_advice(data, plan.query, plan.minimum)}") from None
        if rows and not unsorted:
            with self.timing("sort"):
                rows = rows.take(rank(rows, plan.query.average, self.threads))
        return self.deliver(Patterns(rows, legend, count, plan.query, plan.complete), rows is None)

    def deliver(self, patterns: Patterns, is_written: bool = False) -> Patterns:
        if "output" in self.options and not is_written:
            with self.timing("write"):
                patterns.write(self.options["output"], threads=self.threads)
        patterns.timings = self.timings
        seconds = sum(self.timings.values())
        self.narrator.say(f"Found {counted(len(patterns), 'pattern')} in {seconds:.2f} s.")
        return patterns


def _advice(data: Database, query: Query, minimum: Fraction) -> str:
    if query.ties:
        return "Too many tie with the last. Use --top without --ties."
    cause, richest = "", int(data.gains.argmax())
    size, gain = data.offsets[richest + 1] - data.offsets[richest], int(data.gains[richest])
    if gain >= minimum and query.min_support == 1 and size > 20 and not query.average:
        worth = money(gain, data.scale)
        cause = f"One {data.noun} of {size:,} items is worth {worth}, so its parts qualify too. "
    return (
        f"{cause}Try --top, --min-support, --max-length or a higher minimum. To get them all, "
        "raise --max-patterns, or stream them to a file with --unsorted."
    )
