"""The units that are counted in the two groups: customers, or else baskets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.database import Tags
from utilmine.data.patterns import Occurrences, PatternArrays
from utilmine.data.runs import offsets_of, stretches
from utilmine.errors import InputError
from utilmine.itemsets.evaluate import Evaluator
from utilmine.runtime.jit import Codes, Ints, Marks
from utilmine.significance.groups import sides_of

_OCCURRENCES_AT_ONCE = 1 << 19


class Headcount(NamedTuple):
    """For each group, its known customers and its baskets without one; and who is in both."""

    customers: list[int]
    anonymous: list[int]
    in_both: int


@dataclass(frozen=True)
class Units:
    """Some `rows` of `source`, in the order of their `owners`. The first group's come first.

    An owner is a customer, or a basket without one. `in_first` has an element for each unit.
    """

    source: Baskets
    rows: Ints
    owners: Codes
    in_first: Marks
    noun: str

    @cached_property
    def data(self) -> Baskets:
        return replace(self.source, tags={}).take(self.rows)

    @property
    def data_in_any_order(self) -> Baskets:
        """For totals, which need no copy if every basket takes part."""
        return self.source if len(self.rows) == len(self.source) else self.data

    @property
    def sizes(self) -> tuple[int, int]:
        return int(self.in_first.sum()), int((~self.in_first).sum())

    @cached_property
    def groups(self) -> list[tuple[Baskets, Codes]]:
        """Each group's baskets, with their owners where a unit can have several."""
        cut = int(self.owners.searchsorted(self.sizes[0]))
        owners = self.owners if len(self.owners) > len(self.in_first) else self.owners[:0]
        return [
            (self.data.between(0, cut), owners[:cut]),
            (self.data.between(cut, len(self.data)), owners[cut:]),
        ]

    def batches(self, family: PatternArrays) -> Iterator[PatternArrays]:
        """Runs of patterns whose occurrences fit in memory. Supports must count these baskets."""
        cuts = stretches(offsets_of(family.supports), _OCCURRENCES_AT_ONCE)
        return (family.between(cut.start, cut.stop) for cut in cuts)

    def occurrences(self, batch: PatternArrays) -> Occurrences:
        return Evaluator(self.data, batch).occurrences(self.data, batch.supports)

    def headcount(self) -> Headcount:
        """Only for data with customers."""
        codes = self.source.tags["customer"].codes[self.rows]
        sides = codes[self._basket_in_first], codes[~self._basket_in_first]
        known = [np.unique(side[side >= 0]) for side in sides]
        anonymous = [int((side < 0).sum()) for side in sides]
        return Headcount([*map(len, known)], anonymous, len(np.intersect1d(known[0], known[1])))

    def halves(self, rng: np.random.Generator) -> tuple["Units", "Units"]:
        """Split each group evenly, at random."""
        in_second = np.concatenate([rng.permutation(size) % 2 == 0 for size in self.sizes])
        return self._only(~in_second), self._only(in_second)

    @property
    def _basket_in_first(self) -> Marks:
        return self.in_first[self.owners]

    def _only(self, is_kept: Marks) -> "Units":
        """The baskets of some owners."""
        rows = np.flatnonzero(is_kept[self.owners])
        owners = (is_kept.cumsum(dtype=np.uint32) - 1)[self.owners[rows]]
        in_first = self.in_first[is_kept if self.noun == "customer" else rows]
        return replace(self, rows=self.rows[rows], owners=owners, in_first=in_first)


class ClusteredBaskets(Units):
    """Where customers shop in both groups, the units are baskets, and an owner's stay together."""

    @cached_property
    def groups(self) -> list[tuple[Baskets, Codes]]:
        sides = self.in_first, ~self.in_first
        return [(self.data.take(np.flatnonzero(side)), self.owners[:0]) for side in sides]

    def halves(self, rng: np.random.Generator) -> tuple[Units, Units]:
        """Split evenly, at random, the owners who are in one group, in the other, and in both."""
        firsts, baskets = np.bincount(self.owners, self.in_first), np.bincount(self.owners)
        kinds = np.sign(firsts) + (firsts == baskets)
        in_second = np.empty(len(kinds), bool)
        for kind in range(3):
            in_second[kinds == kind] = rng.permutation((kinds == kind).sum()) % 2 == 0
        return self._only(~in_second), self._only(in_second)

    @property
    def _basket_in_first(self) -> Marks:
        return self.in_first


def find_units(data: Baskets, groups: Tags, wanted: Sequence[str]) -> tuple[Units, list[str]]:
    """The units of the groups to compare, and the names of those two."""
    if (customers := data.tags.get("customer")) and customers.conflict:
        raise InputError(customers.conflict)
    sides, names = sides_of(groups, wanted)
    owners, are_shared = np.arange(len(data)), False
    if customers:
        codes = customers.codes
        owners = np.where(codes >= 0, codes, len(customers.names) + owners)
        is_on_side = np.zeros((3, len(customers.names) + len(data)), bool)
        is_on_side[sides, owners] = True
        are_shared = bool((is_on_side[0] & is_on_side[1]).any())
    # One sort of plain integers, by side, owner and row, is far quicker than `np.lexsort`.
    rows = np.flatnonzero(sides >= 0)
    places = owners[rows] + (0 if are_shared else sides[rows] * (int(owners.max()) + 1))
    rows = np.sort(places * len(data) + rows) % len(data)
    is_new = np.diff(owners[rows], prepend=-1) != 0
    numbers = is_new.cumsum(dtype=np.uint32) - 1
    if are_shared:
        return ClusteredBaskets(data, rows, numbers, sides[rows] == 0, "basket"), names
    noun = "customer" if customers else "basket"
    return Units(data, rows, numbers, sides[rows[is_new]] == 0, noun), names
