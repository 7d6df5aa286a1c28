"""Testing whether itemsets are closed: whether no other item is in all of their baskets.

Such an item would be in any one of those baskets, so only the items of one are tried.
"""

from typing import NamedTuple

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.itemsets.index import ItemIndex, keep_containing
from utilmine.runtime.jit import Codes, Ints, Marks, helper, kernel, signed, trailing_zeros

_FIRST_LOOK = 4  # Most items are missing from one of the first few baskets tried.


class _Cover(NamedTuple):
    """The baskets that hold one pattern: as a list, or as bits where they are many."""

    baskets: Codes
    bits: Ints
    with_item: Codes  # The pattern's baskets that also hold the item being tried.
    sums: Ints  # Unused, but `keep_containing` writes them.


def strike_unclosed(found: PatternArrays, data: Baskets, index: ItemIndex, passes: Marks) -> None:
    most, words = int(np.diff(index.starts).max()), len(data.offsets) // 64 + 1
    sizes = (most, "u4"), (words, "i8"), (most, "u4"), (most, "i8")
    cover = _Cover._make(np.empty(size, kind) for size, kind in sizes)
    _strike(found, data.offsets, data.items, index, cover, passes)


@kernel
def _strike(
    found: PatternArrays,
    offsets: Ints,
    items: Codes,
    index: ItemIndex,
    cover: _Cover,
    passes: Marks,
) -> None:
    for row in range(len(passes)):
        pattern = found.tokens[found.offsets[row] : found.offsets[row + 1]]
        support, rarest, matched = found.supports[row], pattern[0], 0
        for item in pattern:
            rarest = item if _support(index, item) < _support(index, rarest) else rarest
        by_bits = index.first_words[rarest] >= 0
        basket = (
            _find_bits(pattern, index, cover)
            if by_bits
            else _find_list(pattern, rarest, support, index, cover)
        )
        for item in items[offsets[basket] : offsets[basket + 1]]:
            if matched < len(pattern) and item == pattern[matched]:
                matched += 1
            elif passes[row] and _support(index, item) >= support:
                passes[row] = not _is_in_all(item, support, by_bits, index, cover)


@helper
def _support(index: ItemIndex, item: int) -> int:
    return index.starts[item + 1] - index.starts[item]


@helper
def _find_bits(pattern: Codes, index: ItemIndex, cover: _Cover) -> int:
    """Intersect the items' bitmaps. Return one of the baskets."""
    bits, first = cover.bits, 0
    for word in range(len(bits)):
        bits[word] = -1
    for item in pattern:
        words = index.words[index.first_words[item] :]
        for word in range(len(bits)):
            bits[word] &= words[word].bits
    while not bits[first]:
        first += 1
    return 64 * first + trailing_zeros(bits[first])


@helper
def _find_list(pattern: Codes, rarest: int, support: int, index: ItemIndex, cover: _Cover) -> int:
    """Intersect only until the known support is reached. Return one of the baskets."""
    kept, place = _support(index, rarest), 0
    for entry in range(kept):
        cover.baskets[entry] = index.baskets[index.starts[rarest] + entry]
    while kept > support:
        baskets = cover.baskets[:kept]
        kept = keep_containing(index, pattern[place], baskets, cover.sums, baskets, cover.sums)
        place += 1
    return signed(cover.baskets[0])


@helper
def _is_in_all(item: int, support: int, by_bits: bool, index: ItemIndex, cover: _Cover) -> bool:
    if by_bits and index.first_words[item] >= 0:
        words, word = index.words[index.first_words[item] :], 0
        while word < len(cover.bits) and not cover.bits[word] & ~words[word].bits:
            word += 1
        return word == len(cover.bits)
    if by_bits:
        _list_bits(cover)
    for count in (min(support, _FIRST_LOOK), support):
        baskets = cover.baskets[support - count : support]
        if keep_containing(index, item, baskets, cover.sums, cover.with_item, cover.sums) < count:
            return False
    return True


@helper
def _list_bits(cover: _Cover) -> None:
    count = 0
    for word in range(len(cover.bits)):
        bits = cover.bits[word]
        while bits:
            cover.baskets[count], count = 64 * word + trailing_zeros(bits), count + 1
            bits &= bits - 1
