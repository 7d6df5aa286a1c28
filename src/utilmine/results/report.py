"""One offline page: the best patterns as bars, utility against support, and a table."""

import math
from typing import Any, BinaryIO, NamedTuple

import jinja2
import numpy as np

from utilmine.results.document import Document
from utilmine.results.view import Row, view
from utilmine.search.ranking import best_of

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


def write_report(file: BinaryIO, document: Document) -> None:
    shown, extent = document.best_part(TABLE_ROWS)
    rows, bars = view(shown, document.legend, document.average), bar_rows(document, BARS)
    page = _TEMPLATES.get_template("report.html").render(
        document=document,
        extent=extent,
        rows=rows,
        bars=bars,
        widest=max((sum(max(0, _part(item)) for item in bar.items) for bar in bars), default=0)
        or 1,
        colours=_colours(bars),
        x=Axis.of([row.numbers["support"].value for row in rows]),
        y=Axis.of([row.numbers["utility"].value for row in rows]),
    )
    file.write(page.encode())


def notebook_table(document: Document) -> str:
    shown = document.patterns.between(0, min(_NOTEBOOK_ROWS, document.patterns.size))
    rows = view(shown, document.legend, document.average)
    return _TEMPLATES.get_template("notebook.html").render(document=document, rows=rows)


def bar_rows(document: Document, count: int) -> list[Row]:
    """The best distinct patterns, with each item's part."""
    best = best_of(document.patterns, count * 100, False, document.average)
    firsts: dict[bytes, int] = {}
    for row in range(best.size):
        firsts.setdefault(best.between(row, row + 1).tokens.tobytes(), row)
    distinct = best.take(np.array(list(firsts.values())[:count], np.int64))
    return view(distinct, document.legend, document.average, with_parts=True)


def _part(item: Any) -> float:
    return float(item.part.value)


def _colours(bars: list[Row]) -> dict[str, int]:
    """An item keeps its colour from bar to bar."""
    names = dict.fromkeys(item.name for bar in bars for item in bar.items)
    return {name: number % 10 for number, name in enumerate(names)}
