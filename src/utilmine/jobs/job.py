"""The steps that every job takes: check the options, read, search, sort, write."""

import contextlib
import math
import os
import time
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from utilmine.data.database import Database
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.errors import LimitError, UsageError
from utilmine.options import HistoryOptions, ReadBasketOptions, check_known, flag, given
from utilmine.reading.databases import Kind, read_database
from utilmine.reading.sources import Source
from utilmine.results.legend import Legend
from utilmine.results.narrator import Narrator
from utilmine.results.patterns import Patterns
from utilmine.results.terminal import money
from utilmine.results.writers import check_output, open_writer
from utilmine.search.driver import DEFAULT_MAX_PATTERNS, Driver
from utilmine.search.plan import Plan, TooManyPatternsError
from utilmine.search.query import Query, check_count, positive_number
from utilmine.search.ranking import rank
from utilmine.search.threads import usable_cores


class Job(contextlib.ExitStack):
    """One call of the API. Options are checked on creation, before anything slow is done."""

    def __init__(self, options: Mapping[str, Any], allowed: type) -> None:
        super().__init__()
        check_known(options, allowed)
        self.options = options = given(options, allowed)
        for keyword in ("threads", "max_patterns"):
            check_count(keyword, options.get(keyword))
        seed, seconds = options.get("seed", 0), options.get("time_limit")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise UsageError(f"--seed must be a whole number, 0 or more, not {seed!r}.")
        self.narrator = Narrator(bool(options.get("progress")))
        self.driver = Driver(
            int(options.get("threads", usable_cores())),
            math.inf if seconds is None else float(positive_number("time_limit", seconds)),
            self.narrator.progress_bar,
            int(options.get("max_patterns", DEFAULT_MAX_PATTERNS)),
        )
        self.notes: list[str] = []
        self.timings: dict[str, float] = {}

    def __enter__(self) -> Self:
        self.enter_context(self.narrator.announcing_compilation())
        return self

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        super().__exit__(kind, error, trace)
        if isinstance(error, MemoryError):
            raise LimitError("Out of memory. Try --top, a higher minimum, or --unsorted.") from None

    @cached_property
    def rng(self) -> "np.random.Generator":
        return np.random.default_rng(self.options.get("seed", 0))

    @contextlib.contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.timings[stage] = self.timings.get(stage, 0) + time.perf_counter() - started

    def read(self, data: Source, kind: type[Kind], **columns: tuple[str, ...]) -> Kind:
        if "output" in self.options:
            paths = [Path(data).expanduser()] if isinstance(data, str | os.PathLike) else []
            check_output(self.options["output"], paths)
        reading = given(self.options, ReadBasketOptions) | given(self.options, HistoryOptions)
        if isinstance(data, Database):
            if reading:
                raise UsageError(f"{flag(next(iter(reading)))} is for data that is not read yet.")
            if not isinstance(data, kind):
                raise UsageError(f"This job needs {kind.noun}s: use read_{kind.noun}s.")
            return data
        with self.timing("read"):
            database = read_database(data, reading, kind, **columns)
        summary = database.summary
        self.narrator.say(
            f"Read {counted(summary.lines, 'line')} ({summary.form}): {database.headline}."
        )
        for note in summary.notes():
            self.narrator.say(f"  {note}")
        return database

    def answer(self, data: Database, plan: Plan, legend: Legend) -> Patterns:
        """Run a search: straight into the output if it need not be sorted, or else into memory."""
        output = self.options.get("output")
        with _advising(data, plan), self.timing("search"):
            if self.options.get("unsorted") and output is not None:
                with open_writer(output, legend) as writer:
                    rows, count = None, plan.stream(writer.write_batch)
            else:
                rows = plan.collect()
        if rows is None:
            return self._finish(Patterns(None, legend, count, plan.query))
        return self.deliver(self.in_order(rows, plan.query), legend, plan.query)

    def in_order(self, rows: PatternArrays, query: Query) -> PatternArrays:
        if self.options.get("unsorted"):
            return rows
        with self.timing("sort"):
            return rows.take(rank(rows, query.average, self.driver.threads))

    def deliver(self, rows: PatternArrays, legend: Legend, query: Query, **facts: Any) -> Patterns:
        patterns = Patterns(rows, legend, rows.size, query, notes=self.notes, **facts)
        patterns.complete = not self.driver.timed_out
        if "output" in self.options:
            with self.timing("write"):
                patterns.write(self.options["output"], threads=self.driver.threads)
        return self._finish(patterns)

    def _finish(self, patterns: Patterns) -> Patterns:
        patterns.complete, patterns.notes = not self.driver.timed_out, self.notes
        patterns.timings = self.timings
        seconds = sum(self.timings.values())
        for note in [*self.notes, f"Found {counted(len(patterns), 'pattern')} in {seconds:.2f} s."]:
            self.narrator.say(note)
        return patterns


@contextlib.contextmanager
def _advising(data: Database, plan: Plan) -> Iterator[None]:
    """Add the cause, and what to try, to a refusal of too many patterns."""
    try:
        yield
    except TooManyPatternsError as error:
        raise LimitError(f"{error} {_advice(data, plan.query, plan.minimum)}") from None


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
