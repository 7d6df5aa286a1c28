"""One offline page: the best patterns as bars, utility against support, and a table."""

import math
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import jinja2

from utilmine.errors import require
from utilmine.results.document import data_facts, extent, job_notes
from utilmine.results.view import Item, Row, view

if TYPE_CHECKING:
    from utilmine.results.patterns import Patterns

TABLE_ROWS = 1000
BARS = 15
_NOTEBOOK_ROWS = 20

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("utilmine.results"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


class Axis(NamedTuple):
    """Places values between 0 and 100."""

    low: float
    high: float
    is_log: bool

    @classmethod
    def of(cls, values: list[float]) -> "Axis":
        low, high = min(values, default=0), max(values, default=1)
        if low > 0 and high > 20 * low:
            return cls(low / 1.2, high * 1.2, True)
        return cls(min(low, 0), max(high, 0) * 1.05 or 1, False)

    def place(self, value: float) -> float:
        low, value, high = map(math.log if self.is_log else float, (self.low, value, self.high))
        return round(100 * (value - low) / (high - low), 2)

    def ticks(self, whole: bool = False) -> list[float]:
        """Round numbers in range."""
        if self.is_log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)))
            marks = [
                first * 10.0**power for power in powers for first in (1, 3)[: 1 + (len(powers) < 6)]
            ]
        else:
            power = 10.0 ** math.floor(math.log10((self.high - self.low) / 6))
            step = next(
                n * power for n in (1, 2, 5, 10) if (self.high - self.low) / (n * power) <= 6
            )
            step = max(step, whole)
            marks = [n * step for n in range(math.ceil(self.low / step), int(self.high / step) + 1)]
        return [mark for mark in marks if self.low <= mark <= self.high]


def write_report(file: BinaryIO, result: "Patterns") -> None:
    table, bars = result.table(TABLE_ROWS), bar_rows(result, BARS)
    rows = view(table)
    page = _TEMPLATES.get_template("report.html").render(
        origin=result.origin,
        table=table,
        notes=job_notes(result),
        facts=data_facts(result),
        extent=extent(result, TABLE_ROWS),
        rows=rows,
        bars=bars,
        widest=max((sum(max(0, _part(item)) for item in bar.items) for bar in bars), default=0)
        or 1,
        colours=_colours(bars),
        x=Axis.of([row.numbers["support"].value for row in rows]),
        y=Axis.of([row.numbers["utility"].value for row in rows]),
    )
    file.write(page.encode())


def notebook_table(result: "Patterns") -> str:
    rows, notes = view(result.table(_NOTEBOOK_ROWS)), result.origin.notes
    return _TEMPLATES.get_template("notebook.html").render(
        rows=rows, total=len(result), notes=notes
    )


def bar_rows(result: "Patterns", count: int) -> list[Row]:
    """The first distinct patterns. One whose items' parts are unknown is a bar of one piece."""
    rows = view(result.table(count * 10), result.origin.item_utilities)
    return [
        row
        if row.items[0].part
        else row._replace(items=[Item("", row.text(12), row.numbers["utility"])])
        for row in list({row.text(len(row.items)): row for row in rows}.values())[:count]
    ]


def bar_chart(result: "Patterns", count: int) -> Any:
    altair = require("altair", extra="charts")
    parts = [
        {"pattern": _inert(f"{rank}. {bar.text(6)}"), "rank": rank, "item": _inert(item.name)}
        | {"place": place, "utility": item.part.value}
        for rank, bar in enumerate(bar_rows(result, count), 1)
        for place, item in enumerate(bar.items)
        if item.part
    ]
    return (
        altair.Chart(altair.InlineData(parts), title=result.origin.title)
        .mark_bar()
        .encode(
            x="utility:Q",
            y=altair.Y("pattern:N", title=None).sort(field="rank", op="min").axis(labelLimit=500),
            color=altair.Color("item:N").scale(scheme="tableau20"),
            order="place:Q",
            tooltip=["item:N", "utility:Q"],
        )
    )


def _inert(text: str) -> str:
    """Altair puts data into pages unescaped, where "</script>" would break out."""
    return text.replace("<", "\N{FULLWIDTH LESS-THAN SIGN}")


def _part(item: Any) -> float:
    return float(item.part.value)


def _colours(bars: list[Row]) -> dict[str, int]:
    """An item keeps its colour from bar to bar."""
    names = dict.fromkeys(item.name for bar in bars for item in bar.items)
    return {name: number % 10 for number, name in enumerate(names)}
