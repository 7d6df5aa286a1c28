"""One call of a public function: its checked options, and the reading of its data."""

import contextlib
import functools
import inspect
import io
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from utilmine.api.progress import Narrator
from utilmine.data.database import Database, Dataset
from utilmine.data.overview import Overview
from utilmine.data.summary import counted
from utilmine.data.taxonomy import CrossLevelBaskets
from utilmine.errors import IncompleteResultWarning, LimitError, UsageError
from utilmine.options.declaration import OptionGroup
from utilmine.options.jobs import CALLS, Call
from utilmine.options.query import Query
from utilmine.options.reading import ReadOptions
from utilmine.options.running import RunOptions
from utilmine.reading.databases import read_database
from utilmine.reading.sources import Source, paths_of
from utilmine.results.files.folder import check_folder
from utilmine.results.files.writers import Channel, check_output
from utilmine.runtime.clock import Clock
from utilmine.runtime.jit import on_compiling
from utilmine.runtime.threads import usable_cores
from utilmine.search.driver import Driver

if TYPE_CHECKING:
    from utilmine.cluster.connection import Cluster

Group = TypeVar("Group", bound=OptionGroup)
Rows = TypeVar("Rows", bound=Database)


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
            with Run(call, data[0], keywords) as run:
                run.enter_context(on_compiling(run.narrator.say_compiling))
                run.enter_context(on_compiling(run.clock.pause, run.clock.resume))
                result = body(run)
        except MemoryError:
            raise LimitError("Out of memory. Try `top`, a higher minimum, or `unsorted`.") from None
        # The command and `batches` report a stop as an error instead.
        is_reported = run.narrator.in_command or isinstance(run.options.output, Channel)
        if getattr(result, "stopped", "") and not is_reported:
            warnings.warn(result.stopped, IncompleteResultWarning, stacklevel=2)
        return result

    del function.__wrapped__
    returns = body.__annotations__["return"].__name__
    function.__signature__ = call.signature(returns)  # type: ignore[attr-defined]
    function.__doc__ = call.docstring(inspect.cleandoc(body.__doc__ or ""))
    return function


class Run(contextlib.ExitStack):
    """What the steps of one call share. Options are checked before anything slow is done.

    `asked` is the query as it was given. A `Question` resolves it, once the data is read.
    """

    def __init__(self, call: Call, source: Source, keywords: Mapping[str, Any]) -> None:
        super().__init__()
        self.call, self.source, self.given = call, source, call.given(keywords)
        self.options, self.reading = self.settings(RunOptions), self.settings(ReadOptions)
        self.asked = self.settings(Query)
        self.threads, self.clock = self.options.threads or usable_cores(), Clock()
        self.narrator = Narrator(self.options.progress, self.clock)
        self.notes: list[str] = []
        self.timings: dict[str, float] = {}
        read = [source, *(v for k, v in self.given.items() if call.options[k].is_input)]
        names = (getattr(each, "name", None) for each in read if isinstance(each, io.IOBase))
        self.inputs = paths_of(*read, *names)
        self.inputs += source.summary.files if isinstance(source, Database) else ()
        if self.options.partitioned:
            check_folder(self.options.output)
        elif self.options.output is not None:
            check_output(self.options.output, self.inputs)

    def settings(self, group: type[Group]) -> Group:
        return group(**{k: v for k, v in self.given.items() if self.call.options[k].group is group})

    def is_given(self, *keywords: str) -> bool:
        return not self.given.keys().isdisjoint(keywords)

    @cached_property
    def rng(self) -> "np.random.Generator":
        return np.random.default_rng(self.options.seed)

    @cached_property
    def cluster(self) -> "Cluster | None":
        if self.options.cluster is None:
            return None
        from utilmine.cluster.connection import Cluster

        with self.timing("connect"):
            on_wait = self._local_driver().check_cancelled
            return self.enter_context(Cluster(self.options.cluster, self.threads, on_wait))

    def driver(self) -> Driver:
        """One with no time limit."""
        if self.cluster is None:
            return self._local_driver()
        from utilmine.cluster.driver import ClusterDriver

        return ClusterDriver(**vars(self._local_driver()), cluster=self.cluster)

    def _local_driver(self) -> Driver:
        output, watch = self.options.output, self.narrator.progress_bar
        cancelled = output.closed if isinstance(output, Channel) else threading.Event()
        return Driver(self.threads, self.clock, watch, self.options.max_patterns, cancelled)

    @contextlib.contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.timings[stage] = self.timings.get(stage, 0) + time.perf_counter() - started

    def read(
        self,
        kind: type[Rows],
        needs: tuple[str, ...] = (),
        uses: tuple[str, ...] = (),
        **changed: Any,
    ) -> Rows:
        """The data, with the tags that the job `needs`, and those it `uses` if they are there."""
        mixes_levels = self.reading.mixes_levels or isinstance(self.source, CrossLevelBaskets)
        if mixes_levels and ("taxonomy" not in self.call.options or self.asked.losses):
            who = "`losses`" if self.asked.losses else self.call.command or self.call.function
            raise UsageError(f"Only itemsets mix a taxonomy's levels. For {who}, give one `level`.")
        _ = self.cluster  # One that cannot be reached should fail before a long read.
        with self.timing("read"):
            reading = replace(self.reading, **changed)
            data = read_database(self.source, reading, kind, needs, uses, self.threads)
        if not isinstance(self.source, Database):
            self._announce(data.overview)
        return data

    def read_anywhere(self, kind: type[Database]) -> Dataset:
        """A cluster's workers read a Parquet folder themselves. Anything else is read here."""
        if self.cluster:
            from utilmine.cluster.spread import read_spread

            with self.timing("read"):
                spread = read_spread(self.cluster, self.source, self.reading, kind)
            if spread:
                self._announce(spread.overview)
                return spread
        return self.read(kind)

    def _announce(self, data: Overview) -> None:
        lines = counted(data.summary.lines, "line")
        if data.summary.choice:
            self.narrator.say(f"Columns: {data.summary.choice}")
        self.narrator.say(f"Read {lines} ({data.summary.form}): {data.headline}.")
        for note in data.summary.counted_notes():
            self.narrator.say(f"  {note}")
