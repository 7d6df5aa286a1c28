"""A database whose rows are on the workers, read there from a Parquet folder."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from operator import attrgetter
from typing import Any

import polars as pl

from utilmine.cluster.buckets import Dealt, Findings, Folder
from utilmine.cluster.connection import Cluster, Future
from utilmine.data.database import Database
from utilmine.data.money import finest_scale
from utilmine.data.overview import Overview
from utilmine.data.summary import Summary
from utilmine.errors import InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading.cleaning import has_joined_items
from utilmine.reading.column import AmbiguityError
from utilmine.reading.columnar import ParquetFiles
from utilmine.reading.databases import request_for
from utilmine.reading.labels import catalog_of, merged_labels
from utilmine.reading.nested import holds_lists
from utilmine.reading.parts import explained
from utilmine.reading.roles import NUMBER_ROLES, fold
from utilmine.reading.sources import Source, is_folder, paths_of
from utilmine.reading.table import NoRowsError
from utilmine.runtime.jit import Ints

# A line takes about 150 bytes while it is read, which may have a quarter of a thread's memory.
_BYTES_A_LINE = 600
_FEWEST_LINES, _MOST_LINES = 100_000, 20_000_000
_MOST_BUCKETS = 256  # Dealing takes a task for each pair of them.
# What these do depends on the order of the rows, or on all of them.
_WHOLE_TABLE_OPTIONS = {"fill_down", "join", "no_header", "sheet", "split", "where"}


@dataclass(frozen=True)
class Spread:
    """Each part is a bare database, in the codes and at the scale of the overview."""

    overview: Overview
    parts: list[Future]
    cluster: Cluster

    def total(self, count: Callable[[Any], Ints]) -> Ints:
        return self.cluster.total(count, self.parts)


def read_spread(
    cluster: Cluster, source: Source, options: ReadOptions, kind: type[Database]
) -> Spread | None:
    """None if the source is not one that workers can read in buckets."""
    # Netting returns would need the lines of a basket and of a customer in one place.
    if not is_folder(source) or (options.returns == "net" and not kind.has_steps):
        return None
    needs_all = _WHOLE_TABLE_OPTIONS & set(options.changed()) or options.mixes_levels
    if needs_all or options.layout in ("rows", "matrix"):
        return None
    # Workers have working folders of their own.
    path, *products = (each.resolve() for each in paths_of(source, options.items))
    options = replace(options, items=products[0]) if products else options
    folder = Folder(path, request_for(options, kind.has_steps), options, kind.has_steps)
    if not (headers := _headers_of_lines(folder)):
        return None
    shared = cluster.share(folder)
    try:
        buckets = _encode_buckets(cluster, shared)
        found = [*cluster.results(cluster.submit(attrgetter("findings"), b) for b in buckets)]
    except AmbiguityError:
        return None
    merged, usable = Findings(Summary("table", files=(folder.path,))), []
    for bucket, findings in zip(buckets, found, strict=True):
        merged = _merged(merged, findings)
        if findings.labels is not None:
            usable.append(bucket)
    summary = merged.summary
    if _may_fill_blanks(summary, folder, headers):
        return None
    if merged.labels is None:
        raise NoRowsError(summary)
    catalog, summary.merged_spellings = catalog_of(merged.labels, folder.options.case_sensitive)
    summary.unlisted_items = 0 if merged.unlisted is None else len(merged.unlisted)
    scale = finest_scale(merged.magnitude, merged.scale)
    if scale < merged.scale or summary.rounded_to is not None:
        summary.rounded_to = scale
    ids = cluster.share(pl.Series(catalog.ids, dtype=pl.String))
    parts = [cluster.submit(Folder.recode, shared, each, ids, scale, summary) for each in usable]
    del buckets, bucket, usable, found  # So that workers can free them.
    overviews = cluster.results(cluster.submit(attrgetter("overview"), part) for part in parts)
    overview = replace(reduce(Overview.plus, overviews), catalog=catalog)
    # With one line a basket, one machine may refuse what the buckets have skipped or kept.
    is_one_each = kind.has_steps or overview.rows == summary.lines - sum(summary.skipped.values())
    is_unsure = _has_blanks(summary, folder, "basket") or has_joined_items(merged.labels)
    return None if is_one_each and is_unsure else Spread(overview, parts, cluster)


def _headers_of_lines(folder: Folder) -> list[str] | None:
    """None if the folder has another shape than a line for each purchase, or lacks columns."""
    with explained():
        files = ParquetFiles(folder.path)
        headers, request = files.headers, folder.request
        offered = () if folder.options.items is None else ("name", "level", *NUMBER_ROLES)
        if any(role not in offered for role, _ in request.missing(headers)):
            return None
        wanted = {*request.required, *request.named, *NUMBER_ROLES[:3]}
        files.check_columns([n for role in wanted for n in request.places_of(role, headers)])
        items = next(files.part().read(request.places_of("item", headers)), None)
    return None if items is not None and holds_lists(items.to_series()) else headers


def _has_blanks(summary: Summary, folder: Folder, *roles: str) -> bool:
    names = folder.request.names_of(*roles)
    return any(fold(reason.removeprefix("blank ")) in names for reason in summary.skipped)


def _may_fill_blanks(summary: Summary, folder: Folder, headers: list[str]) -> bool:
    """Buckets hold whole customers, but a line without one would take its basket's."""
    has_baskets = folder.has_steps and folder.request.places_of("basket", headers)
    return bool(has_baskets) and _has_blanks(summary, folder, "customer", "time")


def _encode_buckets(cluster: Cluster, folder: Future) -> list[Future]:
    (lines,) = cluster.results([cluster.submit(Folder.count_rows, folder)])
    size = min(cluster.memory_per_thread / _BYTES_A_LINE, lines / cluster.threads, _MOST_LINES)
    count = min(max(1, math.ceil(lines / max(size, _FEWEST_LINES))), _MOST_BUCKETS)
    cuts = [lines * place // count for place in range(count + 1)]
    dealt = [cluster.submit(Folder.deal, folder, *cuts[n : n + 2], count) for n in range(count)]
    pieces = [[cluster.submit(Dealt.piece, each, n) for n in range(count)] for each in dealt]
    return [cluster.submit(Folder.encode, folder, list(own)) for own in zip(*pieces, strict=True)]


def _merged(one: Findings, other: Findings) -> Findings:
    forms = dict(one.forms)
    for header, fitting in other.forms.items():
        if not fitting:
            continue
        forms[header] = forms.get(header, fitting) & fitting
        if not forms[header]:
            raise InputError(
                f"Column {header!r} reads one way in some rows and another way in others. "
                "Settle it with `decimal` or `time_format`."
            )
    labels = [each for each in (one.labels, other.labels) if each is not None]
    unlisted = [each for each in (one.unlisted, other.unlisted) if each is not None]
    return Findings(
        one.summary.plus(other.summary),
        merged_labels(labels) if labels else None,
        pl.concat(unlisted).unique() if unlisted else None,
        forms,
        max(one.scale, other.scale),
        one.magnitude + other.magnitude,
    )
