"""One offline page: findings, the pictures that suit the job, a table, and what it all means."""

from typing import TYPE_CHECKING, Any, BinaryIO

import jinja2
import numpy as np

from utilmine.data.notation import printable
from utilmine.data.patterns import ITEM_BITS, SAME_PART
from utilmine.results.document import SUMMARY_ROWS, Document
from utilmine.results.figures import figures
from utilmine.results.findings import Strong, cautions, findings
from utilmine.results.glossary import meanings, notation
from utilmine.results.view import Cell

if TYPE_CHECKING:
    from utilmine.results.patterns import Patterns

TABLE_ROWS = SUMMARY_ROWS
LISTED_SOURCES = 200_000  # Baskets and customers, in all the rows together.
_FIGURE_ROWS = 12
_NOTEBOOK_ROWS = 20


def _without_exponent(cell: Cell, column: str) -> str:
    """A page's reader needs only the size of an extreme figure. Sorting uses its value."""
    if column == "adjusted_p" and cell.value < 0.001:
        return "< 0.001"
    return "over a million" if column == "lift" and cell.value >= 10**6 else cell.text


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("utilmine.results"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.tests["strong"] = lambda text: isinstance(text, Strong)
_TEMPLATES.globals["slice"] = slice
_TEMPLATES.filters |= {"printable": printable, "plain": _without_exponent}
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def write_report(file: BinaryIO, result: "Patterns") -> None:
    document = Document(result, TABLE_ROWS)
    page = _TEMPLATES.get_template("report.html").render(
        _shared(document),
        cautions=cautions(document),
        notation=notation(document),
        figures=figures(document, _FIGURE_ROWS) if document.rows else [],
        most_sources=LISTED_SOURCES // max(1, sum(len(row.sources) for row in document.rows)),
        search=_search_data(document),
    )
    file.write(page.encode())


def notebook_table(result: "Patterns") -> str:
    document = Document(result, SUMMARY_ROWS)
    return _TEMPLATES.get_template("notebook.html").render(
        _shared(document), rows=document.rows[:_NOTEBOOK_ROWS], total=len(result)
    )


def _shared(document: Document) -> dict[str, Any]:
    return {
        "document": document,
        "findings": findings(document),
        "meanings": meanings(document),
        "shown": _shown_columns(document),
    }


def _shown_columns(document: Document) -> list[str]:
    """A terminal's columns, and a few for which it has no room."""
    names = [*document.table.shown]
    if comparison := document.origin.comparison:
        names[2:2] = [f"support_{group}" for group in comparison.names]
        names.remove("support")  # Baskets, beside customers, would only confuse.
    if document.job == "bundles":
        names.insert(names.index("expected") + 1, "customers")
    names.append("later_confidence")
    return [name for name in dict.fromkeys(names) if name in document.columns]


def _search_data(document: Document) -> dict[str, Any]:
    """Every item of every row, with each name given once. One that starts a part is inverted."""
    patterns, catalog, joiner = (
        document.table.patterns,
        document.data.catalog,
        document.table.kind.joiner,
    )
    codes, numbers = np.unique(patterns.tokens & ITEM_BITS, return_inverse=True)
    if joiner:
        numbers = np.where(patterns.tokens < SAME_PART, ~numbers, numbers)
    return {
        "names": [printable(catalog.label(code)) for code in codes.tolist()],
        "ids": [catalog.ids[code] for code in codes.tolist()],
        "rows": [row.tolist() for row in np.split(numbers, patterns.offsets[1:])[:-1]],
        "joiner": joiner,
    }
