"""Telling from its first rows how a file is laid out. Nothing here loads Polars."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple, TypeAlias

from utilmine.errors import InputError
from utilmine.reading.roles import ColumnRequest, fold, is_role_like
from utilmine.reading.text import Text

Rows: TypeAlias = Sequence[Sequence[str]]

_SEPARATORS = ",;\t|"
_JSON = re.compile(r"""\s*(?:\{\s*["'}]|\[\s*[\[{"'\]]|\[\s*\d+\s*(?:,|\]\s*\n))""")
_WITH_VALUES = re.compile(r"([^:]+):\s*[-+.\deE]+\s*:(\s*[-+.\d][^:,;|]*)(?::.*)?")
_INTEGERS = re.compile(r"[\d\s]+")
_SEQUENCE = re.compile(r"[^:,;|]*\s-[12](\s+\w*Utility:.*|\s*)", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+($€£]*\d[-+\d.,:/ ]*[%€)]?")
_NUMBERED = re.compile(r"(\D*?)\s*(\d{1,18})")
_WITH_QUANTITY = re.compile(r".+?(?:[:=]\s*[\d.]+|[(\[][\d.]+[)\]])")
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time", "basket", "text"}
_FLAGS = {"", "0", "1", "0.0", "1.0", "true", "false"}
_TICKS = {"t", "f", "y", "n", "yes", "no", "x", "?"}
# Fewer rows than this may agree by chance.
_ENOUGH_ROWS = 5


class Header(NamedTuple):
    line: int  # From 0.
    separator: str
    names: list[str]
    matches: int


def find_header(lines: list[str], request: ColumnRequest) -> Header:
    """The first row that holds the most of the names sought, or else looks like a table's."""
    if request.no_header:
        width = max(map(len, split_rows(lines, separator := find_separator(lines) or ",")))
        return Header(int(lines[0].startswith("sep=")), separator, numbered_headers(width), 0)
    best, best_score = Header(0, ",", [], 0), (0, 0)
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            if separator in line or separator == "," or line.count('"') % 2:
                names = split_rows(lines[number:], separator, most=1)[0]
                if (score := request.score(names)) > best_score:
                    best, best_score = Header(number, separator, names, score[0]), score
    return best


def numbered_headers(width: int) -> list[str]:
    return [str(number) for number in range(1, width + 1)]


def find_separator(lines: list[str]) -> str | None:
    """The mark that most lines have. A comma loses a tie, as names and numbers hold it too."""
    if re.fullmatch("sep=.", lines[0]):
        return lines[0][-1]
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    for texts in (bare, lines):
        counts = {mark: sum(mark in text for text in texts) for mark in "\t;|,"}
        if any(counts.values()):
            return max(counts, key=counts.__getitem__)
    return None


def split_rows(lines: list[str], separator: str, most: int = -1) -> list[list[str]]:
    """A quoted field may go on over several lines."""
    rows: list[list[str]] = []
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        while len(rows) != most:
            rows.append(next(reader))
    except (StopIteration, csv.Error):
        pass
    return rows or [[]]


def is_json(text: Text) -> bool:
    return bool(_JSON.match("\n".join(text.first_lines)[:10_000]))


def refuse_foreign(text: Text) -> None:
    """Other tools' formats, which could pass for lists of items."""
    lines, kind = [line.strip().lower() for line in text.first_lines], None
    first = next((line for line in lines if line and not line.startswith("%")), "")
    if re.match(r"@relation\s", first):
        kind = "an ARFF file"
    elif re.match(r"<(\?xml|!doctype|html|table)", first):
        kind = "HTML or XML"
    elif re.match("//|/\\*|#|```", lines[0]) and _JSON.match("\n".join(lines[1:4])):
        kind = "JSON below a comment"
    elif len(lines) > 3 and _is_orange_header(text.first_lines[1].split("\t")):
        kind = "an Orange .tab file"
    if kind:
        raise InputError(
            f"{text.path} is {kind}, which utilmine does not read. Save it as CSV or plain JSON."
        )


def _is_orange_header(types: list[str]) -> bool:
    """A row of single letters could be a basket, unless one is repeated."""
    is_spelled_out = max(map(len, types)) > 1 or len(set(types)) < len(types)
    return len(types) > 1 and set(types) <= _ORANGE_TYPES and is_spelled_out


class SpmfForm(NamedTuple):
    is_sequences: bool
    has_values: bool
    spaces_in_items: bool = False  # Then only tabs separate them.

    def __str__(self) -> str:
        kind = "sequences" if self.is_sequences else "baskets"
        return f"SPMF {kind}{'' if self.has_values else ' without utilities'}"


def spmf_form(text: Text) -> SpmfForm | None:
    """The form of an SPMF or PAMI file, or None if it looks like anything else."""
    lines = [line.strip() for line in text.first_lines]
    lines = [line for line in lines if line and not line.startswith(("#", "%", "@"))]
    if not lines:
        return SpmfForm(False, True)
    matches = [match for match in map(_WITH_VALUES.fullmatch, lines) if match]
    # A table's 10:30:00 has the colons too, but not as many values as items.
    paired = {
        separator: sum(len(m[1].strip().split(separator)) == len(m[2].split()) for m in matches)
        for separator in (None, "\t")
    }
    if len(matches) == len(lines) or 2 * max(paired.values()) > len(lines):
        is_spaced = paired["\t"] > paired[None] and not _INTEGERS.fullmatch(matches[0][1])
        return SpmfForm(False, True, is_spaced)
    if 2 * sum(1 for line in lines if _SEQUENCE.fullmatch(line)) >= len(lines):
        return SpmfForm(True, any("[" in line for line in lines))
    return _plain_form(lines, text)


def _plain_form(lines: list[str], text: Text) -> SpmfForm | None:
    """Lists of items have no mark of their own, so rule out whatever could be a table."""
    if any(re.search('[,;|:"]', line) for line in lines):
        return None
    has_tabs = any("\t" in line for line in lines)
    rows = [line.split("\t" if has_tabs else None) for line in lines]
    widths = Counter(map(len, rows))
    is_even = widths.most_common(1)[0][1] > 0.6 * len(lines)
    is_named_a_table = bool({".csv", ".tsv"} & {suffix.lower() for suffix in text.path.suffixes})
    if other_notation(rows):
        return None
    if all(map(_INTEGERS.fullmatch, lines)):
        return None if is_named_a_table and len(widths) == 1 else SpmfForm(False, False)
    if is_even or is_named_a_table or has_number_column(rows):
        return None
    return SpmfForm(False, False, has_tabs)


def filled(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def other_notation(rows: Rows) -> str | None:
    """What rows hold that are not plain lists of items, if that can be told."""
    rows = [cells for row in rows if (cells := filled(row))]
    cells, widths = [*chain.from_iterable(rows)], set(map(len, rows))
    if len(rows) < 2:
        return None
    if all(len(row) > 3 and row[1].isdigit() and row[2] == str(len(row) - 3) for row in rows):
        return "cSPADE lines (sequence, event, size, items)"
    if len(widths) == 1 and len(rows[0]) > 2 and set(map(str.lower, cells)) <= _FLAGS:
        return "only zeros and ones, which suggests a matrix without a header"
    has_quantities = sum(1 for cell in cells if _WITH_QUANTITY.fullmatch(cell))
    if has_quantities > 0.9 * len(cells):
        return "items with quantities"
    if all(width % 2 == 0 for width in widths) and len(widths) > 1:
        items, quantities = ([*map(_is_numeric, cells[start::2])] for start in (0, 1))
        if all(quantities) and (not any(items) or (len(rows) >= 20 and len(widths) > 2)):
            return "pairs of an item and a quantity"
    return None


def _is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell.strip()))


def has_number_column(rows: Rows) -> bool:
    """Whether a column after the first holds numbers, below or beside text: a table's mark."""
    rows = [row for row in rows if filled(row)]
    cells = [cell for row in rows for cell in filled(row[1:])]
    if all(map(_is_numeric, cells)) and all(_is_numeric(row[0]) for row in rows):
        return False
    for place in range(1, max(map(len, rows), default=0)):
        column = filled([row[place] for row in rows if len(row) > place])
        numbers = sum(map(_is_numeric, column))
        if 2 * len(column) > len(rows) and numbers >= max(
            1, min(0.8 * len(column), len(column) - 2)
        ):
            return True
    return False


def are_baskets(rows: Rows, is_spaced: bool) -> bool:
    """Whether each row is plainly a list of items, and the whole no table of lines."""
    rows = [row for row in rows if filled(row)]
    has_header = bool(rows) and has_slot_header(rows)
    # Names such as Order, Product could as well head a table, unless the rows are wider.
    is_named = has_header and not filled(rows[0])[-1][-1].isdigit()
    if is_named and max(len(filled(row)) for row in rows) <= len(filled(rows[0])):
        return False
    rows = rows[has_header:]
    if not rows or has_number_column(rows) or max(len(filled(row)) for row in rows) < 2:
        return False
    if sum(row[0].lstrip().startswith(("[", "{", "(")) for row in rows) > len(rows) / 2:
        return False
    if has_header:
        return True
    recurs = _first_recurs(rows)
    if not recurs and sum(is_role_like(cell) for cell in rows[0]) > 1:
        return False
    if is_spaced:
        return True
    # Padding hides that rows are ragged, and it takes many rows to tell it from blank columns.
    is_padded = len(rows) >= 4 * _ENOUGH_ROWS and all(
        all(map(str.strip, row[: len(filled(row))])) for row in rows
    )
    widths = [len(filled(row)) if is_padded else len(row) for row in rows]
    # Narrow rows at the top may be titles, and one at the end a footer.
    body = widths[widths.index(max(widths)) : -1]
    places = Counter(cell for cell, _ in {(c.strip(), n) for r in rows for n, c in enumerate(r)})
    wanders = any(cell and count > 1 for cell, count in places.items())
    # A header's names do not come again, and most rows are as wide as it is.
    if not recurs and len(rows) > _ENOUGH_ROWS and 2 * widths.count(widths[0]) > len(rows):
        return False
    is_ragged = len(set(body)) > 1 or len(set(widths)) > 2 or (recurs and len(set(widths)) > 1)
    return is_ragged and (wanders or recurs)


def remark_on_rows(plural: str, first: Sequence[str]) -> str:
    shown = ", ".join(repr(item[:30]) for item in first[:6]) + (", …" if len(first) > 6 else "")
    return f"read as {plural} of plain items; the first is {shown}"


def _first_recurs(rows: Rows) -> bool:
    return not set(filled(rows[0])).isdisjoint(chain.from_iterable(map(filled, rows[1:])))


def has_slot_header(rows: Rows) -> bool:
    """Whether baskets come below a header, such as `id, Item 1, Item 2` or `TID, Items`."""
    cells = filled(row := rows[0])
    if _first_recurs([[cell for cell in cells if not cell.isdigit()], *rows[1:]]):
        return False
    if cells and all(map(is_role_like, cells)):
        return True
    slots = [_NUMBERED.fullmatch(cell) for cell in cells[-max(2, len(cells) - 2) :]]
    if len(cells) < 2 or not all(slots):
        return False
    prefixes, numbers = {m[1].lower() for m in slots if m}, [int(m[2]) for m in slots if m]
    is_counted = len(prefixes) == 1 and numbers[0] <= 3 and _counts_up(numbers)
    # Items may be called 1, 2, 3 or I1, I2, I3 too.
    is_long = len(cells) >= 2 * _ENOUGH_ROWS and len(cells) >= len(row) - 1
    below = [*chain.from_iterable(map(filled, rows[1:]))]
    is_above_text = prefixes == {""} and 2 * sum(map(_is_numeric, below)) < len(below)
    return is_counted and (
        is_long or is_above_text or bool(re.match("item|prod|unnamed|col", prefixes.pop()))
    )


def _counts_up(numbers: Sequence[int]) -> bool:
    return all(after == before + 1 for before, after in pairwise(numbers))


def first_column_of_rows(rows: Rows) -> str | None:
    """What the first cells are if they are no items: "ids", or "sizes" of the baskets."""
    rows = [row for row in rows if filled(row)]
    firsts = [_NUMBERED.fullmatch(row[0].strip()) for row in rows]
    if len(rows) < 2 or not all(firsts) or len(prefixes := {m[1] for m in firsts if m}) > 1:
        return None
    numbers, others = [int(m[2]) for m in firsts if m], [filled(row[1:]) for row in rows]
    cells = [*chain.from_iterable(others)]
    alike = sum(1 for m in map(_NUMBERED.fullmatch, cells) if m and m[1] in prefixes)
    stands_out = 2 * alike < len(cells)
    if stands_out or len(rows) >= _ENOUGH_ROWS:
        if numbers == [*map(len, others)] and prefixes == {""}:
            return "sizes"
        if _counts_up(numbers) or (stands_out and len(set(numbers)) == len(numbers)):
            return "ids"
    return None


def is_index(header: str, cells: Sequence[str]) -> bool:
    """Whether the first column of a matrix names the baskets."""
    is_distinct = len(set(cells)) == len(cells)
    if re.fullmatch("|unnamed: 0|index", fold(header)):
        return True
    if is_role_like(header, "basket"):  # Yet a basket or a ticket can be bought.
        return is_distinct or not are_flags(cells)
    if not is_distinct or {*map(str.lower, cells)} <= _FLAGS | _TICKS:
        return False
    if 2 * sum(map(_is_numeric, cells)) < len(cells) or len(cells) >= 4 * _ENOUGH_ROWS:
        return True
    return len(cells) > 2 and all(map(str.isdecimal, cells)) and _counts_up([*map(int, cells)])


def are_flags(cells: Sequence[str]) -> bool:
    return all(cell.strip().lower() in _FLAGS for cell in set(cells))
