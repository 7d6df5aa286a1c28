"""Scoring given sequences: each customer's best or earliest occurrence, and the items' parts.

docs/sequence-search.md explains how a span limit is met in near linear time.
"""

from collections.abc import Callable, Iterator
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
_CELLS_AT_ONCE = 1 << 20  # The kernel returns after this much, for Ctrl-C.
_MOST_HALVINGS = 33


class _Index(NamedTuple):
    """Item `i` has entries `starts[i]:starts[i + 1]`, by owner and then by step."""

    starts: Ints
    owners: Codes
    values: Ints
    steps: Codes


class _Table(NamedTuple):
    """For one pattern in one customer. Token `j` may be at entries `firsts[j]:stops[j]`.

    Each such entry `e` has a cell, `e + shifts[j]`. A path is an entry for each token.
    """

    firsts: Ints
    stops: Ints
    shifts: Ints
    best: Ints  # By cell: the best utility of the tokens up to it.
    links: Ints  # By cell: the entry before it in that occurrence.
    window: Ints
    starts: Ints  # The first token's entries from which an occurrence fits the span.
    paths: Ints  # The earliest entries, the latest, and then a path for each halving of the starts.
    pending: Ints  # Ranges of starts, with the paths that they lie between and their own.
    chosen: Ints  # The path of the best occurrence so far.

    @classmethod
    def sized(cls, tokens: int, cells: int, widest: int) -> "_Table":
        shapes = [tokens] * 3 + [cells] * 2 + [widest] * 2
        paths, pending = (_MOST_HALVINGS + 2, tokens), (_MOST_HALVINGS + 1, 5)
        return cls(*(np.empty(shape, np.int64) for shape in [*shapes, paths, pending, tokens]))


class _Pattern(NamedTuple):
    tokens: Codes
    by_item: _Index
    constraints: Constraints
    table: _Table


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


def earliest_occurrences(data: Sequences, patterns: PatternArrays, query: Query) -> Iterator[Ints]:
    """For each pattern, a row for each customer who has it, with the step of each token."""
    prepare = _preparer(data, constraints_of(data, query))
    for row in range(patterns.size):
        pattern, rows = prepare(patterns.tokens_of(row).copy())  # A worker gets them read-only.
        steps, done = np.zeros((len(rows), len(pattern.tokens)), np.int64), 0
        while done < len(rows):
            done += _find_earliest(pattern, rows[done:], steps[done:])
        yield steps[steps[:, 0] > 0]


def _each_pattern(
    data: Sequences, patterns: PatternArrays, constraints: Constraints, threads: int
) -> Iterator[Occurrences]:
    prepare = _preparer(data, constraints)

    def occurrences(row: int) -> Occurrences:
        (pattern, rows), done = prepare(patterns.tokens_of(row)), 0
        utilities, parts = np.empty(len(rows), np.int64), np.zeros(len(pattern.tokens), np.int64)
        while done < len(rows):
            done += _score(pattern, rows[done:], utilities[done:], parts)
        occurs = utilities != ABSENT
        return Occurrences(np.array([0, occurs.sum()]), rows[occurs], utilities[occurs], parts)

    return in_order(occurrences, range(patterns.size), threads)


def _preparer(
    data: Sequences, constraints: Constraints
) -> Callable[[Codes], tuple[_Pattern, Codes]]:
    """Index the data. The function gives some tokens their table, and their rarest item's rows."""
    starts, entries = places_by_code(data.items, len(data.catalog))
    counts = np.diff(starts)
    owners = np.arange(len(data), dtype=np.uint32).repeat(np.diff(data.offsets))[entries]
    index = _Index(starts, owners, data.values[entries], data.steps[entries])

    def prepare(tokens: Codes) -> tuple[_Pattern, Codes]:
        codes = tokens & ITEM_BITS
        rarest = codes[counts[codes].argmin()]
        rows = owners[index.starts[rarest] : index.starts[rarest + 1]]
        widths = counts[codes].clip(max=data.longest)
        table = _Table.sized(len(tokens), int(widths.sum()), int(widths.max()))
        table.stops[:] = index.starts[codes]
        return _Pattern(tokens, index, constraints, table), rows[np.diff(rows, prepend=-1) > 0]

    return prepare


