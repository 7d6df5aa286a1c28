"""Kernels that scan SPMF and PAMI text, a block of whole lines at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from utilmine.data.money import MAX_DECIMALS, MAX_TOTAL
from utilmine.runtime.jit import Bytes, Codes, Ints, Marks, helper, kernel, unsigned

OK, BAD_NUMBER, BAD_COUNT, BAD_FIELDS = range(4)
# What a byte is to the scanner. A space between words can be part of a PAMI item.
WORD, INNER_SPACE, BLANK, DELIMITER = range(4)
_NEWLINE, _COLON, _POINT, _MINUS, _PLUS, _ZERO, _LOWER_E, _OPEN, _CLOSE, _ANGLE = b"\n:.-+0e[]<"
_STEP_END, _SEQUENCE_END = b"12"
_COMMENTS = tuple(b"#%@")
# Ids that are whole numbers below this stand for themselves. Any other id is a word.
FIRST_WORD = 10_000_000


class Block(NamedTuple):
    """Room for a scan. Entry `i` is worth `digits[i] / 10**decimals[i]`."""

    items: Codes  # As `scan_item` gives them.
    digits: Ints
    decimals: NDArray[np.int8]
    ends: Ints  # Of each basket or step, in entries.
    is_last: Marks  # Whether that step ends its sequence.

    @classmethod
    def sized(cls, text_bytes: int) -> "Block":
        kinds = "u4", "i8", "i1", "i8", "?"
        return cls._make(np.empty(text_bytes // 2 + 1, kind) for kind in kinds)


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
    while text[at] != _COLON:  # The stated total, which is recomputed.
        if text[at] == _NEWLINE:
            return BAD_FIELDS, at
        at += 1
    at = skip_blanks(text, kinds, at + 1)
    for entry in range(first, stop):
        if kinds[text[at]] == DELIMITER:
            return BAD_COUNT, at
        end, block.digits[entry], block.decimals[entry] = scan_number(text, at)
        if end == at or kinds[text[end]] == WORD:
            return BAD_NUMBER, at
        at = skip_blanks(text, kinds, end)
    return (OK if kinds[text[at]] == DELIMITER else BAD_COUNT), at


@kernel
def scan_sequences(
    text: Bytes, kinds: Bytes, has_values: bool, block: Block
) -> tuple[int, int, int]:
    """Scan lines of `item[value]` or bare items, where -1 ends a step and -2 a sequence.

    Return the status, the place in `text` that it refers to, and the number of steps.
    """
    at = entries = steps = step_start = 0
    while at < len(text):
        at = skip_blanks(text, kinds, at)
        if text[at] in _COMMENTS or _is_stated_total(text, kinds, at):
            at = line_end(text, at)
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
