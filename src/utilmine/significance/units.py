"""The two groups, and the units that are counted in them: customers, or else baskets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.database import Tags
from utilmine.errors import InputError, UsageError
from utilmine.runtime.jit import Codes, Ints, Marks

_GROUPS_LISTED = 20


@dataclass(frozen=True)
class Units:
    """Some `rows` of `source`, in the order of their `owners`. The first group's come first."""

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

    def halves(self, rng: np.random.Generator) -> tuple["Units", "Units"]:
        """Split each group evenly, at random."""
        in_second = np.concatenate([rng.permutation(size) % 2 == 0 for size in self.sizes])
        return self._only(~in_second), self._only(in_second)

    def _only(self, is_kept: Marks) -> "Units":
        rows = np.flatnonzero(is_kept[self.owners])
        owners = (is_kept.cumsum(dtype=np.uint32) - 1)[self.owners[rows]]
        return Units(self.source, self.rows[rows], owners, self.in_first[is_kept], self.noun)


def find_units(data: Baskets, groups: Tags, wanted: Sequence[str]) -> tuple[Units, list[str]]:
    """The units of the groups to compare, and the names of those two."""
    if (customers := data.tags.get("customer")) and customers.conflict:
        raise InputError(customers.conflict)
    sides, names = _sides(groups, wanted)
    owners = np.arange(len(data))
    if customers:
        # A basket without a customer is a unit of its own.
        codes = customers.codes
        owners = np.where(codes >= 0, codes, len(customers.names) + owners)
        is_on_side = np.zeros((3, len(customers.names) + len(data)), bool)
        is_on_side[sides, owners] = True
        if len(both := np.flatnonzero(is_on_side[0] & is_on_side[1])):
            raise InputError(
                f"Customer {customers.name(both[0])!r} is in both groups, {names[0]!r} and "
                f"{names[1]!r}. The test needs each customer in one."
            )
    # One sort of plain integers, by side, owner and row, is far quicker than `np.lexsort`.
    rows = np.flatnonzero(sides >= 0)
    places = sides[rows] * (int(owners.max()) + 1) + owners[rows]
    rows = np.sort(places * len(data) + rows) % len(data)
    is_new = np.diff(owners[rows], prepend=-1) != 0
    noun = "customer" if customers else "basket"
    numbers = is_new.cumsum(dtype=np.uint32) - 1
    return Units(data, rows, numbers, sides[rows[is_new]] == 0, noun), names


def _sides(groups: Tags, wanted: Sequence[str]) -> tuple[Ints, list[str]]:
    """For each basket 0 or 1, or -1 if it takes no part."""
    codes = np.flatnonzero(np.bincount(groups.codes + 1)[1:]).tolist()
    present = {groups.name(code): code for code in codes}
    found = ", ".join(map(repr, list(present)[:_GROUPS_LISTED])) + ", …" * (
        len(present) > _GROUPS_LISTED
    )
    if len(present) < 2:
        raise InputError(f"A contrast needs two groups, but the data has only {found or 'blanks'}.")
    if not wanted and len(present) > 2:
        raise UsageError(
            f'There are {len(present):,} groups: {found}. Pick two with `groups=["A", "B"]`, or '
            'test one against the rest with `groups="A"`.'
        )
    folded = {name.lower(): name for name in present}
    names = [name if name in present else folded.get(name.strip().lower(), "") for name in wanted]
    if "" in names:
        raise UsageError(f"There is no group {wanted[names.index('')]!r}. The groups are {found}.")
    if len(names) > 2 or len(set(names)) < len(names):
        raise UsageError("`groups` takes one group, or two different ones.")
    names = names or list(present)
    if len(names) == 1:
        is_other, other = groups.codes >= 0, "others" if names[0] == "rest" else "rest"
    else:
        is_other, other = groups.codes == present[names[1]], names[1]
    sides = np.where(groups.codes == present[names[0]], 0, np.where(is_other, 1, -1))
    return sides, [names[0], other]
