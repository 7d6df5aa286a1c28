"""Separated text, read as text: nothing is inferred, so 00123 and NA survive."""

import csv
import io
from collections.abc import Iterator

import numpy as np
import polars as pl

from utilmine.errors import InputError
from utilmine.reading.headers import Header
from utilmine.reading.sources import CHUNK_ROWS, Text

_QUOTE = ord('"')
# Fields read past the header's last, to catch a row whose columns have shifted.
_SPARE_FIELDS = 3


def read_delimited(text: Text, header: Header, places: list[int]) -> Iterator[pl.DataFrame]:
    """The given columns, in chunks, with a row for every row below the header."""
    start = 0
    for _ in range(header.line):
        start = text.content.index(b"\n", start) + 1
    content = text.content[start:]
    if not _quotes_are_regular(content, header.separator):
        content = _requoted(content, header)
    fields = [str(place) for place in range(len(header.names) + _SPARE_FIELDS)]
    spare = pl.col(fields[len(header.names) :])
    rows = pl.scan_csv(
        content,
        has_header=False,
        separator=header.separator,
        skip_rows=1,
        schema=dict.fromkeys(fields, pl.String),
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
        raise_if_empty=False,
    ).select(*map(str, places), overlong=pl.any_horizontal(spare.str.strip_chars() != ""))
    row = header.line + 2
    for chunk in rows.collect_batches(chunk_size=CHUNK_ROWS):
        if len(overlong := chunk["overlong"].arg_true()):
            raise InputError(
                f"Row {row + overlong[0]:,} has more fields than the header. "
                f"A value that holds {header.separator!r} must be in double quotes."
            )
        row += chunk.height
        yield chunk.drop("overlong")


def _quotes_are_regular(content: bytes, separator: str) -> bool:
    """Whether quotes only ever enclose whole fields, as Polars assumes without checking."""
    if b'"' not in content:
        return True
    characters = np.frombuffer(content, np.uint8)
    quotes = np.flatnonzero(characters == _QUOTE)
    is_edge = np.zeros(256, bool)
    is_edge[list(f'{separator}"\r\n'.encode())] = True
    outside = characters[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])]
    return len(quotes) % 2 == 0 and bool(is_edge[outside].all())


def _requoted(content: bytes, header: Header) -> bytes:
    """Read stray quotes, as in `Pizza 12"`, the way spreadsheets do, and write regular ones."""
    text = content.decode()

    def rewrite(strict: bool) -> tuple[str, int]:
        lines, regular = io.StringIO(text, newline=""), io.StringIO()
        rows = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=strict)
        write = csv.writer(regular, delimiter=header.separator).writerow
        count = 0
        try:
            for count, fields in enumerate(rows, 1):
                # Leniency must not let an open quote swallow the rows below it.
                if not strict and (rows.line_num != count or (fields and "\n" in fields[-1])):
                    return "", count
                write(fields)
        except csv.Error:
            return "", count + 1
        return regular.getvalue(), 0

    regular, bad_row = rewrite(strict=True)
    if bad_row and not (regular := rewrite(strict=False)[0]):
        raise InputError(f"Row {header.line + bad_row:,} has a quote that is not properly closed.")
    return regular.encode()
