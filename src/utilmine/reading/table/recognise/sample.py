"""What the first rows of a table show about its columns."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from utilmine.reading.formats.cells import as_ids, as_text, plain
from utilmine.reading.formats.part import Part
from utilmine.reading.request import ColumnRequest, place_of
from utilmine.reading.table.checks import rounded_ids
from utilmine.reading.table.choice import Choice
from utilmine.reading.table.times import CLOCK, DATE
from utilmine.reading.words import meanings_of, proposed, roles_of
from utilmine.runtime.jit import Floats, Ints

_NUMBER = r"^\D{0,5}\d[\d.,'’\s]*(?:[eE][-+]?\d+)?[^\d%]{0,4}$"
_WIDEST = 200  # Columns past these are looked at only if their headers propose a role.


class Candidate:
    """A column, by its header and its first cells."""

    def __init__(self, part: Part, place: int, read: Callable[[], pl.Series]) -> None:
        self.header, self.join, self._read = part.headers[place], part.joined.get(place), read
        self.meanings, self.ranks = meanings_of(self.header), roles_of(self.header)
        self.is_product = bool(self.join and self.join.is_product)

    @cached_property
    def values(self) -> pl.Series:
        return as_ids(plain(self._read(), "", is_essential=False))

    @cached_property
    def filled(self) -> float:
        return self.values.count() / max(1, len(self.values))

    @cached_property
    def codes(self) -> Ints:
        return numbered(self.values.to_physical().to_list())

    @cached_property
    def distinct(self) -> int:
        return int(self.codes.max(initial=-1)) + 1

    @property
    def repeats(self) -> bool:
        return self.distinct < self.values.count()

    @property
    def is_in_runs(self) -> bool:
        """Whether equal cells are on neighbouring rows."""
        return bool((np.diff(self.codes[self.codes >= 0]) >= 0).all())

    @property
    def is_rounded(self) -> bool:
        return rounded_ids(self.values) is not None

    @cached_property
    def _texts(self) -> pl.Series:
        return as_text(self.values.drop_nulls().head(100))

    def share(self, pattern: str) -> float:
        """Of the first filled cells, those that match."""
        return int(self._texts.str.contains(pattern).sum()) / max(1, len(self._texts))

    @cached_property
    def holds_dates(self) -> bool:
        return not self.values.dtype.is_numeric() and self.share(DATE) > 0.5

    @property
    def holds_clocks(self) -> bool:
        return self.share(r"^\d\d?:\d\d") > 0.5

    @cached_property
    def holds_numbers(self) -> bool:
        """A few cells may be titles, totals or slips."""
        if self.values.dtype == pl.String:
            return self.share(_NUMBER) > 0.8 and not self.holds_dates
        return self.values.dtype.is_numeric() and self.filled > 0

    @cached_property
    def numbers(self) -> Floats:
        """Roughly, and NaN where a cell is none."""
        values = self.values
        if values.dtype == pl.String and self.share(r"^-?[\d.]+$") < 1:
            group = r"\." if values.str.contains(r",\d\d?(\D|$)").any() else ","
            values = values.str.replace_all(rf"[^\d.,(-]|{group}", "")
            values = values.str.replace(",", ".", literal=True).str.replace("(", "-", literal=True)
        return values.cast(pl.Float64, strict=False).to_numpy()

    @cached_property
    def days(self) -> Ints:
        if self.values.dtype == pl.String:
            return numbered(self.values.str.replace(CLOCK, "").to_list())
        return numbered(self.values.cast(pl.Date).to_physical().to_list())


class Sample:
    """A part's columns, and the roles that they have been given so far."""

    def __init__(self, part: Part, request: ColumnRequest, choice: Choice) -> None:
        self.part, self.request, self.choice = part, request, choice
        self._columns: dict[int, Candidate] = {}
        self._cells: dict[int, pl.Series | None] = {}
        places = {
            r: [place_of(h, part.headers) or 0 for h in hs] for r, hs in choice.headers.items()
        }
        likely = [place for place, header in enumerate(part.headers) if roles_of(header)]
        self.columns([*likely, *(place for each in places.values() for place in each)])
        self.chosen = {role: self.columns(each) for role, each in places.items()}

    def columns(self, places: Sequence[int]) -> list[Candidate]:
        for place in set(places) - self._columns.keys():
            self._cells[place] = None
            read = partial(_read_in_view, self.part, self._cells, place)
            self._columns[place] = Candidate(self.part, place, read)
        return [self._columns[place] for place in places]

    def is_open(self, role: str) -> bool:
        return role not in self.chosen and role not in self.request.absent

    def free(self, places: Sequence[int] | None = None) -> list[Candidate]:
        """The columns that have cells and no role yet. A filter's or a group's may have one."""
        shared = ("where", "keep", "group", "level")
        taken = [c for role, cs in self.chosen.items() if not role.startswith(shared) for c in cs]
        columns = self.columns(
            range(len(self.part.headers))[:_WIDEST] if places is None else places
        )
        return [
            each for each in columns if each not in taken and each.header.strip() and each.filled
        ]

    def proposed(self, role: str) -> list[Candidate]:
        """The free columns whose headers propose a role, the likeliest first."""
        columns = self.free(proposed(role, self.part.headers))
        return [each for each in columns if role in ("name", "price") or not each.is_product]

    def take(self, role: str, columns: list[Candidate]) -> None:
        if columns:
            self.chosen[role] = columns
            self.choice.headers[role] = [each.header for each in columns]
            self.choice.recognised.add(role)

    def pick(
        self, role: str, columns: list[Candidate], answer: Callable[[Candidate], object]
    ) -> None:
        """Take the first. Any other of its rank that gives another `answer` is a rival."""
        self.take(role, columns[:1])
        peers = [each for each in columns[1:] if each.ranks.get(role) == columns[0].ranks.get(role)]
        pairs = ((each, np.asarray(answer(each)), np.asarray(answer(columns[0]))) for each in peers)
        if others := [each for each, a, b in pairs if not np.array_equal(a, b, equal_nan=True)]:
            self.ask(role, [columns[0], *others])

    def ask(self, role: str, columns: list[Candidate]) -> None:
        if columns:
            self.choice.rivals[role] = [each.header for each in columns]

    def days(self) -> Ints | None:
        times = self.chosen.get("time", [])
        return times[0].days if times and times[0].holds_dates else None

    @cached_property
    def baskets(self) -> Ints:
        """Each row's order, once the basket is chosen. Its number may restart each day."""
        roles = ["basket", "store"] if "basket" in self.chosen else ["customer", "time"]
        keys = [each.codes for role in roles for each in self.chosen.get(role, [])]
        has_day = "basket" in self.choice.recognised or self.choice.has_day
        keys += [days] if has_day and (days := self.days()) is not None else []
        return grouped(keys)


def _read_in_view(part: Part, cells: dict[int, Any], place: int) -> pl.Series:
    """Reading several columns costs little more than one, so all that are in view are read."""
    if cells[place] is None:
        unread = [each for each in cells if cells[each] is None]
        cells.update(zip(unread, part.sample(unread), strict=True))
    return cells[place]


def prefer(columns: list[Candidate], *tests: Callable[[Candidate], object]) -> list[Candidate]:
    """Those that pass each test in turn, unless none does."""
    for test in tests:
        if len(columns) > 1:
            columns = [*filter(test, columns)] or columns
    return columns


def grouped(keys: list[Ints]) -> Ints:
    """A number for each row, equal where all the keys are; and no rows if there are no keys."""
    return (
        keys[0] if len(keys) == 1 else numbered(zip(*(each.tolist() for each in keys), strict=True))
    )


def numbered(values: Iterable[object]) -> Ints:
    """From 0 as they first appear. A blank is -1."""
    values = [*values]
    codes = {value: code for code, value in enumerate(dict.fromkeys([None, *values]), -1)}
    return np.fromiter(map(codes.__getitem__, values), np.int64, len(values))
