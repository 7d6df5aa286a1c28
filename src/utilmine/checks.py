"""Reading and checking the values of options."""

import operator
import re
from datetime import timedelta
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import NamedTuple

from utilmine.errors import UsageError
from utilmine.options import Number, flag

_DISTANCE = re.compile(
    r"(\d{1,18}(?:\.\d{1,9})?) *(s|sec|second|m|min|minute|h|hour|d|day|w|week)s?", re.ASCII
)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Distance(NamedTuple):
    """A number of steps, or a duration in microseconds."""

    flag: str
    amount: int
    is_duration: bool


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
