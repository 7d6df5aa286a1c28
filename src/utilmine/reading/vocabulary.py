"""Numbering the ids of an SPMF file that are not small whole numbers."""

from typing import NamedTuple

import numpy as np

from utilmine import limits
from utilmine.reading.spmf_scan import FIRST_WORD, INNER_SPACE
from utilmine.runtime.jit import Bytes, Codes, Ints, Records, helper, kernel, record, unsigned

_WORD = record(key="i8", start="i8", length="u4", next="u4")
_SPELLED_BY_KEY = 7  # Bytes that fit a key without loss.
_NEWLINE = ord("\n")


class _Table(NamedTuple):
    """A hash table of the words met so far, numbered from 1. `text` holds each on a line."""

    heads: Codes
    words: Records
    text: Bytes
    used: Ints  # Words, and bytes of text.


class Vocabulary:
    def __init__(self) -> None:
        sizes = (1 << 20, "u4"), (1, _WORD), (0, "u1"), (2, "i8")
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
