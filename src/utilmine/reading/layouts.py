"""The rules that tell from its first rows how a file is laid out. docs/input.md states each."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, pairwise
from typing import TypeAlias

from utilmine.reading.words import count_roles, roles_of

Rows: TypeAlias = Sequence[Sequence[str]]

_NUMERIC = re.compile(r"[-+($€£]*\d[-+\d.,:/ ]*[%€)]?")
_NUMBERED = re.compile(r"(\D*?)\s*(\d{1,18})")
_WITH_QUANTITY = re.compile(r".+?(?:[:=]\s*[\d.]+|[(\[][\d.]+[)\]])")
_FLAGS = {"", "0", "1", "0.0", "1.0", "true", "false"}
_FEW_ROWS, _MANY_ROWS = 5, 20  # Fewer may count up, or all differ, by chance.


def find_separator(lines: list[str]) -> str | None:
    """The mark that most lines have. A comma loses a tie, as names and numbers hold it too."""
    if re.fullmatch("sep=.", lines[0]):
        return lines[0][-1]
    for texts in ([re.sub(r'"[^"]*"', "", line) for line in lines], lines):
        counts = {mark: sum(mark in text for text in texts) for mark in "\t;|,"}
        if any(counts.values()):
            return max(counts, key=counts.__getitem__)
    return None


def split_rows(lines: list[str], separator: str, most: int | None = None) -> list[list[str]]:
    """A quoted field may go on over several lines."""
    rows: list[list[str]] = []
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        rows.extend(islice(reader, most))
    except csv.Error:  # The rows before it will do. Reading the file reports the fault.
        return rows or [[]]
    return rows or [[]]


def numbered_headers(width: int) -> list[str]:
    return [str(number) for number in range(1, width + 1)]


def filled(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell.strip()))


def are_flags(cells: Sequence[str]) -> bool:
    return all(cell.strip().lower() in _FLAGS for cell in set(cells))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether they run like 7, 8, 9 or like Item 1, Item 2."""
    found = [match for cell in cells if (match := _NUMBERED.fullmatch(cell.strip()))]
    follow = (a[1] == b[1] and int(a[2]) + 1 == int(b[2]) for a, b in pairwise(found))
    return len(found) == len(cells) > 1 and all(follow)


def other_notation(rows: Rows) -> str | None:
    """What rows hold that are not plain lists of items, if that can be told."""
    rows = [cells for row in rows if (cells := filled(row))]
    cells, widths = [*chain.from_iterable(rows)], set(map(len, rows))
    if len(rows) < 2:
        return None
    if all(len(row) > 3 and row[1].isdigit() and row[2] == str(len(row) - 3) for row in rows):
        return "cSPADE lines (sequence, event, size, items)"
    if len(widths) == 1 and len(rows[0]) > 2 and are_flags(cells):
        return "only zeros and ones, which suggests a matrix without a header"
    if sum(1 for cell in cells if _WITH_QUANTITY.fullmatch(cell)) > 0.9 * len(cells):
        return "items with quantities"
    if all(width % 2 == 0 for width in widths) and len(widths) > 1:
        items, quantities = ([*map(is_numeric, cells[start::2])] for start in (0, 1))
        if all(quantities) and (not any(items) or (len(rows) >= _MANY_ROWS and len(widths) > 2)):
            return "pairs of an item and a quantity"
    return None


def has_number_column(rows: Rows) -> bool:
    """Whether a column after the first holds numbers, below or beside text: a table's mark."""
    if all(is_numeric(cell) for row in rows for cell in filled(row)):
        return False
    for place in range(1, max(map(len, rows))):
        column = filled([row[place] for row in rows if len(row) > place])
        numbers = sum(map(is_numeric, column))
        if 2 * len(column) > len(rows) and numbers >= max(
            1, min(len(column) - 2, 0.8 * len(column))
        ):
            return True
    return False


def has_header(rows: Rows) -> bool:
    """Whether baskets come below a row such as `Item 1, Item 2`, `TID, Items` or pandas' 0, 1."""
    cells = filled(rows[0])
    if cells == [*map(str, range(len(cells)))] and len(rows[0]) == max(map(len, rows)) > 2:
        return True
    return not _first_recurs(rows) and (counts_up(cells[-2:]) or all(map(roles_of, cells)))


def _first_recurs(rows: Rows) -> bool:
    others = chain.from_iterable(map(filled, rows[1:]))
    return not {*map(str.casefold, filled(rows[0]))}.isdisjoint(map(str.casefold, others))


def leading_labels(rows: Rows) -> int:
    """How many of the first columns hold no items, but ids, dates or the sizes of the baskets."""
    firsts, others = [row[0].strip() for row in rows], [filled(row[1:]) for row in rows]
    if len(rows) < 2 or not any(others) or not all(re.search(r"\d", cell) for cell in firsts):
        return 0
    forms = {re.sub(r"\d+", "9", cell) for cell in firsts}
    stands_out = 2 * sum(re.sub(r"\d+", "9", row[-1]) in forms for row in others if row) < len(rows)
    is_counted = counts_up(firsts) or firsts == [str(len(row)) for row in others]
    are_ids = len(set(firsts)) == len(rows) >= _MANY_ROWS
    is_apart = set(firsts).isdisjoint(chain.from_iterable(others))
    if (is_counted and len(rows) >= _FEW_ROWS) or (is_apart and (stands_out or are_ids)):
        return 1 + leading_labels([row[1:] or [""] for row in rows])
    return 0


def are_baskets(rows: Rows, is_spaced: bool) -> bool:
    """Whether each row is plainly a list of items: they differ in length, and items move about."""
    rows = [row for row in rows if filled(row)]
    header = filled(rows.pop(0)) if len(rows) > 1 and has_header(rows) else []
    widths, start = {len(filled(row)) for row in rows}, leading_labels(rows)
    rows = [cells for row in rows if (cells := filled(row[start:]))]
    if max(map(len, rows), default=0) < 2 or has_number_column(rows):
        return False
    if header:  # Words such as Order, Product could as well head a table that is no wider.
        return counts_up(header[-2:]) or max(widths) > len(header)
    places = Counter(item for item, _ in {(c, n) for row in rows for n, c in enumerate(row)})
    moving, firsts = {item for item in places if places[item] > 1}, {row[0] for row in rows}
    # Many first cells that are never found elsewhere may be the buyers' names.
    items_move = bool(moving & firsts if 2 * len(firsts) >= _MANY_ROWS else moving)
    is_table = (count_roles(rows[0]) > 2 and all(map(roles_of, rows[0]))) or not _first_recurs(rows)
    return not is_table and (is_spaced or (len(widths) > 1 and items_move))


def remark_on_rows(plural: str, first: Sequence[str]) -> str:
    shown = ", ".join(repr(item[:30]) for item in first[:6]) + (", …" if len(first) > 6 else "")
    return f"read as {plural} of plain items; the first is {shown}"
