"""Aligned text tables. Names are only ever text here: no markup, no control characters."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, chop_cells

from utilmine.data.notation import printable
from utilmine.results.view import Row

_ITEMS_SHOWN = 12
_HEADERS = {"average_utility": "average"}
_NARROWEST_TEXT = 24
_LINE_BREAK = "\n"


def pattern_table(rows: list[Row], total: int, width: int) -> str:
    if not rows:
        return "No patterns qualify."
    columns = {
        printable(_HEADERS.get(name, name)): [row.cells[name].text for row in rows]
        for name in rows[0].cells
    }
    texts = [
        [*row.pieces(_ITEMS_SHOWN), *(_LINE_BREAK + each for each in row.remarks())] for row in rows
    ]
    table = aligned(columns, "pattern", texts, width)
    if len(rows) < total:
        return f"{table}\nThese are {len(rows):,} of {total:,}. An output file gets all."
    is_cut = any(row.length > _ITEMS_SHOWN for row in rows)
    return f"{table}\nAn output file gets every item." if is_cut else table


def aligned(
    numbers: dict[str, list[str]], title: str, texts: Sequence[list[str]], width: int
) -> str:
    """Right-aligned columns, then a column of text that wraps between its pieces."""
    widths = [max(map(cell_len, [header, *cells])) for header, cells in numbers.items()]
    indent = sum(widths) + 2 * len(widths)
    room = max(width - indent, _NARROWEST_TEXT)
    lines = []
    rows = zip(*([header, *cells] for header, cells in numbers.items()), strict=True)
    for cells, pieces in zip(rows, [[title], *texts], strict=True):
        left = "".join(f"{cell:>{size}}  " for cell, size in zip(cells, widths, strict=True))
        lines.append(left + f"\n{' ' * indent}".join(_wrapped(pieces, room)))
    return "\n".join(lines)


def _wrapped(pieces: list[str], room: int) -> list[str]:
    lines = [pieces[0]]
    for piece in pieces[1:]:
        if piece.startswith(_LINE_BREAK) or cell_len(lines[-1] + piece) > room:
            lines.append(piece.removeprefix(_LINE_BREAK))
        else:
            lines[-1] += piece
    parts = [part for line in lines for part in textwrap.wrap(line, room) or [line]]
    return [cut for part in parts for cut in chop_cells(part, room)]  # For wide characters.
