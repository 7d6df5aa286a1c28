"""What the jobs that beat chance share: their data, their bundles, and the check on later sales."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from utilmine.api.question import Question
from utilmine.api.run import Run
from utilmine.bundles.chance import MARGIN, expected_supports
from utilmine.bundles.scores import ItemsetScores
from utilmine.bundles.search import Bundles, BundleSearch
from utilmine.data.baskets import Baskets
from utilmine.data.calendar import before_and_from
from utilmine.data.money import Amounts
from utilmine.data.runs import run_sums
from utilmine.data.summary import counted
from utilmine.errors import UsageError
from utilmine.options.query import Query
from utilmine.options.rules import DEFAULT_BUNDLE_LENGTH, LONGEST_BUNDLE, BundleOptions
from utilmine.results.report.document import Sentences, Strong
from utilmine.results.report.figures import Bar, Figure, entry_of, which_rows
from utilmine.results.report.glossary import Meanings
from utilmine.results.report.presentation import Presentation
from utilmine.results.table import Column, PatternTable
from utilmine.results.view import Row
from utilmine.runtime.jit import Floats, Ints
from utilmine.search import admission
from utilmine.search.driver import Driver, Stop
from utilmine.search.ranking import shortest_first, top_rows


def bundle_length(run: Run, implied: int | None = None) -> int:
    """The cap on a bundle. A default one is noted, unless the caps on a rule's sides imply it."""
    length = run.asked.max_length or max(run.asked.min_length, DEFAULT_BUNDLE_LENGTH)
    if not 2 <= length <= LONGEST_BUNDLE:
        raise UsageError(
            f"A bundle has 2 to {LONGEST_BUNDLE} items, so `max_length` must be in that range."
        )
    if not run.asked.max_length and (not implied or implied > DEFAULT_BUNDLE_LENGTH):
        run.notes.append(
            f"Looked at sets of up to {length} items; `max_length` goes to {LONGEST_BUNDLE}."
        )
    return length


def read_periods(run: Run, drops_excluded: bool = True) -> tuple[Baskets, Baskets | None]:
    """The baskets to mine; and under `test_from`, the later ones."""
    test_from = run.settings(BundleOptions).test_from
    data = run.read(Baskets, needs=("time",) if test_from else (), uses=("customer",))
    if drops_excluded and len(excluded := admission.named_items(run.asked, data.catalog)[1]):
        data = data.only_entries(~np.isin(data.items, excluded))
        data = data.take(np.flatnonzero(np.diff(data.offsets)))
        if not len(data):
            raise UsageError("`exclude` leaves nothing to mine.")
    if not test_from:
        return data, None
    earlier, later = map(np.flatnonzero, before_and_from(data, test_from, "`test_from`"))
    if undated := len(data) - len(earlier) - len(later):
        run.notes.append(f"Left out: {counted(undated, 'basket')} without a time.")
    return data.take(earlier), data.take(later)


def find_bundles(
    run: Run, data: Baskets, query: Query, driver: Driver, cap: int | None = None
) -> Bundles:
    """Those that pass the query's limits and any lower `cap`, shortest first."""
    with run.timing("search"):
        search = BundleSearch(data, run.settings(BundleOptions), int(query.min_support), driver)
        found = search.run(cap or query.max_length or LONGEST_BUNDLE)
    itemsets, included = found.itemsets, admission.named_items(query, data.catalog)[0]
    passes = run_sums(np.isin(itemsets.tokens, included), itemsets.offsets) == len(included)
    passes &= itemsets.lengths >= query.min_length
    if query.has_minimum:
        bar = admission.Bar.at(query.minimum(data.scale, data.positive_total), average=False)
        passes &= admission.admitted(itemsets, bar, admission.Criteria.of(query, data.longest))
    if not itemsets.size and found.exact_up_to is None:
        run.notes.append(
            "Nothing beats chance here: no items meet more often than their sales explain."
        )
    rows = shortest_first(itemsets, driver.threads)
    return found.take(rows[passes[rows]])


def stop_at(run: Run, exact_up_to: int | None, noun: str) -> Stop | None:
    return Stop.exact(exact_up_to, run.asked.shortest_set, noun) if exact_up_to else None


