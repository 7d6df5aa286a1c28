"""Running a search on threads, one short slice at a time."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from utilmine.data.patterns import PatternArrays
from utilmine.search.sinks import Sink
from utilmine.search.walk import Walk

DEFAULT_MAX_PATTERNS = 10_000_000

_BUFFER_PATTERNS = 1 << 15
_BUFFER_TOKENS = 1 << 19
_POLL_SECONDS = 0.1

# Takes the share searched and the number of patterns found.
Progress = Callable[[float, int], None]


@dataclass
class Driver:
    """Runs walks, for `seconds` in all; `timed_out` once that has cut one short.

    `watch` opens a display of a run's progress.
    """

    threads: int
    seconds: float = math.inf
    watch: Callable[[], AbstractContextManager[Progress | None]] = nullcontext
    max_patterns: int = DEFAULT_MAX_PATTERNS
    timed_out: bool = False

    def run(self, walk: Walk, sink: Sink) -> None:
        """Search into the sink, until it is satisfied if that comes first.

        This thread only waits, so that Ctrl-C reaches it at once.
        """
        crew = _Crew(walk, sink, self.threads)
        try:
            with self.watch() as progress:
                while (left := self.seconds - crew.seconds_spent()) > 0:
                    if crew.over.wait(min(_POLL_SECONDS, left)):
                        break
                    if progress:
                        progress(1 - crew.share_left(), sink.count)
        finally:
            crew.stop()
        self.seconds -= crew.seconds_spent()
        self.timed_out |= not crew.outcome() and not sink.satisfied


class _Crew:
    """Threads that take turns at paused walks, and split one whenever a thread has none."""

    def __init__(self, walk: Walk, sink: Sink, size: int) -> None:
        self.over = threading.Event()
        self._sink, self._size = sink, size
        tokens = _BUFFER_TOKENS + walk.rules.max_length
        self._buffer_shape = min(_BUFFER_PATTERNS, sink.batch), tokens, walk.notes
        self._change = threading.Condition()
        self._paused = [walk]
        self._unfinished = {walk: 1.0}
        self._failure: BaseException | None = None
        self._threads: list[threading.Thread] = []
        self._started = math.inf
        self._hire()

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

    def _hire(self) -> None:
        self._threads.append(threading.Thread(target=self._work, daemon=True))
        self._threads[-1].start()

    def _work(self) -> None:
        try:
            buffer, walk = PatternArrays.blank(*self._buffer_shape), self._take(None)
            while walk:
                found = walk.advance(self._sink.bar, buffer)
                # The walk goes back first, so that another thread can search while this one
                # writes: a walk that is only listing subsets cannot be split.
                self._put_back(walk)
                self._sink.offer(found)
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
                self._hire()
            self._change.notify(len(walks))
