"""Kernels that scan SPMF and PAMI text, a block of whole lines at a time, and number its words."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from utilmine import limits
from utilmine.data.money import MAX_DECIMALS, MAX_TOTAL
from utilmine.runtime.jit import (
    Bytes,
    Codes,
    Ints,
    Marks,
    Records,
    helper,
    kernel,
    record,
    unsigned,
)

OK, BAD_NUMBER, BAD_COUNT, BAD_FIELDS = range(4)
ODD_TOTAL, EXTRA_FIELD = range(2)
# What a byte is to the scanner. A space between words can be part of a PAMI item.
WORD, INNER_SPACE, BLANK, DELIMITER = range(4)
_NEWLINE, _COLON, _POINT, _MINUS, _PLUS, _ZERO, _LOWER_E, _OPEN, _CLOSE, _ANGLE = b"\n:.-+0e[]<"
_STEP_END, _SEQUENCE_END = b"12"
_COMMENTS = tuple(b"#%@")
# Ids that are whole numbers below this stand for themselves. Any other id is a word.
FIRST_WORD = 10_000_000
_POWERS = tuple(10.0**power for power in range(MAX_DECIMALS + 1))


class Block(NamedTuple):
    """Room for a scan. Entry `i` is worth `digits[i] / 10**decimals[i]`."""

    items: Codes  # As `scan_item` gives them.
    digits: Ints
    decimals: NDArray[np.int8]
    ends: Ints  # Of each basket or step, in entries.
    is_last: Marks  # Whether that step ends its sequence.
    oddities: Ints  # Lines with an `ODD_TOTAL`, and lines with an `EXTRA_FIELD`.

    @classmethod
    def sized(cls, text_bytes: int) -> "Block":
        kinds = "u4", "i8", "i1", "i8", "?"
        arrays = [np.empty(text_bytes // 2 + 1, kind) for kind in kinds]
        return cls._make([*arrays, np.zeros(2, np.int64)])


@kernel
def scan_baskets(text: Bytes, kinds: Bytes, has_values: bool, block: Block) -> tuple[int, int, int]:
    """Scan lines of `items:total:values`, or of items alone.

    Return the status, the place in `text` that it refers to, and the number of baskets.
    """
    at = entries = baskets = 0
    while at < len(text):
        at, first = skip_blanks(text, kinds, at), entries
        if text[at] != _NEWLINE and text[at] not in _COMMENTS:
            while kinds[text[at]] == WORD:
                at, block.items[entries] = scan_item(text, kinds, at)
                block.digits[entries], block.decimals[entries] = 1, 0
                at, entries = skip_blanks(text, kinds, at), entries + 1
            if has_values != (text[at] == _COLON):
                return BAD_FIELDS, at, baskets
            if has_values:
                status, at = _scan_values(text, kinds, at + 1, block, first, entries)
                if status != OK:
                    return status, at, baskets
            block.ends[baskets] = entries
            baskets += entries > first
        at = line_end(text, at) + 1
    return OK, at, baskets


@helper
def _scan_values(
    text: Bytes, kinds: Bytes, at: int, block: Block, first: int, stop: int
) -> tuple[int, int]:
    total_at = skip_blanks(text, kinds, at)
    at, stated, places = scan_number(text, total_at)
    while text[at] != _COLON:
        if text[at] == _NEWLINE:
            return BAD_FIELDS, at
        at += 1
    at = skip_blanks(text, kinds, at + 1)
    for entry in range(first, stop):
        if kinds[text[at]] == DELIMITER:
            return BAD_COUNT, at
        end, digits, decimals = scan_number(text, at)
        if end == at or kinds[text[end]] == WORD:
            return BAD_NUMBER, at
        stated, places = stated - digits, places | decimals
        block.digits[entry], block.decimals[entry] = digits, decimals
        at = skip_blanks(text, kinds, end)
    if stated or places:  # Usually whole values have used up a whole total.
        _check_total(text, total_at, block, first, stop)
    if text[at] == _COLON and text[skip_blanks(text, kinds, at + 1)] != _NEWLINE:
        block.oddities[EXTRA_FIELD] += 1
    return (OK if kinds[text[at]] == DELIMITER else BAD_COUNT), at


@helper
def _check_total(text: Bytes, at: int, block: Block, first: int, stop: int) -> None:
    """Count a stated total that is the sum neither of the values nor of the positive ones."""
    _, digits, decimals = scan_number(text, at)
    stated, total, gains = digits / _POWERS[decimals], 0.0, 0.0
    for entry in range(unsigned(first), unsigned(stop)):
        value = block.digits[entry] / _POWERS[block.decimals[entry]]
        total, gains = total + value, gains + max(value, 0.0)
    tolerance = 1e-6 * (abs(stated) + gains)
    block.oddities[ODD_TOTAL] += min(abs(stated - total), abs(stated - gains)) > tolerance


@kernel
def scan_sequences(
    text: Bytes, kinds: Bytes, has_values: bool, block: Block
) -> tuple[int, int, int]:
    """Scan lines of `item[value]` or bare items, where -1 ends a step and -2 a sequence.

    Return the status, the place in `text` that it refers to, and the number of steps.
    """
    at = entries = steps = step_start = line_start = 0
    while at < len(text):
        at = skip_blanks(text, kinds, at)
        if text[at] in _COMMENTS:
            at = line_end(text, at)
        elif _is_stated_total(text, kinds, at):
            at = total_at = line_end(text, at)
            while text[total_at - 1] != _COLON:
                total_at -= 1
            _check_total(text, skip_blanks(text, kinds, total_at), block, line_start, entries)
        if text[at] == _NEWLINE:
            line_start = entries
        is_marker = text[at] == _MINUS and text[at + 1] in (_STEP_END, _SEQUENCE_END)
        if text[at] == _NEWLINE or (is_marker and kinds[text[at + 2]] != WORD):
            if entries > step_start:
                block.ends[steps], block.is_last[steps] = entries, False
                steps, step_start = steps + 1, entries
            if steps and (text[at] == _NEWLINE or text[at + 1] == _SEQUENCE_END):
                block.is_last[steps - 1] = True
            at += 1 + is_marker
            continue
        if kinds[text[at]] != WORD or text[at] == _ANGLE:
            return BAD_FIELDS, at, steps
        at, block.items[entries] = scan_item(text, kinds, at)
        block.digits[entries], block.decimals[entries] = 1, 0
        if has_values != (text[at] == _OPEN):
            return BAD_FIELDS, at, steps
        if has_values:
            end, block.digits[entries], block.decimals[entries] = scan_number(text, at + 1)
            if end == at + 1 or text[end] != _CLOSE:
                return BAD_NUMBER, at + 1, steps
            at = end + 1
        entries += 1
    return OK, at, steps


@helper
def _is_stated_total(text: Bytes, kinds: Bytes, at: int) -> bool:
    """Whether this is a word such as `SUtility:`."""
    end = at
    while text[end] > _COLON and kinds[text[end]] == WORD:
        end += 1
    return bool(end > at and text[end] == _COLON)


@helper
def line_end(text: Bytes, at: int) -> int:
    while text[at] != _NEWLINE:
        at += 1
    return at


@helper
def skip_blanks(text: Bytes, kinds: Bytes, at: int) -> int:
    while INNER_SPACE <= kinds[text[unsigned(at)]] <= BLANK:
        at += 1
    return at


@helper
def scan_item(text: Bytes, kinds: Bytes, start: int) -> tuple[int, int]:
    """Return where the id at `start` ends, and its number, or else `FIRST_WORD + start`."""
    at, number = start, 0
    while _ZERO <= text[unsigned(at)] <= _ZERO + 9:
        number = number * 10 + (text[unsigned(at)] - _ZERO)
        at += 1
    is_plain = at - start == 1 or (at - start <= 7 and text[unsigned(start)] != _ZERO)
    if is_plain and kinds[text[unsigned(at)]] > INNER_SPACE:
        return at, number
    while kinds[text[unsigned(at)]] <= INNER_SPACE:
        at += 1
    return at, FIRST_WORD + start


@helper
def scan_number(text: Bytes, start: int) -> tuple[int, int, int]:
    """Return the number's end, digits and decimals. It ends at `start` if it is not one."""
    first = start + (text[start] == _MINUS or text[start] == _PLUS)
    at, digits, dropped = _scan_digits(text, first, 0)
    count, exponent = at - first, dropped
    if first == start < at and not dropped and text[at] < _POINT:  # The usual case.
        return at, digits, 0
    if text[at] == _POINT:
        point = at
        at, digits, dropped = _scan_digits(text, point + 1, digits)
        count += at - point - 1
        exponent -= at - point - 1 - dropped
    if text[at] | 32 == _LOWER_E:
        is_negative = text[at + 1] == _MINUS
        first = at + 1 + (is_negative or text[at + 1] == _PLUS)
        at, power, _ = _scan_digits(text, first, 0)
        count *= at > first
        exponent += -min(power, 999) if is_negative else min(power, 999)
    while exponent > 0 and digits < MAX_TOTAL // 10:
        digits, exponent = digits * 10, exponent - 1
    while exponent < -MAX_DECIMALS:
        exponent += 1
        digits = (digits + 5 * (exponent == -MAX_DECIMALS)) // 10
    if count == 0 or exponent > 0:
        return start, 0, 0
    return at, -digits if text[start] == _MINUS else digits, -exponent


