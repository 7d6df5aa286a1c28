"""A few patterns as Python values, for the terminal, the report and charts."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from utilmine.data.money import Amounts, shown_money
from utilmine.data.notation import ITEM_JOINER, quoted
from utilmine.data.patterns import ITEM_BITS, SAME_PART
from utilmine.results.table import Column, Labels, Lists, PatternTable
from utilmine.runtime.jit import Ints

_IDS_SHOWN = 5
_PERCENTAGES = ("share", "rate", "confidence", "later_confidence", "utility_confidence")
_ESTIMATED_MONEY = ("average_utility", "extra", "extra_per_basket")


class Cell(NamedTuple):
    text: str
    value: float


class Item(NamedTuple):
    """`joiner` goes before it, and `part` is its share of the pattern's utility, if known."""

    joiner: str
    name: str
    part: Cell | None


class Row(NamedTuple):
    items: list[Item]
    numbers: dict[str, Cell]
    remarks: list[str]

    def pieces(self, most: int, with_parts: bool = False) -> list[str]:
        """The pattern's text, cut where a line may break."""
        pieces = [
            joiner + name + (f" ({part.text})" if part and with_parts else "")
            for joiner, name, part in self.items[:most]
        ]
        hidden = len(self.items) - len(pieces)
        return [*pieces, f" … and {hidden:,} more"] if hidden else pieces

    def text(self, most: int) -> str:
        return "".join(self.pieces(most))


def view(table: PatternTable, known_parts: Mapping[bytes, Ints] | None = None) -> list[Row]:
    """Items have their parts if the table holds them, or `known_parts` does under their tokens."""
    columns, scale = table.columns(), table.data.scale
    cells = {name: _cells(name, columns[name], scale) for name in table.shown if name in columns}
    lists = {name: column for name, column in columns.items() if isinstance(column, Lists)}
    own_parts, rows = lists.pop("item_utilities", None), []
    for row in range(len(table)):
        tokens = table.patterns.tokens_of(row)
        parts = _run(own_parts, row) if own_parts else (known_parts or {}).get(tokens.tobytes())
        numbers = {name: column[row] for name, column in cells.items()}
        remarks = [
            _remark(name, ids, row)
            for name, ids in lists.items()
            if isinstance(ids.elements, Labels)
        ]
        rows.append(Row(_items(tokens.tolist(), parts, table), numbers, remarks))
    return rows


def _cells(name: str, column: Column, scale: int) -> list[Cell]:
    if isinstance(column, Amounts):
        return list(map(Cell, shown_money(column), column.quotients(1).tolist()))
    if isinstance(column, Labels):
        return [Cell(quoted([column.names[code]])[0], code) for code in column.codes.tolist()]
    assert isinstance(column, np.ndarray)

    def spell(value: float) -> str:
        if column.dtype.kind != "f":
            return str(value) if column.dtype == bool else f"{value:,}"
        if np.isnan(value):
            return "-"
        if name in _PERCENTAGES or name.startswith("rate_"):
            return f"{value:.2%}" if name == "share" or 0 < value < 0.01 else f"{value:.1%}"
        if name in _ESTIMATED_MONEY:
            return f"{value:,.{2 if abs(value) >= 1 else max(scale, 2)}f}"
        return f"{value:,.0f}" if 100 <= value < 10**6 else f"{value:.3g}"

    return [Cell(spell(value), float(value)) for value in column.tolist()]


def _items(tokens: list[int], parts: Ints | None, table: PatternTable) -> list[Item]:
    names = quoted([table.data.catalog.label(token & ITEM_BITS) for token in tokens])
    joiners = [(token < SAME_PART and table.kind.joiner) or ITEM_JOINER for token in tokens]
    cells: Any = [None] * len(tokens)
    if parts is not None:
        cells = _cells("", Amounts(parts, table.data.scale), table.data.scale)
    return list(map(Item, ["", *joiners[1:]], names, cells))


def _run(lists: Lists, row: int) -> Ints:
    return lists.elements[0][lists.offsets[row] : lists.offsets[row + 1]]


def _remark(name: str, ids: Lists, row: int) -> str:
    assert isinstance(ids.elements, Labels)
    codes, names = _run(ids, row), ids.elements.names
    first = codes[:_IDS_SHOWN].tolist()
    shown = quoted([str(code + 1) if names is None else names[code] for code in first])
    more = f" … and {len(codes) - len(shown):,} more" if len(codes) > len(shown) else ""
    return f"{name}: {', '.join(shown) or 'none'}{more}"
