"""Aligned text tables. Names are only ever text here: no markup, no control characters."""

from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len, chop_cells

from utilmine.data.money import as_decimal
from utilmine.data.patterns import SAME_STEP, PatternArrays
from utilmine.results.legend import Legend
from utilmine.results.notation import ITEM_JOINER, STEP_JOINER, printable, quoted

_ITEMS_SHOWN = 12
_FILE_ONLY = ("p_value", "log_p")
_NARROWEST_TEXT = 24


def pattern_table(
    patterns: PatternArrays, legend: Legend, average: bool, rows: int, width: int
) -> str:
    if not patterns.size:
        return "No patterns qualify."
    shown = patterns.between(0, min(rows, patterns.size))
    utilities, lengths = shown.utilities.tolist(), shown.lengths.tolist()
    columns = {"utility": [money(utility, legend.scale) for utility in utilities]}
    if average:
        averages = shown.utilities / shown.lengths / 10**legend.scale
        columns["average"] = [f"{value:,.{max(legend.scale, 2)}f}" for value in averages]
    columns["share"] = [f"{utility / (legend.positive_total or 1):.2%}" for utility in utilities]
    columns["support"] = [f"{support:,}" for support in shown.supports]
    for name, extra in legend.extra_columns(shown).items():
        if isinstance(extra, np.ndarray) and name not in _FILE_ONLY:
            style = {"f": ".3g", "i": ","}.get(extra.dtype.kind, "")
            columns[printable(name)] = [format(value, style) for value in extra.tolist()]
    pieces = [_pieces(shown.between(row, row + 1), legend) for row in range(shown.size)]
    table = aligned(columns, "pattern", pieces, width)
    if shown.size < patterns.size:
        return f"{table}\nThese are {shown.size:,} of {patterns.size:,}. An output file gets all."
    return table + ("\nAn output file gets every item." if max(lengths) > _ITEMS_SHOWN else "")


def money(units: int, scale: int) -> str:
    return f"{as_decimal(units, scale):,f}"


def _pieces(pattern: PatternArrays, legend: Legend) -> list[str]:
    """A pattern's text, cut where a line may break."""
    tokens = pattern.tokens[:_ITEMS_SHOWN].tolist()
    names = quoted([legend.catalog.names[token & (SAME_STEP - 1)] for token in tokens])
    joiners = [STEP_JOINER if legend.has_steps and t < SAME_STEP else ITEM_JOINER for t in tokens]
    pieces = [names[0], *map(str.__add__, joiners[1:], names[1:])]
    hidden = len(pattern.tokens) - len(tokens)
    return [*pieces, f" … and {hidden:,} more"] if hidden else pieces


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
        if cell_len(lines[-1] + piece) <= room:
            lines[-1] += piece
        else:
            lines.append(piece)
    return [part for line in lines for part in chop_cells(line, room)]
