"""Finding the baskets that hold an item, and its value in each."""

from typing import NamedTuple

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.entries import DROPPED
from utilmine.data.sorting import seek
from utilmine.runtime.jit import (
    Codes,
    Ints,
    Records,
    count_bits,
    helper,
    kernel,
    record,
    signed,
    unsigned,
)

# Which of 64 baskets hold an item, and the index entry of the first that does.
_WORD = record(bits="i8", entry="i8")


class ItemIndex(NamedTuple):
    """Item `i` has entries `starts[i]:starts[i + 1]`, by ascending basket.

    A common item also has a bitmap from `words[first_words[i]]` on; for a rare one that is -1.
    """

    starts: Ints
    baskets: Codes
    values: Ints
    first_words: Ints
    words: Records


def build_index(offsets: Ints, items: Codes, values: Ints, numbers: Codes, count: int) -> ItemIndex:
    """Index some baskets by the `count` items that `numbers` does not mark as DROPPED."""
    sizes = np.zeros(count + 1, np.int64)
    _count_entries(items[offsets[0] : offsets[-1]], numbers, sizes[1:])
    starts, words_each = sizes.cumsum(), len(offsets) // 64 + 1
    is_common = sizes[1:] >= words_each // 2
    index = ItemIndex(
        starts,
        np.empty(starts[-1], np.uint32),
        np.empty(starts[-1], np.int64),
        np.where(is_common, (is_common.cumsum() - 1) * words_each, -1),
        np.zeros(is_common.sum() * words_each, _WORD),
    )
    _fill(offsets, items, values, numbers, index, starts.copy())
    return index


def index_all(data: Baskets) -> ItemIndex:
    codes = np.arange(len(data.catalog), dtype=np.uint32)
    return build_index(data.offsets, data.items, data.values, codes, len(codes))


@kernel
def _count_entries(items: Codes, numbers: Codes, sizes: Ints) -> None:
    for item in items:
        if numbers[item] != DROPPED:
            sizes[numbers[item]] += 1


@kernel
def _fill(
    offsets: Ints, items: Codes, values: Ints, numbers: Codes, index: ItemIndex, ends: Ints
) -> None:
    for basket in range(len(offsets) - 1):
        for entry in range(unsigned(offsets[basket]), unsigned(offsets[basket + 1])):
            item = numbers[items[entry]]
            if item != DROPPED:
                index.baskets[ends[item]], index.values[ends[item]] = basket, values[entry]
                ends[item] += 1
    for item in range(len(index.first_words)):
        if index.first_words[item] >= 0:
            for place in range(index.starts[item + 1] - 1, index.starts[item] - 1, -1):
                word = index.words[index.first_words[item] + (index.baskets[place] >> 6)]
                word.bits |= 1 << (index.baskets[place] & 63)
                word.entry = place


def keep_containing_of(
    index: ItemIndex, item: int, baskets: Codes, sums: Ints
) -> tuple[Codes, Ints]:
    """`keep_containing`, for Python callers."""
    kept_baskets, kept_sums = np.empty_like(baskets), np.empty_like(sums)
    kept = _keep_containing(index, item, baskets, sums, kept_baskets, kept_sums)
    return kept_baskets[:kept].copy(), kept_sums[:kept].copy()


@kernel
def _keep_containing(
    index: ItemIndex, item: int, baskets: Codes, sums: Ints, kept_baskets: Codes, kept_sums: Ints
) -> int:
    return keep_containing(index, item, baskets, sums, kept_baskets, kept_sums)


@helper
def list_containing(index: ItemIndex, items: Codes, baskets: Codes, sums: Ints) -> int:
    """List the baskets that hold all the items, with their summed values, and count them."""
    rarest, count = 0, len(index.baskets) + 1
    for item in items:
        if index.starts[signed(item) + 1] - index.starts[item] < count:
            rarest, count = signed(item), index.starts[signed(item) + 1] - index.starts[item]
    start = index.starts[rarest]
    own_baskets, values = index.baskets[start:], index.values[start:]
    for place in range(count):
        baskets[place], sums[place] = own_baskets[place], values[place]
    for item in items:
        if item != rarest:
            count = keep_containing(index, signed(item), baskets[:count], sums, baskets, sums)
    return count


@helper
def keep_containing(
    index: ItemIndex, item: int, baskets: Codes, sums: Ints, kept_baskets: Codes, kept_sums: Ints
) -> int:
    """Copy those of the ascending baskets that hold the item, adding its value to their sums."""
    kept, entry, stop = 0, index.starts[item], index.starts[item + 1]
    if index.first_words[item] >= 0 and entry < stop:
        words = index.words[index.first_words[item] :]
        for place in range(len(baskets)):
            word, bit = words[unsigned(baskets[place] >> 6)], baskets[place] & 63
            entry = min(word.entry + count_bits(word.bits & ((1 << bit) - 1)), stop - 1)
            kept_baskets[unsigned(kept)] = baskets[place]
            kept_sums[unsigned(kept)] = sums[place] + index.values[unsigned(entry)]
            kept += word.bits >> bit & 1
        return kept
    for place in range(len(baskets)):
        entry = seek(index.baskets, entry, stop, baskets[place])
        if entry < stop and index.baskets[entry] == baskets[place]:
            kept_baskets[kept], kept_sums[kept] = baskets[place], sums[place] + index.values[entry]
            kept += 1
    return kept
