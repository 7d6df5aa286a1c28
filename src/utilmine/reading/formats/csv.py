"""Separated text, read as text: nothing is inferred, so 00123 and NA survive."""

import csv
import io
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from utilmine.errors import InputError
from utilmine.reading.formats.part import SAMPLE_ROWS, Cells, Grid, Part
from utilmine.reading.layouts import find_separator, numbered_headers, split_rows
from utilmine.reading.request import ColumnRequest
from utilmine.reading.text import Text
from utilmine.runtime.jit import Bytes, Codes, Marks, helper, kernel, unsigned

_CHUNK_BYTES = 1 << 25
_HEADER_LINES = 200
_LONGEST_QUOTE = 1 << 22
_QUOTE, _NEWLINE, _RETURN, _SPACE, _ZERO, _POINT = b'"\n\r 0.'
_FALSE = tuple(b"false")
# Fields read past the header's last, to catch a row whose columns have shifted.
_SPARE_FIELDS = 3


class _OpenQuoteError(Exception):
    """Its argument is the number of sound rows before it in the chunk."""

    def below(self, row: int) -> InputError:
        return InputError(f"Row {row + self.args[0]:,} has a quote that is not properly closed.")


class Header(NamedTuple):
    line: int  # From 0.
    separator: str
    names: list[str]


def open_csv(text: Text, request: ColumnRequest) -> Part:
    lines, skipped = text.first_lines, 0 if request.options.no_header else 1

    def grid() -> Grid:
        separator, top = find_separator(lines) or " ", int(lines[0].startswith("sep="))
        read = partial(_read_cells, text, Header(top, separator, []))
        return Grid(split_rows(lines[top:], separator), read, separator=separator)

    if skipped:
        header = _find_header(lines[:_HEADER_LINES], request)
    else:
        width = max(map(len, split_rows(lines, separator := find_separator(lines) or ",")))
        header = Header(int(lines[0].startswith("sep=")), separator, numbered_headers(width))
    read = partial(_read_columns, text, header, skipped)
    # Where commas separate the fields, they are hardly the decimal mark too.
    return Part(header.names, read, grid, "", header.line + 1 + skipped, header.separator == ",")


def _find_header(lines: list[str], request: ColumnRequest) -> Header:
    """The first row that scores best as a header, under any separator."""
    best, best_score = Header(0, ",", []), (0, 0, 0)
    for number, line in enumerate(lines):
        for separator in ",;\t|":
            if separator in line or separator == "," or line.count('"') % 2:
                names = split_rows(lines[number:], separator, most=1)[0]
                if (score := request.score(names)) > best_score:
                    best, best_score = Header(number, separator, names), score
        if request.is_header(best.names):
            break
    return best


def _read_columns(
    text: Text, header: Header, skipped: int, places: list[int], peek: bool
) -> Iterator[pl.DataFrame]:
    """The given columns, in chunks, with a row for every row but the `skipped` header."""
    row = header.line + 1  # The number of the next row.
    try:
        for number, content in enumerate(_whole_rows(text, header, peek)):
            chunk = _parsed(content, header, places)
            if not number:
                chunk, row = chunk[skipped:], row + skipped
            if not peek and len(overlong := chunk["overlong"].arg_true()):
                raise InputError(
                    f"Row {row + overlong[0]:,} has more fields than the header. "
                    f"A value that holds {header.separator!r} must be in double quotes."
                )
            row += chunk.height
            yield chunk.drop("overlong")
    except _OpenQuoteError as error:
        raise error.below(row) from None


