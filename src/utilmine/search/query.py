"""What the user asked for, checked."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import timedelta
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any, NamedTuple

from utilmine.errors import UsageError
from utilmine.options import Number, flag
from utilmine.search.admission import Rules

DEFAULT_TOP = 20

_DISTANCE = re.compile(
    r"(\d{1,18}(?:\.\d{1,9})?) *(s|sec|second|m|min|minute|h|hour|d|day|w|week)s?", re.ASCII
)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Distance(NamedTuple):
    """A number of steps, or a duration in microseconds."""

    flag: str
    amount: int
    is_duration: bool


@dataclass(frozen=True)
class Query:
    """Which patterns to report. The fields are the keywords of the same names."""

    min_utility: Number | None = None
    min_share: Number | None = None
    top: int | None = None
    ties: bool = False
    measure: str = "total"
    min_length: int = 1
    max_length: int | None = None
    min_support: int = 1
    max_gap: int | str | timedelta | None = None
    max_span: int | str | timedelta | None = None
    no_repeats: bool = False

    @classmethod
    def of(cls, options: Mapping[str, Any], default_top: int | None = DEFAULT_TOP) -> "Query":
        names = {field.name for field in fields(cls)}
        settings = {k: v for k, v in options.items() if k in names and v is not None}
        if not settings.keys() & {"min_utility", "min_share", "top"}:
            settings["top"] = default_top
        return cls(**settings)

    def __post_init__(self) -> None:
        for keyword in ("top", "min_length", "max_length", "min_support"):
            check_count(keyword, getattr(self, keyword))
        for keyword in ("max_gap", "max_span"):
            read_distance(keyword, getattr(self, keyword))
        check_choice("measure", self.measure, "total", "average")
        if self.min_utility is not None and self.min_share is not None:
            raise UsageError("Give --min-utility or --min-share, not both.")
        if self.max_length is not None and self.max_length < self.min_length:
            raise UsageError("--min-length is above --max-length, so nothing could qualify.")
        self.minimum(scale=0, positive_total=1)
        if self.ties and self.top is None:
            raise UsageError("--ties needs --top.")

    @property
    def average(self) -> bool:
        return self.measure == "average"

    def require_minimum(self, who: str) -> None:
        if self.min_utility is None and self.min_share is None:
            raise UsageError(
                f"{who} needs --min-utility or --min-share. `utilmine describe` suggests some."
            )

    def minimum(self, scale: int, positive_total: int | Fraction) -> Fraction:
        """The lowest score asked for, in a database's units; 0 if there is none."""
        if self.min_utility is not None:
            return positive_number("min_utility", self.min_utility) * Fraction(10**scale)
        if self.min_share is not None:
            return read_share("min_share", self.min_share) * positive_total
        return Fraction(0)

    def rules(self, longest: int) -> Rules:
        """The settings for a database in which no pattern has more than `longest` items."""
        return Rules(
            self.average,
            int(min(self.min_length, longest + 1)),
            int(min(self.max_length or longest, longest)),
            bool(self.max_length and self.max_length < longest),
            int(min(self.min_support, 2**32)),
        )


def check_count(keyword: str, value: int | None) -> None:
    try:
        is_valid = value is None or (operator.index(value) >= 1 and value is not True)
    except TypeError:
        is_valid = False
    if not is_valid:
        raise UsageError(f"{flag(keyword)} must be a whole number, 1 or more, not {value!r}.")


def check_choice(keyword: str, value: str, *choices: str) -> None:
    if value not in choices:
        listed = f"{', '.join(choices[:-1])} or {choices[-1]}"
        raise UsageError(f"{flag(keyword)} is {listed}, not {value!r}.")


def positive_number(keyword: str, value: Number) -> Fraction:
    """The number as it was written: 0.1 is a tenth, not the float nearest to it."""
    if isinstance(value, Fraction) and value > 0:
        return value
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite() or number <= 0 or abs(number.adjusted()) > 300:
        raise UsageError(f"{flag(keyword)} must be a number above 0, such as 2.5, not {value!r}.")
    return Fraction(number)


def read_distance(keyword: str, value: int | str | timedelta | None) -> Distance | None:
    if value is None:
        return None
    text = str(value).strip().lower()
    if isinstance(value, timedelta) and value >= timedelta(0):
        return Distance(flag(keyword), value // timedelta(microseconds=1), True)
    if re.fullmatch("[0-9]{1,18}", text):
        return Distance(flag(keyword), int(text), False)
    if not text.endswith("ms") and (match := _DISTANCE.fullmatch(text)):
        return Distance(
            flag(keyword), int(Fraction(match[1]) * _SECONDS[match[2][0]] * 10**6), True
        )
    raise UsageError(
        f"{flag(keyword)} is a number of steps, or a duration such as 90m, 12h, 7d or 2w, "
        f"not {value!r}."
    )


def read_probability(keyword: str, value: Number) -> float:
    if (share := read_share(keyword, value)) == 1:
        raise UsageError(f"{flag(keyword)} must be below 1.")
    return float(share)


def read_share(keyword: str, value: Number) -> Fraction:
    text = str(value).strip()
    share = positive_number(keyword, text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if share > 1:
        raise UsageError(f"{flag(keyword)} is a share up to 1, or a percentage such as 0.5%.")
    return share
