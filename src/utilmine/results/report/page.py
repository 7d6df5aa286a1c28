"""One offline page: findings, the pictures that suit the job, a table, and what it all means."""

from typing import Any, BinaryIO

import jinja2
import numpy as np

from utilmine.data.notation import printable
from utilmine.data.patterns import ITEM_BITS, SAME_PART
from utilmine.options.declaration import with_flags
from utilmine.results.frames import column_names
from utilmine.results.report.document import Strong
from utilmine.results.report.presentation import Presentation
from utilmine.results.view import Cell

LISTED_SOURCES = 200_000  # Baskets and customers, in all the rows together.
_FIGURE_ROWS = 12
_NOTEBOOK_ROWS = 20


def _without_exponent(cell: Cell, column: str) -> str:
    """A page's reader needs only the size of an extreme figure. Sorting uses its value."""
    if column == "adjusted_p" and cell.value < 0.001:
        return "< 0.001"
    return "over a million" if column == "lift" and cell.value >= 10**6 else cell.text


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("utilmine.results.report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.tests["strong"] = lambda text: isinstance(text, Strong)
_TEMPLATES.globals["slice"] = slice
_TEMPLATES.filters |= {"printable": printable, "plain": _without_exponent, "flags": with_flags}
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def write_page(file: BinaryIO, document: Presentation) -> None:
    page = _TEMPLATES.get_template("report.html").render(
        _shared(document),
        notation=document.notation,
        figures=[*document.figures(document.rows[:_FIGURE_ROWS])] if document.rows else [],
        most_sources=LISTED_SOURCES // max(1, sum(len(row.sources) for row in document.rows)),
        search=_search_data(document),
    )
    file.write(page.encode())


def notebook_table(document: Presentation) -> str:
    template = _TEMPLATES.get_template("notebook.html")
    return template.render(_shared(document), rows=document.rows[:_NOTEBOOK_ROWS])


def _shared(document: Presentation) -> dict[str, Any]:
    meanings = document.meanings()
    return {
        "document": document,
        "meanings": {name: meanings[name] for name in column_names(document.table)},
        "shown": document.page_columns(),
    }


def _search_data(document: Presentation) -> dict[str, Any]:
    """Each row as numbers into one list of names. An item that starts a step or side is `~n`."""
    patterns, catalog = document.table.patterns, document.data.catalog
    joiner = document.table.kind.joiner
    codes, numbers = np.unique(patterns.tokens & ITEM_BITS, return_inverse=True)
    if joiner:
        numbers = np.where(patterns.tokens < SAME_PART, ~numbers, numbers)
    return {
        "names": [printable(catalog.label(code)) for code in codes.tolist()],
        "ids": [catalog.ids[code] for code in codes.tolist()],
        "rows": [row.tolist() for row in np.split(numbers, patterns.offsets[1:])[:-1]],
        "joiner": joiner,
    }
