"""Which two groups are compared, and the baskets in each."""

from collections.abc import Sequence

import numpy as np

from utilmine.data.database import Tags
from utilmine.errors import InputError, UsageError
from utilmine.runtime.jit import Ints

_VALUES_LISTED = 20
_JOINER = ","


def sides_of(groups: Tags, wanted: Sequence[str]) -> tuple[Ints, list[str]]:
    """For each basket 0 or 1, or -1 if it takes no part; and the names of those two sides."""
    codes = np.flatnonzero(np.bincount(groups.codes + 1)[1:]).tolist()
    present = {groups.name(code): code for code in codes}
    if len(present) < 2:
        only = _listed(list(present)) or "blanks"
        raise InputError(f"A contrast needs two groups, but the data has only {only}.")
    if not wanted and len(present) > 2:
        raise UsageError(_how_to_pick(list(present)))
    chosen = [_values_in(each, list(present)) for each in wanted] or [[each] for each in present]
    if len(chosen) > 2 or (len(chosen) == 2 and {*chosen[0]} & {*chosen[1]}):
        raise UsageError("`groups` takes one group, or two different ones that share no value.")
    names, side_of = [_JOINER.join(values) for values in chosen], np.full(max(codes) + 2, -1)
    if len(chosen) == 1:
        if len(chosen[0]) == len(present):
            raise UsageError(
                f"A comma joins values into one group, so {names[0]!r} leaves none to compare it "
                'with. Give two groups apart, as in `groups=["A", "B"]`.'
            )
        names.append("others" if names[0] == "rest" else "rest")
        side_of[codes] = 1
    elif names[0] == names[1]:
        raise UsageError(f"Both `groups` would be called {names[0]!r}. Reorder the joined values.")
    for side, values in enumerate(chosen):
        side_of[[present[value] for value in values]] = side
    return side_of[groups.codes], names


def _values_in(text: str, present: list[str]) -> list[str]:
    """The values that a text joins. A value may hold a comma itself, so the longest match wins."""
    known = {value.lower(): value for value in present} | {value: value for value in present}
    pieces, values = text.split(_JOINER), []
    while pieces:
        for count in range(len(pieces), 0, -1):
            start = _JOINER.join(pieces[:count])
            if value := known.get(start) or known.get(start.strip().lower()):
                break
        else:
            raise UsageError(f"There is no group {start!r}. The groups are {_listed(present)}.")
        values.append(value)
        del pieces[:count]
    return list(dict.fromkeys(values))


def _how_to_pick(present: list[str]) -> str:
    # Only plain values are shown as options to copy: others would need quoting.
    are_plain = all(value.replace("-", "").isalnum() for value in present[-2:])
    first, second = present[-2:] if are_plain else "AB"
    return (
        f"There are {len(present):,} groups: {_listed(present)}. Test one against the rest with "
        f'`groups="{second}"`, pick two with `groups=["{first}", "{second}"]`, or join some into '
        f'one with `groups="{first}{_JOINER}{second}"`.'
    )


def _listed(values: list[str]) -> str:
    return ", ".join(map(repr, values[:_VALUES_LISTED])) + ", …" * (len(values) > _VALUES_LISTED)
