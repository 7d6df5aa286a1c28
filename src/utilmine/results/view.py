"""A few patterns as Python values, for the terminal, the report and charts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from utilmine.data.money import Amounts, shown_money
from utilmine.data.notation import ITEM_JOINER, STEP_JOINER, printable, quoted
from utilmine.data.patterns import ITEM_BITS, SAME_PART
from utilmine.results.table import Column, Labels, Lists, PatternTable
from utilmine.runtime.jit import Codes, Floats, Ints

_IDS_SHOWN = 5
_GAPS_SHOWN = 3


class Cell(NamedTuple):
    text: str
    value: float


class Item(NamedTuple):
    """`joiner` goes before it, and `part` is its share of the pattern's utility, if known."""

    joiner: str
    name: str
    part: Cell | None


class Sources(NamedTuple):
    """The baskets or customers behind a pattern, and what it earned from each: the most first."""

    ids: Labels
    amounts: Amounts

    @property
    def size(self) -> int:
        return len(self.ids.codes)

    def first(self, count: int) -> list[tuple[str, Cell]]:
        names, codes = self.ids.names, self.ids.codes[:count].tolist()
        ids = [str(code + 1) if names is None else names[code] for code in codes]
        amounts = self.amounts._replace(units=self.amounts.units[:count])
        return list(zip(ids, money_cells(amounts), strict=True))


@dataclass(frozen=True)
class Row:
    """Items are spelled only when asked for, since a pattern may have thousands."""

    table: PatternTable
    place: int
    parts: Ints | None  # Each item's part of the utility.
    cells: dict[str, Cell]
    sources: dict[str, Sources]

    def __getitem__(self, column: str) -> Cell:
        return self.cells[column]

    @property
    def tokens(self) -> Codes:
        return self.table.patterns.tokens_of(self.place)

    @property
    def length(self) -> int:
        return len(self.tokens)

    def items(self, places: slice | Ints) -> list[Item]:
        tokens, data, kind = self.tokens[places].tolist(), self.table.data, self.table.kind
        names = [data.catalog.label(token & ITEM_BITS) for token in tokens]
        joiners = [(token < SAME_PART and kind.joiner) or ITEM_JOINER for token in tokens]
        parts: Any = [None] * len(tokens)
        if self.parts is not None:
            parts = money_cells(Amounts(self.parts[places], data.scale))
        return list(map(Item, ["", *joiners[1:]], names, parts))

    def sides(self) -> tuple[slice, slice]:
        """The places of the items that lead, and of those that follow: a rule's, or a next step."""
        cut = self.length - 1
        if self.table.kind.is_rule:
            cut = int(np.flatnonzero(self.tokens < SAME_PART)[-1])
        return slice(0, cut), slice(cut, self.length)

    def text(self, most: int, places: slice = slice(None)) -> str:
        """For a reader, with no quotes around odd names."""
        start, stop, _ = places.indices(self.length)
        items = self.items(slice(start, min(stop, start + most)))
        more = f" and {stop - start - most:,} more" if stop - start > most else ""
        return "".join(item.joiner + printable(item.name) for item in items) + more

    def pieces(self, most: int) -> list[str]:
        """As files spell it, with each item's part, and cut where a line may break."""
        pieces = [
            joiner + quoted([name])[0] + (f" ({part.text})" if part else "")
            for joiner, name, part in self.items(slice(most))
        ]
        hidden = self.length - len(pieces)
        return [*pieces, f" … and {hidden:,} more"] if hidden else pieces

    def remarks(self) -> list[str]:
        remarks = []
        for noun, sources in self.sources.items():
            ids = quoted([name for name, _ in sources.first(_IDS_SHOWN)])
            more = f" … and {sources.size - len(ids):,} more" if sources.size > len(ids) else ""
            remarks.append(f"{noun}s: {', '.join(ids) or 'none'}{more}")
        return remarks


def view(table: PatternTable, known_parts: Mapping[bytes, Ints] | None = None) -> list[Row]:
    """Items have their parts if the table holds them, or `known_parts` does under their tokens."""
    columns: dict[str, Any] = table.columns()
    cells = {
        name: _cells(name, _without_ids(columns[name]), table.data.scale)
        for name in table.shown
        if name in columns
    }
    rows = []
    for row in range(len(table)):
        parts = (known_parts or {}).get(table.patterns.tokens_of(row).tobytes())
        if "item_utilities" in columns:
            parts = _run(columns["item_utilities"], row).units
        sources = {
            noun: Sources(_run(columns[f"{noun}s"], row), _run(columns[f"{noun}_utilities"], row))
            for noun in ("basket", "customer")
            if isinstance(columns.get(f"{noun}s"), Lists)
        }
        rows.append(Row(table, row, parts, {name: cells[name][row] for name in cells}, sources))
    return rows


def _without_ids(column: Column) -> Column:
    """Of a list of ids, such as customers', a cell shows only how many there are."""
    if isinstance(column, Lists) and isinstance(column.elements, Labels):
        return np.diff(column.offsets)
    return column


def unit_of(name: str, column: Column) -> Literal["money", "percent", "other"]:
    if isinstance(column, Amounts) or name.startswith(("average_utility", "extra")):
        return "money"
    is_share = name.endswith("confidence") and name != "all_confidence"
    return "percent" if is_share or name.startswith(("share", "rate")) else "other"


def percent(share: float) -> str:
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def money_cells(amounts: Amounts) -> list[Cell]:
    return list(map(Cell, shown_money(amounts), amounts.quotients(1).tolist()))


def _gaps_text(name: str, gaps: Floats, scale: int) -> str:
    """Only the first few, which leaves the pattern its room."""
    texts = [cell.text for cell in _cells(name, gaps[:_GAPS_SHOWN], scale)]
    return STEP_JOINER.join(texts + ["…"] * (len(gaps) > _GAPS_SHOWN)) or "-"


def _cells(name: str, column: Column, scale: int) -> list[Cell]:
    if isinstance(column, Amounts):
        return money_cells(column)
    if isinstance(column, Labels):
        return [Cell(quoted([column.names[code]])[0], code) for code in column.codes.tolist()]
    if isinstance(column, Lists):  # A figure for each gap between steps.
        runs = (_run(column, row).quotients(1) for row in range(len(column.offsets) - 1))
        return [Cell(_gaps_text(name, run, scale), float(run.sum())) for run in runs]
    assert isinstance(column, np.ndarray)
    unit = unit_of(name, column)

    def spell(value: float) -> str:
        if column.dtype.kind != "f":
            return str(value) if column.dtype == bool else f"{value:,}"
        if np.isnan(value):
            return "-"
        if unit == "percent":
            return f"{value:.2%}" if name == "share" else percent(value)
        if unit == "money":
            return f"{value:,.{2 if abs(value) >= 1 else max(scale, 2)}f}"
        return f"{value:,.0f}" if 100 <= value < 10**6 else f"{value:.3g}"

    return [Cell(spell(value), float(value)) for value in column.tolist()]


def _run(lists: Lists, row: int) -> Any:
    elements: Any = lists.elements
    return type(elements)(elements[0][lists.offsets[row] : lists.offsets[row + 1]], *elements[1:])
