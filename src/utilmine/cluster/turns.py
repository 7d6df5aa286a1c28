"""What a worker does: search from a bookmark for a moment, and hand back a new one."""

import sys
import threading
import time
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from utilmine.cluster.sharding import Sharding
from utilmine.data.database import Database
from utilmine.data.patterns import PatternArrays
from utilmine.results.files.folder import PartFolder
from utilmine.search.admission import Bar
from utilmine.search.bookmarks import Bookmark
from utilmine.search.driver import buffer_for
from utilmine.search.miner import Miner, Order, Root
from utilmine.search.sinks import Collector, Sink, Stream, TopK
from utilmine.search.walk import Walk

_PATTERNS_A_TURN = 200_000
# A turn lasts a few times longer than it took to get back to its bookmark, within reason.
_TIMES_RESTORING, _LONGEST_TURN = 3, 5


class Workload:
    """Rows to search: all of them, or with an `order` one shard.

    Each worker builds the root for itself, and keeps its walks so that a turn can reuse nodes.
    """

    def __init__(self, miner: Miner[Any], rows: Database, bar: Bar, order: Order | None) -> None:
        self.miner, self._rows, self._bar, self._order = miner, rows, bar, order
        self._lock = threading.Lock()
        self._root: Root | None = None
        self._idle: list[Walk] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Workload, (self.miner, self._rows, self._bar, self._order)

    def __sizeof__(self) -> int:
        return sys.getsizeof(self._rows)

    def walk_at(self, bookmark: Bookmark | None) -> tuple[Root, Walk]:
        with self._lock:
            self._root = self._root or (
                Sharding.of(self.miner).root(self._rows, self._order, self._bar)
                if self._order
                else self.miner.root(self._rows, self._bar)
            )
            if bookmark and self._idle:
                self._idle.remove(walk := max(self._idle, key=bookmark.depth_shared_with))
            else:
                walk = self._root.start()
        if bookmark:
            bookmark.restore(walk)
        return self._root, walk

    def put_back(self, walk: Walk) -> None:
        with self._lock:
            self._idle.append(walk)


@dataclass
class Turn:
    """Without a bookmark, the search of the workload begins."""

    bookmark: Bookmark | None
    bar: Bar
    top: int | None
    seconds: float
    max_patterns: int


class Outcome(NamedTuple):
    """The patterns, or else the file that holds them; and where to go on, unless that was all."""

    found: PatternArrays | Path
    size: int
    rest: Bookmark | None
    seconds: float


def take_turn(workload: Workload, turn: Turn, folder: PartFolder | None) -> Outcome:
    started = time.monotonic()
    bar = deepcopy(turn.bar)  # It may have arrived read-only.
    root, walk = workload.walk_at(turn.bookmark)
    restoring = min(_TIMES_RESTORING * (time.monotonic() - started), _LONGEST_TURN)
    seconds = max(turn.seconds, restoring if turn.bookmark else 0)
    found: PatternArrays | Path
    if folder:
        with folder.writing(found := folder.new_part()) as write:
            count = _search(root, walk, Stream(bar, write), seconds)
    else:
        average = walk.criteria.average
        store = (
            TopK(bar, turn.top, average, turn.max_patterns)
            if turn.top
            else Collector(bar, _PATTERNS_A_TURN)
        )
        count, found = _search(root, walk, store, seconds), store.patterns()
    rest = None if walk.finished else Bookmark.of(walk)
    workload.put_back(walk)
    return Outcome(found, count, rest, time.monotonic() - started)


def _search(root: Root, walk: Walk, sink: Sink, seconds: float) -> int:
    buffer, deadline = buffer_for(walk, sink), time.monotonic() + seconds
    while True:
        sink.offer(walk.advance(sink.bar, buffer), root.keep)
        if walk.finished or sink.satisfied or time.monotonic() >= deadline:
            return sink.count
