"""One call of a public function: check the options, read, search, rank and write."""

import contextlib
import functools
import inspect
import shlex
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from utilmine.api import advice
from utilmine.api.progress import Narrator
from utilmine.data.database import Database, Dataset
from utilmine.data.overview import Overview
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.data.taxonomy import CrossLevelBaskets
from utilmine.errors import LimitError, UsageError
from utilmine.kinds import Kind
from utilmine.options.declaration import OptionGroup, flag
from utilmine.options.jobs import CALLS, Call
from utilmine.options.query import Query
from utilmine.options.reading import ReadOptions
from utilmine.options.running import RunOptions
from utilmine.reading.databases import read_database
from utilmine.reading.sources import Source, paths_of
from utilmine.results.folder import check_folder, open_folder
from utilmine.results.patterns import Origin, Patterns
from utilmine.results.table import PatternTable
from utilmine.results.writers import Channel, check_output, is_document, open_writer
from utilmine.runtime.jit import Ints, on_compiling
from utilmine.runtime.threads import usable_cores
from utilmine.search.driver import Driver
from utilmine.search.plan import Plan, TooManyPatternsError
from utilmine.search.ranking import rank

if TYPE_CHECKING:
    from utilmine.cluster.connection import Cluster

Group = TypeVar("Group", bound=OptionGroup)
Rows = TypeVar("Rows", bound=Database)
Tabulate = Callable[[PatternArrays], PatternTable]  # Gives found patterns their job's columns.

_CHARTED = 30  # Patterns whose items' parts a result keeps.


def public(body: Callable[["Run"], Any]) -> Callable[..., Any]:
    """Make a function of `options/jobs.py` from its body, with a real signature and full help."""
    call = CALLS[body.__name__]

    @functools.wraps(body, assigned=("__module__", "__name__", "__qualname__"))
    def function(*data: Source, **keywords: Any) -> Any:
        if not data and call.first in keywords:
            data = (keywords.pop(call.first),)
        if len(data) != 1:
            raise TypeError(f"{call.function}() takes the {call.first}, and then only keywords.")
        try:
            with Run(call, data[0], keywords) as run, on_compiling(run.narrator.say_compiling):
                return body(run)
        except MemoryError:
            raise LimitError("Out of memory. Try `top`, a higher minimum, or `unsorted`.") from None

    del function.__wrapped__
    returns = body.__annotations__["return"].__name__
    function.__signature__ = call.signature(returns)  # type: ignore[attr-defined]
    function.__doc__ = call.docstring(inspect.cleandoc(body.__doc__ or ""))
    return function


def _stop_of(plan: Plan) -> dict[str, Any]:
    return {"stopped": plan.stopped, "exact_up_to": plan.exact_up_to}


