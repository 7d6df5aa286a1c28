"""Reporting a node's pattern together with every subset of its free items.

Free items are in all of the node's baskets, so adding any of them keeps the support and adds
a known value. Subsets are listed one size at a time, over the items by descending value and
then by code. The best way to finish a partial choice is then to take the very next items, in
score and in tie order alike, so one test dismisses all the other ways too.
"""

from typing import NamedTuple

import numpy as np

from utilmine.data.patterns import PatternArrays
from utilmine.data.sorting import KEYED, sort_keyed
from utilmine.itemsets.choice import Choice, begin_choice, report_choice, toggle
from utilmine.runtime.jit import Codes, Ints, Record, Records, helper, record, unsigned
from utilmine.search.admission import Bar, Criteria, has_room, least_utility

# Where a paused listing resumes. It adds subsets of `free` items to a pattern of `length` items,
# by size: from `peak` down to `smallest`, then upwards. Of the current subset, `picked` items are
# in the choice, and the one at place `level` moves next.
_PROGRESS = record(
    length="i8",
    support="i8",
    words="i8",
    free="i8",
    size="i8",
    sizes_left="i8",
    smallest="i8",
    peak="i8",
    picked="i8",
    level="i8",
)


class Subsets(NamedTuple):
    """A listing in progress."""

    progress: Records
    free: Records  # The key is the negated value, the tie the item code.
    sums: Ints  # The summed values of the first i free items.
    picks: Ints  # Places among the free items, ascending.
    partial: Ints  # The utility with the first i picks.

    @classmethod
    def sized(cls, items: int) -> "Subsets":
        kinds = (KEYED, "i8", "i8", "i8")
        return cls(np.zeros(1, _PROGRESS), *(np.empty(items + 1, kind) for kind in kinds))


@helper
def begin_subsets(
    subsets: Subsets,
    choice: Choice,
    pattern: Codes,
    spans: Records,
    free: int,
    criteria: Criteria,
    bar: Bar,
) -> None:
    """Prepare the listing, once `subsets.free` holds the `free` items."""
    length, utility, support = len(pattern), 0, 0
    for span in spans:
        utility += span.prefix
        support += span.weight
    smallest = max(criteria.min_length - length, free if criteria.takes_all_free else 0)
    largest, best = min(free, criteria.max_length - length), utility
    for place in range(free):
        best += max(0, -subsets.free[place].key)
    if support < criteria.min_support or smallest > largest:
        return
    if best < least_utility(bar, criteria, length + smallest):
        return
    sort_keyed(subsets.free, free)
    subsets.sums[0] = 0
    for place in range(free):
        subsets.sums[place + 1] = subsets.sums[place] - subsets.free[place].key
        choice.items[place].key = subsets.free[place].tie
    # The best size goes first, so that a top-k bar rises at once.
    peak = smallest
    while peak < largest:
        average = (utility + subsets.sums[peak]) / (length + peak) if criteria.average else 0
        if -subsets.free[peak].key <= average:
            break
        peak += 1
    progress = subsets.progress[0]
    progress.length, progress.support, progress.free = length, support, free
    progress.size, progress.peak, progress.smallest = peak, peak, smallest
    progress.sizes_left, progress.level, progress.picked = largest - smallest + 1, 0, 0
    subsets.picks[0], subsets.partial[0] = -1, utility
    progress.words = begin_choice(choice, free, pattern)


@helper
def report_subsets(
    subsets: Subsets,
    choice: Choice,
    criteria: Criteria,
    bar: Bar,
    found: PatternArrays,
    state: Record,
) -> bool:
    """Go on with the listing, if there is one. False means that `found` filled up first."""
    progress = subsets.progress[0]
    while progress.sizes_left:
        if not _report_size(subsets, choice, criteria, bar, found, state):
            return False
        for pick in range(progress.picked):
            toggle(choice, subsets.picks[pick])
        if progress.size == progress.smallest:
            progress.size = progress.peak + 1
        else:
            progress.size += 1 if progress.size > progress.peak else -1
        progress.sizes_left -= 1
        progress.level, progress.picked, subsets.picks[0] = 0, 0, -1
    return True


@helper
def _report_size(
    subsets: Subsets,
    choice: Choice,
    criteria: Criteria,
    bar: Bar,
    found: PatternArrays,
    state: Record,
) -> bool:
    progress, picks, sums = subsets.progress[0], subsets.picks, subsets.sums
    size, level, free = progress.size, progress.level, progress.free
    length = progress.length + size
    least = least_utility(bar, criteria, length)
    while level >= 0:
        # Move this pick on by one item, with the later picks right behind it.
        first = picks[unsigned(level)] + 1
        stop = first + size - level
        before = subsets.partial[unsigned(level)] - sums[unsigned(first)]
        if stop > free or before + sums[unsigned(stop)] < least:
            level -= 1
            continue
        if not has_room(found, state, length):
            progress.level = level
            return False
        pick, item = level, first
        while item < stop:
            if progress.picked:
                toggle(choice, picks[unsigned(pick)])
            toggle(choice, item)
            picks[unsigned(pick)] = item
            pick, item = pick + 1, item + 1
            subsets.partial[unsigned(pick)] = before + sums[unsigned(item)]
        progress.picked, utility = size, before + sums[unsigned(stop)]
        if report_choice(choice, progress, utility, utility == least, bar, found, state):
            level = size
        level -= 1
    return True
