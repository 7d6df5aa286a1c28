"""Guessing the best itemsets: a beam by rising length, and a climb from the best known so far."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.data.taxonomy import relatives
from utilmine.itemsets.index import ItemIndex, index_all
from utilmine.itemsets.miner import ItemsetMiner
from utilmine.runtime.jit import Codes, Ints, Records, kernel, record, signed, unsigned
from utilmine.search.admission import least_utility
from utilmine.search.sinks import TopK
from utilmine.search.top_k import BEAM_PATIENCE, BEAM_WIDTH

_TOKENS_A_STEP = 1 << 20
# How many of a pattern's items a basket holds, their values' sum, and the sum of their codes.
_MATCH = record(items="i8", utility="i8", codes="i8")


class _Neighbours(NamedTuple):
    """By item: the figures of a pattern with that item added, or dropped if it has it."""

    utilities: Ints
    supports: Ints
    values: Ints  # The item's own sum, over the pattern's baskets.


def itemset_beam(miner: ItemsetMiner, rows: Baskets, best: TopK) -> Iterator[PatternArrays]:
    """`level` holds the beam's patterns, which are all of one length."""
    scorer, start = _Scorer(miner, rows, best), miner.included.tobytes()
    level, seen, peak, idle_levels = [start], set[bytes](), -np.inf, 0
    while True:
        leaders = best.patterns()
        climbed = (leaders.tokens_of(n).tobytes() for n in range(min(leaders.size, 3 * BEAM_WIDTH)))
        unseen = [pattern for pattern in climbed if pattern not in seen][:BEAM_WIDTH]
        if not level and not unseen:
            return
        longer: dict[bytes, int] = {}
        for pattern in dict.fromkeys(level + unseen):
            seen.add(pattern)
            found, extensions = scorer.around(np.frombuffer(pattern, np.uint32).copy())
            if pattern in level:
                longer |= extensions
            yield found
        level = sorted(longer, key=longer.__getitem__, reverse=True)[:BEAM_WIDTH]
        if level:
            length = len(level[0]) // miner.included.itemsize
            score = longer[level[0]] / (length if miner.criteria.average else 1)
            is_idle = score <= peak and score < best.bar.whole
            idle_levels = idle_levels + 1 if is_idle else 0
            peak = max(peak, score) if length >= miner.criteria.min_length else peak
            level = level if idle_levels < BEAM_PATIENCE else []


class _Scorer:
    def __init__(self, miner: ItemsetMiner, rows: Baskets, best: TopK) -> None:
        self._miner, self._rows, self._best, self._criteria = miner, rows, best, miner.criteria
        self._index, self._keep = index_all(rows), miner.filter(rows)
        self._matches = np.zeros(len(rows), _MATCH)

    def around(self, pattern: Codes) -> tuple[PatternArrays, dict[bytes, int]]:
        """Its neighbours that reach the bar, and its best extensions with their utilities."""
        rows, criteria = self._rows, self._criteria
        near = _Neighbours(*np.zeros((3, len(rows.catalog)), np.int64))
        utility, support = _score_neighbours(
            pattern, rows.offsets, rows.items, rows.values, self._index, self._matches, near
        )
        may_add = near.supports >= criteria.min_support
        may_add[pattern] = may_add[self._miner.excluded] = False
        if self._miner.overview.parents is not None:
            may_add[relatives(self._miner.overview.parents, pattern)] = False
        added = np.flatnonzero(may_add & (len(pattern) < criteria.max_length))
        dropped = np.setdiff1d(pattern, self._miner.included, assume_unique=True).astype(np.int64)
        dropped = dropped[near.supports[dropped] >= criteria.min_support]
        found = [
            self._admitted(pattern, added, near, len(pattern) + 1),
            self._admitted(pattern, dropped, near, len(pattern) - 1),
            self._with_free_items(pattern, added[near.supports[added] == support], near, utility),
        ]
        found[-1].supports[:] = support
        joined = PatternArrays.joined(found)
        extensions = {
            _toggled(pattern, item).tobytes(): int(near.utilities[item])
            for item in _largest(added, near.utilities, BEAM_WIDTH)
        }
        return self._keep(joined) if self._keep and joined.size else joined, extensions

    def _admitted(
        self, pattern: Codes, items: Ints, near: _Neighbours, length: int
    ) -> PatternArrays:
        items = items[near.utilities[items] >= self._least_utility(length)]
        most = min(2 * self._best.k, _TOKENS_A_STEP // max(length, 1) + 1)
        items = _largest(items, near.utilities, most)
        toggled = [_toggled(pattern, item) for item in items]
        found = PatternArrays.of_rows(
            np.array(toggled, np.uint32).reshape(len(items), max(length, 0))
        )
        return found._replace(utilities=near.utilities[items], supports=near.supports[items])

    def _with_free_items(
        self, pattern: Codes, free: Ints, near: _Neighbours, utility: int
    ) -> PatternArrays:
        """The items in all its baskets join at once, which leaps to the whole of a large order."""
        if not self._miner.query.closed:
            free = free[near.values[free] > 0]
        free = _largest(free, near.values, self._criteria.max_length - len(pattern))
        length, utility = len(pattern) + len(free), utility + int(near.values[free].sum())
        if not len(free) or utility < self._least_utility(length):
            return PatternArrays.blank()
        found = PatternArrays.of_rows(np.union1d(pattern, free).astype(np.uint32)[None])
        found.utilities[0] = utility
        return found

    def _least_utility(self, length: int) -> float:
        if not self._criteria.min_length <= length <= self._criteria.max_length:
            return np.inf
        return least_utility(self._best.bar, self._criteria, length)


def _largest(items: Ints, figures: Ints, count: int) -> Ints:
    if len(items) <= count:
        return items
    return items[np.argpartition(-figures[items], count)[:count]]


def _toggled(pattern: Codes, item: int) -> Codes:
    """With the item, or without it if it is there."""
    return np.setxor1d(pattern, np.array([item], np.uint32), assume_unique=True)


@kernel
def _score_neighbours(
    pattern: Codes,
    offsets: Ints,
    items: Codes,
    values: Ints,
    index: ItemIndex,
    matches: Records,
    near: _Neighbours,
) -> tuple[int, int]:
    """Return the pattern's own utility and support. `matches` is zero before and after."""
    codes = utility = support = 0
    for item in pattern:
        codes += signed(item)
        for place in range(index.starts[item], index.starts[item + 1]):
            match = matches[index.baskets[place]]
            match.items += 1
            match.utility += index.values[place]
            match.codes += item
    for basket in range(len(matches)):
        match = matches[basket]
        if match.items == len(pattern):
            utility, support = utility + match.utility, support + 1
            for entry in range(unsigned(offsets[basket]), unsigned(offsets[basket + 1])):
                near.utilities[items[entry]] += match.utility
                near.values[items[entry]] += values[entry]
                near.supports[items[entry]] += 1
        elif match.items == len(pattern) - 1:
            # Dropping the one item that this basket lacks would gain the basket.
            near.utilities[codes - match.codes] += match.utility
            near.supports[codes - match.codes] += 1
        match.items = match.utility = match.codes = 0
    for item in pattern:
        near.utilities[item] -= 2 * near.values[item]
    for code in range(len(near.values)):
        near.utilities[code] += near.values[code]
    return utility, support
