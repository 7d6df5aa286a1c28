"""An Excel workbook: the patterns, and a sheet that says what they are."""

import io
import math
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter

from utilmine.results.document import Document
from utilmine.results.frames import Tabulator

# Excel holds ten times as many, but each cell is written from Python.
SHEET_ROWS = 100_000
_CELL_CHARACTERS = 32_767
_CUT = " … (cut to fit a cell)"


def write_workbook(file: BinaryIO, document: Document) -> None:
    shown, extent = document.best_part(SHEET_ROWS)
    table = Tabulator(document.legend, "flat")(shown)
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        _write_table(book, table, document.legend.data.scale)
        about = book.add_worksheet("About")
        about.set_column(0, 0, 120)
        lines = [
            document.title,
            extent,
            " ".join(document.asked),
            *document.notes,
            *document.data_facts,
        ]
        for row, line in enumerate(lines):
            _write_cell(about, row, 0, line)
    file.write(content.getbuffer())


def _write_table(book: Any, table: pl.DataFrame, scale: int) -> None:
    sheet, bold = book.add_worksheet("Patterns"), book.add_format({"bold": True})
    amount = book.add_format({"num_format": "#,##0" + f".{'0' * scale}" * bool(scale)})
    styles = {"share": book.add_format({"num_format": "0.00%"})}
    for place, column in enumerate(table.iter_columns()):
        style = amount if "utility" in column.name else styles.get(column.name)
        sheet.set_column(place, place, 60 if column.dtype == pl.String else 16, style)
        sheet.write_string(0, place, column.name, bold)
        for row, value in enumerate(column.to_list(), 1):
            _write_cell(sheet, row, place, value)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, table.height, table.width - 1)


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    """`write_string` never makes a formula or a link of its text, as `write` would."""
    if isinstance(value, str | bool) or not math.isfinite(value):
        text = str(value)
        if len(text) > _CELL_CHARACTERS:
            text = text[: _CELL_CHARACTERS - len(_CUT)] + _CUT
        if text.startswith("<r>") and text.endswith("</r>"):
            text += " "  # XlsxWriter would take it for its own rich-text markup.
        sheet.write_string(row, column, text)
    else:
        sheet.write_number(row, column, float(value))
