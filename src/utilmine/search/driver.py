"""Running a search on threads, one short slice at a time."""

import math
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, Self

from utilmine.data.database import Dataset
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.errors import StoppedError
from utilmine.options.running import DEFAULT_MAX_PATTERNS
from utilmine.runtime.clock import Clock
from utilmine.search.miner import Miner, Root
from utilmine.search.sinks import Sink
from utilmine.search.walk import Walk

_BUFFER_PATTERNS = 1 << 15
_BUFFER_TOKENS = 1 << 19
POLL_SECONDS = 0.1

# Takes the share searched and the number of patterns found.
Progress = Callable[[float, int], None]
Watch = Callable[[], AbstractContextManager[Progress | None]]


class Stop(NamedTuple):
    """What is known of a result whose time ran out. `claim` says it in words."""

    claim: str = ""
    exact_up_to: int | None = None  # No pattern of up to this many items is missing.

    @classmethod
    def exact(cls, length: int, shortest: int, noun: str) -> "Stop":
        """No pattern has fewer items than `shortest`, so below that there is nothing to claim."""
        claim = (
            f"No {noun} of up to {counted(length, 'item')} is missing, and `max_length={length}` "
            "gives an exact answer."
        )
        return cls(claim if length >= shortest else "", length)


class Pauses(Protocol):
    """Other work for which a search stands still, after each `stretch` of so many seconds."""

    stretch: float

    def pause(self) -> None: ...


@dataclass(frozen=True)
class Driver:
    """Runs searches until `clock` reaches the `deadline`, or raises once `cancelled` is set.

    `reserve` is the share of the time that goes to making a partial answer useful, if the search
    has not ended before it. `watch` opens a display of a run's progress.
    """

    threads: int
    clock: Clock = field(default_factory=Clock)
    watch: Watch = nullcontext
    max_patterns: int = DEFAULT_MAX_PATTERNS
    cancelled: threading.Event = field(default_factory=threading.Event)
    deadline: float = math.inf
    reserve: float = 0.2

    @property
    def seconds_left(self) -> float:
        return self.deadline - self.clock.now()

    def within(self, seconds: float) -> Self:
        return replace(self, deadline=min(self.deadline, self.clock.now() + seconds))

    def before_reserve(self) -> Self:
        return replace(self.within((1 - self.reserve) * self.seconds_left), reserve=0)

    def is_out_of_time(self) -> bool:
        """Every long loop asks this between short steps."""
        self.check_cancelled()
        return self.seconds_left <= 0

    def check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise StoppedError

    def run(
        self, miner: Miner[Any], data: Dataset, sink: Sink, pauses: Pauses | None = None
    ) -> bool:
        """Search into the sink, to the end or until it is satisfied. False if time ran out."""
        with self.watch() as progress:
            share_later = 1.0
            for root in miner.roots(data, sink.bar, self.threads):
                walks = [root.start()]
                share_later -= walks[0].share_left()
                while walks:
                    pool = _Pool(walks, root, sink, self.until_pause(pauses))
                    walks = self._wait_for(pool, progress, share_later)
                    if sink.satisfied:
                        return True
                    if walks and not self.goes_on_after(pauses):
                        return False
                del root, pool  # Frees the index before the next is built.
        return True

    def until_pause(self, pauses: Pauses | None) -> Self:
        return self.within(pauses.stretch) if pauses else self

    def goes_on_after(self, pauses: Pauses | None) -> bool:
        """Take the pause that is due, and say whether any time is left."""
        if pauses and not self.is_out_of_time():
            pauses.pause()
        return not self.is_out_of_time()

    def _wait_for(self, pool: "_Pool", progress: Progress | None, share_later: float) -> list[Walk]:
        """Return the unfinished walks. This thread only waits, so Ctrl-C reaches it at once."""
        try:
            pool.start()
            while not pool.over.wait(POLL_SECONDS):
                if progress:
                    progress(1 - share_later - pool.share_left(), pool.sink.count)
        finally:
            pool.stop()
        return pool.unfinished()


def buffer_for(walk: Walk, sink: Sink) -> PatternArrays:
    """Room for what a walk finds in one slice."""
    tokens = _BUFFER_TOKENS + walk.criteria.max_length
    return PatternArrays.blank(min(_BUFFER_PATTERNS, sink.batch), tokens, walk.payload)


class _Pool:
    """Threads that take turns at paused walks, and split one whenever a thread has none.

    They search at least one slice, and then until the driver is out of time.
    """

    def __init__(self, walks: list[Walk], root: Root, sink: Sink, driver: Driver) -> None:
        self.over = threading.Event()
        self.sink, self._keep, self._driver, self._size = sink, root.keep, driver, driver.threads
        self._change = threading.Condition()
        self._paused = list(walks)
        self._unfinished = {walk: walk.share_left() for walk in walks}
        self._failure: BaseException | None = None
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        with self._change:
            for _ in self._paused:
                self._add_thread()

    def share_left(self) -> float:
        with self._change:
            return sum(self._unfinished.values())

    def stop(self) -> None:
        with self._change:
            self.over.set()
            self._change.notify_all()

    def unfinished(self) -> list[Walk]:
        for thread in self._threads:
            thread.join()
        if self._failure:
            raise self._failure
        return list(self._unfinished)

    def _add_thread(self) -> None:
        self._threads.append(threading.Thread(target=self._work, daemon=True))
        self._threads[-1].start()

    def _work(self) -> None:
        try:
            walk, buffer = self._take(None), None
            while walk:
                buffer = buffer or buffer_for(walk, self.sink)
                found = walk.advance(self.sink.bar, buffer)
                # The walk goes back first, so that another thread can search while this one
                # writes: a walk that is only listing subsets cannot be split.
                self._put_back(walk)
                self.sink.offer(found, self._keep)
                is_over = self.sink.satisfied or self._driver.is_out_of_time()
                walk = None if is_over else self._take(walk)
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
