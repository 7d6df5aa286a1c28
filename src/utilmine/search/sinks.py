"""Where patterns go as they are found: to memory, a top-k store or a stream."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction

from utilmine.data.patterns import PatternArrays
from utilmine.errors import LimitError
from utilmine.options.running import DEFAULT_MAX_PATTERNS
from utilmine.search.admission import Bar
from utilmine.search.ranking import best_of, distinct

Keep = Callable[[PatternArrays], PatternArrays]  # Filters a batch.

# Limits on the items held, for each pattern that `max_patterns` allows. A top-k store makes copies
# as it merges, so it has less, but also the first figure for each of its k.
_ITEMS_A_PATTERN, _TOP_K_ITEMS_A_PATTERN = 50, 3


class TooManyPatternsError(LimitError):
    """More patterns qualify than may be held."""


def most_items(max_patterns: int) -> int:
    """A low `max_patterns` is about the number of patterns alone."""
    return _ITEMS_A_PATTERN * max(max_patterns, DEFAULT_MAX_PATTERNS)


class Sink(ABC):
    """Takes batches from several threads at once, and tells searches what it still admits."""

    batch = 2**31  # The most patterns to hand over at a time.
    satisfied = False  # Whether the search should stop.

    def __init__(self, bar: Bar) -> None:
        self.bar = bar
        self.count = 0
        self._lock = threading.Lock()

    def offer(self, found: PatternArrays, keep: Keep | None) -> None:
        if found.size and (found := keep(found) if keep else found).size:
            self.accept(found)

    @abstractmethod
    def accept(self, found: PatternArrays) -> None:
        """Take a batch, whose memory the caller reuses afterwards."""


class Stream(Sink):
    """Passes each batch on and keeps nothing."""

    def __init__(self, bar: Bar, write: Callable[[PatternArrays], None]) -> None:
        super().__init__(bar)
        self.write = write

    def accept(self, found: PatternArrays) -> None:
        self.write(found)
        with self._lock:
            self.count += found.size


class Collector(Sink):
    """Keeps patterns in memory. Past `max_tokens` it only counts.

    It stops past `limit` patterns, or past the items that so many may hold.
    """

    def __init__(self, bar: Bar, limit: int, max_tokens: float = math.inf) -> None:
        super().__init__(bar)
        self._limit, self._max_tokens, self._tokens = limit, max_tokens, 0
        self._parts: list[PatternArrays] = []

    @property
    def overflowed(self) -> bool:
        return self._tokens > self._max_tokens

    def accept(self, found: PatternArrays) -> None:
        copy = None if self.overflowed else PatternArrays.joined([found])
        with self._lock:
            self.count += found.size
            self._tokens += len(found.tokens)
            self.satisfied = self.count > self._limit or self._tokens > most_items(self._limit)
            if copy and not self.overflowed:
                self._parts.append(copy)

    def check_limits(self) -> None:
        if self.count > self._limit:
            raise TooManyPatternsError(f"More than {self._limit:,} patterns qualify.")
        if self.satisfied:
            items = most_items(self._limit)
            raise TooManyPatternsError(f"The patterns that qualify hold over {items:,} items.")

    def patterns(self, threads: int = 1) -> PatternArrays:
        parts, self._parts = self._parts, []
        return PatternArrays.joined(parts, threads)


class Distinct(Sink):
    """Keeps one of each pattern, with the figures of any. Past `limit` it stops."""

    def __init__(self, bar: Bar, limit: int) -> None:
        super().__init__(bar)
        self._limit, self._parts = limit, [PatternArrays.blank()]

    def accept(self, found: PatternArrays) -> None:
        with self._lock:
            self._parts.append(PatternArrays.joined([found]))
            if sum(part.size for part in self._parts) > 2 * self.count:
                self.satisfied = self.patterns().size > self._limit

    def patterns(self) -> PatternArrays:
        self._parts = [distinct(PatternArrays.joined(self._parts))]
        self.count = self._parts[0].size
        return self._parts[0]


class TopK(Sink):
    """Keeps the best `k` patterns, and raises the bar to the k-th."""

    def __init__(self, bar: Bar, k: int, average: bool, max_patterns: int = 0) -> None:
        super().__init__(bar)
        self.batch = max(k, 256)
        self.k, self._average = k, average
        spare_items = most_items(max_patterns) // _ITEMS_A_PATTERN * _TOP_K_ITEMS_A_PATTERN
        self._most_items = spare_items + _ITEMS_A_PATTERN * k
        self._best = PatternArrays.blank()
        self._pending: list[PatternArrays] = []
        self._pending_count = self._pending_items = 0
        self._next_merge = 0.0
        self._may_repeat = False

    def accept(self, found: PatternArrays) -> None:
        with self._lock:
            self._pending.append(PatternArrays.joined([found]))
            self._pending_count += found.size
            self._pending_items += len(found.tokens)
            self.count = min(self.k, self.count + found.size)
            # A merge costs in proportion to k, so a trickle of patterns waits its turn.
            is_due = self._pending_count >= self.k or time.monotonic() >= self._next_merge
            if (self.count == self.k and is_due) or self._pending_items > self._most_items // 2:
                self._merge()

    def accept_early(self, found: PatternArrays) -> None:
        """Take qualifying patterns that were found another way, and so may come twice."""
        self._may_repeat = True
        self.offer(found, None)

    def patterns(self) -> PatternArrays:
        """The best so far, in order."""
        with self._lock:
            self._merge()
            return self._best

    def _merge(self) -> None:
        started = time.monotonic()
        candidates = PatternArrays.joined([self._best, *self._pending])
        self._pending, self._pending_count, self._pending_items = [], 0, 0
        if self._may_repeat:
            candidates = distinct(candidates)
        self._best = best_of(candidates, self.k, False, self._average)
        if len(self._best.tokens) > self._most_items:
            raise LimitError(
                f"The best patterns hold over {self._most_items:,} items. Try `max_length` or a "
                "smaller `top`, or raise `max_patterns`."
            )
        if self._best.size == self.k:
            last = self._best.between(self.k - 1, self.k).tokens.copy()
            score = last_score(self._best, self._average)
            bar = Bar.at(score, self._average)._replace(last=last)
            if bar[:2] >= self.bar[:2]:  # Early patterns may lie below the starting bar.
                self.bar = bar
        self._next_merge = started + 4 * (time.monotonic() - started)


def last_score(patterns: PatternArrays, average: bool) -> Fraction:
    length = patterns.offsets[-1] - patterns.offsets[-2]
    return Fraction(int(patterns.utilities[-1]), int(length) if average else 1)
