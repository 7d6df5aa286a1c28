"""Small in-place sorts and selections for kernels, which cannot allocate."""

from utilmine.kernels import Ints, Records, helper, record

KEYED = record(key="i8", tie="i8")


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
