"""Excel sheets, read as text, so that a column may mix numeric and other codes."""

import contextlib
import io
import zipfile
from collections.abc import Sequence
from typing import Any

import polars as pl

from utilmine.errors import InputError, UsageError
from utilmine.reading.frames import Part, open_lazy
from utilmine.reading.headers import header_score
from utilmine.reading.roles import ColumnRequest, fold
from utilmine.reading.sources import Workbook, check_held

_ROWS_SEARCHED = 200
_ERROR_CELL = "#ERROR!"


def open_sheets(workbook: Workbook, request: ColumnRequest, wanted: Sequence[str]) -> list[Part]:
    """The sheets asked for, or else the one that has the columns."""
    import fastexcel

    with contextlib.suppress(zipfile.BadZipFile, NotImplementedError, ValueError):  # An .xls.
        check_held(sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(workbook.content)).filelist))
    try:
        book = fastexcel.read_excel(workbook.content)
        names = [_sheet_name(book.sheet_names, name) for name in wanted] or book.sheet_names
        parts = {name: _open(book, name, workbook, request) for name in names}
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Cannot read {workbook.path} as a workbook: {reason}") from None
    if wanted:
        return list(parts.values())
    scores = {name: header_score(part.headers, request) for name, part in parts.items()}
    best = [name for name in parts if scores[name] == max(scores.values())]
    if len(best) > 1 and scores[best[0]][0]:
        raise UsageError(
            f"Several sheets of {workbook.path} have the columns: {', '.join(map(repr, best))}. "
            "Pick with `sheet`; repeat it to read more than one."
        )
    return [parts[best[0]]]


def _sheet_name(names: list[str], wanted: str) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if found := (by_number | {fold(name): name for name in names}).get(fold(wanted)):
        return found
    raise UsageError(f"There is no sheet {wanted!r}. The sheets are {', '.join(map(repr, names))}.")


def _open(book: Any, name: str, workbook: Workbook, request: ColumnRequest) -> Part:
    sheet = book.load_sheet(name, header_row=None, dtypes="string", skip_rows=0)
    cells, errors = sheet.to_arrow_with_errors() if sheet.width else ({}, None)
    table = pl.DataFrame(cells)
    # An error such as #DIV/0! would otherwise pass for a blank.
    positions = pl.DataFrame(
        [error.offset_position for error in errors.errors] if errors else [],
        ["row", "column"],
        orient="row",
    )
    for (column,), rows in positions.group_by("column"):
        table.replace_column(column, table[:, column].scatter(rows["row"].sort(), _ERROR_CELL))
    first_rows = [[cell or "" for cell in row] for row in table.head(_ROWS_SEARCHED).rows()] or [[]]
    line = max(range(len(first_rows)), key=lambda row: header_score(first_rows[row], request))
    read = open_lazy(table.slice(line + 1).lazy()).read
    return Part(first_rows[line], read, f"sheet {name!r} of {workbook.path}", first_row=line + 2)
