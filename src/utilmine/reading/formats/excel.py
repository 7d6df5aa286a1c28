"""Excel sheets, read as text, so that a column may mix numeric and other codes."""

import contextlib
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from utilmine import limits
from utilmine.errors import InputError
from utilmine.reading.formats.cells import mixed
from utilmine.reading.formats.part import Grid, Part, in_chunks, read_cells, rows_as_text
from utilmine.reading.layouts import numbered_headers
from utilmine.reading.request import NUMBER_ROLES, ColumnRequest, fold
from utilmine.reading.sources import Workbook
from utilmine.reading.words import roles_of

_ERROR_CELL = "#ERROR!"
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_FAR_CELL = re.compile(rb'c r="(?:[A-Z]{3}|[C-Z][A-Z])\d')  # Past the 78th column.
# The library fails on the errors that Excel has added since 2018, such as #SPILL! and #CALC!.
_NEW_ERROR = re.compile(rb"v>#(?!DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)[A-Z_]+[!?]?</")


def sheet_openers(workbook: Workbook, request: ColumnRequest) -> dict[str, Callable[[], Part]]:
    import fastexcel

    content = workbook.content
    with _explained(workbook):
        book = fastexcel.read_excel(
            _safe(content.read_bytes() if isinstance(content, Path) else content)
        )
    return {name: partial(_open, book, name, workbook, request) for name in book.sheet_names}


@contextlib.contextmanager
def _explained(workbook: Workbook) -> Iterator[None]:
    import fastexcel

    try:
        yield
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Cannot read {workbook.path} as a workbook: {reason}") from None


def _safe(content: bytes) -> bytes:
    """The workbook, without what the library cannot take."""
    if not zipfile.is_zipfile(file := io.BytesIO(content)):
        return content
    archive, mended = zipfile.ZipFile(file), {}
    for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
        _check_extent(sheet := archive.read(name))
        if b"v>#" in sheet and _NEW_ERROR.search(sheet):
            mended[name] = _NEW_ERROR.sub(b"v>#VALUE!</", sheet)
    if mended:
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for name in archive.namelist():
                copy.writestr(name, mended.get(name) or archive.read(name))
    return file.getvalue()


def _check_extent(sheet: bytes) -> None:
    """The library allots the whole rectangle around a sheet's values, and aborts if it cannot."""
    if _FAR_CELL.search(sheet):
        column, row = b"A", 1
        for cell in _FILLED_CELL.finditer(sheet):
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
    first_rows, options = rows_as_text(table.get_columns()) or [[]], request.options
    line = max(range(len(first_rows)), key=lambda row: request.score(first_rows[row]))
    top = 0 if options.no_header else line + 1
    headers = first_rows[line] if top else numbered_headers(table.width)
    named = request.names_of(*NUMBER_ROLES)
    are_values = [
        fold(each) in named or roles_of(each).keys() & {*NUMBER_ROLES} for each in headers
    ]

    def read(places: list[int], peek: bool, top: int = top) -> Iterator[pl.DataFrame]:
        columns = {place: table[top:, place] for place in places}
        values = {place: cells for place, cells in columns.items() if are_values[place]}
        if not peek and _needs_types([*values.values()], options.decimal):
            columns |= _with_types(values, load, top)
        return in_chunks(columns.values(), places)

    grid = Grid(first_rows, partial(read_cells, partial(read, top=0), table.width))
    return Part(headers, read, lambda: grid, f"sheet {name!r} of {workbook.path}", top + 1)


def _as_text(sheet: Any) -> pl.DataFrame:
    cells, errors = sheet.to_arrow_with_errors() if sheet.width else ({}, None)
    # A time of day comes with day 0 of the workbook's calendar, of which Excel has two.
    clocks = pl.all().str.strip_prefix("1899-12-31 ").str.strip_prefix("1904-01-01 ")
    table = pl.DataFrame(cells).select(clocks)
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