@kernel
def _score(pattern: _Pattern, rows: Codes, utilities: Ints, parts: Ints) -> int:
    """Score the first few of those customers, and return how many."""
    tokens, index, constraints, table = pattern
    work = 0
    for place, row in enumerate(rows):
        cells, has_all = _move_to(pattern, signed(row))
        if not has_all:
            utilities[place] = ABSENT
        elif len(constraints.span_horizons):
            utilities[place] = _best_within_span(pattern)
        else:
            utilities[place] = _best_between(pattern, 0, 1, -1, table.chosen)
        if utilities[place] != ABSENT:
            for token in range(len(tokens)):
                parts[token] += index.values[table.chosen[token]]
        work += cells + len(tokens)
        if work > _CELLS_AT_ONCE:
            return place + 1
    return len(rows)


@kernel
def _find_earliest(pattern: _Pattern, rows: Codes, steps: Ints) -> int:
    """Fill in the steps for the first few of those customers, and return how many."""
    tokens, index, _, table = pattern
    work = 0
    for place, row in enumerate(rows):
        cells, has_all = _move_to(pattern, signed(row))
        if has_all and _list_starts(pattern):
            entry = table.starts[0]
            steps[place, 0] = index.steps[entry]
            for token in range(1, len(tokens)):
                earliest, shift = _next_steps(pattern, token, entry)[0], table.shifts[token]
                entry = table.firsts[token]
                while index.steps[entry] < earliest or table.best[entry + shift] == ABSENT:
                    entry += 1
                steps[place, token] = index.steps[entry]
        work += cells + len(tokens)
        if work > _CELLS_AT_ONCE:
            return place + 1
    return len(rows)


@helper
def _move_to(pattern: _Pattern, row: int) -> tuple[int, bool]:
    """Lay out the table for a later customer. Return its cells, and if every token has one."""
    tokens, index, _, table = pattern
    cells, has_all = 0, True
    for token in range(len(tokens)):
        stop = index.starts[(tokens[token] & ITEM_BITS) + 1]
        first = seek(index.owners, table.stops[token], stop, row)
        stop = seek(index.owners, first, stop, row + 1)
        table.firsts[token], table.stops[token] = first, stop
        table.paths[0, token], table.paths[1, token] = first, stop - 1
        table.shifts[token] = cells - first
        cells, has_all = cells + stop - first, has_all and first < stop
    return cells, has_all


@helper
def _best_within_span(pattern: _Pattern) -> int:
    """Best occurrences from different starts need not cross, so each confines the others."""
    table = pattern.table
    utility, pending = ABSENT, _push(table.pending, 0, (0, _list_starts(pattern), 0, 1, 2))
    while pending:
        pending -= 1
        first, stop, low, high, own = table.pending[pending]
        middle, path = (first + stop) // 2, table.paths[own]
        found = _best_between(pattern, low, high, table.starts[middle], path)
        if found > utility or (found == utility and path[0] < table.chosen[0]):
            utility = found
            for token in range(len(path)):
                table.chosen[token] = path[token]
        pending = _push(table.pending, pending, (first, middle, low, own, own + 1))
        pending = _push(table.pending, pending, (middle + 1, stop, own, high, own + 1))
    return utility


@helper
def _push(pending: Ints, count: int, task: tuple[int, int, int, int, int]) -> int:
    if task[0] == task[1]:
        return count
    for field in range(len(task)):
        pending[count, field] = task[field]
    return count + 1


