"""Scoring given itemsets on the original baskets, which the search merges past recognition."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.entries import DROPPED
from utilmine.data.overview import Overview
from utilmine.data.patterns import ITEM_BITS, Occurrences, PatternArrays
from utilmine.data.runs import offsets_of, stretches
from utilmine.data.sorting import KEYED, seek, sort_keyed
from utilmine.data.taxonomy import CrossLevelBaskets, refuse_relatives
from utilmine.itemsets.index import ItemIndex, build_index, keep_containing
from utilmine.runtime.jit import Codes, Floats, Ints, Records, helper, kernel
from utilmine.runtime.threads import in_order, run_all
from utilmine.search.ranking import dictionary_order

# Baskets are indexed a block at a time, which keeps the index small and in the cache.
_BLOCK_BASKETS = 1 << 15
_PATTERNS_PER_TASK = 1 << 11
_FEWEST_PER_TASK = 128
_OCCURRENCES_AT_ONCE = 1 << 21
_NO_OWNERS = np.empty(0, np.uint32)


class _Scores(NamedTuple):
    """Running totals, by the patterns' original rows."""

    utilities: Ints
    supports: Ints
    owners: Ints
    found: Occurrences  # Filled only if it has room.


class _Trail(NamedTuple):
    """The baskets that hold the last pattern's first `d` items are `ends[d - 1]:ends[d]`."""

    baskets: Codes
    sums: Ints
    ends: Ints


