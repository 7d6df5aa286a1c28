"""The order of results: by score, then shorter first, then by tokens."""

from itertools import pairwise

import numpy as np

from utilmine.data.patterns import PatternArrays
from utilmine.runtime.jit import Ints, Marks, helper, kernel, prefetch
from utilmine.runtime.threads import run_all

_BY_TOTAL, _BY_AVERAGE, _BY_TOKENS = range(3)
_ROWS_PER_TASK = 1 << 17


def rank(patterns: PatternArrays, average: bool, threads: int = 1) -> Ints:
    """The rows of `patterns`, best first."""
    return _sorted_rows(patterns, _BY_AVERAGE if average else _BY_TOTAL, threads)


def best_of(patterns: PatternArrays, top: int | None, ties: bool, average: bool) -> PatternArrays:
    return patterns.take(best_rows(patterns, top, ties, average))


def best_rows(patterns: PatternArrays, top: int | None, ties: bool, average: bool) -> Ints:
    """The first `top` rows in order, with all that tie with the last if `ties`."""
    rows = rank(patterns, average)
    count = min(top or len(rows), len(rows))
    if ties and count:
        utilities, lengths = patterns.utilities[rows], patterns.lengths[rows] if average else 1
        scores = utilities // lengths, utilities % lengths / lengths
        count += np.logical_and(*(part[count:] == part[count - 1] for part in scores)).sum()
    return rows[:count]


def dictionary_order(patterns: PatternArrays, threads: int = 1) -> Ints:
    """The rows of `patterns` by their tokens alone, so that common beginnings are adjacent."""
    return _sorted_rows(patterns, _BY_TOKENS, threads)


def distinct(patterns: PatternArrays) -> PatternArrays:
    rows, is_new = dictionary_order(patterns), np.ones(patterns.size, bool)
    _mark_new(patterns, rows, is_new)
    return patterns.take(rows[is_new])


@kernel
def _mark_new(patterns: PatternArrays, rows: Ints, is_new: Marks) -> None:
    for place in range(1, len(rows)):
        is_new[place] = _precedes(patterns, _BY_TOKENS, rows[place - 1], rows[place])


def _sorted_rows(patterns: PatternArrays, by: int, threads: int) -> Ints:
    """NumPy sorts plain integers very fast, so each row becomes one: as much of its key as
    fits, above its row number. Rows that this cannot tell apart are then compared in full.
    """
    if not patterns.size:
        return np.empty(0, np.int64)
    row_bits = patterns.size.bit_length()
    if by == _BY_TOKENS:
        rows = _with_tokens(np.zeros(patterns.size, np.int64), patterns, 63 - row_bits)
    else:
        rows = _coarse_keys(patterns, by == _BY_AVERAGE, 63 - row_bits)
    rows <<= row_bits
    rows |= np.arange(patterns.size)
    rows.sort()
    keys = rows >> row_bits
    rows &= (1 << row_bits) - 1

    def settle(cut: tuple[int, int]) -> None:
        part = slice(*cut)
        _sort_equal_keys(patterns, by, keys[part], rows[part], np.empty_like(rows[part]))

    cuts = sorted({*keys.searchsorted(keys[::_ROWS_PER_TASK]).tolist(), patterns.size})
    run_all(settle, pairwise(cuts), threads)
    return rows


def _with_tokens(keys: Ints, patterns: PatternArrays, bits: int) -> Ints:
    """Append as many first tokens as fit in `bits`, each plus 1, with 0 for those that lack."""
    width = (int(patterns.tokens.max()) + 1).bit_length()
    _append_tokens(keys, patterns, width, bits // width)
    return keys


@kernel
def _append_tokens(keys: Ints, patterns: PatternArrays, width: int, count: int) -> None:
    for row in range(len(keys)):
        start, stop = patterns.offsets[row], patterns.offsets[row + 1]
        for place in range(start, start + count):
            keys[row] = keys[row] << width | (patterns.tokens[place] + 1 if place < stop else 0)


def _coarse_keys(patterns: PatternArrays, average: bool, bits: int) -> Ints:
    """Keys of at most `bits` bits, of which a better pattern never has the larger."""
    lengths = patterns.lengths
    scores = patterns.utilities // lengths if average else patterns.utilities
    keys: Ints = scores.max() - scores
    spare_bits = bits - int(keys.max()).bit_length()
    length_bits = int(lengths.max()).bit_length()
    if spare_bits >= length_bits and not average:
        keys <<= length_bits
        keys |= lengths
        return _with_tokens(keys, patterns, spare_bits - length_bits)
    return keys >> max(0, -spare_bits)


@kernel
def _sort_equal_keys(patterns: PatternArrays, by: int, keys: Ints, rows: Ints, spare: Ints) -> None:
    start = 0
    for stop in range(1, len(keys) + 1):
        far, near = rows[min(stop + 32, len(rows) - 1)], rows[min(stop + 16, len(rows) - 1)]
        prefetch(patterns.offsets, far)
        prefetch(patterns.utilities, far)
        prefetch(patterns.tokens, patterns.offsets[near])
        if stop == len(keys) or keys[stop] != keys[start]:
            _merge_sort(patterns, by, rows[start:stop], spare)
            start = stop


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
    start, other_start = patterns.offsets[one], patterns.offsets[other]
    length = patterns.offsets[one + 1] - start
    other_length = patterns.offsets[other + 1] - other_start
    score, other_score = patterns.utilities[one], patterns.utilities[other]
    if by == _BY_AVERAGE:
        # Whole parts, then remainders: cross-multiplying the utilities could overflow.
        if score // length == other_score // other_length:
            score, other_score = score % length * other_length, other_score % other_length * length
        else:
            score, other_score = score // length, other_score // other_length
    if score != other_score and by != _BY_TOKENS:
        return bool(score > other_score)
    if length != other_length and by != _BY_TOKENS:
        return bool(length < other_length)
    for place in range(min(length, other_length)):
        token, other_token = patterns.tokens[start + place], patterns.tokens[other_start + place]
        if token != other_token:
            return bool(token < other_token)
    return bool(length < other_length)
