"""What a job says on standard error while it runs."""

import contextlib
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from utilmine.data.notation import printable
from utilmine.options.declaration import with_flags
from utilmine.runtime.clock import Clock
from utilmine.search.driver import Progress

IN_COMMAND = ContextVar("IN_COMMAND", default=False)  # If so, options are spelled as flags.
_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BEFORE_ADVICE = 15


class Narrator:
    """Silent unless `enabled`."""

    def __init__(self, enabled: bool, clock: Clock) -> None:
        self._enabled, self._clock, self.in_command = enabled, clock, IN_COMMAND.get()
        self._said: set[str] = set()

    def say(self, line: str) -> None:
        if self._enabled:
            line = with_flags(line) if self.in_command else line
            print(printable(line), file=sys.stderr, flush=True)

    def _say_once(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            self.say(line)

    def say_compiling(self) -> None:
        self._say_once("Compiling for this machine: some seconds, once for each kind of job.")

    @contextlib.contextmanager
    def progress_bar(self) -> Iterator[Progress | None]:
        """A bar on a terminal or in a notebook, which appears once the search proves long."""
        started, bars = self._clock.now(), list[Any]()
        is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules

        def show(share: float, found: int) -> None:
            seconds = self._clock.now() - started
            if is_watched and not bars and seconds > _SECONDS_BEFORE_BAR:
                bars.append(_start_bar(seconds))
            if seconds > _SECONDS_BEFORE_ADVICE:
                self._say_once("Still searching. `max_length` or `min_support` would be quicker.")
            for bar in bars:
                bar.update(bar.task_ids[0], completed=share, found=found, refresh=True)

        try:
            yield show if self._enabled else None
        finally:
            for bar in bars:
                bar.stop()


def _start_bar(seconds_so_far: float) -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        "Searching",
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        "{task.fields[found]:,} patterns",
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=1, found=0)
    bar.tasks[0].start_time = bar.get_time() - seconds_so_far
    bar.start()
    return bar