class Run(contextlib.ExitStack):
    """What the steps of one call share. Options are checked before anything slow is done."""

    def __init__(self, call: Call, source: Source, keywords: Mapping[str, Any]) -> None:
        super().__init__()
        self.call, self.source, self._keywords = call, source, call.given(keywords)
        self.options, self.reading = self.settings(RunOptions), self.settings(ReadOptions)
        self.query = self.settings(Query)
        self.threads = self.options.threads or usable_cores()
        self.narrator = Narrator(self.options.progress)
        self.notes: list[str] = []
        self.timings: dict[str, float] = {}
        if self.options.partitioned:
            check_folder(self.options.output)
        elif self.options.output is not None:
            check_output(self.options.output, paths_of(source, *self.reading.other_tables))

    def settings(self, group: type[Group]) -> Group:
        options = self.call.options
        return group(**{k: v for k, v in self._keywords.items() if options[k].group is group})

    def is_given(self, *keywords: str) -> bool:
        return not self._keywords.keys().isdisjoint(keywords)

    @cached_property
    def rng(self) -> "np.random.Generator":
        return np.random.default_rng(self.options.seed)

    @cached_property
    def cluster(self) -> "Cluster | None":
        if self.options.cluster is None:
            return None
        from utilmine.cluster.connection import Cluster

        with self.timing("connect"):
            on_wait = self._local_driver.check_cancelled
            return self.enter_context(Cluster(self.options.cluster, self.threads, on_wait))

    @cached_property
    def driver(self) -> Driver:
        if self.cluster is None:
            return self._local_driver
        from utilmine.cluster.driver import ClusterDriver

        return ClusterDriver.like(self._local_driver, self.cluster)

    @cached_property
    def _local_driver(self) -> Driver:
        output = self.options.output
        cancelled = output.closed if isinstance(output, Channel) else None
        return Driver.of(self.options, self.threads, self.narrator.progress_bar, cancelled)

    @contextlib.contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.timings[stage] = self.timings.get(stage, 0) + time.perf_counter() - started

    def read(
        self, kind: type[Rows], needs: tuple[str, ...] = (), uses: tuple[str, ...] = ()
    ) -> Rows:
        """The data, with the tags that the job `needs`, and those it `uses` if they are there."""
        data = self.source
        mixes_levels = self.reading.mixes_levels or isinstance(data, CrossLevelBaskets)
        if mixes_levels and ("taxonomy" not in self.call.options or self.query.losses):
            who = "`losses`" if self.query.losses else self.call.command or self.call.function
            raise UsageError(f"Only itemsets mix a taxonomy's levels. For {who}, give one `level`.")
        _ = self.cluster  # One that cannot be reached should fail before a long read.
        with self.timing("read"):
            data = read_database(data, self.reading, kind, needs, uses, self.threads)
        if not isinstance(self.source, Database):
            self._announce_data(data.overview)
        self.query = self.query.for_rows(len(data))
        return data

    def read_anywhere(self, kind: type[Database]) -> Dataset:
        """A cluster's workers read a Parquet folder themselves. Anything else is read here."""
        if self.cluster:
            from utilmine.cluster.spread import read_spread

            with self.timing("read"):
                spread = read_spread(self.cluster, self.source, self.reading, kind)
            if spread:
                self._announce_data(spread.overview)
                self.query = self.query.for_rows(spread.overview.rows)
                return spread
        return self.read(kind)

    def layout(self, kind: Kind, data: Dataset, *shown: str) -> PatternTable:
        """An empty table with the columns that the query calls for on a screen and in SPMF text."""
        query = self.query
        asked = {
            "average_utility": query.average,
            "support": query.closed or query.maximal or self.is_given("min_support"),
            "all_confidence": query.min_all_confidence,
        }
        fields = tuple(dict.fromkeys([*kind.spmf_fields, *filter(asked.get, asked)]))
        first = ("utility", "average_utility") if query.average else ("utility",)
        shown = (*first, "share", "support", *(shown or ["lift"]))
        return PatternTable(kind, data.overview, shown=shown, spmf_fields=fields)

    def search(self, plan: Plan, tabulate: Tabulate) -> Patterns:
        """Run a search: straight into the output if it need not be sorted, or else into memory."""
        if self.streams:
            with self._searching(plan), self._open_output(tabulate) as write:
                count = plan.stream(write)
            return self._streamed(tabulate(PatternArrays.blank()), count, _stop_of(plan))
        table = tabulate(found := self.collect(plan))
        self.notes += advice.on_result(table, plan.data, self.query, self.call.command)
        return self.deliver(table, plan.data, self.ranked(found), **_stop_of(plan))

    def collect(self, plan: Plan) -> PatternArrays:
        with self._searching(plan):
            return plan.collect()

    def ranked(self, patterns: PatternArrays) -> Ints | None:
        if self._is_unsorted:
            return None
        with self.timing("sort"):
            return rank(patterns, self.query.average, self.threads)

    def deliver(
        self,
        table: PatternTable,
        data: Dataset,
        order: Ints | None = None,
        is_charted: bool = True,
        **origin: Any,
    ) -> Patterns:
        """Make the result, and write it to the output if there is one."""
        result, output = Patterns(self._origin(**origin), table, order), self.options.output
        is_charted &= is_document(output) or (output is None and not self.narrator.in_command)
        if is_charted and "item_utilities" not in table.own_columns:
            parts = self._item_utilities(result.table(_CHARTED), data)
            result = replace(result, origin=replace(result.origin, item_utilities=parts))
        if self.options.partitioned:
            with self.timing("write"), open_folder(output, table.with_rows) as folder:
                folder.add(table)
        elif output is not None:
            with self.timing("write"):
                result.write(output, threads=self.threads)
        return self._announce(result)

    def deliver_batches(
        self, blank: PatternTable, tables: Iterable[PatternTable], origin: Mapping[str, Any]
    ) -> Patterns:
        """Stream tables to the output as they are made."""
        count = 0
        with self.timing("write"), open_writer(self.options.output, blank) as writer:
            for table in filter(len, tables):
                writer.write_in_order(table, None, self.threads)
                count += len(table)
        return self._streamed(blank, count, origin)

    @property
    def streams(self) -> bool:
        return self._is_unsorted and self.options.output is not None

    @property
    def _is_unsorted(self) -> bool:
        options = self.options
        return options.partitioned or (options.unsorted and not is_document(options.output))

    @contextlib.contextmanager
    def _searching(self, plan: Plan) -> Iterator[None]:
        try:
            with self.timing("search"):
                yield
        except TooManyPatternsError as error:
            what_to_try = advice.on_too_many(plan.data.overview, plan.query, plan.minimum)
            raise LimitError(f"{error} {what_to_try}") from None

    @contextlib.contextmanager
    def _open_output(self, tabulate: Tabulate) -> Iterator[Callable[[PatternArrays], None]]:
        if self.options.partitioned:
            with open_folder(self.options.output, tabulate) as folder:
                yield folder
        else:
            with open_writer(self.options.output, tabulate(PatternArrays.blank())) as writer:
                yield lambda found: writer.write_batch(tabulate(found))

    def _streamed(self, blank: PatternTable, count: int, origin: Mapping[str, Any]) -> Patterns:
        return self._announce(Patterns(self._origin(**origin), blank, _streamed=count))

    def _item_utilities(self, table: PatternTable, data: Dataset) -> dict[bytes, Ints]:
        """A single item's part is its utility, which often spares a pass over the data."""
        patterns, threads = table.patterns, self.threads if isinstance(data, Database) else 1
        parts, is_long = patterns.utilities.repeat(patterns.lengths), patterns.lengths > 1
        if is_long.any():
            long = patterns.take(np.flatnonzero(is_long))
            parts_in = partial(
                table.kind.item_utilities, patterns=long, query=self.query, threads=threads
            )
            parts[is_long.repeat(patterns.lengths)] = data.total(parts_in)
        runs = enumerate(np.split(parts, patterns.offsets[1:])[:-1])
        return {patterns.tokens_of(row).tobytes(): run for row, run in runs}

    def _origin(self, **facts: Any) -> Origin:
        facts.setdefault("stopped", self.driver.stopped)
        return Origin(
            self.call.command,
            self.call.question,
            self._asked(),
            self.query,
            (*self.notes,),
            self.timings,
            **facts,
        )

    def _asked(self) -> tuple[str, ...]:
        """The options that shape the result, as they would be typed. Paths and tables are not."""
        flags = []
        defaults = {"top": self.query.top, "max_length": self.query.max_length}
        for keyword, value in ({k: v for k, v in defaults.items() if v} | self._keywords).items():
            option = self.call.options.get(keyword)
            if not option or option.value.metavar in ("FILE", "TABLE", "ADDRESS"):
                continue
            if option.group is RunOptions and keyword not in ("seed", "time_limit"):
                continue
            if keyword == "pattern":  # The rows show them, and they may be a whole result.
                continue
            if option.value.metavar:
                values = value if isinstance(value, list | tuple) else [value]
                flags += [f"{flag(keyword)} {shlex.quote(str(each))}" for each in values]
            elif value != option.value.default:
                flags.append(option.flags[-1])
        return tuple(flags)

    def _announce_data(self, data: Overview) -> None:
        summary = data.summary
        self.narrator.say(
            f"Read {counted(summary.lines, 'line')} ({summary.form}): {data.headline}."
        )
        for note in summary.notes():
            self.narrator.say(f"  {note}")

    def _announce(self, result: Patterns) -> Patterns:
        seconds = sum(self.timings.values())
        for note in [f"Found {counted(len(result), 'pattern')} in {seconds:.2f} s.", *self.notes]:
            self.narrator.say(note)
        return result
