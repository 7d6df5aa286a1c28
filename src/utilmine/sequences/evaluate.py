"""Scoring given sequences: each customer's best occurrence, and each item's part in it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from utilmine.data.patterns import ITEM_BITS, SAME_PART, Occurrences, PatternArrays
from utilmine.data.runs import places_by_code
from utilmine.data.sequences import Sequences
from utilmine.data.sorting import seek
from utilmine.options.query import Query
from utilmine.runtime.jit import Codes, Ints, helper, kernel, signed
from utilmine.runtime.threads import in_order
from utilmine.sequences.constraints import UNLIMITED, Constraints, constraints_of
from utilmine.sequences.layout import ABSENT

_PATTERNS_AT_ONCE = 256


class _Index(NamedTuple):
    """Item `i` has entries `starts[i]:starts[i + 1]`, by owner and then by step."""

    starts: Ints
    owners: Codes
    values: Ints
    steps: Codes


class _Table(NamedTuple):
    """For one customer: token `j` may be at entries `firsts[j]:stops[j]`. For each such place,
    `best` is the best utility of the tokens up to it, and `links` the place before."""

    firsts: Ints
    stops: Ints
    cells: Ints  # Where each token's places begin in the next two.
    best: Ints
    links: Ints
    chosen: Ints  # The entries of the best occurrence so far.


def score_sequences(data: Sequences, patterns: PatternArrays, query: Query) -> tuple[Ints, Ints]:
    """Each pattern's utility and support."""
    found = _each_pattern(data, patterns, constraints_of(data, query), threads=1)
    scores = [(each.utilities.sum(), len(each.rows)) for each in found]
    utilities, supports = np.array(scores, np.int64).reshape(-1, 2).T
    return utilities, supports


def sequence_occurrences(
    data: Sequences, patterns: PatternArrays, query: Query, threads: int
) -> Iterator[Occurrences]:
    found = _each_pattern(data, patterns, constraints_of(data, query), threads)
    while batch := list(islice(found, _PATTERNS_AT_ONCE)):
        yield Occurrences.joined(batch)


def _each_pattern(
    data: Sequences, patterns: PatternArrays, constraints: Constraints, threads: int
) -> Iterator[Occurrences]:
    starts, entries = places_by_code(data.items, len(data.catalog))
    counts = np.diff(starts)
    owners = np.arange(len(data), dtype=np.uint32).repeat(np.diff(data.offsets))[entries]
    index = _Index(starts, owners, data.values[entries], data.steps[entries])

    def occurrences(row: int) -> Occurrences:
        tokens = patterns.tokens[patterns.offsets[row] : patterns.offsets[row + 1]]
        codes = tokens & ITEM_BITS
        rarest = codes[counts[codes].argmin()]
        rows = owners[index.starts[rarest] : index.starts[rarest + 1]]
        rows = rows[np.diff(rows, prepend=-1) > 0]
        cells = int(counts[codes].clip(max=data.longest).sum())
        sizes = *[len(tokens) + 1] * 3, cells, cells, len(tokens)
        table = _Table(*(np.empty(size, np.int64) for size in sizes))
        table.stops[:-1] = index.starts[codes]
        utilities, parts = np.empty(len(rows), np.int64), np.zeros(len(tokens), np.int64)
        _score(tokens, rows, index, constraints, table, utilities, parts)
        occurs = utilities != ABSENT
        return Occurrences(np.array([0, occurs.sum()]), rows[occurs], utilities[occurs], parts)

    return in_order(occurrences, range(patterns.size), threads)


@kernel
def _score(
    tokens: Codes,
    rows: Codes,
    index: _Index,
    constraints: Constraints,
    table: _Table,
    utilities: Ints,
    parts: Ints,
) -> None:
    for place, row in enumerate(rows):
        table.cells[0], utility = 0, ABSENT
        for token in range(len(tokens)):
            stop = index.starts[(tokens[token] & ITEM_BITS) + 1]
            table.firsts[token] = seek(index.owners, table.stops[token], stop, signed(row))
            table.stops[token] = seek(index.owners, table.firsts[token], stop, signed(row) + 1)
            table.cells[token + 1] = table.cells[token] + table.stops[token] - table.firsts[token]
        # Under a span limit each start is tried alone; otherwise all are tried at once.
        starts = table.cells[1]
        for start in range(starts if len(constraints.span_horizons) else min(1, starts)):
            _fill(tokens, index, constraints, table, start)
            utility = _keep_best(len(tokens), table, utility)
        utilities[place] = utility
        for token in range(len(tokens) * (utility != ABSENT)):
            parts[token] += index.values[table.chosen[token]]


@helper
def _entry(table: _Table, token: int, cell: int) -> int:
    return table.firsts[token] + cell - table.cells[token]


@helper
def _fill(
    tokens: Codes, index: _Index, constraints: Constraints, table: _Table, start: int
) -> None:
    has_span, has_gap = len(constraints.span_horizons) > 0, len(constraints.gap_horizons) > 0
    horizon = (
        constraints.span_horizons[index.steps[_entry(table, 0, start)]] if has_span else UNLIMITED
    )
    for token in range(len(tokens)):
        for cell in range(table.cells[token], table.cells[token + 1]):
            entry = _entry(table, token, cell)
            step, may_open = index.steps[entry], token == 0 and (cell == start or not has_span)
            prefix = 0 if may_open else ABSENT
            for earlier in range(table.cells[max(token - 1, 0)], table.cells[token]):
                before = index.steps[_entry(table, token - 1, earlier)]
                follows = before < step and not (
                    has_gap and step > constraints.gap_horizons[before]
                )
                fits = before == step if tokens[token] >= SAME_PART else follows
                if fits and table.best[earlier] > prefix:
                    prefix, table.links[cell] = table.best[earlier], earlier
            occurs = prefix != ABSENT and step <= horizon
            table.best[cell] = prefix + index.values[entry] if occurs else ABSENT


@helper
def _keep_best(length: int, table: _Table, utility: int) -> int:
    for last in range(table.cells[length - 1], table.cells[length]):
        if table.best[last] > utility:
            utility, cell = table.best[last], last
            for token in range(length - 1, -1, -1):
                table.chosen[token], cell = _entry(table, token, cell), table.links[cell]
    return utility
