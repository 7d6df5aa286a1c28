"""The pictures that suit each job, as bars on a straight scale. A page or Altair draws them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from utilmine.data.notation import printable
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.errors import require
from utilmine.results.document import Document
from utilmine.results.findings import percent, rounded, rows_by_pattern, times_chance, usual_share
from utilmine.results.view import Item, Row, view

_KEYS = 6  # Items that get a colour of their own in one bar.
_COLOURS = 8
_GROUPS = 31
_LARGEST_SOURCES = 8
_PATTERNS_IN_DETAIL = 4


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
            name = entry.row.text(_KEYS, side)
            hubs.setdefault(entry.row.tokens[side].tobytes(), (name, []))[1].append(entry)
        return list(hubs.values())


def figures(document: Document, count: int) -> list[Figure]:
    """The most telling one comes first. Each shows up to `count` of the first rows."""
    return [*_figures(document, document.rows[:count])]


def _figures(document: Document, rows: list[Row]) -> Iterator[Figure]:
    if "later_support" in document.columns:
        yield _earlier_and_later(document, rows)
    if document.subject == "by group":
        yield _rates_by_group(document, min(len(rows), _PATTERNS_IN_DETAIL))
    elif document.job == "contrast":
        yield _contrast(document, rows)
    elif document.job == "bundles":
        yield _against_chance(document, rows)
    elif document.table.kind.is_rule and document.job != "explain":
        yield _graph(document, rows)
    elif document.job == "describe":
        yield _best_items(document, len(rows))
        if several := [row for row in document.rows if row.length > 1][: len(rows)]:
            title = f"The {document.row_noun}s of several items that earn most"
            yield replace(_earnings(document, several), title=title, caption="")
    else:
        yield _earnings(document, rows)
    if document.subject == "explain" and (bought := [r for r in rows if r.cells["support"].value]):
        yield _largest_sources(bought[:_PATTERNS_IN_DETAIL])


def _against_chance(document: Document, rows: list[Row]) -> Figure:
    series = {"support": "Bought together", "expected": "Expected by chance"}
    entries = [
        _entry(
            row,
            [
                Bar(row.cells["support"].value, row.cells["support"].text, series["support"]),
                Bar(expected := row.cells["expected"].value, rounded(expected), series["expected"]),
            ],
            f"{row.cells['extra'].text} earned beyond chance",
        )
        for row in rows
    ]
    return Figure(
        "Bought together, against chance",
        f"Baskets with the whole bundle. {_which(document, rows)}",
        "baskets",
        entries,
        ((series["support"], "main"), (series["expected"], "faint")),
    )


def _earlier_and_later(document: Document, rows: list[Row]) -> Figure:
    is_rule, periods = document.table.kind.is_rule, {"": "Earlier", "later_": "Later"}

    def bar(row: Row, period: str) -> Bar:
        support = row.cells[f"{period}support"]
        if is_rule:
            value = float(np.nan_to_num(row.cells[f"{period}confidence"].value))
            text = percent(value)
        else:
            value = times_chance(row, period)
            text = f"{rounded(value)}×"
        return Bar(value, f"{text} ({support.text})" if support.value else "none", periods[period])

    measure = (
        "The share of baskets with the first items that also had the rest"
        if is_rule
        else "How many times as often as by chance the items met, where 1× is pure chance"
    )
    return Figure(
        "Did it hold later?",
        f"{measure}. The number of baskets is in brackets. {_which(document, rows)}",
        "confidence" if is_rule else "times chance",
        [_entry(row, [bar(row, period) for period in periods]) for row in rows],
        (("Earlier", "main"), ("Later", "other")),
    )


def _contrast(document: Document, rows: list[Row]) -> Figure:
    assert document.origin.comparison
    names, _, unit = document.origin.comparison
    entries = [
        _entry(row, [Bar(*row.cells[f"rate_{name}"][::-1], name) for name in names]) for row in rows
    ]
    return Figure(
        "Who buys it",
        f"The share of each group's {unit}s that had the combination. {_which(document, rows)}",
        "rate",
        entries,
        tuple(zip(names, ("main", "other"), strict=True)),
    )


def _graph(document: Document, rows: list[Row]) -> Figure:
    noun, has_steps = document.noun, document.data.has_steps
    series = "Later bought it" if has_steps else "Also had it", f"All {noun}s"
    sides = ({row.tokens[row.sides()[side]].tobytes() for row in rows} for side in (0, 1))
    antecedents, consequents = map(len, sides)
    is_from_one = antecedents < consequents or document.was_asked("--per-item")
    entries = []
    for row in rows:
        confidence, usual = row.cells["confidence"], usual_share(row)
        bars = [Bar(*confidence[::-1], series[0]), Bar(usual, percent(usual), series[1])]
        entries.append(_entry(row, bars, places=row.sides()[is_from_one]))
    verb = "went on to buy" if has_steps else "also had"
    return Figure(
        "What leads to what",
        f"Of the {noun}s with the first items, the share that {verb} the item that the arrow "
        f"points to. Grey is how common that item is anyway. {_which(document, rows)}",
        "share",
        entries,
        ((series[0], "main"), (series[1], "faint")),
        "from one" if is_from_one else "into one",
    )


def _earnings(document: Document, rows: list[Row]) -> Figure:
    query, colours, entries = document.query, dict[str, int](), []
    for row in rows:
        support = counted(int(row.cells["support"].value), document.noun)
        entry = _entry(row, [Bar(*row.cells[document.score][::-1])], support)
        if row.parts is not None:
            entry = entry._replace(keys=_split(row, row.parts, colours, query.average))
        entries.append(entry)
    what = f"What each {'lost' if query.losses else 'earned'}{' per item' if query.average else ''}"
    has_steps = document.data.has_steps and not document.table.kind.is_rule
    parts = [row.parts for row in rows if row.parts is not None and row.length > 1]
    caption = "Beside each item is its part. " if parts else ""
    if any(each.min() < 0 < each.max() for each in parts):
        caption += "Where some items gain and others lose, a plain bar shows the net. "
    if document.job == "next-steps":
        caption += "The last item is the one to offer. "
    return Figure(
        f"{what}, step by step" if has_steps else what,
        caption + _which(document, rows),
        document.score,
        entries,
        form="steps" if has_steps else "bars",
    )


def _split(row: Row, parts: Any, colours: dict[str, int], as_shares: bool) -> list[Key]:
    """The largest parts of a set, or the first of a sequence. `colours` carry on between bars."""
    places = np.arange(min(row.length, _KEYS))
    if not row.table.kind.joiner:
        places = np.sort(np.argsort(-np.abs(parts), kind="stable")[:_KEYS])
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


def _best_items(document: Document, count: int) -> Figure:
    data = document.data
    codes = np.argsort(-data.utilities, kind="stable")[:count]
    items = PatternArrays.of_rows(codes[:, None].astype(np.uint32))
    items = items._replace(utilities=data.utilities[codes], supports=data.supports[codes])
    figure = _earnings(document, view(document.table.with_rows(items)))
    return replace(figure, title="The items that earn most", caption="", form="bars")


def _rates_by_group(document: Document, count: int) -> Figure:
    entries, is_cut = [], False
    for rows in rows_by_pattern(document, count):
        if is_cut := len(rows) > _GROUPS:
            rows = sorted(rows, key=lambda row: -row.cells["utility"].value)[:_GROUPS]
        cells = [(row.cells["rate"], row.cells["support"], row.cells["group"]) for row in rows]
        bars = [Bar(rate.value, f"{rate.text} ({n.text})", group.text) for rate, n, group in cells]
        entries.append(_entry(rows[0], bars))
    caption = f"The share of each group's {document.noun}s that had it, and their number."
    if is_cut:
        caption += f" These are the {_GROUPS} groups where it earned most."
    if len(entries) == _PATTERNS_IN_DETAIL:
        caption += f" The first {_PATTERNS_IN_DETAIL} patterns are drawn."
    return Figure("How common it is in each group", caption, "rate", entries)


def _largest_sources(rows: list[Row]) -> Figure:
    noun = [noun for row in rows for noun, each in row.sources.items() if each.size][-1]
    entries = [
        _entry(
            row,
            [Bar(*spent[::-1], printable(name)) for name, spent in sources.first(_LARGEST_SOURCES)],
            counted(sources.size, noun),
        )
        for row in rows
        if (sources := row.sources[noun]).size
    ]
    caption = f"What it earned from its largest {noun}s. The table below lists them all."
    return Figure(f"The {noun}s behind it", caption, "utility", entries)


def _entry(row: Row, bars: list[Bar], note: str = "", places: slice = slice(None)) -> Entry:
    start, stop, _ = places.indices(row.length)
    keys = [Key(item) for item in row.items(slice(start, min(stop, start + _KEYS)))]
    return Entry(row, keys, bars, note, stop - start - len(keys))


def _which(document: Document, rows: list[Row]) -> str:
    total = len(document.result)
    return f"These are the first {len(rows)} of {total:,}." if len(rows) < total else ""


def altair_chart(document: Document) -> Any:
    altair = require("altair")
    figure, marks = figures(document, len(document.rows))[0], list[dict[str, Any]]()
    for rank, entry in enumerate(figure.entries, 1):
        pattern = _inert(f"{rank}. {entry.row.text(_KEYS)}")
        shares = [(key.item.name, key.share) for key in entry.keys if key.colour is not None]
        if shares and entry.unnamed:
            shares.append(("other items", 1 - sum(share for _, share in shares)))
        for bar in entry.bars:
            for name, share in shares or [(bar.series or "whole", 1.0)]:
                mark = {"pattern": pattern, "part": _inert(name), "value": bar.value * share}
                marks.append(mark | {"place": len(marks)})
    in_order = altair.EncodingSortField("place", op="min")
    channels = {
        "x": altair.X("value:Q", title=figure.axis),
        "y": altair.Y("pattern:N", title=None, sort=in_order).axis(labelLimit=500),
        "color": altair.Color("part:N", title=None, sort=in_order).scale(scheme="tableau20"),
        "order": "place:Q",
        "tooltip": ["pattern:N", "part:N", "value:Q"],
    }
    if any(bar.series for entry in figure.entries for bar in entry.bars):
        channels["yOffset"] = altair.YOffset("part:N", sort=in_order)
    return altair.Chart(altair.InlineData(marks), title=figure.title).mark_bar().encode(**channels)


def _inert(text: str) -> str:
    """Altair puts data into pages unescaped, where "</script>" would break out."""
    return text.replace("<", "\N{FULLWIDTH LESS-THAN SIGN}")