def best_first(question: Question, rows: Ints, scores: Floats) -> Ints:
    """The `top` of some ranked rows. A note says so if that is only the default."""
    query, run = question.query, question.run
    if query.top and len(rows) > query.top and not run.is_given("top"):
        run.notes.append(f"These are the best {query.top} of {len(rows):,}; `top` gives more.")
    return top_rows(rows, query.top, query.ties, scores)


def checked_later(run: Run, table: PatternTable, later: Baskets | None) -> PatternTable:
    """With the same patterns measured on the later baskets, if there are any."""
    if later is None:
        return table
    itemsets = table.patterns.as_itemsets()
    scores = ItemsetScores(later, itemsets, run.threads)
    utilities, supports = scores(itemsets)
    expected = np.full(len(table), np.nan)
    short = np.flatnonzero(itemsets.lengths <= LONGEST_BUNDLE)
    expected[short] = expected_supports(later, itemsets.take(short), run.threads)
    columns: dict[str, Column] = {
        "later_support": supports,
        "later_expected": expected,
        "later_utility": Amounts(utilities, later.scale),
    }
    if table.kind.is_rule:
        with np.errstate(invalid="ignore"):
            columns["later_confidence"] = supports / scores(table.patterns.sides()[0])[1]
    held, checked = _held_later(columns)
    if checked:
        run.notes.append(
            f"In the {counted(len(later), 'later basket')}, {held:,} of these {checked:,} "
            "stayed above chance by over a tenth."
        )
    shown = (*table.shown, "later_support", "later_expected")
    return replace(table, own_columns={**table.own_columns, **columns}, shown=shown)


def _held_later(columns: dict[str, Any]) -> tuple[int, int]:
    """How many rows held, and how many were short enough to be checked."""
    supports, expected = columns["later_support"], columns["later_expected"]
    return int((supports > MARGIN * expected).sum()), int(np.isfinite(expected).sum())


_MEANINGS = {
    "expected": (
        "By chance",
        "How many baskets would have all these items by chance, given how well each part sells "
        "and how large the baskets are.",
    ),
    "extra": ("Beyond chance", "What it earned in the baskets that chance does not explain."),
    "later_support": ("Later baskets", "How many of the baskets kept for checking have it."),
    "later_expected": ("Later by chance", "How many of the later baskets would have it by chance."),
    "later_utility": ("Later earned", "What it earned in the later baskets."),
}


class ShopPresentation(Presentation):
    """Adds the check on later baskets to a job's own findings and figures."""

    is_association = True
    period_measure: tuple[str, str]  # Of `in_period`: its axis, and its definition.

    def in_period(self, row: Row, prefix: str) -> tuple[float, str]:
        """How strong a row is, as a bar's length and text. Later columns have a `prefix`."""
        raise NotImplementedError

    @property
    def subtitle(self) -> str:
        return counted(self.data.rows, "earlier basket" if self._is_checked else "basket")

    @property
    def _is_checked(self) -> bool:
        return "later_support" in self.columns

    def meanings(self) -> Meanings:
        return super().meanings() | _MEANINGS

    def said(self) -> Sentences:
        yield from super().said()
        held, checked = _held_later(self.columns) if self._is_checked else (0, 0)
        if checked:
            yield (
                Strong(f"{held:,} of {checked:,} held up later."),
                " In the baskets that were kept back from the search, they were still over a "
                "tenth above chance.",
            )

    def why_none_exist(self) -> Sentences:
        if "expected" not in self.columns:
            yield from super().why_none_exist()
            return
        yield (
            Strong("Nothing beats chance here."),
            " No items earn more together than their own sales and the sizes of the baskets "
            "explain. More baskets, or broader categories, can bring out weaker ties.",
        )

    def later_figures(self, rows: list[Row]) -> Iterator[Figure]:
        def bar(row: Row, prefix: str, series: str) -> Bar:
            (value, text), support = self.in_period(row, prefix), row[f"{prefix}support"]
            return Bar(value, f"{text} ({support.text})" if support.value else "none", series)

        axis, measure = self.period_measure
        if self._is_checked:
            yield Figure(
                "Did it hold later?",
                f"{measure}. The number of baskets is in brackets. {which_rows(self, rows)}",
                axis,
                [entry_of(r, [bar(r, "", "Earlier"), bar(r, "later_", "Later")]) for r in rows],
                (("Earlier", "main"), ("Later", "other")),
            )
