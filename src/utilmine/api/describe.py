"""What is in this data, and which threshold is sensible?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from utilmine.api.question import FIRST_LENGTH, Question
from utilmine.api.run import Run, public
from utilmine.data.database import Database
from utilmine.data.money import Amounts, as_decimal, shown_money
from utilmine.data.notation import printable
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import Summary, counted
from utilmine.itemsets.plan import plan_itemsets
from utilmine.kinds import plain_kind
from utilmine.results.report.document import Sentences, Strong
from utilmine.results.report.figures import Figure, earnings
from utilmine.results.report.presentation import Presentation
from utilmine.results.terminal import aligned
from utilmine.results.view import Row, view
from utilmine.sequences.miner import plan_sequences

_RESULT_SIZES = (10, 100, 1000)
_SECONDS_A_SEARCH = 3
_ITEMS_LISTED = 10


class ItemTotal(NamedTuple):
    name: str
    utility: Decimal
    support: int


@dataclass(frozen=True, repr=False)
class Description:
    """A database at a glance. `minimums` maps a number of patterns to the utility of the last."""

    kind: str  # "basket" or "sequence".
    rows: int
    items: int
    median_length: float
    longest: int
    total_utility: Decimal
    positive_utility: Decimal
    richest: Decimal
    best_items: list[ItemTotal]
    minimums: dict[int, Decimal]
    max_length: int | None  # The cap under which the minimums hold.
    summary: Summary
    unreached: tuple[int, ...] = ()  # The numbers of patterns that there was no time to find.

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self, width: int = 100) -> str:
        facts = {
            f"{self.kind}s": f"{self.rows:,}",
            "items": f"{self.items:,}",
            f"items in a {self.kind}": f"median {self.median_length:g}, most {self.longest:,}",
            "total utility": _shown(self.total_utility),
            "positive utility": _shown(self.positive_utility),
            f"richest {self.kind}": _shown(self.richest),
        }
        items = {
            "utility": [_shown(item.utility) for item in self.best_items],
            "support": [f"{item.support:,}" for item in self.best_items],
        }
        names = [[printable(item.name)] for item in self.best_items]
        parts = [
            "\n".join(f"{label:<21}{fact}" for label, fact in facts.items()),
            aligned(items, "best items", names, width),
        ]
        if self.minimums:
            sizes = {"patterns": [f"{size:,}" for size in self.minimums]}
            cap = f"--max-length {self.max_length} " if self.max_length else ""
            minimums = [
                [f"{cap}--min-utility {minimum:f} ({minimum / self.positive_utility:.3%} of all)"]
                for minimum in self.minimums.values()
            ]
            parts.append(aligned(sizes, "come with", minimums, width))
        if self.unreached:
            parts.append(f"The best {self.unreached[0]:,} took too long. --time-limit allows more.")
        return "\n\n".join(parts)


def _shown(amount: Decimal) -> str:
    scale = -int(amount.as_tuple().exponent)
    return shown_money(Amounts(np.array([int(amount.scaleb(scale))]), scale))[0]


@public
def describe(run: Run) -> Description:
    """Size up the data, and find the minimum utilities that give 10, 100 and 1,000 patterns.

    A table is read as baskets, or as sequences if `time` or `step` is given. `output` gets the
    patterns from which those minimums were read.

    >>> um.describe("examples/shop.csv").rows
    1087
    """
    database = run.read(Database)  # type: ignore[type-abstract]
    question = Question(run, database, None, FIRST_LENGTH if database.has_steps else None)
    with question.searching():
        patterns, unreached = _best_patterns(question)
    if run.options.output is not None:
        table = question.layout(plain_kind(database)).with_rows(patterns)
        question.deliver(table, DescriptionPresentation)
    scale, sizes = database.scale, np.diff(database.offsets)
    utilities, supports = database.item_totals
    best = np.argsort(-utilities, kind="stable")[:_ITEMS_LISTED]
    return Description(
        kind=database.noun,
        rows=len(database),
        items=len(database.catalog),
        median_length=float(np.median(sizes)),
        longest=int(sizes.max()),
        total_utility=as_decimal(int(database.values.sum()), scale),
        positive_utility=as_decimal(database.positive_total, scale),
        richest=as_decimal(int(database.gains.max()), scale),
        best_items=[
            ItemTotal(database.catalog.label(i), as_decimal(utilities[i], scale), int(supports[i]))
            for i in best
        ],
        minimums={
            count: as_decimal(patterns.utilities[count - 1], scale)
            for count in _sizes_within(patterns.size)
        },
        max_length=question.query.max_length,
        summary=database.summary,
        unreached=unreached,
    )


def _sizes_within(patterns: int) -> list[int]:
    return sorted({min(size, patterns) for size in _RESULT_SIZES} - {0})


def _best_patterns(question: Question) -> tuple[PatternArrays, tuple[int, ...]]:
    """The largest of the results that is quick to reach, in order; and the sizes above it."""
    limit, data = question.run.options.time_limit, question.data
    seconds = limit / len(_RESULT_SIZES) if limit else _SECONDS_A_SEARCH
    plan_of = plan_sequences if data.overview.has_steps else plan_itemsets
    for place, top in reversed([*enumerate(_RESULT_SIZES)]):
        driver = replace(question.driver.within(seconds), max_patterns=top, reserve=0)
        patterns = (plan := plan_of(data, replace(question.query, top=top), driver)).collect()
        if not plan.stop:
            return patterns, _RESULT_SIZES[place + 1 :]
    return PatternArrays.blank(), _RESULT_SIZES


class DescriptionPresentation(Presentation):
    title = "What is in this data?"

    def findings(self) -> Sentences:
        data, best = self.data, int(self.data.utilities.argmax())
        rows, items = counted(data.rows, self.noun), counted(len(data.catalog), "item")
        earned = f". They earned {data.money(data.positive_total)}, before any negative lines."
        yield "The data has ", Strong(rows), " and ", Strong(items), earned
        worth = data.money(int(data.utilities[best]))
        yield "The best item is ", Strong(data.catalog.label(best)), f", with {worth}."
        utilities = sorted((row["utility"] for row in self.rows), key=lambda cell: -cell.value)
        sizes = _sizes_within(len(utilities))
        minimums = "; ".join(f"{utilities[size - 1].text} gives about {size:,}" for size in sizes)
        cap = f" of up to {self.query.max_length} items" if self.query.max_length else ""
        yield (f"To choose how many {self.row_noun}s{cap} to see, set a minimum: {minimums}.",)

    def why_empty(self) -> Sentences:
        yield Strong("There are no patterns"), " to show."

    def figures(self, rows: list[Row]) -> Iterator[Figure]:
        data, codes = self.data, np.argsort(-self.data.utilities, kind="stable")[: len(rows)]
        items = PatternArrays.of_rows(codes[:, None].astype(np.uint32))
        items = items._replace(utilities=data.utilities[codes], supports=data.supports[codes])
        figure = earnings(self, view(self.table.with_rows(items)))
        yield replace(figure, title="The items that earn most", caption="", form="bars")
        if several := [row for row in self.rows if row.length > 1][: len(rows)]:
            title = f"The {self.row_noun}s of several items that earn most"
            yield replace(earnings(self, several), title=title, caption="")
