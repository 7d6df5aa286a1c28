"""Which column of a table plays which role."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from utilmine.data.calendar import CALENDAR_PARTS
from utilmine.errors import InputError, UsageError
from utilmine.options.reading import ReadOptions
from utilmine.options.values import texts

_VALUE_ROLES = ("utility", "quantity", "price", "cost")
_NAMED_ROLES = ("basket", "customer", "time", "group", "item", "name", "level", *_VALUE_ROLES)
_MAX_LISTED = 60


@dataclass(frozen=True)
class ColumnRequest:
    """The headers that the user named, by role, and the roles that a job cannot do without."""

    named: dict[str, list[str]]
    required: tuple[str, ...]
    optional: tuple[str, ...]  # Read if a column has the role's own name.
    count: bool
    joined: frozenset[str] = frozenset()  # Roles that a product table fills.
    may_be_blank: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, options: ReadOptions, required: tuple[str, ...], optional: tuple[str, ...]
    ) -> "ColumnRequest":
        given = {role: getattr(options, role) for role in _NAMED_ROLES}
        named = {role: list(texts(headers)) for role, headers in given.items() if headers}
        count = options.count
        ways = [role for role in _VALUE_ROLES if role in named] + ["count"] * count
        if len(ways) > 1 and (count or "utility" in ways):
            raise UsageError(
                f"`{ways[0]}` and `{ways[-1]}` contradict each other. The value is "
                "`utility`, or `quantity` with `price`, or 1 a line with `count`."
            )
        if {"name", "level"} <= named.keys():
            raise UsageError("`name` labels items, but `level` puts categories in their place.")
        blank = {"name", "customer", "time", *{"group"} - named.keys()} - {*required}
        if fold(options.group or "") in CALENDAR_PARTS:
            optional = (*optional, "time")
        if options.returns == "net":
            required = (*required, "customer", "time")
        return cls(named, required, optional, count, may_be_blank=tuple(blank))

    @property
    def takes_price(self) -> bool:
        return not self.count and "utility" not in self.named

    @property
    def may_use(self) -> set[str]:
        """Every header that could play a role, folded."""
        return {
            fold(header)
            for header in chain(self.required, self.optional, _VALUE_ROLES, *self.named.values())
        }

    def places_of(self, role: str, headers: Sequence[str]) -> list[int]:
        return [self._place(role, header, headers) for header in self.named.get(role, [role])]

    def matches(self, headers: Sequence[str]) -> int:
        """How many of the headers sought are among these."""
        sought = [*self.required, *_VALUE_ROLES, *(h for hs in self.named.values() for h in hs)]
        return len({fold(header) for header in sought} & {fold(header) for header in headers})

    def locate(self, headers: Sequence[str]) -> dict[str, list[int]]:
        """The places of each role's columns."""
        present = [role for role in self.optional if [*map(fold, headers)].count(role) == 1]
        wanted = (*self.required, *self._value_roles(headers), *present, *self.named)
        group = fold(self.named.get("group", [""])[0])
        if group in CALENDAR_PARTS and group not in map(fold, headers):
            wanted = ("time", *(role for role in wanted if role != "group"))
        return {role: self.places_of(role, headers) for role in wanted if role not in self.joined}

    def _value_roles(self, headers: Sequence[str]) -> tuple[str, ...]:
        if not self.takes_price:
            return ()
        present = {fold(header) for header in headers}
        if "price" in self.joined:
            return ("quantity",) if "quantity" in present else ()
        if self.named.keys() & set(_VALUE_ROLES):
            return ("quantity", "price")
        if "utility" not in present and {"quantity", "price"} <= present:
            return ("quantity", "price")
        return ("utility",)

    def _place(self, role: str, name: str, headers: Sequence[str]) -> int:
        places = [place for place, header in enumerate(headers) if fold(header) == fold(name)]
        if len(places) > 1:
            places = [place for place in places if headers[place].strip() == name.strip()] or places
        if len(places) == 1:
            return places[0]
        if places:
            raise InputError(f"{len(places)} columns are called {name!r}. Rename all but one.")
        if role in self.named:
            problem = f"There is no column {name!r} for `{role}`."
        elif role in _VALUE_ROLES:
            problem = "Name the value with `utility`, or `quantity` and `price`, or use `count`."
        else:
            problem = f"Name the {role} column with `{role}`."
        found = [repr(header.strip()[:60]) for header in headers if header.strip()]
        more = ", …" if len(found) > _MAX_LISTED else "."
        raise InputError(f"{problem} The columns found are {', '.join(found[:_MAX_LISTED])}{more}")


def fold(header: str) -> str:
    return unicodedata.normalize("NFC", header).strip().casefold()
