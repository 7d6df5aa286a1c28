"""Running a search on threads, one short slice at a time."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from utilmine.data.database import Dataset
from utilmine.data.patterns import PatternArrays
from utilmine.errors import StoppedError
from utilmine.options.running import DEFAULT_MAX_PATTERNS, RunOptions
from utilmine.search.miner import Miner, Root
from utilmine.search.sinks import Sink
from utilmine.search.walk import Walk

_BUFFER_PATTERNS = 1 << 15
_BUFFER_TOKENS = 1 << 19
POLL_SECONDS = 0.1

# Takes the share searched and the number of patterns found.
Progress = Callable[[float, int], None]
Watch = Callable[[], AbstractContextManager[Progress | None]]


@dataclass
class Driver:
    """Runs walks, for `seconds` in all; `timed_out` once that has cut one short.

    `watch` opens a display of a run's progress. Setting `cancelled` ends a run with an error.
    """

    threads: int
    seconds: float = math.inf
    watch: Watch = nullcontext
    max_patterns: int = DEFAULT_MAX_PATTERNS
    timed_out: bool = False
    cancelled: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def of(
        cls, options: RunOptions, threads: int, watch: Watch, cancelled: threading.Event | None
    ) -> "Driver":
        seconds, cancelled = options.time_limit or math.inf, cancelled or threading.Event()
        return cls(threads, seconds, watch, options.max_patterns, cancelled=cancelled)

    @property
    def stopped(self) -> str:
        """Why a run was cut short, if one was."""
        return "The time limit was reached, so the result is incomplete." if self.timed_out else ""

    def run(self, miner: Miner[Any], data: Dataset, sink: Sink) -> None:
        """Search into the sink, until it is satisfied if that comes first."""
        with self.watch() as progress:
            share_later = 1.0
            for root in miner.roots(data, sink.bar, self.threads):
                walk = root.start()
                share_later -= walk.share_left()
                self._wait_for(_Pool(walk, root, sink, self.threads), sink, progress, share_later)
                if self.timed_out or sink.satisfied:
                    break
                del root, walk  # Or two indexes would be held at once.

    def check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise StoppedError

    def _wait_for(
        self, pool: "_Pool", sink: Sink, progress: Progress | None, share_later: float
    ) -> None:
        """This thread only waits, so that Ctrl-C reaches it at once."""
        try:
            while (left := self.seconds - pool.seconds_spent()) > 0:
                if pool.over.wait(min(POLL_SECONDS, left)):
                    break
                self.check_cancelled()
                if progress:
                    progress(1 - share_later - pool.share_left(), sink.count)
        finally:
            pool.stop()
        self.seconds -= pool.seconds_spent()
        self.timed_out |= not pool.outcome() and not sink.satisfied


def buffer_for(walk: Walk, sink: Sink) -> PatternArrays:
    """Room for what a walk finds in one slice."""
    tokens = _BUFFER_TOKENS + walk.criteria.max_length
    return PatternArrays.blank(min(_BUFFER_PATTERNS, sink.batch), tokens, walk.payload)


class _Pool:
    """Threads that take turns at paused walks, and split one whenever a thread has none."""

    def __init__(self, walk: Walk, root: Root, sink: Sink, size: int) -> None:
        self.over = threading.Event()
        self._sink, self._keep, self._size = sink, root.keep, size
        self._change = threading.Condition()
        self._paused = [walk]
        self._unfinished = {walk: 1.0}
        self._failure: BaseException | None = None
        self._threads: list[threading.Thread] = []
        self._started = math.inf
        self._add_thread()

    def seconds_spent(self) -> float:
        """Counted from the end of the first slice, which may have had to compile."""
        return max(0.0, time.monotonic() - self._started)

    def share_left(self) -> float:
        with self._change:
            return sum(self._unfinished.values())

    def stop(self) -> None:
        with self._change:
            self.over.set()
            self._change.notify_all()

    def outcome(self) -> bool:
        for thread in self._threads:
            thread.join()
        if self._failure:
            raise self._failure
        return not self._unfinished

    def _add_thread(self) -> None:
        self._threads.append(threading.Thread(target=self._work, daemon=True))
        self._threads[-1].start()

    def _work(self) -> None:
        try:
            walk, buffer = self._take(None), None
            while walk:
                buffer = buffer or buffer_for(walk, self._sink)
                found = walk.advance(self._sink.bar, buffer)
                # The walk goes back first, so that another thread can search while this one
                # writes: a walk that is only listing subsets cannot be split.
                self._put_back(walk)
                self._sink.offer(found, self._keep)
                walk = None if self._sink.satisfied else self._take(walk)
        except BaseException as failure:
            self._failure = self._failure or failure
        self.stop()

    def _take(self, last: Walk | None) -> Walk | None:
        with self._change:
            while not self.over.is_set() and self._unfinished:
                if self._paused:
                    walk = last if last in self._paused else self._paused[-1]
                    self._paused.remove(walk)
                    return walk
                self._change.wait()
        return None

    def _put_back(self, walk: Walk) -> None:
        with self._change:
            self._started = min(self._started, time.monotonic())
            if walk.finished:
                del self._unfinished[walk]
                return
            walks = [walk]
            for giver in walks:
                if len(self._unfinished) + len(walks) > self._size:
                    break
                if given := giver.split():
                    walks += [given]
            self._unfinished.update({each: each.share_left() for each in walks})
            self._paused += walks
            wanted = min(self._size, len(self._unfinished) + 1)
            while len(self._threads) < wanted and not self.over.is_set():
                self._add_thread()
            self._change.notify(len(walks))