def _read_cells(
    text: Text, header: Header, labels: list[int], drops_zeros: bool
) -> Iterator[Cells]:
    """CSV readers want a width, and spend as long on an empty cell as on an item."""
    row, separator = header.line + 1, ord(header.separator)
    keeps_zeros = np.array([place in labels for place in range(max(labels, default=0) + 1)])
    try:
        for content in _whole_rows(text, header):
            rows, places = (np.empty(len(content) // 2 + 1, np.uint32) for _ in range(2))
            lines = np.empty(len(content), np.uint8)
            source = np.frombuffer(content, np.uint8)
            count, size, height = _list_cells(
                source, separator, drops_zeros, keeps_zeros, lines, rows, places
            )
            values = _parsed(lines[:size].tobytes(), Header(0, "\x1f", ["cell"]), [0])["0"]
            rows, places, columns = rows[:count], places[:count], []
            for label in labels:
                cells = np.flatnonzero(places == label)
                blanks = pl.repeat(None, height, dtype=pl.String, eager=True)
                columns.append(blanks.scatter(rows[cells], values.gather(cells)))
            is_item = ~np.isin(places, labels)
            yield Cells(height, columns, rows[is_item], places[is_item], values.filter(is_item))
            row += height
    except _OpenQuoteError as error:
        raise error.below(row) from None


@kernel
def _list_cells(
    text: Bytes,
    separator: int,
    drops_zeros: bool,
    keeps_zeros: Marks,
    lines: Bytes,
    rows: Codes,
    places: Codes,
) -> tuple[int, int, int]:
    """Copy each filled cell to a line of its own. Return the counts of cells, bytes and rows."""
    count = size = row = place = start = 0
    is_quoted = False
    for at in range(len(text)):
        byte = text[unsigned(at)]
        is_quoted ^= byte == _QUOTE
        if (byte != separator and byte != _NEWLINE) or is_quoted:
            continue
        end = at - (byte == _NEWLINE and at > start and text[unsigned(at - 1)] == _RETURN)
        is_kept = end > start
        if drops_zeros and is_kept and (place >= len(keeps_zeros) or not keeps_zeros[place]):
            first = text[unsigned(start)]
            is_kept = first != _ZERO if end == start + 1 else not _is_zero(text, start, end - start)
        if is_kept:
            for offset in range(unsigned(end - start)):
                lines[unsigned(size) + offset] = text[unsigned(start) + offset]
            size += end - start + 1
            lines[size - 1], rows[count], places[count] = _NEWLINE, row, place
            count += 1
        place += end > start or separator != _SPACE  # A run of spaces is one separator.
        start = at + 1
        if byte == _NEWLINE:
            row, place = row + 1, 0
    return count, size, row


@helper
def _is_zero(text: Bytes, start: int, length: int) -> bool:
    """The usual longer spellings: 0.0 and false."""
    if length == 3:
        return bool(text[start] == text[start + 2] == _ZERO and text[start + 1] == _POINT)
    is_false = length == len(_FALSE)
    for offset in range(len(_FALSE) if is_false else 0):
        is_false &= text[unsigned(start + offset)] | 32 == _FALSE[offset]
    return is_false


def _parsed(content: bytes, header: Header, places: list[int]) -> pl.DataFrame:
    fields = [str(place) for place in range(len(header.names) + _SPARE_FIELDS)]
    spare = pl.col(fields[len(header.names) :])
    rows = pl.scan_csv(
        b"-\n" + content,  # Polars would drop empty rows at the very start.
        has_header=False,
        separator=header.separator,
        schema=dict.fromkeys(fields, pl.String),
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
    ).select(*map(str, places), overlong=pl.any_horizontal(spare.str.strip_chars() != ""))
    return rows.collect(engine="streaming")[1:]


def _whole_rows(text: Text, header: Header, peek: bool = False) -> Iterator[bytes]:
    """Chunks of regularly quoted rows, from the header on. None ends inside a quoted field."""
    if peek:
        lines = text.start.split(b"\n", header.line + SAMPLE_ROWS + 1)[header.line : -1]
        yield _regular_rows(b"\n".join([*lines, b""]), header.separator)[0]
        return
    pending, size = [], 0
    first = next(text.blocks).split(b"\n", header.line)[-1]
    for block in chain([first], text.blocks, [b""]):
        pending.append(block)
        if (size := size + len(block)) >= _CHUNK_BYTES or not block:
            rows, unfinished = _regular_rows(b"".join(pending), header.separator)
            if rows:
                yield rows
            if len(unfinished) > (_LONGEST_QUOTE if block else 0):
                raise _OpenQuoteError(0)
            pending, size = [unfinished], 0


def _regular_rows(content: bytes, separator: str) -> tuple[bytes, bytes]:
    """The finished rows, and a last one that ends inside its quotes.

    Polars assumes without checking that quotes only ever enclose whole fields.
    """
    if b'"' not in content:
        return content, b""
    characters = np.frombuffer(content, np.uint8)
    quotes = np.flatnonzero(characters == _QUOTE)
    is_edge = np.zeros(256, bool)
    is_edge[list(f'{separator}"\r\n'.encode())] = True
    if not is_edge[characters[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])]].all():
        return _requoted(content.decode(), separator)
    end = len(content)
    while (count := quotes.searchsorted(end)) % 2:
        end = content.rfind(b"\n", 0, quotes[count - 1]) + 1
    return content[:end], content[end:]


def _requoted(text: str, separator: str) -> tuple[bytes, bytes]:
    """Read stray quotes, as in `Pizza 12"`, the way spreadsheets do, and write regular ones."""
    lines, bad_rows = io.StringIO(text, newline="").readlines(), []
    for strict in (True, False):
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        write = csv.writer(regular := io.StringIO(), delimiter=separator).writerow
        count = finished_lines = 0
        try:
            for fields in rows:
                # Leniency must not let an open quote swallow the rows below it.
                if not strict and (rows.line_num > count + 1 or (fields and "\n" in fields[-1])):
                    raise csv.Error
                write(fields)
                count, finished_lines = count + 1, rows.line_num
        except csv.Error as error:
            if "end of data" not in str(error):
                bad_rows.append(count)
                continue
        return regular.getvalue().encode(), "".join(lines[finished_lines:]).encode()
    raise _OpenQuoteError(bad_rows[0])
