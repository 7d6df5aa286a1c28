"""The order of results: by score, then shorter first, then by tokens."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.data.runs import entries_of
from utilmine.runtime.jit import Floats, Ints, Marks, helper, kernel, prefetch, unsigned
from utilmine.runtime.threads import in_order, run_all

_BY_TOTAL, _BY_AVERAGE, _BY_TOKENS = range(3)
_ROWS_PER_TASK = 1 << 17


def rank(patterns: PatternArrays, average: bool, threads: int = 1) -> Ints:
    """The rows of `patterns`, best first."""
    return _sorted_rows(patterns, _BY_AVERAGE if average else _BY_TOTAL, threads)


def best_of(patterns: PatternArrays, top: int | None, ties: bool, average: bool) -> PatternArrays:
    utilities, lengths = patterns.utilities, patterns.lengths
    scores = [utilities // lengths, utilities % lengths / lengths] if average else [utilities]
    return patterns.take(top_rows(rank(patterns, average), top, ties, *scores))


def top_rows(rows: Ints, top: int | None, ties: bool, *scores: Floats | Ints) -> Ints:
    """The first `top` of some ranked rows; with `ties`, also those that score as the last does."""
    if top and ties and top < len(rows):
        is_tied = [each[rows[top:]] == each[rows[top - 1]] for each in scores]
        top += int(np.all(is_tied, axis=0).sum())
    return rows[:top]


def dictionary_order(patterns: PatternArrays, threads: int = 1) -> Ints:
    """The rows of `patterns` by their tokens alone, so that common beginnings are adjacent."""
    return _sorted_rows(patterns, _BY_TOKENS, threads)


def shortest_first(patterns: PatternArrays, threads: int = 1) -> Ints:
    """The order that settles ties of score: by length, and then by tokens."""
    rows = dictionary_order(patterns, threads)
    return rows[patterns.lengths[rows].argsort(kind="stable")]


def distinct_rows(patterns: PatternArrays) -> Ints:
    """One row of each pattern, in dictionary order."""
    rows, is_new = dictionary_order(patterns), np.ones(patterns.size, bool)
    _mark_new(patterns, rows, is_new)
    return rows[is_new]


def distinct(patterns: PatternArrays) -> PatternArrays:
    return patterns.take(distinct_rows(patterns))


def disjoint_rows(patterns: PatternArrays, rows: Ints, is_exclusive: Marks) -> Ints:
    """Those of some ranked rows that share no exclusive item with an earlier one that was kept."""
    is_kept = np.zeros(len(rows), bool)
    _mark_disjoint(patterns, rows, is_exclusive, np.zeros_like(is_exclusive), is_kept)
    return rows[is_kept]


@kernel
def _mark_disjoint(
    patterns: PatternArrays, rows: Ints, is_exclusive: Marks, is_used: Marks, is_kept: Marks
) -> None:
    for place, row in enumerate(rows):
        tokens = patterns.tokens[patterns.offsets[row] : patterns.offsets[row + 1]]
        is_kept[place] = True
        for token in tokens:
            is_kept[place] &= not is_used[token & ITEM_BITS]
        for token in tokens:
            is_used[token & ITEM_BITS] |= is_kept[place] and is_exclusive[token & ITEM_BITS]


@kernel
def _mark_new(patterns: PatternArrays, rows: Ints, is_new: Marks) -> None:
    for place in range(1, len(rows)):
        is_new[place] = _precedes(patterns, _BY_TOKENS, rows[place - 1], rows[place])


def _sorted_rows(patterns: PatternArrays, by: int, threads: int) -> Ints:
    """NumPy sorts plain integers very fast, so each row becomes one: as much of its key as
    fits, above its row number. Rows that this cannot tell apart are then compared in full.
    """
    rows = np.empty(patterns.size, np.int64)
    if not patterns.size:
        return rows
    tasks = min(threads, patterns.size // _ROWS_PER_TASK + 1)
    edges = [patterns.size * task // tasks for task in range(tasks + 1)]
    cuts = [slice(*edge) for edge in pairwise(edges)]
    extremes = in_order(partial(_extremes, patterns, by), cuts, threads)
    layout = _KeyLayout.of(by, patterns.size, *map(max, zip(*extremes, strict=True)))
    run_all(lambda cut: _pack_keys(patterns, by, layout, cut.start, rows[cut]), cuts, threads)
    if tasks > 1:
        rows.partition(edges[1:-1])
    run_all(lambda cut: rows[cut].sort(), cuts, threads)
    # Equal keys stay in one task. If they hold the score and length in full, only tokens differ.
    by = _BY_TOKENS if layout.length_bits else by
    keys = rows[::_ROWS_PER_TASK] >> layout.row_bits << layout.row_bits
    parts = np.split(rows, np.unique(rows.searchsorted(keys))[1:])
    run_all(
        lambda part: _sort_equal_keys(patterns, by, layout.row_bits, part, np.empty_like(part)),
        parts,
        threads,
    )
    return rows


class _KeyLayout(NamedTuple):
    """From the highest bits down: the score's distance from the best, without its `coarse_bits`;
    the length; the first `tokens`, each plus 1 or else 0; and the row.
    """

    best: int
    coarse_bits: int
    length_bits: int
    tokens: int
    token_bits: int
    row_bits: int

    @classmethod
    def of(
        cls, by: int, rows: int, best: int, worst_negated: int, longest: int, token: int
    ) -> Self:
        row_bits, token_bits = rows.bit_length(), (token + 1).bit_length()
        length_bits = 0 if by == _BY_TOKENS else longest.bit_length()
        spare = 63 - row_bits - (best + worst_negated).bit_length()
        # Where only a part of the score fits, nothing may follow it.
        if spare < length_bits or by == _BY_AVERAGE:
            return cls(best, max(0, -spare), 0, 0, 0, row_bits)
        return cls(best, 0, length_bits, (spare - length_bits) // token_bits, token_bits, row_bits)


def _extremes(patterns: PatternArrays, by: int, rows: slice) -> tuple[int, ...]:
    """The largest score, negated score, length and token."""
    tokens = patterns.tokens[entries_of(patterns.offsets, rows)]
    figures = _extreme_figures(patterns, by, rows.start, rows.stop)
    return *map(int, figures), int(tokens.max(initial=0))


@kernel
def _extreme_figures(
    patterns: PatternArrays, by: int, start: int, stop: int
) -> tuple[int, int, int]:
    best = worst = _whole_score(patterns, by, start)
    longest = 0
    for row in range(start, stop):
        score = _whole_score(patterns, by, row)
        best, worst = max(best, score), min(worst, score)
        longest = max(longest, _length(patterns, row))
    return best, -worst, longest


@kernel
def _pack_keys(
    patterns: PatternArrays, by: int, layout: _KeyLayout, first: int, keys: Ints
) -> None:
    for row in range(first, first + len(keys)):
        start, length = patterns.offsets[unsigned(row)], _length(patterns, row)
        key = (layout.best - _whole_score(patterns, by, row)) >> layout.coarse_bits
        if layout.length_bits:
            key = key << layout.length_bits | length
        for place in range(layout.tokens):
            token = patterns.tokens[unsigned(start + place)] + 1 if place < length else 0
            key = key << layout.token_bits | token
        keys[unsigned(row - first)] = key << layout.row_bits | row


@helper
def _length(patterns: PatternArrays, row: int) -> int:
    return patterns.offsets[unsigned(row + 1)] - patterns.offsets[unsigned(row)]


@helper
def _whole_score(patterns: PatternArrays, by: int, row: int) -> int:
    if by == _BY_AVERAGE:
        return patterns.utilities[unsigned(row)] // _length(patterns, row)
    return 0 if by == _BY_TOKENS else patterns.utilities[unsigned(row)]


@kernel
def _sort_equal_keys(
    patterns: PatternArrays, by: int, row_bits: int, rows: Ints, spare: Ints
) -> None:
    """Turn sorted keys into their rows, and put those with equal keys in order."""
    start, row_mask, last = 0, (1 << row_bits) - 1, len(rows) - 1
    for place in range(len(rows)):
        far, near = rows[min(place + 32, last)] & row_mask, rows[min(place + 16, last)] & row_mask
        prefetch(patterns.offsets, far)
        if by != _BY_TOKENS:
            prefetch(patterns.utilities, far)
        prefetch(patterns.tokens, patterns.offsets[near])
        is_last_equal = place == last or (rows[place] ^ rows[place + 1]) >> row_bits != 0
        rows[place] &= row_mask
        if is_last_equal:
            _merge_sort(patterns, by, rows[start : place + 1], spare)
            start = place + 1


@helper
def _merge_sort(patterns: PatternArrays, by: int, rows: Ints, spare: Ints) -> None:
    width = 1
    while width < len(rows):
        for start in range(0, len(rows) - width, 2 * width):
            for place in range(width):
                spare[place] = rows[start + place]
            left, right, stop = 0, start + width, min(start + 2 * width, len(rows))
            while left < width:
                place = left + right - width
                if right < stop and _precedes(patterns, by, rows[right], spare[left]):
                    rows[place] = rows[right]
                    right += 1
                else:
                    rows[place] = spare[left]
                    left += 1
        width *= 2


@helper
def _precedes(patterns: PatternArrays, by: int, one: int, other: int) -> bool:
    start, other_start = patterns.offsets[unsigned(one)], patterns.offsets[unsigned(other)]
    length, other_length = _length(patterns, one), _length(patterns, other)
    if by != _BY_TOKENS:
        score, other_score = _whole_score(patterns, by, one), _whole_score(patterns, by, other)
        if score == other_score and by == _BY_AVERAGE:
            # Remainders come second: cross-multiplying the utilities could overflow.
            score = patterns.utilities[one] % length * other_length
            other_score = patterns.utilities[other] % other_length * length
        if score != other_score:
            return score > other_score
        if length != other_length:
            return length < other_length
    for place in range(min(length, other_length)):
        token = patterns.tokens[unsigned(start + place)]
        other_token = patterns.tokens[unsigned(other_start + place)]
        if token != other_token:
            return bool(token < other_token)
    return bool(length < other_length)
