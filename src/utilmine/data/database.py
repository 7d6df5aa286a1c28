"""What encoded baskets and sequences have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from utilmine.data.catalog import Catalog
from utilmine.data.overview import Overview, Row
from utilmine.data.patterns import ITEM_BITS, SAME_PART, PatternArrays
from utilmine.data.runs import joined_offsets, offsets_of, run_sums
from utilmine.data.summary import Summary
from utilmine.runtime.jit import Codes, Ints, Marks


class Tags(NamedTuple):
    """A label for each row: `names[codes[row]]`, or none where the code is -1.

    The names are a sequence of text; for a time, a sorted array of `datetime64[us]` on the local
    clock; and for a moment, `Moments`. `conflict` describes a row whose lines disagree, which
    matters only to a job that uses these tags. `header` is the column that they came from.
    """

    names: Any
    codes: Ints
    conflict: str | None = None
    header: str = ""

    def name(self, code: int) -> str:
        return str(self.names[int(code)])


class ItemLabels(NamedTuple):
    """A column that describes items, such as their category: its value by item id, if not blank."""

    header: str
    by_id: Mapping[str, str]


@dataclass(frozen=True, repr=False, eq=False)
class Database(ABC):
    """Row `i` is entries `offsets[i]:offsets[i + 1]`, each worth `value / 10**scale`."""

    noun: ClassVar[str]  # What a row is.
    has_steps: ClassVar[bool]

    offsets: Ints
    items: Codes
    values: Ints
    scale: int
    catalog: Catalog
    summary: Summary
    # By role: "id", "customer", "group", "time" and "moment"; and "keep" with a number for each
    # further column. Without ids, rows count from 1.
    tags: Mapping[str, Tags] = field(default_factory=dict, kw_only=True)
    item_labels: ItemLabels | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<{self.overview.headline}>"

    def __sizeof__(self) -> int:
        """Dask decides by this what to move and what to spill."""
        return sum(each.nbytes for each in vars(self).values() if isinstance(each, np.ndarray))

    @cached_property
    def overview(self) -> Overview:
        row = int(self.gains.argmax())
        entries = slice(self.offsets[row], self.offsets[row + 1])
        richest = Row(int(self.gains[row]), self.items[entries].copy(), self.values[entries].copy())
        totals = len(self), self.longest, self.positive_total, *self.item_totals, richest
        return Overview(self.has_steps, *totals, self.scale, self.catalog, self.summary)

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

    def total(self, count: Callable[[Any], Ints]) -> Ints:
        return count(self)

    def by_part(self, task: Callable[[Any], Any]) -> list[Any]:
        return [task(self)]

    def row_ids(self) -> list[str]:
        if ids := self.tags.get("id"):
            return list(map(list(ids.names).__getitem__, ids.codes.tolist()))
        return list(map(str, range(1, len(self) + 1)))

    def translated(self, patterns: PatternArrays, catalog: Catalog) -> tuple[Self, PatternArrays]:
        """Recode patterns from other data to this data's item codes, adding unknown items."""
        used, places = np.unique(patterns.tokens & ITEM_BITS, return_inverse=True)
        extended, codes = self.catalog.extended([catalog.ids[code] for code in used])
        tokens: Any = codes[places] | (patterns.tokens & SAME_PART)
        return replace(self, catalog=extended), patterns._replace(tokens=tokens)

    def only_entries(self, is_kept: Marks) -> Self:
        """Rows may be left empty."""
        offsets = offsets_of(run_sums(is_kept, self.offsets))
        return replace(
            self, offsets=offsets, items=self.items[is_kept], values=self.values[is_kept]
        )

    def bare(self) -> Self:
        """Without names and ids, which a search does not need."""
        return replace(self, catalog=Catalog.of_size(len(self.catalog)), tags={}, item_labels=None)

    def excerpt(self, entries: Ints, offsets: Ints) -> Self:
        """Some ascending entries of a bare database, as rows that each lie in one of its own."""
        return replace(
            self, offsets=offsets, items=self.items[entries], values=self.values[entries]
        )

    def followed_by(self, others: Sequence[Self]) -> Self:
        """All the rows of bare databases of one catalog and scale."""
        parts = [self, *others]
        return replace(
            self,
            offsets=joined_offsets(part.offsets for part in parts),
            items=np.concatenate([part.items for part in parts]),
            values=np.concatenate([part.values for part in parts]),
        )

    @abstractmethod
    def renumbered(self, numbers: Codes) -> "Database":
        """With item `i` as `numbers[i]`."""

    @abstractmethod
    def _sum_items(self, utilities: Ints, supports: Ints) -> None: ...


class Dataset(Protocol):
    """What can be mined: a database, or one whose rows are spread over a cluster."""

    @property
    def overview(self) -> Overview: ...

    def total(self, count: Callable[[Any], Ints]) -> Ints:
        """The sum of some counts over all the rows, wherever they are."""

    def by_part(self, task: Callable[[Any], Any]) -> list[Any]:
        """What a task gives on each part of the rows, for figures that are no sums."""
