"""Which columns a job and its options ask for."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain

from utilmine.data.calendar import CALENDAR_PARTS
from utilmine.errors import InputError, UsageError
from utilmine.options.reading import ReadOptions
from utilmine.options.values import texts
from utilmine.reading.words import count_roles, proposed

NUMBER_ROLES = ("utility", "quantity", "price", "cost", "discount")
# The roles that are about whole baskets.
BASKET_ROLES = ("basket", "customer", "time", "group", "where", "keep", "status")
ROW_LABEL = "row label"  # What is shown for a row of items, without grouping it with others.
DAY = "day"  # As a `basket`, the day of the time.
_OPTIONS = (*(r for r in BASKET_ROLES if r != "where"), "item", "name", "level", *NUMBER_ROLES)


@dataclass(frozen=True)
class ColumnRequest:
    """The headers that the user named, by role; what a job needs; and what it can use."""

    options: ReadOptions = field(default_factory=ReadOptions)
    named: dict[str, list[str]] = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    has_steps: bool = False
    absent: frozenset[str] = frozenset()  # The roles that an empty name rules out.
    keys: frozenset[str] = frozenset()  # A table to be joined has one of these headers.

    @classmethod
    def of(
        cls, options: ReadOptions, has_steps: bool, needs: tuple[str, ...], uses: tuple[str, ...]
    ) -> "ColumnRequest":
        given = {role: getattr(options, role) for role in (*_OPTIONS, "across")}
        given["where"] = [*{fold(each.column): each.column for each in options.conditions}.values()]
        given = {
            role: texts(headers) for role, headers in given.items() if headers not in (None, (), [])
        }
        named = {role: [*filter(None, headers)] for role, headers in given.items() if any(headers)}
        if len(options.level) > 1:
            del named["level"]
            named |= _level_roles(options)
        _check_roles(named, options.count)
        needs = (*(("customer", "time") if has_steps else ("basket",)), "item", *needs)
        if options.since or options.until:
            needs = (*needs, "time")
        if any(
            fold(each) in CALENDAR_PARTS for r in ("group", "keep") for each in named.get(r, [])
        ):
            uses = (*uses, "time")
        return cls(options, named, needs, uses, has_steps, frozenset(given.keys() - named.keys()))

    def for_other_table(self, keys: Sequence[str]) -> "ColumnRequest":
        options = replace(self.options, no_header=False, layout=None)
        return replace(self, options=options, keys=frozenset(map(fold, keys)) - {""})

    @property
    def row_role(self) -> str:
        return "customer" if self.has_steps else "basket"

    @cached_property
    def sought(self) -> frozenset[str]:
        """The headers that mark a table's header row, folded."""
        return frozenset(map(fold, chain(self.needs, NUMBER_ROLES[:4], *self.named.values())))

    def names_of(self, *roles: str) -> set[str]:
        """The headers that are named for these roles, or else the roles' own names; folded."""
        return {fold(name) for role in roles for name in self.named.get(role, [role])}

    def places_of(self, role: str, headers: Sequence[str]) -> list[int]:
        places = (place_of(name, headers) for name in self.named.get(role, [role]))
        return [place for place in places if place is not None]

    def likely(self, role: str, headers: Sequence[str]) -> list[int]:
        """The role's columns, as far as headers alone can tell."""
        if role in self.absent or (places := self.places_of(role, headers)) or role in self.named:
            return [] if role in self.absent else places
        return proposed(role, headers)[:1]

    def matches(self, headers: Sequence[str]) -> int:
        return len(self.sought.intersection(map(fold, headers)))

    def score(self, headers: Sequence[str]) -> tuple[int, int, int]:
        """How well a row suits as the header: by the names given, its words, and its width."""
        present = set(map(fold, headers))
        named = len(self.names_of(*self.named) & present - self.keys)
        named = 2 * named + (not self.keys.isdisjoint(present))
        words = len(self.sought & present - self.keys) + count_roles(headers)
        # Three fields tell a header from a title; counting more would favour data lines.
        return named, words, min(3, sum(1 for each in headers if each.strip()))

    def is_header(self, row: Sequence[str]) -> bool:
        """Whether the row is so like a header that the rows below need not be looked at."""
        has_named = self.names_of(*self.named) <= set(map(fold, row))
        return has_named and (self.matches(row) >= 3 or count_roles(row) >= 4)


def _level_roles(options: ReadOptions) -> dict[str, list[str]]:
    """Each of several levels is a role of its own, since any may come from the product table."""
    levels, item = options.level, fold(options.item or "item")
    if item in map(fold, levels[1:]) or len(set(map(fold, levels))) < len(levels):
        raise UsageError("Give each `level` once, from the finest to the coarsest.")
    return {f"level {n:03}": [header] for n, header in enumerate(levels) if fold(header) != item}


def is_level(role: str) -> bool:
    """Whether it is one of several levels."""
    return role.startswith("level ")


def _check_roles(named: dict[str, list[str]], count: bool) -> None:
    ways = [role for role in NUMBER_ROLES if role in named] + (["count"] if count else [])
    # Beside a utility or a count, a quantity only tells the returns.
    ways = [each for each in ways if each != "quantity"]
    if len(ways) > 1 and (count or "utility" in ways):
        raise UsageError(
            f"`{ways[0]}` and `{ways[-1]}` contradict each other. The value is "
            "`utility`, or `quantity` with `price`, or 1 a line with `count`."
        )
    if {"name", "level"} <= named.keys():
        raise UsageError("`name` labels items, but `level` puts categories in their place.")


def place_of(name: str, headers: Sequence[str]) -> int | None:
    places = [place for place, header in enumerate(headers) if fold(header) == fold(name)]
    if len(places) > 1:
        places = [place for place in places if headers[place].strip() == name.strip()] or places
    if len(places) > 1:
        raise InputError(f"{len(places)} columns are called {name!r}. Rename all but one.")
    return places[0] if places else None


@lru_cache(1 << 16)
def fold(header: str) -> str:
    """Headers match whatever their case, outer spaces and line ends."""
    return " ".join(unicodedata.normalize("NFC", header).casefold().split())
