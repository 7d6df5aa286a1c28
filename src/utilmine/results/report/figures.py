"""Pictures as bars on a straight scale, which a page or Altair draws."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from utilmine.results.report.document import Document
from utilmine.results.view import Cell, Item, Row

KEYS = 6  # Items that get a colour of their own in one bar.
_COLOURS = 8


class Key(NamedTuple):
    """An item beside a bar. With a `colour`, it has that `share` of the bar."""

    item: Item
    text: str = ""
    colour: int | None = None
    share: float = 0.0


class Bar(NamedTuple):
    value: float
    text: str
    series: str = ""

    @classmethod
    def of(cls, cell: Cell, series: str = "") -> "Bar":
        return cls(cell.value, cell.text, series)


class Entry(NamedTuple):
    """One pattern, or one side of a rule. `keys` are those of its items that are named."""

    row: Row
    keys: list[Key]
    bars: list[Bar]
    note: str = ""
    unnamed: int = 0


@dataclass(frozen=True)
class Figure:
    """`legend` gives each series its style. Any other series is named beside its bar."""

    title: str
    caption: str
    axis: str
    entries: list[Entry]
    legend: tuple[tuple[str, str], ...] = ()
    # In a graph, rules that share a side meet in one box: their antecedent, or their consequent.
    form: Literal["bars", "steps", "from one", "into one"] = "bars"

    def span(self, value: float) -> tuple[float, float]:
        """Where a bar starts and how long it is, out of 100. Only mixed signs share an axis."""
        values = [bar.value for entry in self.entries for bar in entry.bars]
        low, high = min(0, *values), max(0, *values)
        whole = (high - low) or 1
        start = (min(value, 0) - low) / whole if high else 0
        return round(100 * start, 2), round(100 * abs(value) / whole, 2)

    @property
    def has_colours(self) -> bool:
        return any(key.colour is not None for entry in self.entries for key in entry.keys)

    @property
    def longest_text(self) -> int:
        return max((len(bar.text) for entry in self.entries for bar in entry.bars), default=0)

    def hubs(self) -> list[tuple[str, list[Entry]]]:
        """A graph's shared sides, each with its rules."""
        hubs: dict[bytes, tuple[str, list[Entry]]] = {}
        for entry in self.entries:
            side = entry.row.sides()[self.form == "into one"]
            name = entry.row.text(KEYS, side)
            hubs.setdefault(entry.row.tokens[side].tobytes(), (name, []))[1].append(entry)
        return list(hubs.values())


def earnings(document: Document, rows: list[Row], remark: str = "") -> Figure:
    """What each pattern earned, split by item where their parts are known."""
    query, colours, entries = document.query, dict[str, int](), []
    for row in rows:
        entry = entry_of(row, [Bar.of(row[document.score])], document.support(row))
        if row.parts is not None:
            entry = entry._replace(keys=_split(row, row.parts, colours, query.average))
        entries.append(entry)
    what = f"What each {'lost' if query.losses else 'earned'}{document.per_item}"
    has_steps = document.data.has_steps and not document.table.kind.is_rule
    parts = [row.parts for row in rows if row.parts is not None and row.length > 1]
    caption = "Beside each item is its part. " if parts else ""
    if any(each.min() < 0 < each.max() for each in parts):
        caption += "Where some items gain and others lose, a plain bar shows the net. "
    return Figure(
        f"{what}, step by step" if has_steps else what,
        caption + remark + which_rows(document, rows),
        document.score,
        entries,
        form="steps" if has_steps else "bars",
    )


def _split(row: Row, parts: Any, colours: dict[str, int], as_shares: bool) -> list[Key]:
    """The largest parts of a set, or the first of a sequence. `colours` carry on between bars."""
    places = np.arange(min(row.length, KEYS))
    if not row.table.kind.joiner:
        places = np.sort(np.argsort(-np.abs(parts), kind="stable")[:KEYS])
    items, total = row.items(places), int(parts.sum())
    shares = parts[places] / (total or 1)
    texts = [item.part.text if item.part else "" for item in items]
    is_split = total > 0 and parts.min() >= 0
    if row.length == 1 or (as_shares and not is_split):
        texts = [""] * len(items)
    elif as_shares:
        texts = [f"{share:.0%}" for share in shares]
    if not is_split:
        return list(map(Key, items, texts))
    chosen = _colours([item.name for item in items], colours)
    return list(map(Key, items, texts, chosen, shares.tolist()))


def _colours(names: list[str], known: dict[str, int]) -> list[int]:
    """An item keeps its colour, unless another in the same bar has it."""
    chosen: dict[str, int] = {}
    for name in sorted(dict.fromkeys(names), key=lambda name: name not in known):
        colour = known.get(name, len(known) % _COLOURS)
        while colour in chosen.values():
            colour = (colour + 1) % _COLOURS
        chosen[name] = colour
        known.setdefault(name, colour)
    return [chosen[name] for name in names]


def entry_of(row: Row, bars: list[Bar], note: str = "", places: slice = slice(None)) -> Entry:
    start, stop, _ = places.indices(row.length)
    keys = [Key(item) for item in row.items(slice(start, min(stop, start + KEYS)))]
    return Entry(row, keys, bars, note, stop - start - len(keys))


def which_rows(document: Document, rows: list[Row]) -> str:
    total = document.total
    return f"These are the first {len(rows)} of {total:,}." if len(rows) < total else ""
