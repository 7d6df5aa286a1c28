"""Writing a node's patterns: its own items and some optional ones, merged in item order."""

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


class Members(NamedTuple):
    """Both kinds of item, sorted once, so that a pattern is a set of bits over them."""

    sorted: Records  # The key is the item's code.
    rank_of: Codes  # Of each optional item.
    required: Ints
    chosen: Ints

    @classmethod
    def sized(cls, items: int) -> "Members":
        bits = (np.zeros(items // 64 + 1, np.int64) for _ in range(2))
        return cls(np.empty(items, KEYED), np.empty(items, np.uint32), *bits)


@helper
def order_members(members: Members, optional: int, pattern: Codes) -> int:
    """Add the pattern's items to the `optional` ones already keyed; return the total."""
    count = optional + len(pattern)
    for place in range(count):
        if place >= optional:
            members.sorted[place].key = pattern[place - optional]
        members.sorted[place].tie = place
    sort_keyed(members.sorted, count)
    for word in range(count // 64 + 1):
        members.required[word] = 0
    for rank in range(count):
        place = members.sorted[rank].tie
        members.rank_of[place] = rank
        members.required[rank >> 6] |= signed(place >= optional) << (rank & 63)
    return count


@helper
def choose(members: Members, optional_item: int) -> None:
    rank = members.rank_of[unsigned(optional_item)]
    members.chosen[rank >> 6] |= 1 << (rank & 63)


@helper
def report_chosen(
    members: Members,
    count: int,
    utility: int,
    support: int,
    is_tie: bool,
    bar: Bar,
    found: PatternArrays,
    state: Record,
) -> bool:
    """Report the required and the chosen items, and clear the choice. False if it lost a tie."""
    pattern, length = found.tokens[found.offsets[state.found] :], 0
    for word in range(count // 64 + 1):
        bits = members.required[word] | members.chosen[word]
        members.chosen[word] = 0
        while bits:
            pattern[unsigned(length)] = members.sorted[
                unsigned(64 * word + trailing_zeros(bits))
            ].key
            bits &= bits - 1
            length += 1
    if is_tie and loses_tie(bar, pattern[:length]):
        return False
    keep(found, state, length, utility, support)
    return True