class Evaluator:
    """Scores itemsets, rarest item first, sharing the work on their common beginnings.

    It is made for one database, and also serves any other with the same catalog. Once `is_late`
    returns True it skips its work, and the caller must discard the figures.
    """

    def __init__(
        self,
        data: Baskets,
        patterns: PatternArrays,
        threads: int = 1,
        is_late: Callable[[], bool] = lambda: False,
    ) -> None:
        used = np.flatnonzero(np.bincount(patterns.tokens & ITEM_BITS, minlength=len(data.catalog)))
        rarest_first = used[data.item_totals[1][used].argsort(kind="stable")]
        self._numbers = np.full(len(data.catalog), DROPPED, np.uint32)
        self._numbers[rarest_first] = np.arange(len(used))
        self._threads, self._item_count, self._is_late = threads, len(used), is_late
        self._longest = int(patterns.lengths.max(initial=0))
        renumbered = patterns._replace(tokens=self._numbers[patterns.tokens & ITEM_BITS])
        _sort_tokens(renumbered, np.empty(self._longest, KEYED))
        self._rows = dictionary_order(renumbered, threads)
        self._patterns = renumbered.take(self._rows)

    def score(self, data: Baskets) -> tuple[Ints, Ints]:
        """Each pattern's utility and support."""
        return self.score_by_owner(data, _NO_OWNERS)[:2]

    def score_by_owner(self, data: Baskets, owners: Codes) -> tuple[Ints, Ints, Ints]:
        """The same, and its number of distinct owners, given each basket's in ascending order."""
        return self._scan(data, owners, self._room_for(np.zeros(0, np.int64)))[:3]

    def occurrences(self, data: Baskets, supports: Ints) -> Occurrences:
        """Without the items' parts, given the patterns' supports in that data."""
        return self._scan(data, _NO_OWNERS, self._room_for(supports)).found

    @staticmethod
    def _room_for(supports: Ints) -> Occurrences:
        offsets = offsets_of(supports)
        rows = np.empty(offsets[-1], np.uint32)
        return Occurrences(offsets, rows, np.empty(len(rows), np.int64), np.empty(0, np.int64))

    def _scan(self, data: Baskets, owners: Codes, found: Occurrences) -> _Scores:
        count = len(self._rows)
        per_task = min(_PATTERNS_PER_TASK, max(_FEWEST_PER_TASK, count // self._threads // 2))
        scores = _Scores._make([*np.zeros((3, count), np.int64), found])
        starts = np.arange(0, len(data) if count else 0, _BLOCK_BASKETS)
        if len(owners):
            starts = np.unique(owners.searchsorted(owners[starts]))

        def index_block(block: tuple[int, int]) -> tuple[int, ItemIndex]:
            offsets = data.offsets[block[0] : block[1] + 1]
            index = build_index(offsets, data.items, data.values, self._numbers, self._item_count)
            return block[0], index

        def scan_patterns(first_basket: int, index: ItemIndex, start: int) -> None:
            stop, room = min(count, start + per_task), len(index.baskets) + 1
            sizes = (room, "u4"), (room, "i8"), (self._longest + 1, "i8")
            trail = _Trail(*(np.empty(size, kind) for size, kind in sizes))
            patterns, rows = self._patterns.between(start, stop), self._rows[start:stop]
            _score_block(index, first_basket, owners, patterns, rows, trail, scores)

        for block in in_order(index_block, pairwise([*starts, len(data)]), self._threads):
            tasks = takewhile(lambda _: not self._is_late(), range(0, count, per_task))
            run_all(partial(scan_patterns, *block), tasks, self._threads)
        return scores


def itemset_occurrences(
    data: Baskets, patterns: PatternArrays, threads: int
) -> Iterator[Occurrences]:
    """A batch of patterns at a time. A rule counts as the set of all its items."""
    if isinstance(data, CrossLevelBaskets):
        refuse_relatives(data.parents, data.catalog, patterns)
    # No pattern is in more baskets than its rarest item, which is close enough to size batches.
    item_supports = data.item_totals[1][patterns.tokens & ITEM_BITS]
    most = np.minimum.reduceat(item_supports, patterns.offsets[:-1]) + 1
    for cut in stretches(offsets_of(most), _OCCURRENCES_AT_ONCE):
        batch = patterns.between(cut.start, cut.stop)
        evaluator = Evaluator(data, batch, threads)
        found = evaluator.occurrences(data, evaluator.score(data)[1])
        found = found._replace(parts=np.zeros(len(batch.tokens), np.int64))
        _sum_parts(batch, found, data.offsets, data.items, data.values)
        yield found


def association_measures(patterns: PatternArrays, data: Overview) -> dict[str, Floats]:
    """Support over what independence predicts (lift), and over the commonest item's."""
    lifts, confidences = np.zeros((2, patterns.size))
    _measure(patterns, data.supports, data.rows, lifts, confidences)
    return {"lift": lifts, "all_confidence": confidences}


@kernel
def _sum_parts(
    patterns: PatternArrays, found: Occurrences, offsets: Ints, items: Codes, values: Ints
) -> None:
    for row in range(len(patterns.utilities)):
        for basket in found.rows[found.offsets[row] : found.offsets[row + 1]]:
            entry, stop = offsets[basket], offsets[basket + 1]
            for place in range(patterns.offsets[row], patterns.offsets[row + 1]):
                item = patterns.tokens[place] & ITEM_BITS
                entry = seek(items, entry if items[entry] <= item else offsets[basket], stop, item)
                found.parts[place] += values[entry]


@kernel
def _measure(
    patterns: PatternArrays, item_supports: Ints, baskets: int, lifts: Floats, confidences: Floats
) -> None:
    for row in range(len(lifts)):
        support = patterns.supports[row]
        if support:
            items = patterns.tokens[patterns.offsets[row] : patterns.offsets[row + 1]]
            commonest = item_supports[items[0]]
            lift = support / commonest
            for item in items[1:]:
                lift *= baskets / item_supports[item]
                commonest = max(commonest, item_supports[item])
            lifts[row], confidences[row] = lift, support / commonest


@kernel
def _sort_tokens(patterns: PatternArrays, spare: Records) -> None:
    for row in range(len(patterns.utilities)):
        tokens = patterns.tokens[patterns.offsets[row] : patterns.offsets[row + 1]]
        for place in range(len(tokens)):
            spare[place].key, spare[place].tie = tokens[place], 0
        sort_keyed(spare, len(tokens))
        for place in range(len(tokens)):
            tokens[place] = spare[place].key


@kernel
def _score_block(
    index: ItemIndex,
    first_basket: int,
    owners: Codes,
    patterns: PatternArrays,
    rows: Ints,
    trail: _Trail,
    scores: _Scores,
) -> None:
    previous, trail.ends[0] = patterns.tokens[:0], 0
    for place in range(len(rows)):
        items = patterns.tokens[patterns.offsets[place] : patterns.offsets[place + 1]]
        shared = 0
        while shared < min(len(items), len(previous)) and items[shared] == previous[shared]:
            shared += 1
        for depth in range(shared, len(items)):
            _extend(trail, depth, index, items[depth])
        start, stop = trail.ends[len(items) - 1], trail.ends[len(items)]
        baskets, sums = trail.baskets[start:stop], trail.sums[start:stop]
        _add(scores, rows[place], baskets, sums, first_basket, owners)
        previous = items


@helper
def _extend(trail: _Trail, depth: int, index: ItemIndex, item: int) -> None:
    end = trail.ends[depth]
    to_baskets, to_sums = trail.baskets[end:], trail.sums[end:]
    if depth:
        start = trail.ends[depth - 1]
        baskets, sums = trail.baskets[start:end], trail.sums[start:end]
        kept = keep_containing(index, item, baskets, sums, to_baskets, to_sums)
    else:
        start = index.starts[item]
        kept = index.starts[item + 1] - start
        for place in range(kept):
            to_baskets[place] = index.baskets[start + place]
            to_sums[place] = index.values[start + place]
    trail.ends[depth + 1] = end + kept


@helper
def _add(
    scores: _Scores, row: int, baskets: Codes, sums: Ints, first_basket: int, owners: Codes
) -> None:
    utility, distinct = 0, len(baskets)
    for place in range(len(sums)):
        utility += sums[place]
    if len(owners):
        block_owners = owners[first_basket:]
        for place in range(1, len(baskets)):
            distinct -= block_owners[baskets[place]] == block_owners[baskets[place - 1]]
    if len(scores.found.rows):
        start = scores.found.offsets[row] + scores.supports[row]
        for place in range(len(baskets)):
            scores.found.rows[start + place] = first_basket + baskets[place]
            scores.found.utilities[start + place] = sums[place]
    scores.utilities[row] += utility
    scores.supports[row] += len(baskets)
    scores.owners[row] += distinct
