"""Which items earn more together than chance explains?"""

from collections.abc import Iterator

import numpy as np

from utilmine.api import sales, shop
from utilmine.api.question import Question
from utilmine.api.run import Run, public
from utilmine.bundles.capping import Spending
from utilmine.bundles.chance import beyond_chance
from utilmine.bundles.search import Bundles
from utilmine.data.catalog import Catalog
from utilmine.data.money import Amounts
from utilmine.data.runs import offsets_of, stretches
from utilmine.data.summary import counted
from utilmine.kinds import Itemset
from utilmine.results.patterns import Patterns
from utilmine.results.report.document import Sentences, Strong, named, rounded
from utilmine.results.report.figures import Bar, Figure, entry_of, which_rows
from utilmine.results.report.glossary import Meanings
from utilmine.results.table import Columns, Lists, PatternTable
from utilmine.results.view import Row
from utilmine.runtime.jit import Ints
from utilmine.runtime.threads import in_order
from utilmine.search.driver import Driver

_BASKETS_AT_ONCE, _ITEMS_NAMED = 1 << 20, 5


@public
def mine_bundles(run: Run) -> Patterns:
    """Find the sets of items that earn more together than chance explains, without near copies.

    They are ranked by `extra`: what a bundle earned in the baskets beyond those `expected` by
    chance, with its two largest customers capped. This is association, not cause.

    >>> best = um.mine_bundles("examples/shop.csv")[0]
    >>> best.pattern, best.support, round(best.expected)
    (['Brie de Meaux', 'Fig chutney', 'Rioja Reserva'], 109, 25)
    """
    length = shop.bundle_length(run)
    data, charges = sales.only_products(run, sales.read_sales(run))
    data, later = sales.periods(run, data)
    question = Question(run, data, max_length=length)
    found, spending = shop.find_bundles(question, data, length)
    with run.timing("sort"):
        found, capped = _capped(found, spending, question.driver)
        itemsets, money = found.itemsets, Amounts(capped, data.scale)
        extra = beyond_chance(money, itemsets.supports, found.expected)
        ranked = np.argsort(-extra, kind="stable")[: np.count_nonzero(extra > 0)]
        rows = shop.each_item_once(question, itemsets, ranked, "bundle")
        rows = shop.best_first(question, rows, extra)
    columns: Columns = {
        "expected": found.expected,
        "extra": extra,
        "customers": found.customers,
        "item_utilities": Lists(itemsets.offsets, Amounts(found.parts, data.scale)),
        "capped_utility": money,
    }
    shown = "extra", "utility", "support", "expected"
    table = PatternTable(Itemset(), data.overview, itemsets, columns, shown).take(rows)
    dominant = _dominant_items(run, found.take(rows), data.catalog)
    facts = shop.ShopFacts(charges, len(later or ()), dominant)
    stop = shop.stop_at(run, found.exact_up_to, "bundle")
    table = shop.checked_later(run, table, later)
    return question.deliver(table, BundlePresentation, stop, facts=facts)


def _capped(found: Bundles, spending: Spending, driver: Driver) -> tuple[Bundles, Ints]:
    """Those bundles for which there is time, shortest first, and their capped utilities."""
    itemsets, batches = found.itemsets, [np.empty(0, np.int64)]

    def cap(cut: slice) -> Ints:
        batch = itemsets.between(cut.start, cut.stop)
        return spending.capped(batch, batch.lengths, np.arange(batch.size))

    cuts = stretches(offsets_of(itemsets.supports), _BASKETS_AT_ONCE)
    for batch in in_order(cap, cuts, driver.threads):
        batches.append(batch)
        if driver.is_out_of_time():
            break
    if len(capped := np.concatenate(batches)) < itemsets.size:
        exact_up_to = int(itemsets.lengths[len(capped)]) - 1
        found = found.take(np.arange(len(capped)))._replace(exact_up_to=exact_up_to)
    return found, capped


def _dominant_items(run: Run, listed: Bundles, catalog: Catalog) -> tuple[str, ...]:
    """Those with over nine tenths of a bundle's money, which often comes with a hidden charge."""
    itemsets = listed.itemsets
    is_dominant = listed.parts > 0.9 * itemsets.utilities.repeat(itemsets.lengths)
    names = tuple(map(catalog.label, dict.fromkeys(itemsets.tokens[is_dominant].tolist())))
    if names:
        more = f" and {len(names) - _ITEMS_NAMED:,} more" if len(names) > _ITEMS_NAMED else ""
        first = ", ".join(map(repr, names[:_ITEMS_NAMED]))
        run.notes.append(
            f"One item has over 90% of a bundle's money: {first}{more}. "
            "If it or its partner is no product, leave that out with `exclude`."
        )
    return names


class BundlePresentation(shop.ShopPresentation):
    row_noun = "bundle"
    period_measure = (
        "times chance",
        "How many times as often as by chance the items met, where 1× is pure chance",
    )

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
        yield (
            named(best),
            f" is worth most. It was in {self.support(best)}, where chance would give "
            f"{shop.roughly(best['expected'].value)}, and earned ",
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
