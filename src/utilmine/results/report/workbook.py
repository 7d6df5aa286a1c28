"""An Excel workbook: the patterns, what they show, and what each column means."""

import io
import math
from typing import Any, BinaryIO

import numpy as np
import polars as pl
import xlsxwriter

from utilmine.data.notation import CUT_MARK, CUT_SHEET
from utilmine.options.declaration import with_flags
from utilmine.results.frames import Tabulator, column_names
from utilmine.results.report.document import Document
from utilmine.results.report.presentation import Presentation
from utilmine.results.view import unit_of

# Excel holds ten times as many, but each cell is written from Python.
SHEET_ROWS = 100_000
_CELL_CHARACTERS = 32_767
_NARROWEST, _WIDEST = 12, 70
_PIECE = 16_000  # Excel counts some characters as two.


def write_workbook(file: BinaryIO, document: Presentation, summary: Presentation) -> None:
    """`summary` has the first of the document's rows, from which the findings are drawn."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        long_texts = _write_table(book, document)
        _write_about(book, document, summary)
        _write_meanings(book, document)
        sheet = book.add_worksheet(CUT_SHEET) if long_texts else None
        for row, text in enumerate(long_texts):
            pieces = (text[at : at + _PIECE] for at in range(0, len(text), _PIECE))
            for column, piece in enumerate([str(row + 1), *pieces]):
                _write_cell(sheet, row, column, piece)
    file.write(content.getbuffer())


def _write_table(book: Any, document: Document) -> list[str]:
    """Return the texts that were cut to fit their cells."""
    long_texts, table = [], Tabulator(document.table, "flat")(document.table)
    sheet, bold = book.add_worksheet("Patterns"), book.add_format({"bold": True})
    for place, column in enumerate(table.iter_columns()):
        width, style = len(column.name) + 4, None  # The filter's button needs room too.
        if column.dtype == pl.String:
            width = max([width, *column.str.len_chars().top_k(1)])
        elif column.dtype.is_numeric():
            style = book.add_format({"num_format": _number_format(document, column)})
            width = max(
                [width, *(len(f"{value:,.4f}") for value in column.abs().top_k(1).drop_nulls())]
            )
        sheet.set_column(place, place, min(max(width, _NARROWEST), _WIDEST), style)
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


def _number_format(document: Document, column: pl.Series) -> str:
    """Only the look: a cell keeps every digit."""
    unit, scale = unit_of(column.name, document.columns[column.name]), document.data.scale
    if column.dtype.is_integer():
        return "#,##0"
    if unit == "percent":
        return "0.00%"
    if column.name in ("p_value", "adjusted_p"):
        return "[<0.001]0.0E+00;0.000"
    is_small = np.nanmax(column.abs().cast(pl.Float64).to_numpy(), initial=0) <= 1
    if unit == "money":
        return "#,##0." + "0" * (max(scale, 2) if is_small else 2)
    return "0.000" if is_small else "[>=1000000000]0.0E+00;#,##0.00"


def _write_about(book: Any, document: Presentation, summary: Presentation) -> None:
    sheet, origin = book.add_worksheet("About"), document.origin
    sheet.set_column(0, 0, 120, book.add_format({"text_wrap": True, "valign": "top"}))
    sheet.set_row(0, None, book.add_format({"bold": True}))
    command = " ".join(["utilmine", origin.job, *origin.asked.values()])
    paragraphs = [
        [document.title, document.extent, with_flags(origin.stopped)],
        ["".join(sentence) for sentence in summary.said()],
        [*summary.cautions()],
        [command, *map(with_flags, origin.notes)],
        document.data_facts,
    ]
    lines = [line for each in paragraphs if each for line in (*filter(None, each), "")]
    for row, line in enumerate(lines):
        _write_cell(sheet, row, 0, line[:_PIECE])


def _write_meanings(book: Any, document: Presentation) -> None:
    sheet = book.add_worksheet("Columns")
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    sheet.set_column(0, 1, 26, wrapped)
    sheet.set_column(2, 2, 100, wrapped)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    rows, meanings = [("column", "in short", "meaning")], document.meanings()
    rows += [(name, *meanings[name]) for name in column_names(document.table)]
    for row, texts in enumerate(rows):
        for place, text in enumerate(texts):
            _write_cell(sheet, row, place, text)


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    """`write_string` never makes a formula or a link of its text, as `write` would."""
    if isinstance(value, str | bool) or not math.isfinite(value):
        text = str(value)
        if text.startswith("<r>") and text.endswith("</r>"):
            text += " "  # XlsxWriter would take it for its own rich-text markup.
        sheet.write_string(row, column, text)
    else:
        sheet.write_number(row, column, float(value))
