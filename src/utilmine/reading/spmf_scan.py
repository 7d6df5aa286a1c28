"""Kernels that scan SPMF and PAMI text, a block of whole lines at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from utilmine.data.money import MAX_DECIMALS, MAX_TOTAL
from utilmine.kernels import Bytes, Codes, Ints, Records, helper, kernel, record, unsigned

OK, BAD_NUMBER, BAD_COUNT, BAD_FIELDS = range(4)
# What a byte is to the scanner. A space between words can be part of a PAMI item.
WORD, INNER_SPACE, BLANK, DELIMITER = range(4)
_NEWLINE, _COLON, _POINT, _MINUS, _PLUS, _ZERO, _LOWER_E, _OPEN, _CLOSE, _ANGLE = b"\n:.-+0e[]<"
_STEP_END, _SEQUENCE_END = b"12"
_COMMENTS = tuple(b"#%@")
_SPELLED_BY_KEY = 7  # Bytes that fit a key without loss.

_WORD = record(key="i8", start="u4", length="u4", next="u4")


class Vocabulary(NamedTuple):
    """A hash table of the ids met so far, numbered from 1. `text` holds each on a line."""

    heads: Codes
    words: Records
    text: Bytes
    used: Ints  # Words, and bytes of text.

    @classmethod
    def sized(cls, text_bytes: int) -> "Vocabulary":
        heads = np.zeros(1 << min(max(text_bytes.bit_length() - 6, 8), 22), np.uint32)
        return cls(heads, np.empty(1, _WORD), np.empty(0, np.uint8), np.zeros(2, np.int64))

    def with_room(self, text_bytes: int) -> "Vocabulary":
        """The same table, able to take a block of that size in which every id is new."""
        words, text = self.used
        return self._replace(
            words=_grown(self.words, words + 1, text_bytes // 2 + 1),
            text=_grown(self.text, text, text_bytes),
        )

    def ids(self) -> list[str]:
        return self.text[: self.used[1]].tobytes().decode().split("\n")[:-1]


def _grown(array: Records, used: int, more: int) -> Records:
    if used + more <= len(array):
        return array
    grown = np.empty(2 * (used + more), array.dtype)
    grown[:used] = array[:used]
    return grown


class Block(NamedTuple):
    """What a scan found. Entry `i` is worth `digits[i] / 10**decimals[i]`."""

    items: Codes
    digits: Ints
    decimals: NDArray[np.int8]
    ends: Ints  # Of each basket or step, in entries.
    is_last: NDArray[np.bool_]  # Whether that step ends its sequence.

    @classmethod
    def sized(cls, text_bytes: int) -> "Block":
        kinds = "u4", "i8", "i1", "i8", "?"
        return cls._make(np.empty(text_bytes // 2 + 1, kind) for kind in kinds)


@kernel
def scan_baskets(
    text: Bytes, kinds: Bytes, has_values: bool, vocabulary: Vocabulary, block: Block
) -> tuple[int, int, int]:
    """Scan lines of `items:total:values`, or of items alone.

    Return the status, the place in `text` that it refers to, and the number of baskets.
    """
    at = entries = baskets = 0
    while at < len(text):
        at, first = skip_blanks(text, kinds, at), entries
        if text[at] != _NEWLINE and text[at] not in _COMMENTS:
            while kinds[text[at]] == WORD:
                at, block.items[entries] = scan_item(text, kinds, at, vocabulary)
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
    text: Bytes, kinds: Bytes, has_values: bool, vocabulary: Vocabulary, block: Block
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
        at, block.items[entries] = scan_item(text, kinds, at, vocabulary)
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
def scan_item(text: Bytes, kinds: Bytes, start: int, vocabulary: Vocabulary) -> tuple[int, int]:
    """Return where the id at `start` ends, and its number from 0."""
    at, key = start, 0
    while kinds[text[unsigned(at)]] <= INNER_SPACE:
        key = key * 257 + text[unsigned(at)] + 1
        at += 1
    length = at - start
    head = (key * 0x2545F4914F6CDD1D >> 40) & (len(vocabulary.heads) - 1)
    number = vocabulary.heads[head]
    while number:
        word = vocabulary.words[number]
        if word.key == key and word.length == length:
            same = length if length <= _SPELLED_BY_KEY else 0
            while same < length and vocabulary.text[word.start + same] == text[start + same]:
                same += 1
            if same == length:
                return at, number - 1
        number = word.next
    count, used = vocabulary.used[0], vocabulary.used[1]
    word = vocabulary.words[count + 1]
    word.key, word.start, word.length, word.next = key, used, length, vocabulary.heads[head]
    for place in range(length):
        vocabulary.text[used + place] = text[start + place]
    vocabulary.text[used + length] = _NEWLINE
    vocabulary.heads[head] = vocabulary.used[0] = count + 1
    vocabulary.used[1] = used + length + 1
    return at, count


@helper
def scan_number(text: Bytes, start: int) -> tuple[int, int, int]:
    """Return the number's end, digits and decimals. It ends at `start` if it is not one."""
    first = start + (text[start] == _MINUS or text[start] == _PLUS)
    at, digits, dropped = _scan_digits(text, first, 0)
    count, exponent = at - first, dropped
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
