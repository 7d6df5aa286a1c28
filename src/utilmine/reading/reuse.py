"""New questions for data that was read once: fewer baskets, or baskets as sequences."""

from dataclasses import replace

import numpy as np
import polars as pl

from utilmine.data.baskets import Baskets, from_runs
from utilmine.data.calendar import groups_of, times_of
from utilmine.data.catalog import build_catalog
from utilmine.data.database import Database, Tags
from utilmine.data.money import Amounts
from utilmine.data.runs import offsets_of
from utilmine.data.sequences import Sequences
from utilmine.errors import InputError, UsageError
from utilmine.options.reading import ReadOptions
from utilmine.reading.table.filters import failing_where, outside_dates
from utilmine.reading.table.labels import dense_ranks, number_pairs, some_lines, tags_by_row
from utilmine.reading.table.times import steps_of
from utilmine.runtime.jit import Marks


def reused(data: Database, options: ReadOptions, kind: type[Database], threads: int) -> Database:
    has_steps = kind is Sequences or bool(options.step)
    allowed = {"group", "keep"} | (set() if data.has_steps else {"since", "until", "where", "step"})
    if unused := [each for each in options.changed() if each not in allowed]:
        raise UsageError(f"`{unused[0]}` is for data that is not read yet.")
    if isinstance(data, Baskets):
        data = _without(data, _left_out(data, options))
        data = _as_sequences(data, options.step, threads) if has_steps else data
    if not isinstance(data, kind):
        raise UsageError(f"This job needs {kind.noun}s: use read_{kind.noun}s.")
    return data


def _left_out(data: Baskets, options: ReadOptions) -> dict[str, Marks]:
    reasons: dict[str, Marks] = {}
    for name in dict.fromkeys(each.column for each in options.conditions):
        tags = groups_of(data, name)
        spellings = pl.Series(
            [*tags.names, *([None] if tags.codes.min() < 0 else [])], dtype=pl.String
        )
        reasons |= failing_where(name, spellings, tags.codes % len(spellings), options)
    if options.since or options.until:
        header = times_of(data, "`since`" if options.since else "`until`").header
        moments, codes = data.tags["moment"][:2]
        reasons |= {f"blank {header}": codes < 0} | outside_dates(header, moments, codes, options)
    return reasons


def _without(data: Baskets, reasons: dict[str, Marks]) -> Baskets:
    """The other baskets, and just the items that they hold."""
    is_kept, counts = np.ones(len(data), bool), data.summary.counts.copy()
    for reason, applies in reasons.items():
        counts["basket", f"skipped: {reason}"] += int(np.count_nonzero(applies & is_kept))
        is_kept &= ~applies
    summary = replace(data.summary, counts=counts)
    if not is_kept.any():
        raise InputError(f"No baskets are left: {'; '.join(summary.notes())}.")
    if is_kept.all():
        return data
    data = replace(data.take(np.flatnonzero(is_kept)), summary=summary)
    if type(data) is not Baskets:  # A taxonomy's nodes keep their codes.
        return data
    used, old = np.flatnonzero(np.bincount(data.items)), data.catalog
    names = {old.ids[code]: old.names[code] for code in used} if old.named else {}
    catalog, codes = build_catalog([old.ids[code] for code in used], names)
    numbers = np.zeros(len(old), np.uint32)
    numbers[used] = codes
    return replace(data.renumbered(numbers), catalog=catalog)


def _as_sequences(data: Baskets, step: str | None, threads: int) -> Sequences:
    """A customer's baskets at one time, or in one `step`, are a step."""
    if type(data) is not Baskets or not {"customer", "moment"} <= data.tags.keys():
        raise UsageError(
            "This job needs sequences. Baskets serve if they were read with a `customer` and a "
            "`time`, and no taxonomy; or else use read_sequences."
        )
    tags = groups_of(data, "customer"), data.tags["moment"]
    data = _without(data, {f"blank {each.header}": each.codes < 0 for each in tags})
    (names, buyers), (moments, codes) = data.tags["customer"][:2], data.tags["moment"][:2]
    ranks, times = steps_of(moments, step, tags[1].header)
    customers = dense_ranks(pl.Series(buyers))
    steps = number_pairs(customers, ranks[codes])
    ordered, firsts = data.take(steps.argsort(kind="stable")), some_lines(steps)
    offsets = ordered.offsets[offsets_of(np.bincount(steps))]
    amounts, summary = Amounts(ordered.values, data.scale), replace(data.summary)
    merged = from_runs(offsets, ordered.items, amounts, data.catalog, summary, threads)
    summary.merged_lines += data.summary.merged_lines
    summary.rounded_to = data.summary.rounded_to
    dates = times[codes[firsts]] if moments.scale is None else None
    sequences = Sequences.of_steps(merged, offsets_of(np.bincount(customers[firsts])), dates)
    ids = Tags(names, buyers[some_lines(customers)])
    kept = {
        role: tags_by_row(each, customers, ids, "customer")
        for role, each in data.tags.items()
        if role.startswith(("group", "keep"))
    }
    return replace(sequences, tags={"id": ids, **kept})
