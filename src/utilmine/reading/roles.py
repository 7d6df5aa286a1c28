"""Which column of a table plays which role."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

from utilmine.data.calendar import CALENDAR_PARTS
from utilmine.errors import InputError, UsageError
from utilmine.options.reading import ReadOptions
from utilmine.options.values import texts

NUMBER_ROLES = ("utility", "quantity", "price", "cost", "discount")
_VALUE_ROLES = NUMBER_ROLES[:4]
_NAMED_ROLES = ("basket", "customer", "time", "group", "item", "name", "level", *NUMBER_ROLES)
_MAX_LISTED = 60
_ID = "(id|no|nr|num|number|key|code)"
# For each role, what its header may be without spaces and signs, the likeliest first.
_LIKELY_HEADERS = {
    "basket": [
        f"(basket|invoice|order|sales?order|transactions?|receipt|bill|ticket|cart|trans){_ID}?",
        f"(session|visit|sale|purchase|txn|t){_ID}|session|id",
    ],
    "customer": [
        f"(customer|cust|client|user|member|household|shopper|buyer|visitor|account){_ID}?",
        "(customer|billing)?email|(customer|billing|client)name",
    ],
    "time": [
        "(invoice|order|transaction|purchase|sales?|event)?(datetime|timestamp|date)|createdat",
        ".*(timestamp|date|time)|day|week",
    ],
    "item": [
        f"(item|product|stock|article|goods){_ID}|sku|items?|products?",
        "(line)?(item|product|article|pizza)s?(name|description|title|detail)|description|.*sku",
    ],
    "name": ["(item|product|article)?description|(item|product|article)(name|title)"],
    "quantity": ["(line)?(item|order|transaction)?(quantity|qty)(ordered|sold)?|units(sold)?"],
    "price": ["(unit|lineitem|item|sales?|selling)?price(each|perunit)?"],
    "utility": [
        "(net|line|total)?(sales|revenue)(value|amount)?|line(total|amount)|totalprice",
        "profit|amount|value|total",
    ],
}


class MissingColumnsError(InputError):
    """`suggested` holds the likeliest headers as options, such as `basket="InvoiceNo"`."""

    def __init__(self, problem: str, suggested: Sequence[str] = ()) -> None:
        super().__init__(problem, suggested)
        self.problem, self.suggested = problem, suggested

    def __str__(self) -> str:
        return self.problem + (f" Try: {' '.join(self.suggested)}" if self.suggested else "")


@dataclass(frozen=True)
class ColumnRequest:
    """The headers that the user named, by role, and the roles that a job cannot do without."""

    named: dict[str, list[str]]
    required: tuple[str, ...]
    optional: tuple[str, ...]  # Read if a column has the role's own name.
    count: bool
    joined: frozenset[str] = frozenset()  # Roles that a product table fills.
    may_be_blank: tuple[str, ...] = ()
    has_steps: bool = False
    seeks_returns: bool = False
    no_header: bool = False
    layout: str | None = None
    decimal: str | None = None
    possible_keys: frozenset[str] = frozenset()  # A table to be joined has one of these headers.
    may_lack_values: bool = False  # Then a line is worth its quantity, or else 1.

    @classmethod
    def of(
        cls, options: ReadOptions, has_steps: bool, needs: tuple[str, ...], uses: tuple[str, ...]
    ) -> "ColumnRequest":
        given = {role: getattr(options, role) for role in _NAMED_ROLES}
        given["where"] = [*{fold(each.column): each.column for each in options.conditions}.values()]
        named = {role: list(texts(headers)) for role, headers in given.items() if headers}
        if len(options.level) > 1:
            del named["level"]
            named |= _level_roles(options)
        _check_roles(named, options.count)
        required = (*(("customer", "time") if has_steps else ("basket",)), "item", *needs)
        if options.since or options.until:
            required = (*required, "time")
        blank = {"name", "basket", "customer", "time", "discount", "where"} - {*required}
        blank |= {"group"} - {*named, *required} | set(filter(is_level, named))
        if "utility" in named and options.returns == "keep":
            named.pop("quantity", None)
        if fold(options.group or "") in CALENDAR_PARTS:
            uses = (*uses, "time")
        if options.returns == "net":
            required = (*required, "customer", "time")
        return cls(
            named,
            required,
            (*uses, "basket") if has_steps else uses,
            options.count,
            may_be_blank=tuple(blank),
            has_steps=has_steps,
            seeks_returns=options.returns != "keep",
            no_header=options.no_header,
            layout=options.layout,
            decimal=options.decimal,
        )

    @property
    def takes_price(self) -> bool:
        return not self.count and "utility" not in self.named

    @property
    def row_role(self) -> str:
        return "customer" if self.has_steps else "basket"

    @cached_property
    def sought(self) -> frozenset[str]:
        """The headers that mark a table's header row, folded."""
        return frozenset(map(fold, chain(self.required, _VALUE_ROLES, *self.named.values())))

    @property
    def may_use(self) -> frozenset[str]:
        """Every header that could play a role, folded."""
        return self.sought | {*self.optional, "date"}

    def names_of(self, *roles: str) -> set[str]:
        """The headers that would play these roles, folded."""
        return {fold(name) for role in roles for name in self.named.get(role, [role])}

    def score(self, headers: Sequence[str]) -> tuple[int, int]:
        """How well a row suits as the header: by the names sought, and then by its width."""
        present = set(map(fold, headers))
        matches = len(self.sought & present - self.possible_keys)
        if self.possible_keys:
            matches = 2 * matches + (not self.possible_keys.isdisjoint(present))
        # Three fields tell a header from a title; counting more would favour data lines.
        return matches, min(3, sum(1 for header in headers if header.strip()))

    def places_of(self, role: str, headers: Sequence[str]) -> list[int]:
        """Those of the role's columns that are there."""
        places = (_place(name, headers) for name in self._names(role, headers))
        return [place for place in places if place is not None]

    def locate(self, headers: Sequence[str]) -> dict[str, list[int]]:
        """The places of each role's columns."""
        if missing := self.missing(headers):
            raise self._missing_error(missing, headers)
        return {role: self.places_of(role, headers) for role in self._wanted(headers)}

    def missing(self, headers: Sequence[str]) -> list[tuple[str, str]]:
        """Each role and header that is needed but not there."""
        present = set(map(fold, headers))
        pairs = ((r, name) for r in self._wanted(headers) for name in self._names(r, headers))
        return [(role, name) for role, name in pairs if fold(name) not in present]

    def _names(self, role: str, headers: Sequence[str]) -> list[str]:
        names = self.named.get(role, [role])
        if role == "time" and self.names_of("time") == {"time"}:
            present = [*map(fold, headers)]
            return ["date", *names] if present.count("date") == 1 and "time" in present else names
        return names

    def _wanted(self, headers: Sequence[str]) -> list[str]:
        present = [*map(fold, headers)]
        offered = [role for role in self.optional if present.count(role) == 1]
        wanted = [*self.required, *self._value_roles(set(present)), *offered, *self.named]
        group = fold(self.named.get("group", [""])[0])
        if group in CALENDAR_PARTS and group not in present:
            wanted = ["time", *(role for role in wanted if role != "group")]
        return [role for role in dict.fromkeys(wanted) if role not in self.joined]

    def _value_roles(self, present: set[str]) -> list[str]:
        quantity = ["quantity"] if "quantity" in present else []
        if self.count:
            return []
        if "utility" not in self.named:
            if "price" in self.joined:
                return quantity
            if self.may_lack_values and "utility" not in present:
                is_priced = "price" in present or self.named.keys() & {"cost", "discount"}
                return [*quantity, "price"] if is_priced else quantity
            is_named = self.named.keys() & set(NUMBER_ROLES)
            if is_named or ("utility" not in present and {"quantity", "price"} <= present):
                return ["quantity", "price"]
        return ["utility", *quantity] if self.seeks_returns else ["utility"]

    def _missing_error(self, missing: list[tuple[str, str]], headers: Sequence[str]) -> InputError:
        problems = []
        for role, name in missing:
            if role in self.named:
                problems.append(f"There is no column {name!r} for `{role.split()[0]}`.")
            elif role in _VALUE_ROLES:
                problems.append(
                    "Name the value with `utility`, or `quantity` and `price`, or use `count`."
                )
            else:
                problems.append(f"Name the {role} column with `{role}`.")
        found = [repr(header.strip()[:60]) for header in headers if header.strip()]
        more = ", …" if len(found) > _MAX_LISTED else "."
        problems.append(f"The columns found are {', '.join(found[:_MAX_LISTED])}{more}")
        likely = self._likely_options(missing, headers)
        if ("item", "item") in missing and "item" not in likely:
            problems.append(
                'For a basket in each row use `layout="rows"`, for a column for each item '
                '`layout="matrix"`, and if the first row is data `no_header=True`.'
            )
            likely = {}
        suggested = [
            f"`{role}=True`" if role == "count" else f'`{role.split()[0]}="{name.strip()}"`'
            for role, names in likely.items()
            for name in names
        ]
        return MissingColumnsError(" ".join(dict.fromkeys(problems)), suggested)

    def _likely_options(
        self, missing: list[tuple[str, str]], headers: Sequence[str]
    ) -> dict[str, list[str]]:
        taken = self.names_of(*self.named, *self.required)
        free = [each for each in headers if fold(each) not in taken and not re.search('[`"]', each)]
        guesses = {role: _likeliest(role, free) for role in _LIKELY_HEADERS}
        if "lineitem name" in map(fold, headers):  # Shopify has only Name on every line.
            guesses["basket"] = [each for each in free if fold(each) == "name"]
        if guesses["time"] and not re.search("time|created", fold(guesses["time"][0])):
            clock = fold(guesses["time"][0]).replace("date", "time")
            clocks = [each for each in headers if fold(each) == clock != fold(guesses["time"][0])]
            guesses["time"] += clocks[:1]
        likely = {}
        for role, name in missing:
            if role in self.named and role != "where":
                likely[role] = difflib.get_close_matches(name, free, 1) or guesses.get(role, [])
            elif role == "utility" and guesses["quantity"] and guesses["price"]:
                likely |= {each: guesses[each] for each in ("quantity", "price")}
            elif role == "utility" and not guesses[role]:
                likely["count"] = [""]
            else:
                likely[role] = guesses.get(role, [])
            if role == "item" and guesses["name"] != likely[role] and "level" not in self.named:
                likely["name"] = (
                    guesses["name"] if likely[role] and "name" not in self.named else []
                )
        return {role: names for role, names in likely.items() if names}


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
    ways = [role for role in NUMBER_ROLES if role in named] + ["count"] * count
    # Beside a utility, a quantity only tells the returns.
    if len(ways) > 1 and (count or "utility" in ways) and ways != ["utility", "quantity"]:
        raise UsageError(
            f"`{ways[0]}` and `{ways[-1]}` contradict each other. The value is "
            "`utility`, or `quantity` with `price`, or 1 a line with `count`."
        )
    if {"name", "level"} <= named.keys():
        raise UsageError("`name` labels items, but `level` puts categories in their place.")


def _place(name: str, headers: Sequence[str]) -> int | None:
    places = [place for place, header in enumerate(headers) if fold(header) == fold(name)]
    if len(places) > 1:
        places = [place for place in places if headers[place].strip() == name.strip()] or places
    if len(places) > 1:
        raise InputError(f"{len(places)} columns are called {name!r}. Rename all but one.")
    return places[0] if places else None


def _likeliest(role: str, headers: Sequence[str]) -> list[str]:
    patterns = _LIKELY_HEADERS[role]
    return [each for pattern in patterns for each in headers if _is_like(pattern, each)][:1]


def _is_like(pattern: str, header: str) -> bool:
    return bool(re.fullmatch(pattern, re.sub(r"[\W_]", "", fold(header))))


def is_role_like(header: str, *roles: str) -> bool:
    """Whether it is a usual header for one of the roles, or for any."""
    return any(_is_like(_LIKELY_HEADERS[role][0], header) for role in roles or _LIKELY_HEADERS) or (
        fold(header) in ("tid", "id") and (not roles or "basket" in roles)
    )


@lru_cache(1 << 16)
def fold(header: str) -> str:
    """Headers match whatever their case, outer spaces and line ends."""
    return " ".join(unicodedata.normalize("NFC", header).casefold().split())
