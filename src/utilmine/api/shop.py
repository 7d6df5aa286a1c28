"""What the jobs that beat chance share: which rows they list, and the check on later sales."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from utilmine.api import sales
from utilmine.api.question import Question
from utilmine.api.run import Run
from utilmine.bundles import held
from utilmine.bundles.capping import Spending
from utilmine.bundles.scores import DistinctItemsets, ItemsetScores
from utilmine.bundles.search import Bundles, BundleSearch
from utilmine.bundles.within import expected_supports
from utilmine.data.baskets import Baskets
from utilmine.data.database import Database
from utilmine.data.money import Amounts
from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.data.runs import run_sums
from utilmine.data.summary import counted
from utilmine.errors import UsageError
from utilmine.options.rules import DEFAULT_BUNDLE_LENGTH, LONGEST_BUNDLE, BundleOptions, RuleOptions
from utilmine.reading.request import fold
from utilmine.results.report.document import Sentences, Strong, rounded
from utilmine.results.report.figures import Bar, Entry, Figure, entry_of, which_rows
from utilmine.results.report.glossary import Meanings
from utilmine.results.report.presentation import Presentation
from utilmine.results.table import Column, Columns, Labels, PatternTable
from utilmine.results.view import Row
from utilmine.runtime.jit import Floats, Ints, Marks
from utilmine.search import admission
from utilmine.search.driver import Stop
from utilmine.search.ranking import disjoint_rows, shortest_first, top_rows


@dataclass(frozen=True)
class ShopFacts:
    charges: tuple[sales.Charge, ...]  # Those that were left out, the largest first.
    later_baskets: int  # How many were kept back for checking.
    dominant_items: tuple[str, ...] = ()  # Each has nearly all the money of a listed bundle.
    # Listed follow-ups that may only show how little their customers had left to try.
    doubtful_pairs: tuple[tuple[str, str], ...] = ()


def rule_options(run: Run) -> RuleOptions:
    options = run.settings(RuleOptions)
    if options.per_item and options.given:
        raise UsageError("Give `per_item` or `given`, not both.")
    return options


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


def find_bundles(question: Question, data: Baskets, length: int) -> tuple[Bundles, Spending]:
    """Those that pass the query's limits, shortest first. Some time is left for their money."""
    run, query, driver = question.run, question.query, question.driver.before_reserve()
    groupings = [groups for groups in sales.groupings(run, data) if np.ptp(groups)]
    with run.timing("search"):
        options = run.settings(BundleOptions)
        search = BundleSearch(data, groupings, options, int(query.min_support), driver)
        found = search.run(length)
    itemsets = found.itemsets
    passes = within_limits(question, itemsets) & (itemsets.lengths >= query.min_length)
    if not itemsets.size and found.exact_up_to is None:
        run.notes.append(
            "Nothing beats chance here: no items meet more often than their sales explain."
        )
    rows = shortest_first(itemsets, driver.threads)
    return found.take(rows[passes[rows]]), search.spending


def within_limits(question: Question, patterns: PatternArrays) -> Marks:
    """Which patterns pass `include`, any minimum utility, and `across`."""
    query, data = question.query, question.data
    assert isinstance(data, Database)
    items, included = patterns.tokens & ITEM_BITS, admission.named_items(query, data.catalog)[0]
    passes = run_sums(np.isin(items, included), patterns.offsets) == len(included)
    if query.has_minimum:
        bar = admission.Bar.at(query.minimum(data.scale, data.positive_total), average=False)
        passes &= admission.admitted(patterns, bar, admission.Criteria.of(query, data.longest))
    if column := question.run.reading.across:
        rows = np.arange(patterns.size).repeat(patterns.lengths)
        keys = np.sort(rows << 32 | _label_numbers(data, column)[items])
        passes[rows[1:][keys[1:] == keys[:-1]]] = False
    return passes


def _label_numbers(data: Database, column: str) -> Ints:
    """Items with one value in that column share a number. One with a blank shares none."""
    labels = data.item_labels
    if not labels or fold(labels.header) != fold(column):
        raise UsageError(f"The data has no values of {column!r}. Give `across` when reading.")
    firsts: dict[str | int, int] = {}
    values = (labels.by_id.get(item, code) for code, item in enumerate(data.catalog.ids))
    return np.array([firsts.setdefault(value, len(firsts)) for value in values], np.int64)


def each_item_once(question: Question, patterns: PatternArrays, ranked: Ints, noun: str) -> Ints:
    """Without the rows that share an item with a better one, unless `overlap` keeps them."""
    run, catalog = question.run, question.data.overview.catalog
    if run.settings(BundleOptions).overlap:
        return ranked
    is_exclusive = np.ones(len(catalog), bool)
    is_exclusive[admission.named_items(question.query, catalog)[0]] = False
    rows = disjoint_rows(patterns, ranked, is_exclusive)
    if skipped := len(ranked) - len(rows):
        which = f"{counted(skipped, noun)} with an item of a better one"
        run.notes.append(f"Left out: {which}. `overlap=True` keeps them.")
    return rows


def chosen_rules(question: Question, rules: PatternArrays, ranked: Ints, noun: str) -> Ints:
    """The best of each item or suggestion, under `per_item` or `given`; or else each item once."""
    options = question.run.settings(RuleOptions)
    if not options.given and not options.per_item:
        return each_item_once(question, rules, ranked, noun)
    if cart := [*map(question.data.overview.catalog.find_one, options.given)]:
        ranked = ranked[_completes(rules, cart)[ranked]]
    side = rules.take(ranked).sides()[1 if cart else 0]
    return ranked[_places_in_groups(DistinctItemsets().number(side)) < (options.per_item or 1)]


