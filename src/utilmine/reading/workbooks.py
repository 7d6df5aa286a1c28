"""Excel sheets, read as text, so that a column may mix numeric and other codes."""

import contextlib
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import polars as pl

from utilmine import limits
from utilmine.errors import InputError
from utilmine.reading.cells import mixed
from utilmine.reading.frames import HEAD_ROWS, Grid, Part, in_chunks, read_cells, rows_as_text
from utilmine.reading.layouts import numbered_headers
from utilmine.reading.roles import NUMBER_ROLES, ColumnRequest, fold
from utilmine.reading.sources import Workbook

_ERROR_CELL = "#ERROR!"
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_FAR_CELL = re.compile(rb'c r="(?:[A-Z]{3}|[C-Z][A-Z])\d')  # Past the 78th column.


def sheet_openers(workbook: Workbook, request: ColumnRequest) -> dict[str, Callable[[], Part]]:
    import fastexcel

    _check_extents(workbook)
    with _explained(workbook):
        book = fastexcel.read_excel(workbook.content)
    return {name: partial(_open, book, name, workbook, request) for name in book.sheet_names}


@contextlib.contextmanager
def _explained(workbook: Workbook) -> Iterator[None]:
    import fastexcel

    try:
        yield
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Cannot read {workbook.path} as a workbook: {reason}") from None


def _check_extents(workbook: Workbook) -> None:
    """The library allots the whole rectangle around a sheet's values, and aborts if it cannot."""
    if not zipfile.is_zipfile(file := io.BytesIO(workbook.content)):
        return
    archive = zipfile.ZipFile(file)
    for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
        if _FAR_CELL.search(content := archive.read(name)):
            column, row = b"A", 1
            for cell in _FILLED_CELL.finditer(content):
                column, row = max(column, cell[1], key=_column_number), max(row, int(cell[2]))
            what = f"A sheet reaches {column.decode()}{row}, and so spans over {{}} cells"
            advice = "Delete the stray cells far from the table, or save it as CSV."
            limits.check(_column_number(column) * row, limits.SHEET_CELLS, what, advice)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _open(book: Any, name: str, workbook: Workbook, request: ColumnRequest) -> Part:
    load = partial(book.load_sheet, name, header_row=None, skip_rows=0)
    with _explained(workbook):
        table = _as_text(load(dtypes="string"))
    first_rows = rows_as_text(table.head(HEAD_ROWS)) or [[]]
    line = max(range(len(first_rows)), key=lambda row: request.score(first_rows[row]))
    top, headers = (0, numbered_headers(table.width)) if request.no_header else (line + 1, None)
    headers = headers or first_rows[line]
    value_headers = request.names_of(*NUMBER_ROLES)

    def read(places: list[int]) -> Iterator[pl.DataFrame]:
        columns = {place: table[top:, place] for place in places}
        values = {n: cells for n, cells in columns.items() if fold(headers[n]) in value_headers}
        if _needs_types([*values.values()], request.decimal):
            columns |= _with_types(values, load, top)
        return in_chunks(columns.values(), places)

    def read_grid(places: list[int]) -> Iterator[pl.DataFrame]:
        return in_chunks((table[:, place] for place in places), places)

    grid = Grid(first_rows, partial(read_cells, read_grid, table.width))
    name = f"sheet {name!r} of {workbook.path}"
    return Part(headers, read, lambda: table[top : top + HEAD_ROWS], lambda: grid, name, top + 1)


def _as_text(sheet: Any) -> pl.DataFrame:
    cells, errors = sheet.to_arrow_with_errors() if sheet.width else ({}, None)
    # A time of day comes with the day before Excel's first.
    table = pl.DataFrame(cells).select(pl.all().str.strip_prefix("1899-12-31 "))
    # An error such as #DIV/0! would otherwise pass for a blank.
    positions = pl.DataFrame(
        [error.offset_position for error in errors.errors] if errors else [],
        ["row", "column"],
        orient="row",
    )
    for (column,), rows in positions.group_by("column"):
        table.replace_column(column, table[:, column].scatter(rows["row"].sort(), _ERROR_CELL))
    return table


def _needs_types(values: list[pl.Series], decimal: str | None) -> bool:
    """Types cost two more passes. As text, a number has a point and at most nine decimals."""

    def has(pattern: str) -> bool:
        return any(cells.str.contains(pattern).any() for cells in values)

    return decimal == "," or has(r",|\.\d{7}") or (has(r"^-?0$|\.0{3}") and has(r"^-?\d{5}"))


def _with_types(values: dict[int, pl.Series], load: Any, top: int) -> dict[int, pl.Series]:
    """Only a numeric cell can be loaded as a boolean; text such as 1.125 loads as a float too."""
    floats, booleans = (load(dtypes=kind).to_polars()[top:] for kind in ("float", "boolean"))
    typed = {}
    for place, text in values.items():
        is_number = booleans[:, place].is_not_null()
        typed[place] = mixed(floats[:, place].cast(pl.String).zip_with(is_number, text), is_number)
    return typed
