"""An Excel workbook: the patterns, and a sheet that says what they are."""

import io
import math
from typing import TYPE_CHECKING, Any, BinaryIO

import polars as pl
import xlsxwriter

from utilmine.data.notation import CUT_MARK, CUT_SHEET
from utilmine.results.document import data_facts, extent, job_notes
from utilmine.results.frames import Tabulator

if TYPE_CHECKING:
    from utilmine.results.patterns import Patterns

# Excel holds ten times as many, but each cell is written from Python.
SHEET_ROWS = 100_000
_CELL_CHARACTERS = 32_767
_PIECE = 16_000  # Excel counts some characters as two.


def write_workbook(file: BinaryIO, result: "Patterns") -> None:
    shown, content = result.table(SHEET_ROWS), io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        long_texts = _write_table(book, Tabulator(shown, "flat")(shown), shown.data.scale)
        about = book.add_worksheet("About")
        about.set_column(0, 0, 120)
        lines = [result.origin.title, extent(result, SHEET_ROWS), " ".join(result.origin.asked)]
        for row, line in enumerate([*lines, *job_notes(result), *data_facts(result)]):
            _write_cell(about, row, 0, line[:_CELL_CHARACTERS])
        sheet = book.add_worksheet(CUT_SHEET) if long_texts else None
        for row, text in enumerate(long_texts):
            pieces = (text[at : at + _PIECE] for at in range(0, len(text), _PIECE))
            for column, piece in enumerate([str(row + 1), *pieces]):
                _write_cell(sheet, row, column, piece)
    file.write(content.getbuffer())


def _write_table(book: Any, table: pl.DataFrame, scale: int) -> list[str]:
    """Return the texts that were cut to fit their cells."""
    long_texts = []
    sheet, bold = book.add_worksheet("Patterns"), book.add_format({"bold": True})
    amount = book.add_format({"num_format": "#,##0" + f".{'0' * scale}" * bool(scale)})
    styles = {"share": book.add_format({"num_format": "0.00%"})}
    for place, column in enumerate(table.iter_columns()):
        style = amount if "utility" in column.name else styles.get(column.name)
        sheet.set_column(place, place, 60 if column.dtype == pl.String else 16, style)
        sheet.write_string(0, place, column.name, bold)
        for row, value in enumerate(column.to_list(), 1):
            if isinstance(value, str) and len(value.encode("utf-16-le")) > 2 * _CELL_CHARACTERS:
                long_texts.append(value)
                value = f"{value[:_PIECE]} [{len(long_texts)}]{CUT_MARK}"
            if value is not None:
                _write_cell(sheet, row, place, value)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, table.height, table.width - 1)
    return long_texts


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    """`write_string` never makes a formula or a link of its text, as `write` would."""
    if isinstance(value, str | bool) or not math.isfinite(value):
        text = str(value)
        if text.startswith("<r>") and text.endswith("</r>"):
            text += " "  # XlsxWriter would take it for its own rich-text markup.
        sheet.write_string(row, column, text)
    else:
        sheet.write_number(row, column, float(value))