def _completes(rules: PatternArrays, cart: list[int]) -> Marks:
    """Which rules have their whole antecedent in the cart, and none of their consequent."""
    sides = rules.part_offsets()
    in_cart = run_sums(np.isin(rules.tokens & ITEM_BITS, cart), sides)
    return (in_cart[::2] == np.diff(sides)[::2]) & (in_cart[1::2] == 0)


def _places_in_groups(groups: Ints) -> Ints:
    """For each element, how many before it are of its group."""
    order, places = groups.argsort(kind="stable"), np.empty_like(groups)
    places[order] = np.arange(len(groups)) - groups[order].searchsorted(groups[order])
    return places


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
    expected[short] = expected_supports(
        later, itemsets.take(short), sales.groupings(run, later), run.threads
    )
    columns: dict[str, Column] = {
        "later_support": supports,
        "later_expected": expected,
        "later_utility": Amounts(utilities, later.scale),
    }
    if table.kind.is_rule:
        with np.errstate(invalid="ignore"):
            columns["later_confidence"] = supports / scores(table.patterns.sides()[0])[1]
    return with_later(run, table, columns, len(later))


def with_later(run: Run, table: PatternTable, later: Columns, baskets: int) -> PatternTable:
    """With those later figures, and each row's verdict."""
    earlier: Any = table.own_columns.get("expected")
    strengths = 1.0 if earlier is None else table.patterns.supports / earlier
    supports, expected = (np.asarray(later[f"later_{name}"]) for name in ("support", "expected"))
    verdicts = Labels(held.verdicts(supports, expected, strengths), held.VERDICTS)
    if len(table):
        run.notes.append(f"In the {counted(baskets, 'later basket')}, {''.join(_tally(verdicts))}")
    columns = {**table.own_columns, **later, "held": verdicts}
    shown = (*table.shown, "later_support", "later_expected", "held")
    return replace(table, own_columns=columns, shown=shown)


def _tally(verdicts: Labels) -> tuple[str, str]:
    """How many held, and then what became of the others."""
    counts = np.bincount(verdicts.codes, minlength=len(held.VERDICTS))
    others = {
        held.NO: " {:,} did not.",
        held.TOO_FEW: " For {:,} there were too few later baskets to say.",
        held.NOT_CHECKED: f" With over {LONGEST_BUNDLE} items, {{:,}} went unchecked.",
    }
    rest = "".join(text.format(counts[code]) for code, text in others.items() if counts[code])
    return f"{counts[held.YES]:,} of {counts.sum():,} held.", rest


def roughly(expected: float) -> str:
    return f"about {expected:,.0f}" if expected >= 1 else "fewer than one"


_MEANINGS = {
    "expected": (
        "By chance",
        "How many baskets would have all these items by chance, given how well each part sells "
        "in each month and how large the baskets are.",
    ),
    "extra": (
        "Beyond chance",
        "What it earned in the baskets that chance does not explain, with its two largest "
        "customers capped.",
    ),
    "capped_utility": (
        "Earned, capped",
        "What it earned, with its two largest customers counted at the amount of the third.",
    ),
    "held": (
        "Held later",
        "Whether it was still over a tenth above chance in the sales kept for checking. With fewer "
        "than 5 cases to go on, there are too few to say.",
    ),
    "later_support": ("Later baskets", "How many of the baskets kept for checking have it."),
    "later_expected": ("Later by chance", "How many of the later baskets would have it by chance."),
    "later_utility": ("Later earned", "What it earned in the later baskets."),
}


class ShopPresentation(Presentation):
    """Adds the check on later baskets to a job's own findings and figures."""

    is_association = True
    facts: ShopFacts
    period_measure: tuple[str, str]  # Of `in_period`: its axis, and its definition.

    def in_period(self, row: Row, prefix: str = "") -> tuple[float, str]:
        """How strong a row is, as a bar's length and text. Later columns have a `prefix`."""
        support, expected = (row[prefix + name].value for name in ("support", "expected"))
        times = support / expected if expected else 0.0
        return times, f"{rounded(times)}×"

    @property
    def subtitle(self) -> str:
        return counted(self.data.rows, f"earlier {self.noun}" if self._is_checked else self.noun)

    @property
    def _is_checked(self) -> bool:
        return "held" in self.columns

    def meanings(self) -> Meanings:
        return super().meanings() | _MEANINGS

    def said(self) -> Sentences:
        yield from super().said()
        if self.rows and isinstance(verdicts := self.columns.get("held"), Labels):
            confirmed, others = _tally(verdicts)
            yield "In the later baskets, which the search never saw, ", Strong(confirmed), others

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

        def entry(row: Row) -> Entry:
            bars = [bar(row, "", "Earlier"), bar(row, "later_", "Later")]
            return entry_of(row, bars, f"Held: {row['held'].text}")

        axis, measure = self.period_measure
        if self._is_checked:
            yield Figure(
                "Did it hold later?",
                f"{measure}. In brackets is the number of {self.noun}s. {which_rows(self, rows)}",
                axis,
                [*map(entry, rows)],
                (("Earlier", "main"), ("Later", "other")),
            )
