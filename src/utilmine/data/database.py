"""What encoded baskets and sequences have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from utilmine.data.catalog import Catalog
from utilmine.data.summary import Summary, counted
from utilmine.kernels import Codes, Ints


@dataclass(frozen=True, repr=False, eq=False)
class Database(ABC):
    """Row `i` is entries `offsets[i]:offsets[i + 1]`, each worth `value / 10**scale`."""

    noun: ClassVar[str]  # What a row is.

    offsets: Ints
    items: Codes
    values: Ints
    scale: int
    catalog: Catalog
    summary: Summary

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<{self.headline}>"

    @property
    def headline(self) -> str:
        return f"{counted(len(self), self.noun)} of {counted(len(self.catalog), 'item')}"

    @cached_property
    def longest(self) -> int:
        return int(np.diff(self.offsets).max(initial=0))

    @cached_property
    def gains(self) -> Ints:
        """Each row's positive utility."""
        values = np.maximum(self.values, 0) if self.summary.negative_lines else self.values
        return row_sums(values, self.offsets)

    @cached_property
    def positive_total(self) -> int:
        return int(self.gains.sum())

    @cached_property
    def item_totals(self) -> tuple[Ints, Ints]:
        """Each item's utility and support, as a pattern of its own."""
        utilities, supports = np.zeros((2, len(self.catalog)), np.int64)
        self._sum_items(utilities, supports)
        return utilities, supports

    @abstractmethod
    def _sum_items(self, utilities: Ints, supports: Ints) -> None: ...


def row_sums(values: Ints, offsets: Ints) -> Ints:
    sums, is_filled = np.zeros(len(offsets) - 1, np.int64), offsets[1:] > offsets[:-1]
    sums[is_filled] = np.add.reduceat(values, offsets[:-1][is_filled], dtype=np.int64)
    return sums
