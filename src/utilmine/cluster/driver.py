"""Running a search on a cluster, as short turns that Dask places on its workers.

A turn's patterns count only once they are back here, so Dask may repeat one whose worker died.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from utilmine.cluster.connection import Cluster, Future
from utilmine.cluster.parts import PartSearch
from utilmine.cluster.sharding import Sharding
from utilmine.cluster.shards import Shards
from utilmine.cluster.spread import Spread
from utilmine.cluster.turns import Outcome, Turn, Workload, take_turn
from utilmine.data.database import Database, Dataset
from utilmine.results.files.folder import PartFolder
from utilmine.search.bookmarks import Bookmark
from utilmine.search.driver import Driver, Pauses
from utilmine.search.miner import Miner
from utilmine.search.sinks import Sink, Stream, TopK

# A walk can only be split between its turns. So they are short after a split, and then double.
_SHORT_TURN, _TOP_K_TURN, _FULL_TURN = 0.05, 0.25, 0.5
_SCHEDULING_SECONDS = 0.004  # What a turn costs the client and scheduler, who must keep up.
_SPARE_TURNS = 8  # They wait on workers while others travel. More would only cut the work finer.


@dataclass(frozen=True)
class ClusterDriver(Driver):
    cluster: Cluster = field(kw_only=True)

    def run(
        self, miner: Miner[Any], data: Dataset, sink: Sink, pauses: Pauses | None = None
    ) -> bool:
        search = partial(self._search, pauses)
        if not isinstance(data, Spread):
            assert isinstance(data, Database)
            workload = self.cluster.share(Workload(miner, data.bare(), sink.bar, None))
            return search(iter([(workload, 1.0)]), sink)
        shards = Shards(self.cluster, data, sharding := Sharding.of(miner), sink.bar)
        if shards.fit or not sharding.adds_up_by_parts:
            return search(shards.workloads(sink), sink)
        del shards  # So that workers can free its rows.
        return PartSearch(self.cluster, data, miner, search).run(sink, self.max_patterns)

    def _search(
        self, pauses: Pauses | None, workloads: Iterator[tuple[Future, float]], sink: Sink
    ) -> bool:
        dispatch = _Dispatch(self.cluster, workloads, sink, self.max_patterns)
        with self.watch() as progress:
            try:
                self._wait_for_first_turn(dispatch)
                stretch = self.until_pause(pauses)
                while not sink.satisfied and dispatch.hand_out():
                    if stretch.is_out_of_time():
                        if not self.goes_on_after(pauses):
                            return False
                        dispatch.watch_again()
                        stretch = self.until_pause(pauses)
                    dispatch.take_back()
                    if progress:
                        progress(dispatch.share_done, sink.count)
            finally:
                dispatch.drop_all()
        return True

    def _wait_for_first_turn(self, dispatch: "_Dispatch") -> None:
        """The clock is paused, since that turn may have to compile."""
        self.clock.pause()
        try:
            while dispatch.hand_out() and not dispatch.take_back():
                pass
        finally:
            self.clock.resume()


class _Work(NamedTuple):
    workload: Future
    share: float  # The workload's share of the whole job.
    bookmark: Bookmark | None = None
    worker: str | None = None  # Where it was sent last.
    seconds: float = _SHORT_TURN

    def share_left(self) -> float:
        return self.share * (self.bookmark.share_left() if self.bookmark else 1)


class _Dispatch:
    """Keeps every thread busy: with a new workload while there is one, then by splitting walks."""

    def __init__(
        self,
        cluster: Cluster,
        workloads: Iterator[tuple[Future, float]],
        sink: Sink,
        max_patterns: int,
    ) -> None:
        self._cluster, self._sink, self._max_patterns = cluster, sink, max_patterns
        self._workloads: Iterator[tuple[Future, float]] | None = workloads
        self._paused: list[_Work] = []
        self._running: dict[Future, _Work] = {}
        write = sink.write if isinstance(sink, Stream) else None
        self._folder = write if isinstance(write, PartFolder) else None
        self._shared_folder = self._folder and cluster.share(self._folder)
        self.share_done = 0.0

    def hand_out(self) -> bool:
        """False once no work is left."""
        threads = self._cluster.threads
        # Each open workload takes memory, so there is only one for each thread.
        while self._workloads and self._count() < threads:
            if opened := next(self._workloads, None):
                self._paused.append(_Work(*opened))
            else:
                self._workloads = None
        wanted = threads + (0 if self._workloads else min(threads, _SPARE_TURNS))
        for place, work in enumerate(self._paused):
            while work.bookmark and self._count() < wanted and (given := work.bookmark.split()):
                self._paused[place] = work = work._replace(seconds=_SHORT_TURN)
                self._paused.append(work._replace(bookmark=given))
        top = self._sink.k if isinstance(self._sink, TopK) else None
        longest = _SHORT_TURN if self._count() < threads else _TOP_K_TURN if top else _FULL_TURN
        while self._paused:
            work = self._paused.pop(0)
            seconds = max(min(work.seconds, longest), threads * _SCHEDULING_SECONDS)
            # Left alone, Dask would queue turns where the workload is while other workers idle.
            loads = Counter(each.worker for each in self._running.values())
            work = work._replace(
                worker=self._cluster.idlest(loads, work.worker), seconds=2 * seconds
            )
            turn = Turn(work.bookmark, self._sink.bar, top, seconds, self._max_patterns)
            future = self._cluster.submit(
                take_turn, work.workload, turn, self._shared_folder, on=work.worker
            )
            self._running[self._cluster.watch(future)] = work
        return bool(self._running)

    def take_back(self) -> bool:
        """Wait a moment for a turn to end; False if none does."""
        if (future := self._cluster.finished()) not in self._running:
            return False
        outcome: Outcome = self._cluster.result(future)
        work = self._running.pop(future)
        self.share_done += work.share_left()
        if outcome.rest:
            rest = outcome.rest._replace(frames=outcome.rest.frames.copy())  # Splitting writes.
            self._paused.append(work._replace(bookmark=rest))
            self.share_done -= self._paused[-1].share_left()
        if not isinstance(outcome.found, Path):
            self._sink.offer(outcome.found, None)
        elif self._folder and outcome.size:
            self._folder.parts.append(outcome.found)
            self._sink.count += outcome.size
        return True

    def watch_again(self) -> None:
        """Other waits on the cluster may have swallowed the news that a turn has ended."""
        for future in self._running:
            self._cluster.watch(future)

    def drop_all(self) -> None:
        """Turns that wait are cancelled. Those that run end by themselves, and none follows."""
        for future in self._running:
            future.release()
        self._running, self._paused, self._workloads, self._shared_folder = {}, [], None, None

    def _count(self) -> int:
        return len(self._paused) + len(self._running)
