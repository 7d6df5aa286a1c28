"""Small in-place sorts, selections and hashes for kernels, which cannot allocate."""

from utilmine.runtime.jit import Codes, Ints, Records, helper, record, unsigned

KEYED = record(key="i8", tie="i8")
# Counting the smaller items has no branch to mispredict, and beats sorting up to about here.
_MOST_COUNTED = 400
_GOLDEN_RATIO = -0x61C8864680B583EB


@helper
def scatter(number: int) -> int:
    """Mix a number's bits, for hashing."""
    mixed = (number + 1) * _GOLDEN_RATIO
    return (mixed ^ (mixed >> 29)) * _GOLDEN_RATIO


@helper
def sort_keyed(pairs: Records, count: int) -> None:
    """Shell-sort the first `count` KEYED pairs; short lists get a plain insertion sort."""
    gap = 1
    while gap * 12 < count:
        gap = gap * 3 + 1
    while gap:
        for unsorted in range(gap, count):
            key, tie = pairs[unsorted].key, pairs[unsorted].tie
            place = unsorted
            while place >= gap:
                before = pairs[place - gap]
                if before.key < key or (before.key == key and before.tie <= tie):
                    break
                pairs[place].key, pairs[place].tie = before.key, before.tie
                place -= gap
            pairs[place].key, pairs[place].tie = key, tie
        gap //= 3


@helper
def sort_entries(
    items: Codes, values: Ints, to_items: Codes, to_values: Ints, spare: Records
) -> int:
    """Copy entries by ascending item, summing those of one item; return how many that leaves.

    The copy may overlap its source if it starts no later.
    """
    count, falls = len(items), 0
    for place in range(1, count):
        falls += items[place] <= items[place - 1]
    if not falls:
        for place in range(count):
            to_items[place], to_values[place] = items[place], values[place]
        return count
    if count <= _MOST_COUNTED:
        for place in range(count):
            spare[place].key, spare[place].tie = -1, 0  # Repeated items leave such gaps.
        for place in range(count):
            item, smaller = items[place], 0
            for other in range(count):
                smaller += items[other] < item
            pair = spare[unsigned(smaller)]
            pair.key, pair.tie = item, pair.tie + values[place]
    else:
        for place in range(count):
            spare[place].key, spare[place].tie = items[place], values[place]
        sort_keyed(spare, count)
    kept = 0
    for pair in spare[:count]:
        if kept and pair.key == to_items[kept - 1]:
            to_values[kept - 1] += pair.tie
        elif pair.key >= 0:
            to_items[kept], to_values[kept], kept = pair.key, pair.tie, kept + 1
    return kept


@helper
def replace_smallest(largest: Ints, count: int, value: int) -> None:
    """Put `value` in place of the smallest of `count` values kept as a min-heap."""
    place = 0
    while 2 * place + 1 < count:
        child = 2 * place + 1
        child += child + 1 < count and largest[child + 1] < largest[child]
        if largest[child] >= value:
            break
        largest[place] = largest[child]
        place = child
    largest[place] = value


@helper
def seek(ascending: Codes | Ints, start: int, stop: int, wanted: int) -> int:
    """The first place from `start` on whose element is not below `wanted`, by galloping."""
    stride = 1
    while start + stride <= stop and ascending[start + stride - 1] < wanted:
        start += stride
        stride *= 2
    while stride > 1:
        stride //= 2
        if start + stride <= stop and ascending[start + stride - 1] < wanted:
            start += stride
    return start
