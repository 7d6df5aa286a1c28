"""Ruling out, before they are scored, patterns that too few units hold for any test to pass.

A pattern is never held by more units than any of its items or pairs. Neither step looks at the
groups, and each drops only what the test of the pattern's own support would drop later.
"""

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.entries import DROPPED
from utilmine.data.patterns import PatternArrays
from utilmine.data.runs import count_codes
from utilmine.runtime.jit import Codes, Ints, Marks, kernel
from utilmine.significance.units import Units

_QUICK_TO_SCORE = 20_000  # With fewer patterns, counting pairs costs more than it saves.


def without_rare_items(data: Baskets, tested: Units, least: int) -> Baskets:
    """The data without the items that under `least` of the tested units hold."""
    counts, last_owners = np.zeros((2, len(data.catalog)), np.uint32)
    _count_items(tested.data.offsets, tested.data.items, tested.owners, last_owners, counts)
    is_common = counts >= least
    if is_common.all():
        return data
    return data.renumbered(np.where(is_common, np.arange(len(counts)), DROPPED).astype(np.uint32))


def without_rare_pairs(family: PatternArrays, tested: Units, least: int) -> PatternArrays:
    """Drop patterns with a pair that few tested units hold: one customer can give millions."""
    if family.size <= _QUICK_TO_SCORE:
        return family
    data = tested.data
    singles = family.tokens[family.offsets[:-1][family.lengths == 1]]
    is_used = count_codes(family.tokens, len(data.catalog)) > count_codes(
        singles, len(data.catalog)
    )
    width = int(is_used.sum())
    if width**2 > len(family.tokens):  # The table of pairs would be larger than the family.
        return family
    numbers = np.where(is_used, is_used.cumsum() - 1, DROPPED).astype(np.uint32)
    data, (counts, last_owners) = data.renumbered(numbers), np.zeros((2, width**2), np.uint32)
    _count_pairs(data.offsets, data.items, tested.owners, width, last_owners, counts)
    is_kept = np.ones(family.size, bool)
    _unmark_rare(family, numbers, width, counts >= least, is_kept)
    return family.take(np.flatnonzero(is_kept))


@kernel
def _count_items(
    offsets: Ints, items: Codes, owners: Codes, last_owners: Codes, counts: Codes
) -> None:
    """Owners ascend, so an item's owner is new if it is not the last one. Those count from 1."""
    for basket, owner in enumerate(owners):
        for item in items[offsets[basket] : offsets[basket + 1]]:
            counts[item] += last_owners[item] != owner + 1
            last_owners[item] = owner + 1


@kernel
def _count_pairs(
    offsets: Ints, items: Codes, owners: Codes, width: int, last_owners: Codes, counts: Codes
) -> None:
    """The same for each pair of items, in both orders, at `first * width + second`."""
    for basket, owner in enumerate(owners):
        bought = items[offsets[basket] : offsets[basket + 1]]
        for first in bought:
            for second in bought:
                pair = first * width + second
                counts[pair] += last_owners[pair] != owner + 1
                last_owners[pair] = owner + 1


@kernel
def _unmark_rare(
    family: PatternArrays, numbers: Codes, width: int, is_common: Marks, is_kept: Marks
) -> None:
    for row in range(len(is_kept)):
        items = family.tokens[family.offsets[row] : family.offsets[row + 1]]
        for place in range(1, len(items)):
            pairs, all_common = is_common[numbers[items[place]] * width :], True
            for other in items[:place]:
                all_common &= pairs[numbers[other]]
            if not all_common:
                is_kept[row] = False
                break
