"""How each search is cut by first item, so that a worker needs only a part of each row."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.money import MAX_TOTAL
from utilmine.data.sequences import Sequences
from utilmine.itemsets.miner import ItemsetMiner
from utilmine.runtime.jit import Codes, Marks
from utilmine.search.admission import Bar
from utilmine.search.miner import Order, Root, Tally


class Sharding(ABC):
    takes_whole_rows = False  # Whether a shard needs what comes before its first items too.
    adds_up_by_parts = True  # Whether its sums over all rows decide if a pattern qualifies.

    def __init__(self, miner: Any) -> None:
        self.miner = miner

    @staticmethod
    def of(miner: Any) -> "Sharding":
        return (_ItemsetSharding if isinstance(miner, ItemsetMiner) else _SequenceSharding)(miner)

    def order(self, tally: Tally, bar: Bar) -> Order:
        return self.miner.order(tally, bar)

    @abstractmethod
    def arrange(self, rows: Any, order: Order) -> Any:
        """Only the live items, so that a pattern lies in what follows its first item in a row."""

    @abstractmethod
    def arranged_codes(self, order: Order) -> Codes:
        """The code that each item of the order has in arranged rows."""

    @abstractmethod
    def root(self, arranged: Any, order: Order, bar: Bar) -> Root:
        """The search for the patterns that start with one of `order.firsts`."""


class _ItemsetSharding(Sharding):
    def __init__(self, miner: ItemsetMiner) -> None:
        super().__init__(miner)
        self.takes_whole_rows, self.adds_up_by_parts = miner.query.closed, not miner.query.closed

    def order(self, tally: Tally, bar: Bar) -> Order:
        miner, (codes, bounds, firsts) = self.miner, super().order(tally, bar)
        if len(miner.included):
            # Every pattern has the rarest included item, so it goes first, and it alone starts any.
            is_rarest = codes == miner.included[miner.overview.supports[miner.included].argmin()]
            places = np.argsort(~is_rarest, kind="stable")
            codes, bounds, firsts = codes[places], bounds[places], slice(0, int(is_rarest.sum()))
        # An excluded item starts and joins nothing, but can still keep a pattern from being closed.
        idle = miner.excluded if self.takes_whole_rows else miner.excluded[:0]
        return Order(
            np.append(idle, codes),
            np.append(np.full(len(idle), MAX_TOTAL), bounds),
            slice(firsts.start + len(idle), firsts.stop + len(idle)),
        )

    def arrange(self, rows: Baskets, order: Order) -> Baskets:
        return self.miner.ranked(rows, order)

    def arranged_codes(self, order: Order) -> Codes:
        return np.arange(len(order.codes), dtype=np.uint32)

    def root(self, arranged: Baskets, order: Order, bar: Bar) -> Root:
        if len(self.miner.included):
            return self.miner.root(arranged.renumbered(order.codes), bar)
        return self.miner.ranked_root(arranged, order, bar)


class _SequenceSharding(Sharding):
    def __init__(self, miner: Any) -> None:
        super().__init__(miner)
        self.adds_up_by_parts = not miner.finds_next_steps

    def arrange(self, rows: Sequences, order: Order) -> Sequences:
        return rows.only_entries(self._marks(order.codes)[rows.items])

    def arranged_codes(self, order: Order) -> Codes:
        return order.codes

    def root(self, arranged: Sequences, order: Order, bar: Bar) -> Root:
        return self.miner.root_from(arranged, self._marks(order.codes[order.firsts]))

    def _marks(self, codes: Codes) -> Marks:
        marks = np.zeros(len(self.miner.overview.catalog), bool)
        marks[codes] = True
        return marks
