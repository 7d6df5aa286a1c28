"""What encoded baskets and sequences have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from utilmine.data.catalog import Catalog
from utilmine.data.runs import offsets_of, run_sums
from utilmine.data.summary import Summary, counted
from utilmine.kernels import Codes, Ints


class Tags(NamedTuple):
    """A label for each row: `names[codes[row]]`, or none where the code is -1.

    `conflict` describes a row whose lines disagree. It matters only to a job that uses these.
    """

    names: Any
    codes: Ints
    conflict: str | None = None

    def name(self, code: int) -> str:
        return str(self.names[int(code)])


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
    ids: Tags | None = field(default=None, kw_only=True)  # Without them, rows count from 1.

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
        return run_sums(values, self.offsets)

    @cached_property
    def positive_total(self) -> int:
        return int(self.gains.sum())

    @cached_property
    def item_totals(self) -> tuple[Ints, Ints]:
        """Each item's utility and support, as a pattern of its own."""
        utilities, supports = np.zeros((2, len(self.catalog)), np.int64)
        self._sum_items(utilities, supports)
        return utilities, supports

    def only_entries(self, is_kept: NDArray[np.bool_]) -> Self:
        """Rows may be left empty."""
        offsets = offsets_of(run_sums(is_kept, self.offsets))
        return replace(
            self, offsets=offsets, items=self.items[is_kept], values=self.values[is_kept]
        )

    @abstractmethod
    def _sum_items(self, utilities: Ints, supports: Ints) -> None: ...
