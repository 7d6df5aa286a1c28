"""Cutting the search of spread rows into shards, each small enough for one worker.

A shard has some first items. Its worker gets only what follows those items in the rows that hold
them, which is all that the patterns starting with them can use.
"""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from utilmine.cluster.connection import Cluster, Future
from utilmine.cluster.sharding import Sharding
from utilmine.cluster.spread import Spread
from utilmine.cluster.turns import Workload
from utilmine.data.database import Database
from utilmine.data.runs import offsets_of, places_by_code, stretches, take_runs
from utilmine.data.sorting import seek
from utilmine.data.twu import FOLLOWING, tally_twu
from utilmine.runtime.jit import Codes, Ints, Marks, kernel, signed
from utilmine.search.admission import Bar
from utilmine.search.miner import Order
from utilmine.search.sinks import Sink

# An entry takes about 100 bytes in a search, which may have a third of a thread's memory.
_BYTES_AN_ENTRY = 300
_OVERSIZE = 1.5  # How far one item alone may go past that.


class Shards:
    """The workers total and order the items together, and arrange their rows by that order."""

    def __init__(self, cluster: Cluster, data: Spread, sharding: Sharding, bar: Bar) -> None:
        self._cluster, self._miner = cluster, sharding.miner
        self._order = order = sharding.order(partial(cluster.total, tally_twu, data.parts), bar)
        self._search = cluster.share((sharding, order))
        self._arranged = [cluster.submit(_arrange, self._search, part) for part in data.parts]
        sizes = cluster.total(_sizes, self._arranged)
        self._sizes = sizes[sharding.arranged_codes(order)[order.firsts]]
        self._room = math.ceil(cluster.memory_per_thread / _BYTES_AN_ENTRY)
        self._room = max(1, self._room // 3) if sharding.takes_whole_rows else self._room
        self._fit_in_one = data.overview.summary.lines <= self._room

    @property
    def fit(self) -> bool:
        return self._fit_in_one or self._sizes.max(initial=0) <= _OVERSIZE * self._room

    def workloads(self, sink: Sink) -> Iterator[tuple[Future, float]]:
        """The most promising first, each with its share of the job, and cut at the bar of then."""
        cluster, order, starts = self._cluster, self._order, offsets_of(self._sizes)
        for cut in reversed(stretches(starts, starts[-1] if self._fit_in_one else self._room)):
            firsts = slice(order.firsts.start + cut.start, order.firsts.start + cut.stop)
            if order.bounds[firsts].max() >= self._miner.least_bound(bar := sink.bar):
                shard = cluster.submit(_marks, self._search, firsts, bar)
                pieces = [cluster.submit(_project, part, shard) for part in self._arranged]
                workload = cluster.submit(_workload, self._search, firsts, bar, pieces)
                del shard, pieces  # So that workers can free them.
                yield workload, (cut.stop - cut.start) / len(self._sizes)


@dataclass
class _Arranged:
    """A part, and an index, so that cutting a shard costs only what the shard holds."""

    data: Database
    starts: Ints  # Item `i` is at `entries[starts[i]:starts[i + 1]]`.
    entries: Codes

    def __sizeof__(self) -> int:
        return sys.getsizeof(self.data) + self.starts.nbytes + self.entries.nbytes


def rehearse_shard(sharding: Sharding, rows: Database, bar: Bar) -> None:
    """Cut one shard here, as workers would, so that their kernels get compiled."""
    search = sharding, (order := sharding.order(partial(tally_twu, rows), bar))
    _project(_arrange(search, rows), _marks(search, order.firsts, bar))


def _arrange(search: tuple[Sharding, Order], part: Database) -> _Arranged:
    data = search[0].arrange(part, search[1])
    return _Arranged(data, *places_by_code(data.items, len(data.catalog)))


def _sizes(part: _Arranged) -> Ints:
    return tally_twu(part.data, np.zeros(len(part.data.catalog), bool))[:, FOLLOWING].copy()


def _marks(search: tuple[Sharding, Order], firsts: slice, bar: Bar) -> tuple[Codes, Marks, bool]:
    """The arranged items that start the shard's patterns, those that live, and if rows go whole."""
    sharding, order = search
    miner = sharding.miner
    codes, is_live = sharding.arranged_codes(order), np.zeros(len(miner.overview.catalog), bool)
    is_live[codes] = order.bounds >= miner.least_bound(bar)
    return codes[firsts][is_live[codes[firsts]]], is_live, sharding.takes_whole_rows


def _project(part: _Arranged, shard: tuple[Codes, Marks, bool]) -> Database:
    data, (firsts, is_live, whole_rows) = part.data, shard
    starts = np.sort(take_runs(part.starts, firsts.astype(np.int64), part.entries)[1])
    entries, offsets = np.empty(len(data.items) + 1, np.int64), np.zeros(len(starts) + 1, np.int64)
    rows = _select(data.offsets, data.items, starts, is_live, whole_rows, entries, offsets)
    return data.excerpt(entries[: offsets[rows]], offsets[: rows + 1].copy())


@kernel
def _select(
    offsets: Ints,
    items: Codes,
    starts: Codes,
    is_live: Marks,
    whole_rows: bool,
    entries: Ints,
    to_offsets: Ints,
) -> int:
    """List the live entries from each row's earliest start on; count the rows that have one."""
    rows = kept = next_row = 0
    for start in starts:
        if start >= offsets[next_row]:
            next_row = seek(offsets, next_row, len(offsets), signed(start) + 1)
            for entry in range(offsets[next_row - 1] if whole_rows else start, offsets[next_row]):
                entries[kept] = entry
                kept += is_live[items[entry]]
            rows += 1
            to_offsets[rows] = kept
    return rows


def _workload(
    search: tuple[Sharding, Order], firsts: slice, bar: Bar, pieces: list[Database]
) -> Workload:
    sharding, order = search
    return Workload(
        sharding.miner, pieces[0].followed_by(pieces[1:]), bar, order._replace(firsts=firsts)
    )