@helper
def _scan_digits(text: Bytes, at: int, digits: int) -> tuple[int, int, int]:
    """Append digits while they fit; also count those that did not."""
    dropped = 0
    while _ZERO <= text[unsigned(at)] <= _ZERO + 9:
        if digits < MAX_TOTAL // 10:
            digits = digits * 10 + (text[unsigned(at)] - _ZERO)
        else:
            dropped += 1
        at += 1
    return at, digits, dropped


_WORD_RECORD = record(key="i8", start="i8", length="u4", next="u4")
_SPELLED_BY_KEY = 7  # Bytes that fit a key without loss.


class _Table(NamedTuple):
    """A hash table of the words met so far, numbered from 1. `text` holds each on a line."""

    heads: Codes
    words: Records
    text: Bytes
    used: Ints  # Words, and bytes of text.


class Vocabulary:
    """Numbers the ids that are not small whole numbers."""

    def __init__(self) -> None:
        sizes = (1 << 20, "u4"), (1, _WORD_RECORD), (0, "u1"), (2, "i8")
        self._table = _Table._make(np.zeros(size, kind) for size, kind in sizes)

    def number(self, items: Codes, text: Bytes, kinds: Bytes) -> None:
        """Turn each `FIRST_WORD + place in the text` into `FIRST_WORD + place in words()`."""
        table = self._table
        self._table = table._replace(
            words=_grown(table.words, table.used[0] + 1, len(items)),
            text=_grown(table.text, table.used[1], len(text)),
        )
        _number_words(items, text, kinds, self._table)
        limits.check_items(table.used[0])

    def words(self) -> list[str]:
        return self._table.text[: self._table.used[1]].tobytes().decode().split("\n")[:-1]


