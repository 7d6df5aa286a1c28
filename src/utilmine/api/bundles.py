"""Which items earn more together than chance explains?"""

from collections.abc import Iterator

import numpy as np

from utilmine.api import shop
from utilmine.api.question import Question
from utilmine.api.run import Run, public
from utilmine.bundles.chance import beyond_chance
from utilmine.data.money import Amounts
from utilmine.data.summary import counted
from utilmine.kinds import Itemset
from utilmine.options.rules import BundleOptions
from utilmine.results.patterns import Patterns
from utilmine.results.report.document import Sentences, Strong, named, rounded
from utilmine.results.report.figures import Bar, Figure, entry_of, which_rows
from utilmine.results.report.glossary import Meanings
from utilmine.results.table import Columns, Lists, PatternTable
from utilmine.results.view import Row
from utilmine.search.ranking import disjoint_rows


@public
def mine_bundles(run: Run) -> Patterns:
    """Find the sets of items that earn more together than chance explains, without near copies.

    They are ranked by `extra`: what a bundle earned in the baskets beyond those `expected` by
    chance. This is association, not cause.

    >>> best = um.mine_bundles("examples/shop.csv", name="name")[0]
    >>> best.pattern, best.support, round(best.expected)
    (['Brie de Meaux', 'Fig chutney', 'Rioja Reserva'], 109, 24)
    """
    overlap, length = run.settings(BundleOptions).overlap, shop.bundle_length(run)
    data, later = shop.read_periods(run)
    question = Question(run, data, max_length=length)
    found = shop.find_bundles(run, data, question.query, question.driver)
    itemsets = found.itemsets
    extra = beyond_chance(
        Amounts(itemsets.utilities, data.scale), itemsets.supports, found.expected
    )
    rows = ranked = np.argsort(-extra, kind="stable")[: np.count_nonzero(extra > 0)]
    if not overlap and len(rows := disjoint_rows(itemsets, ranked, len(data.catalog))) < len(
        ranked
    ):
        skipped = counted(len(ranked) - len(rows), "bundle")
        run.notes.append(
            f"Left out: {skipped} with an item of a better one. `overlap=True` keeps them."
        )
    columns: Columns = {
        "expected": found.expected,
        "extra": extra,
        "customers": found.customers,
        "item_utilities": Lists(itemsets.offsets, Amounts(found.parts, data.scale)),
    }
    shown = "extra", "utility", "support", "expected"
    table = PatternTable(Itemset(), data.overview, itemsets, columns, shown)
    table = shop.checked_later(run, table.take(shop.best_first(question, rows, extra)), later)
    stop = shop.stop_at(run, found.exact_up_to, "bundle")
    return question.deliver(table, BundlePresentation, stop)


class BundlePresentation(shop.ShopPresentation):
    row_noun = "bundle"
    period_measure = (
        "times chance",
        "How many times as often as by chance the items met, where 1× is pure chance",
    )

    def in_period(self, row: Row, prefix: str = "") -> tuple[float, str]:
        support, expected = (row[prefix + name].value for name in ("support", "expected"))
        times = support / expected if expected else 0.0
        return times, f"{rounded(times)}×"

    def page_columns(self) -> list[str]:
        shown = super().page_columns()
        return [*shown[:4], "customers", *shown[4:]]

    def meanings(self) -> Meanings:
        buyers = (
            "How many different customers bought it. A basket without a customer counts as one."
        )
        return super().meanings() | {"customers": ("Customers", buyers)}

    def findings(self) -> Sentences:
        best, tightest = self.highest("extra"), max(self.rows, key=self.in_period)
        yield (
            "Here is " if self.total == 1 else "Here are ",
            Strong(counted(self.total, "bundle")),
            " of items that are bought together more often than chance explains.",
        )
        expected = best["expected"].value
        yield (
            named(best),
            f" is worth most. It was in {self.support(best)}, where chance would give "
            f"{f'about {expected:,.0f}' if expected >= 1 else 'fewer than one'}, and earned ",
            Strong(f"{best['extra'].text} beyond chance"),
            ".",
        )
        if tightest is not best:
            times = Strong(f"{rounded(self.in_period(tightest)[0])} times chance")
            where = f", in {self.support(tightest)}."
            yield named(tightest), " belong together most closely, at ", times, where

    def figures(self, rows: list[Row]) -> Iterator[Figure]:
        yield from self.later_figures(rows)
        bought, chance, entries = "Bought together", "Expected by chance", []
        for row in rows:
            expected = row["expected"].value
            bars = [Bar.of(row["support"], bought), Bar(expected, rounded(expected), chance)]
            entries.append(entry_of(row, bars, f"{row['extra'].text} earned beyond chance"))
        caption = f"Baskets with the whole bundle. {which_rows(self, rows)}"
        legend = (bought, "main"), (chance, "faint")
        yield Figure("Bought together, against chance", caption, "baskets", entries, legend)
