"""A few patterns as Python values, for the terminal, the report and charts."""

from typing import Any, NamedTuple

import numpy as np

from utilmine.data.money import Amounts, as_decimal
from utilmine.data.patterns import SAME_STEP, PatternArrays
from utilmine.results.legend import Legend, Lists
from utilmine.results.notation import ITEM_JOINER, STEP_JOINER, quoted

_FILE_ONLY = ("p_value", "log_p")
_IDS_SHOWN = 5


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


def view(
    patterns: PatternArrays, legend: Legend, average: bool, with_parts: bool = False
) -> list[Row]:
    scale, extras = legend.data.scale, legend.extra_columns(patterns)
    columns = {"utility": _amounts(Amounts(patterns.utilities, scale))}
    if average:
        averages = patterns.utilities / patterns.lengths / 10**scale
        columns["average"] = _cells(averages, f",.{max(scale, 2)}f")
    columns["share"] = _cells(legend.shares(patterns), ".2%")
    columns["support"] = _cells(patterns.supports, ",")
    numbers = {k: v for k, v in extras.items() if isinstance(v, np.ndarray) and k not in _FILE_ONLY}
    # A job's own columns take the room that lift would have.
    for name, values in (numbers or dict(list(legend.measures(patterns).items())[:1])).items():
        columns[name] = _cells(values, {"f": ".3g", "i": ","}.get(values.dtype.kind, ""))
    parts: list[Any] = [None] * len(patterns.tokens)
    if "item_utilities" in extras:
        parts = _amounts(extras["item_utilities"].elements)
    elif with_parts:
        parts = _amounts(Amounts(legend.explain(patterns).parts, scale))
    holders = {k: v for k, v in extras.items() if isinstance(v, Lists) and k != "item_utilities"}
    return [
        Row(
            _items(patterns.tokens[start:stop].tolist(), parts[start:stop], legend),
            {name: cells[row] for name, cells in columns.items()},
            [_remark(name, ids, row) for name, ids in holders.items()],
        )
        for row, (start, stop) in enumerate(
            zip(patterns.offsets, patterns.offsets[1:], strict=False)
        )
    ]


def money(units: int, scale: int) -> str:
    return f"{as_decimal(units, scale):,f}"


def _amounts(amounts: Amounts) -> list[Cell]:
    return [
        Cell(money(units, amounts.scale), units / 10**amounts.scale)
        for units in amounts.units.tolist()
    ]


def _cells(values: Any, style: str) -> list[Cell]:
    def spell(value: float) -> str:
        return format(value, ",.0f" if style == ".3g" and 100 <= value < 10**6 else style)

    return [Cell(spell(value), float(value)) for value in values.tolist()]


def _items(tokens: list[int], parts: list[Any], legend: Legend) -> list[Item]:
    names = quoted([legend.data.catalog.label(token & (SAME_STEP - 1)) for token in tokens])
    joiners = [STEP_JOINER if legend.has_steps and t < SAME_STEP else ITEM_JOINER for t in tokens]
    return list(map(Item, ["", *joiners[1:]], names, parts))


def _remark(name: str, ids: Lists, row: int) -> str:
    start, stop = map(int, ids.offsets[row : row + 2])
    shown = quoted(ids.elements[start : min(stop, start + _IDS_SHOWN)].to_list())
    more = f" … and {stop - start - len(shown):,} more" if stop - start > len(shown) else ""
    return f"{name}: {', '.join(shown) or 'none'}{more}"
