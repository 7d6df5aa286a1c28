"""Finding the header line and the separator of a text table."""

import csv
from typing import NamedTuple

from utilmine.reading.roles import ColumnRequest

_SEPARATORS = ",;\t|"
_LONGEST_HEADER = 100_000


class Header(NamedTuple):
    line: int  # From 0.
    separator: str
    names: list[str]
    matches: int


def find_header(lines: list[str], request: ColumnRequest) -> Header:
    """The first line that holds the most of the names sought, or else looks like a table."""
    best, best_score = Header(0, ",", [], 0), (0, 0)
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            if separator in line or separator == ",":
                names = _split(line[:_LONGEST_HEADER], separator)
                if (score := header_score(names, request)) > best_score:
                    best, best_score = Header(number, separator, names, score[0]), score
    return best


def header_score(names: list[str], request: ColumnRequest) -> tuple[int, int]:
    # Three fields tell a header from a title; counting more would favour data lines.
    return request.matches(names), min(3, sum(1 for name in names if name.strip()))


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
