"""The kinds of value that options take. Checking a value a second time leaves it as it is."""

import math
import operator
import os
import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any, NamedTuple

from utilmine.options.declaration import Value

_DURATION = re.compile(
    r"(\d{1,18}(?:\.\d{1,9})?) *(s|sec|second|m|min|minute|h|hour|d|day|w|week)s?", re.ASCII
)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_NUMBER = "int | float | Decimal | Fraction | str"


class Distance(NamedTuple):
    """A number of steps, or a duration in microseconds."""

    amount: int
    is_duration: bool


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _is_bool(value: Any) -> bool:
    return type(value).__name__ == "bool"  # NumPy's too.


def _switch(value: Any) -> bool:
    _require(_is_bool(value))
    return bool(value)


def _whole(value: Any, least: int = 1) -> int:
    _require(not _is_bool(value) and operator.index(value) >= least)
    return operator.index(value)


def positive_number(value: Any) -> Fraction:
    """The number as it was written: 0.1 is a tenth, not the float nearest to it."""
    if isinstance(value, Fraction) and value > 0:
        return value
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        raise ValueError from None
    _require(number.is_finite() and number > 0 and abs(number.adjusted()) <= 300)
    return Fraction(number)


def _share(value: Any) -> Fraction:
    if isinstance(value, str) and value.strip().endswith("%"):
        value = positive_number(value.strip()[:-1]) / 100
    _require(positive_number(value) <= 1)
    return positive_number(value)


def _probability(value: Any) -> float:
    _require(_share(value) < 1)
    return float(_share(value))


def _share_or_zero(value: Any) -> Fraction:
    return Fraction(0) if re.fullmatch(r"0+\.?0*%?", str(value)) else _share(value)


def _seconds(value: Any) -> float:
    return math.inf if float(value) == math.inf else float(positive_number(value))


def _support(value: Any) -> int | Fraction:
    if isinstance(value, Fraction) or (isinstance(value, str) and "%" in value):
        return _share(value)
    return _whole(int(value) if isinstance(value, str) else value)


def _distance(value: Any) -> Distance:
    if isinstance(value, Distance):
        return value
    if isinstance(value, timedelta) and value >= timedelta(0):
        return Distance(value // timedelta(microseconds=1), True)
    text = str(value).strip().lower()
    if re.fullmatch("[0-9]{1,18}", text):
        return Distance(int(text), False)
    if text.endswith("ms") or not (match := _DURATION.fullmatch(text)):
        raise ValueError
    return Distance(int(Fraction(match[1]) * _SECONDS[match[2][0]] * 10**6), True)


def _day_or_moment(value: Any) -> date:
    """A bare date stays a `date`, so that it can stand for its whole day."""
    if isinstance(value, date):
        return value
    text = str(value).strip()
    return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)


def _is_one(value: Any) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def _text(value: Any) -> str:
    """Ids and headers may be given as numbers. An Arrow column iterates as wrapped scalars."""
    value = value.as_py() if hasattr(value, "as_py") else value
    _require(_is_one(value) and not isinstance(value, bytes) and value is not None)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def texts(value: Any) -> tuple[str, ...]:
    return (_text(value),) if _is_one(value) else tuple(map(_text, value))


def _one_text(value: Any) -> str:
    (text,) = texts(value)
    return text


def _output(value: Any) -> Any:
    _require(isinstance(value, str | os.PathLike) or hasattr(value, "write"))
    return value


def choice(*choices: str) -> Value:
    """The first is the default."""

    def check(value: Any) -> str:
        _require(isinstance(value, str) and value in choices)
        return str(value)

    hint = "Literal[" + ", ".join(f'"{each}"' for each in choices) + "]"
    expected = f"{', '.join(map(repr, choices[:-1]))} or {choices[-1]!r}"
    return Value(hint, "|".join(choices), check, expected, default=choices[0])


def anything(hint: str, metavar: str) -> Value:
    """A value that only the code which uses it can check, such as a table."""
    return Value(hint, metavar, lambda value: value, "")


SWITCH = Value("bool", "", _switch, "True or False", default=False)
COUNT = Value("int", "N", _whole, "a whole number, 1 or more", from_text=int)
SEED = COUNT._replace(check=lambda value: _whole(value, 0), expected="a whole number, 0 or more")
SUPPORT = Value("int | str", "N|5%", _support, "a whole number, 1 or more, or a percentage")
NUMBER = Value(_NUMBER, "X", positive_number, "a number above 0, such as 2.5")
SHARE = Value(_NUMBER, "SHARE", _share, "a share up to 1, or a percentage such as 0.5%")
PROBABILITY = Value("float | str", "P", _probability, "above 0 and below 1")
CONFIDENCE = SHARE._replace(check=_share_or_zero)
WEIGHT = Value("float", "W", lambda value: float(_share_or_zero(value)), "from 0 to 1")
SECONDS = Value("float", "SECONDS", _seconds, "a number above 0, or inf", from_text=float)
DISTANCE = Value(
    "int | str | timedelta",
    "N|7d",
    _distance,
    "a number of steps, or a duration such as 90m, 12h, 7d or 2w",
)
DATE = Value("str | date", "DATE", _day_or_moment, "a date such as 2024-01-31, or 2024-01-31 09:30")
TEXT = Value("str", "TEXT", _one_text, "one piece of text")
COLUMN = Value("str", "COLUMN", _one_text, "one column")
COLUMNS = Value(
    "str | Iterable[str]", "COLUMN", texts, "one or more columns", default=(), repeatable=True
)
ITEMS = COLUMNS._replace(
    hint="str | int | Iterable[str | int]", metavar="ITEM", expected="one or more ids or names"
)
OUTPUT = Value("FilePath | BinaryIO", "FILE", _output, "a path or a binary file")