@helper
def _list_starts(pattern: _Pattern) -> int:
    """From the last token back, put in `best` the earliest step at which each cell can finish."""
    tokens, index, _, table = pattern
    last = len(tokens) - 1
    for entry in range(table.firsts[last], table.stops[last]):
        table.best[entry + table.shifts[last]] = index.steps[entry]
    for token in range(last, 0, -1):
        later, stop, shift = table.firsts[token], table.stops[token], table.shifts[token]
        for entry in range(table.firsts[token - 1], table.stops[token - 1]):
            earliest, latest = _next_steps(pattern, token, entry)
            while later < stop and (
                index.steps[later] < earliest or table.best[later + shift] == ABSENT
            ):
                later += 1
            fits = later < stop and index.steps[later] <= latest
            table.best[entry + table.shifts[token - 1]] = (
                table.best[later + shift] if fits else ABSENT
            )
    count = 0
    for entry in range(table.firsts[0], table.stops[0]):
        if ABSENT < table.best[entry + table.shifts[0]] <= _horizon(pattern, entry):
            table.starts[count], count = entry, count + 1
    return count


@helper
def _best_between(pattern: _Pattern, low: int, high: int, start: int, path: Ints) -> int:
    """The best and then earliest occurrence between two paths, from a start or with -1 from any."""
    tokens, index, _, table = pattern
    first, stop = table.paths[low, 0], table.paths[high, 0] + 1
    if start >= 0:
        first, stop = start, start + 1
    for entry in range(first, stop):
        table.best[entry + table.shifts[0]] = index.values[entry]
    for token in range(1, len(tokens)):
        earlier = first, stop
        first, stop = table.paths[low, token], table.paths[high, token] + 1
        _fill(pattern, token, earlier, (first, stop))
    utility, last = ABSENT, len(tokens) - 1
    horizon = _horizon(pattern, start) if start >= 0 else UNLIMITED
    for entry in range(first, stop):
        if table.best[entry + table.shifts[last]] > utility and index.steps[entry] <= horizon:
            utility, path[last] = table.best[entry + table.shifts[last]], entry
    if utility != ABSENT:
        for token in range(last, 0, -1):
            path[token - 1] = table.links[path[token] + table.shifts[token]]
    return utility


@helper
def _fill(
    pattern: _Pattern, token: int, earlier: tuple[int, int], entries: tuple[int, int]
) -> None:
    """Link each of a token's entries to the best of the earlier token's that it may follow.

    `window[head:tail]` holds those that no later one beats, so its first is the best.
    """
    _, index, _, table = pattern
    window, head, tail = table.window, 0, 0
    before, shift = earlier[0], table.shifts[token - 1]
    for entry in range(entries[0], entries[1]):
        step, cell = signed(index.steps[entry]), entry + table.shifts[token]
        while before < earlier[1] and _next_steps(pattern, token, before)[0] <= step:
            prefix = table.best[before + shift]
            while head < tail and table.best[window[tail - 1] + shift] < prefix:
                tail -= 1
            if prefix != ABSENT:
                window[tail], tail = before, tail + 1
            before += 1
        while head < tail and _next_steps(pattern, token, window[head])[1] < step:
            head += 1
        table.best[cell] = ABSENT
        if head < tail:
            table.best[cell] = table.best[window[head] + shift] + index.values[entry]
            table.links[cell] = window[head]


@helper
def _next_steps(pattern: _Pattern, token: int, before: int) -> tuple[int, int]:
    """The earliest and the latest step for a token, if the one before it is at that entry."""
    step, gap_horizons = signed(pattern.by_item.steps[before]), pattern.constraints.gap_horizons
    if pattern.tokens[token] >= SAME_PART:
        return step, step
    return step + 1, signed(gap_horizons[step]) if len(gap_horizons) else UNLIMITED


@helper
def _horizon(pattern: _Pattern, start: int) -> int:
    horizons = pattern.constraints.span_horizons
    return signed(horizons[pattern.by_item.steps[start]]) if len(horizons) else UNLIMITED
