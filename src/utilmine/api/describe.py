"""What is in this data, and which threshold is sensible?"""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from utilmine.api.first_question import FIRST_LENGTH
from utilmine.api.run import Run, public
from utilmine.data.database import Database
from utilmine.data.money import Amounts, as_decimal, shown_money
from utilmine.data.notation import printable
from utilmine.data.patterns import PatternArrays
from utilmine.data.sequences import Sequences
from utilmine.data.summary import Summary
from utilmine.itemsets.plan import plan_itemsets
from utilmine.kinds import plain_kind
from utilmine.options.query import Query
from utilmine.results.terminal import aligned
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
    1111
    """
    database = run.read(Database)  # type: ignore[type-abstract]
    with run.timing("search"):
        run.query, patterns = _best_patterns(run, database)
    if run.options.output is not None:
        run.deliver(run.layout(plain_kind(database), database).with_rows(patterns), database)
    counts = sorted({min(size, patterns.size) for size in _RESULT_SIZES} - {0})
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
        minimums={count: as_decimal(patterns.utilities[count - 1], scale) for count in counts},
        max_length=run.query.max_length,
        summary=database.summary,
    )


def _best_patterns(run: Run, database: Any) -> tuple[Query, PatternArrays]:
    """The largest of the results that is quick to reach, in order."""
    has_steps = isinstance(database, Sequences)
    for top in reversed(_RESULT_SIZES):
        query = Query(top=top, max_length=FIRST_LENGTH if has_steps else None)
        driver = replace(run.driver, seconds=_SECONDS_A_SEARCH, max_patterns=top)
        patterns = (plan_sequences if has_steps else plan_itemsets)(
            database, query, driver
        ).collect()
        if not driver.timed_out:
            return query, patterns
    return query, PatternArrays.blank()
