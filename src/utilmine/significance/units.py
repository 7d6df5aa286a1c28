"""The two groups, and the units that are counted in them: customers, or else baskets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.database import Tags
from utilmine.errors import InputError, UsageError
from utilmine.runtime.jit import Codes, Ints, Marks

_GROUPS_LISTED = 20


@dataclass(frozen=True)
class Units:
    """`owners` gives each basket's unit and ascends; the first group's units come first."""

    data: Baskets
    owners: Codes
    in_first: Marks
    noun: str

    @property
    def sizes(self) -> tuple[int, int]:
        return int(self.in_first.sum()), int((~self.in_first).sum())

    @cached_property
    def groups(self) -> list[tuple[Baskets, Codes]]:
        """Each group's baskets, with their owners where a unit can have several."""
        cut = int(self.owners.searchsorted(self.sizes[0]))
        owners = self.owners[: len(self.owners) * (len(self.owners) > len(self.in_first))]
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
        return Units(self.data.take(rows), owners, self.in_first[is_kept], self.noun)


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
        if len(both := np.intersect1d(owners[sides == 0], owners[sides == 1])):
            raise InputError(
                f"Customer {customers.name(both[0])!r} is in both groups, {names[0]!r} and "
                f"{names[1]!r}. The test needs each customer in one."
            )
    rows = np.lexsort((owners, sides))[np.count_nonzero(sides < 0) :]
    is_new = np.diff(owners[rows], prepend=-1) != 0
    noun = "customer" if customers else "basket"
    units = Units(
        data.take(rows), is_new.cumsum(dtype=np.uint32) - 1, sides[rows[is_new]] == 0, noun
    )
    return units, names


def _sides(groups: Tags, wanted: Sequence[str]) -> tuple[Ints, list[str]]:
    """For each basket 0 or 1, or -1 if it takes no part."""
    present = {groups.name(code): code for code in np.unique(groups.codes) if code >= 0}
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
    return np.where(groups.codes == present[names[0]], 0, np.where(is_other, 1, -1)), [
        names[0],
        other,
    ]
