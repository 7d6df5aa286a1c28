"""A query made ready for the rows of a database: all of them, or the shard of some first items."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from utilmine.data.catalog import Catalog
from utilmine.data.database import Database
from utilmine.data.overview import Overview
from utilmine.data.patterns import PatternArrays
from utilmine.data.twu import BOUND, SUPPORT
from utilmine.options.query import Query
from utilmine.runtime.jit import Codes, Ints, Marks
from utilmine.search.admission import Bar, Criteria, named_items
from utilmine.search.sinks import Keep
from utilmine.search.walk import Walk

Rows = TypeVar("Rows", bound=Database)
Tally = Callable[[Marks, int], Ints]  # `tally_twu`, over all the rows wherever they are.

# Pruning repeats while a round removes at least one entry for this many that live.
WORTHWHILE_PRUNING = 8


class Root(NamedTuple):
    """Where a search starts. `keep` filters each batch that its walks find."""

    start: Callable[[], Walk]
    keep: Keep | None = None


class Order(NamedTuple):
    """The items that can matter, the most promising last, and a bound on the patterns with each.

    Those at places `firsts` can start a pattern.
    """

    codes: Codes
    bounds: Ints
    firsts: slice


class Miner(ABC, Generic[Rows]):
    """It holds no rows and no names, so it is cheap to send to another machine."""

    def __init__(self, data: Overview, query: Query) -> None:
        self.included, self.excluded = named_items(query, data.catalog)
        self.overview, self.query = replace(data, catalog=Catalog.of_size(len(data.catalog))), query
        self.criteria = Criteria.of(query, data.longest)

    def capped(self, length: int) -> Self:
        """The same search, under a cap on length that is below its own."""
        miner = copy(self)
        miner.query = replace(self.query, max_length=length)
        miner.criteria = self.criteria._replace(max_length=length, is_capped=True)
        return miner

    @abstractmethod
    def root(self, rows: Rows, bar: Bar) -> Root:
        """The whole search."""

    def roots(self, rows: Rows, bar: Bar, threads: int) -> Iterator[Root]:
        """The same, in as many batches as suits one machine."""
        yield self.root(rows, bar)

    @abstractmethod
    def score(self, rows: Rows, patterns: PatternArrays) -> tuple[Ints, Ints]:
        """Their utilities and supports."""

    def filter(self, rows: Rows | None) -> Keep | None:
        """What is tested on whole patterns. A miner that adds up by parts needs no rows."""
        return None

    def least_bound(self, bar: Bar) -> int:
        """An item whose rows gain less than this is of no use."""
        return max(1, bar.whole)

    def order(self, tally: Tally, bar: Bar) -> Order:
        """Prune and order the items."""
        is_live = self.overview.supports >= self.criteria.min_support
        is_live[self.excluded] = False
        cap = self.criteria.max_length if self.criteria.is_capped else 0
        while True:
            bounds, supports = tally(is_live, cap).T[[BOUND, SUPPORT]]
            was_live, is_live = is_live, is_live & (bounds >= self.least_bound(bar))
            if (supports @ (was_live ^ is_live)) * WORTHWHILE_PRUNING <= supports @ is_live:
                break
        codes = np.flatnonzero(is_live).astype(np.uint32)
        codes = codes[(bounds[codes] - self.overview.utilities[codes]).argsort(kind="stable")]
        return Order(codes, bounds[codes], slice(0, len(codes)))
