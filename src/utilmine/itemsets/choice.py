"""Writing a node's patterns: its own items and a choice of optional ones, in item order."""

from typing import NamedTuple

import numpy as np

from utilmine.data.patterns import PatternArrays
from utilmine.data.sorting import KEYED, sort_keyed
from utilmine.runtime.jit import (
    Codes,
    Ints,
    Record,
    Records,
    helper,
    signed,
    trailing_zeros,
    unsigned,
)
from utilmine.search.admission import Bar, keep, loses_tie


class Choice(NamedTuple):
    """Both kinds of item are sorted once, so that a pattern is a set of `bits` over them."""

    items: Records  # The key is the item's code.
    rank_of: Codes  # For each optional item, its place among the sorted ones.
    bits: Ints

    @classmethod
    def sized(cls, items: int) -> "Choice":
        bits = np.zeros(items // 64 + 1, np.int64)
        return cls(np.empty(items, KEYED), np.empty(items, np.uint32), bits)


@helper
def begin_choice(choice: Choice, optional: int, pattern: Codes) -> int:
    """Start with only the pattern's items chosen. Return how many words of `bits` are in use."""
    count = optional + len(pattern)
    for place in range(count):
        if place >= optional:
            choice.items[place].key = pattern[place - optional]
        choice.items[place].tie = place
    sort_keyed(choice.items, count)
    for word in range(count // 64 + 1):
        choice.bits[word] = 0
    for rank in range(count):
        place = choice.items[rank].tie
        choice.rank_of[place] = rank
        choice.bits[rank >> 6] |= signed(place >= optional) << (rank & 63)
    return count // 64 + 1


@helper
def toggle(choice: Choice, optional_item: int) -> None:
    rank = choice.rank_of[unsigned(optional_item)]
    choice.bits[unsigned(rank >> 6)] ^= 1 << (rank & 63)


@helper
def report_choice(
    choice: Choice,
    progress: Record,
    utility: int,
    is_tie: bool,
    bar: Bar,
    found: PatternArrays,
    state: Record,
) -> bool:
    """Report the chosen items with a listing's support. False if they lost a tie."""
    start = end = found.offsets[unsigned(state.found)]
    for word in range(unsigned(progress.words)):
        bits, first = choice.bits[word], 64 * signed(word)
        while bits:
            found.tokens[unsigned(end)] = choice.items[unsigned(first + trailing_zeros(bits))].key
            bits &= bits - 1
            end += 1
    if is_tie and loses_tie(bar, found.tokens[start:end]):
        return False
    keep(found, state, end - start, utility, progress.support)
    return True
