"""Patterns into text, with no Python object for any of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from utilmine.data.money import Amounts
from utilmine.data.patterns import ITEM_BITS, SAME_PART, PatternArrays
from utilmine.runtime.jit import Bytes, Ints, Record, Records, helper, kernel, record, unsigned

Words = NDArray[np.uint64]
_PIECE = record(start="u4", width="u4")
_NUMBER_BYTES = 24
_NEWLINE, _POINT, _ZERO, _MINUS = b"\n.0-"
_POWERS = 10 ** np.arange(19, dtype=np.uint64)


class Spelling(NamedTuple):
    """Pieces of text in a form that is copied 8 bytes at a time.

    An item's piece ends in the joiner, which another piece overwrites where a part ends.
    """

    pieces: Records  # The items, then the part joiner, the ending, and each field's mark.
    words: Words
    items: int
    joiner_width: int
    widest: int

    @classmethod
    def of(cls, labels: list[str], joiner: str, *others: str) -> "Spelling":
        """Labels must be free of line breaks. Itemsets have an empty part joiner."""
        text = np.frombuffer("\n".join([*labels, *others, ""]).encode(), np.uint8)
        widths = np.diff(np.flatnonzero(text == _NEWLINE), prepend=-1) - 1
        widths[: len(labels)] += len(joiner)
        pieces = np.empty(len(widths), _PIECE)
        pieces["start"], pieces["width"] = widths.cumsum() - widths, widths
        joined = bytearray(joiner.join([*labels, "".join(others)]).encode() + bytes(16))
        words, widest = _as_words(np.frombuffer(joined, np.uint8)), widths[: len(labels)].max()
        return cls(pieces, words, len(labels), len(joiner), int(widest))


def _as_words(text: Bytes) -> Words:
    """A view in which word `i` is the 8 bytes from byte `i` on."""
    return np.ndarray(len(text) - 7, np.uint64, text, strides=1)


def spell(patterns: PatternArrays, spelling: Spelling, *fields: Amounts) -> tuple[Bytes, Ints]:
    """The patterns' text and its offsets. Given fields, each becomes a line that ends in them."""
    widths = spelling.pieces["width"]
    size = len(patterns.tokens) * spelling.widest
    if spelling.widest > 16:  # Adding up is slower, but one long name must not reserve gigabytes.
        size = int(widths[patterns.tokens & ITEM_BITS].sum())
    size += len(patterns.tokens) * int(widths[spelling.items])
    line_end = int(widths[spelling.items :].sum()) + _NUMBER_BYTES * len(fields)
    text = np.empty(size + line_end * patterns.size + 16, np.uint8)
    offsets = np.empty(patterns.size + 1, np.int64)
    numbers = np.array([each.units for each in fields], np.int64).reshape(
        len(fields), patterns.size
    )
    scales = np.array([each.scale for each in fields], np.int64)
    _spell(patterns, spelling, numbers, scales, text, _as_words(text), offsets)
    return text[: offsets[-1]], offsets


@kernel
def _spell(
    patterns: PatternArrays,
    spelling: Spelling,
    numbers: Ints,
    scales: Ints,
    text: Bytes,
    words: Words,
    offsets: Ints,
) -> None:
    part_joiner, ending = spelling.pieces[spelling.items], spelling.pieces[spelling.items + 1]
    has_parts, at, offsets[0] = part_joiner.width > 0, 0, 0
    is_plain = not has_parts and spelling.widest <= 8  # Then each item is one word.
    for row in range(len(patterns.utilities)):
        place, stop = patterns.offsets[row], patterns.offsets[row + 1]
        while is_plain and place < stop:
            piece = spelling.pieces[patterns.tokens[unsigned(place)] & ITEM_BITS]
            words[unsigned(at)] = spelling.words[piece.start]
            at, place = at + piece.width, place + 1
        for token in patterns.tokens[place:stop]:
            if has_parts and token < SAME_PART and at > offsets[row]:
                at = _copy(spelling, part_joiner, words, at - spelling.joiner_width)
            at = _copy(spelling, spelling.pieces[unsigned(token & ITEM_BITS)], words, at)
        at = _copy(spelling, ending, words, at - spelling.joiner_width)
        for place in range(len(scales)):
            at = _copy(spelling, spelling.pieces[spelling.items + 2 + place], words, at)
            at = _write_decimal(text, at, numbers[place, row], scales[place])
        if len(scales):
            text[at], at = _NEWLINE, at + 1
        offsets[row + 1] = at


@helper
def _copy(spelling: Spelling, piece: Record, words: Words, at: int) -> int:
    """Write a piece, and up to 8 bytes past its end; return that end."""
    start, width = piece.start, piece.width
    words[unsigned(at)], done = spelling.words[start], 8
    while done < width:
        words[at + done] = spelling.words[start + done]
        done += 8
    return at + width


@helper
def _write_decimal(text: Bytes, at: int, units: int, scale: int) -> int:
    """Write an amount; return its end."""
    text[at] = _MINUS
    at += units < 0
    left, ten, digits = np.uint64(abs(units)), np.uint64(10), scale + 1
    while digits < len(_POWERS) and left >= _POWERS[digits]:
        digits += 1
    end = place = at + digits + (scale > 0)
    for written in range(digits):
        if written == scale > 0:
            place -= 1
            text[place] = _POINT
        place -= 1
        text[unsigned(place)] = np.uint64(_ZERO) + left % ten
        left //= ten
    return end
