"""A database whose rows are on the workers, read there from a Parquet folder."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress
from operator import attrgetter
from typing import Any

import polars as pl

from utilmine.cluster.buckets import Bucket, Dealt, deal, encode, recode, would_tear
from utilmine.cluster.connection import Cluster, Future
from utilmine.data.database import Database
from utilmine.data.money import finest_scale
from utilmine.data.overview import Overview
from utilmine.data.summary import Summary
from utilmine.options.reading import ReadOptions
from utilmine.reading.folders import Findings, Folder
from utilmine.runtime.jit import Ints

# A line takes about 150 bytes while it is read, which may have a quarter of a thread's memory.
_BYTES_A_LINE = 600
_FEWEST_LINES, _MOST_LINES = 100_000, 20_000_000
_MOST_BUCKETS = 256  # Dealing takes a task for each pair of them.


@dataclass(frozen=True)
class Spread:
    """Each part is a bare database, in the codes and at the scale of the overview."""

    overview: Overview
    parts: list[Future]
    cluster: Cluster

    def total(self, count: Callable[[Any], Ints]) -> Ints:
        return self.cluster.total(count, self.parts)

    def by_part(self, task: Callable[[Any], Any]) -> list[Any]:
        return [*self.cluster.results(self.cluster.submit(task, part) for part in self.parts)]


def read_spread(
    cluster: Cluster, source: object, options: ReadOptions, kind: type[Database]
) -> Spread | None:
    """None if the source is not one that workers can read in buckets."""
    if not (folder := Folder.of(source, options, kind.has_steps)):
        return None
    buckets, found, rows, scales, magnitudes = _read_buckets(cluster, folder)
    if found.needs_both and not found.is_unsure:
        if any(cluster.results(_on_buckets(cluster, replace(folder, role="basket"), would_tear))):
            return None
        if not kind.has_steps:  # Netting returns takes all the baskets of a customer.
            del buckets
            by_customer = replace(folder, role="customer")
            buckets, found, rows, scales, magnitudes = _read_buckets(cluster, by_customer)
    if (catalog := folder.catalog(found, sum(rows))) is None:
        return None
    summary, scale = found.summary, finest_scale(sum(magnitudes), max(scales))
    if scale < max(scales) or summary.rounded_to is not None:
        summary.rounded_to = scale
    shared, ids = map(cluster.share, (folder, pl.Series(catalog.ids, dtype=pl.String)))
    parts = [
        cluster.submit(recode, shared, b, ids, scale, summary) for b in compress(buckets, rows)
    ]
    del buckets  # So that workers can free them.
    overviews = cluster.results(cluster.submit(attrgetter("overview"), part) for part in parts)
    return Spread(replace(reduce(Overview.plus, overviews), catalog=catalog), parts, cluster)


def _read_buckets(cluster: Cluster, folder: Folder) -> tuple[list[Future], Findings, Any, Any, Any]:
    """The buckets, their findings together, and each one's other `facts`."""
    buckets = _on_buckets(cluster, folder, encode)
    facts = cluster.results(cluster.submit(Bucket.facts, each) for each in buckets)
    findings, rows, scales, magnitudes = zip(*facts, strict=True)
    found = reduce(Findings.plus, findings, Findings(Summary("table", files=(folder.path,))))
    return buckets, found, rows, scales, magnitudes


def _on_buckets(cluster: Cluster, source: Folder, task: Callable[..., Any]) -> list[Future]:
    """Deal the lines into buckets, and run the task on each."""
    folder = cluster.share(source)
    (lines,) = cluster.results([cluster.submit(Folder.count_lines, folder)])
    size = min(cluster.memory_per_thread / _BYTES_A_LINE, lines / cluster.threads, _MOST_LINES)
    count = min(max(1, math.ceil(lines / max(size, _FEWEST_LINES))), _MOST_BUCKETS)
    cuts = [lines * place // count for place in range(count + 1)]
    dealt = [cluster.submit(deal, folder, *cuts[n : n + 2], count) for n in range(count)]
    pieces = [[cluster.submit(Dealt.piece, each, n) for n in range(count)] for each in dealt]
    return [cluster.submit(task, folder, list(own)) for own in zip(*pieces, strict=True)]