def _grown(array: Records, used: int, more: int) -> Records:
    if used + more <= len(array):
        return array
    grown = np.empty(2 * (used + more), array.dtype)
    grown[:used] = array[:used]
    return grown


@kernel
def _number_words(items: Codes, text: Bytes, kinds: Bytes, table: _Table) -> None:
    for entry in range(len(items)):
        if items[entry] >= FIRST_WORD:
            items[entry] = FIRST_WORD + _look_up(text[items[entry] - FIRST_WORD :], kinds, table)


@helper
def _look_up(text: Bytes, kinds: Bytes, table: _Table) -> int:
    """The number, from 0, of the word that the text starts with. A new one is added."""
    length = key = 0
    while kinds[text[unsigned(length)]] <= INNER_SPACE:
        key = key * 257 + text[unsigned(length)] + 1
        length += 1
    head = (key * 0x2545F4914F6CDD1D >> 40) & (len(table.heads) - 1)
    number = table.heads[head]
    while number:
        word = table.words[number]
        if word.key == key and word.length == length:
            same = length if length <= _SPELLED_BY_KEY else 0
            while same < length and table.text[word.start + same] == text[same]:
                same += 1
            if same == length:
                return number - 1
        number = word.next
    count, used = table.used[0], table.used[1]
    word = table.words[count + 1]
    word.key, word.start, word.length, word.next = key, used, length, table.heads[head]
    for place in range(length):
        table.text[used + place] = text[place]
    table.text[used + length] = _NEWLINE
    table.heads[head] = table.used[0] = count + 1
    table.used[1] = used + length + 1
    return count
