"""What do customers go on to try, more often than chance explains?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from utilmine.api import sales, shop
from utilmine.api.question import Question
from utilmine.api.run import Run, public
from utilmine.bundles.chance import beyond_chance
from utilmine.bundles.rules import at_least
from utilmine.data.baskets import Baskets
from utilmine.data.calendar import before_and_from
from utilmine.data.money import Amounts
from utilmine.data.notation import RULE_JOINER
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.follow_ups.figures import measure, median_delays, prospects
from utilmine.follow_ups.search import WEAK_LIFT, FollowUpSearch
from utilmine.follow_ups.visits import Cells, Visits
from utilmine.kinds import SequenceRule
from utilmine.options.query import DEFAULT_TOP
from utilmine.options.rules import BundleOptions, RuleOptions
from utilmine.results.patterns import Patterns
from utilmine.results.report.document import Sentences, Strong, named, rounded
from utilmine.results.report.figures import Bar, Figure, entry_of, which_rows
from utilmine.results.report.glossary import Meanings
from utilmine.results.table import Columns, Labels, Lists, PatternTable
from utilmine.results.view import Row
from utilmine.runtime.jit import Codes, Records
from utilmine.search.driver import Stop

_SHOWN = "extra", "support", "exposed", "expected", "median_delay", "prospects"
_SHOWN_WITH_LATER = "extra", "support", "expected", "prospects"  # So that a terminal has room.


@public
def mine_follow_ups(run: Run) -> Patterns:
    """Find pairs such as "A => B": customers who bought A go on to try B, beyond chance.

    They are ranked by the `extra` that B earned in those first purchases. `prospects` has the
    customers who have bought A and never B. This is association, not cause.

    >>> best = um.mine_follow_ups("examples/shop.csv")[0]
    >>> best.pattern, best.support, best.exposed, len(best.prospects)
    ('Pour-over kit => Hand grinder', 23, 33, 11)
    """
    options, asked = run.settings(BundleOptions), shop.rule_options(run)
    data, charges = sales.only_products(run, sales.read_histories(run))
    earlier, later = sales.periods(run, data)
    with run.timing("search"):
        visits = Visits(earlier, run.threads)
        question = Question(run, visits.histories, None if asked.per_item else DEFAULT_TOP)
        cells = [*map(visits.cells, sales.groupings(run, earlier))]
        least = max(options.min_customers, int(question.query.min_support))
        found = FollowUpSearch(visits, cells, options.alpha, least, question.driver).run()
    with run.timing("sort"):
        order = np.lexsort(found.pairs.T[::-1])
        table = _tabulated(visits, found.pairs[order], found.figures[order])
        table = _chosen(question, table, asked)
    with run.timing("measure"):
        pairs = table.patterns.tokens.reshape(-1, 2)
        whole = visits if later is None else Visits(data, run.threads)
        offsets, customers = prospects(whole, pairs)
        ids = Labels(customers, whole.histories.tags["id"].names)
        own = {**table.own_columns, "median_delay": median_delays(visits, pairs)}
        table = replace(table, own_columns=own | {"prospects": Lists(offsets, ids)})
        doubtful = _doubtful(run, table, visits, cells[0])
        if later is not None:
            table = replace(table, shown=_SHOWN_WITH_LATER)
            table = shop.with_later(run, table, _later(run, data, whole, pairs), len(later))
    if found.is_whole and not len(found.pairs):
        run.notes.append(f"Nothing beats chance here: {_why_none(visits, found.explained_away)}.")
    stop = None if found.is_whole else Stop("These beat chance, but better ones may be missing.")
    facts = shop.ShopFacts(charges, len(later or ()), doubtful_pairs=doubtful)
    return question.deliver(table, FollowUpPresentation, stop, facts=facts)


def _tabulated(visits: Visits, pairs: Codes, figures: Records) -> PatternTable:
    names = "support", "exposed", "expected", "utility", "capped"
    supports, exposed, expected, utilities, capped = (figures[name].copy() for name in names)
    patterns = PatternArrays.of_rows(pairs)._replace(utilities=utilities, supports=supports)
    money = Amounts(capped, visits.histories.scale)
    columns: Columns = {
        "expected": expected,
        "extra": beyond_chance(money, supports, expected),
        "capped_utility": money,
        "exposed": exposed,
        "confidence": supports / exposed,
        "expected_confidence": expected / exposed,
    }
    data, fields = visits.histories.overview, SequenceRule.spmf_fields
    return PatternTable(SequenceRule(), data, patterns, columns, _SHOWN, fields)


def _chosen(question: Question, table: PatternTable, asked: RuleOptions) -> PatternTable:
    extra, exposed = (np.asarray(table.own_columns[name]) for name in ("extra", "exposed"))
    passes = (extra > 0) & shop.within_limits(question, table.patterns)
    if asked.min_confidence:
        passes &= at_least(table.patterns.supports, exposed, asked.min_confidence)
    order = np.argsort(-extra, kind="stable")
    rows = shop.chosen_rules(question, table.patterns, order[passes[order]], "follow-up")
    return table.take(shop.best_first(question, rows, extra))


def _doubtful(
    run: Run, table: PatternTable, visits: Visits, months: Cells
) -> tuple[tuple[str, str], ...]:
    """The weak rows that owe over half their excess to how much their customers had tried already.

    Whoever has tried most of a small range has few items left to be new.
    """
    supports, expected = table.patterns.supports, np.asarray(table.own_columns["expected"])
    if not (is_weak := supports < WEAK_LIFT * expected).any():
        return ()
    pairs = table.patterns.tokens.reshape(-1, 2)[is_weak]
    allowed = measure(visits.firsts, [visits.by_experience(months)], pairs)["expected"]
    pairs, label = pairs[2 * allowed > (supports + expected)[is_weak]], table.data.catalog.label
    names = tuple((label(first), label(second)) for first, second in pairs.tolist())
    if names:
        run.notes.append(
            f"Take care: {len(names):,} of these, such as {RULE_JOINER.join(names[0])!r}, may only "
            "show that customers who have tried much of the range have little else left to try."
        )
    return names


def _later(run: Run, data: Baskets, visits: Visits, pairs: Codes) -> Columns:
    """Only later visits count, but earlier purchases still tell what is new."""
    start = run.settings(BundleOptions).test_from
    assert start is not None
    is_later = before_and_from(data, start, "`test_from`")[1][visits.baskets]
    cells = [visits.cells(groups, is_later) for groups in sales.groupings(run, data)]
    figures = measure(visits.firsts, cells, pairs)
    with np.errstate(invalid="ignore"):
        return {
            "later_support": figures["support"].copy(),
            "later_expected": figures["expected"].copy(),
            "later_utility": Amounts(figures["utility"].copy(), data.scale),
            "later_confidence": figures["support"] / figures["exposed"],
        }


def _why_none(visits: Visits, explained_away: int) -> str:
    if explained_away:
        return (
            f"{counted(explained_away, 'weak pair')} only showed that customers who have tried "
            "much of the range have little else left to try"
        )
    if len(visits.baskets) == len(visits.histories):
        return "no customer came back on another day"
    return "no item is tried after another more often than months and visits' sizes explain"


_MEANINGS = {
    "support": ("Tried it", "How many customers first bought the second item after the first."),
    "utility": ("Earned", "What the second item earned when those customers first bought it."),
    "capped_utility": ("Earned, capped", "The same, with the two largest customers capped."),
    "extra": (
        "Beyond chance",
        "The part of those first purchases' money that chance does not explain, with the two "
        "largest customers capped.",
    ),
    "exposed": (
        "Came back",
        "How many customers bought the first item and came back, not yet having the second.",
    ),
    "expected": (
        "By chance",
        "How many of them would have tried it by chance, given when they came and how much was "
        "new to them.",
    ),
    "confidence": ("Share who tried it", "Of those who came back, the share who tried it."),
    "expected_confidence": ("Share by chance", "The share that chance would give."),
    "prospects": (
        "To write to",
        "The customers who have bought the first item and never the second. A page has only their "
        "number. A workbook or CSV file has their ids, the latest buyer first.",
    ),
    "later_support": ("Later tried it", "How many tried it in the visits kept for checking."),
    "later_expected": ("Later by chance", "How many would have tried it then by chance."),
    "later_utility": ("Later earned", "What the second item earned in those later purchases."),
    "later_confidence": ("Later share", "The share who tried it, in the later visits."),
}


class FollowUpPresentation(shop.ShopPresentation):
    row_noun, splits_bars = "follow-up", False
    period_measure = (
        "times chance",
        "How many times as often as by chance the second item was tried, where 1× is pure chance",
    )

    @property
    def notation(self) -> str:
        return "A => B means that customers who had bought A went on to buy B for the first time."

    def meanings(self) -> Meanings:
        return super().meanings() | _MEANINGS

    def findings(self) -> Sentences:
        best, surest = self.highest("extra"), self.highest("confidence")
        yield *self._story(best), " That earned ", Strong(best["extra"].text), " beyond chance."
        if waiting := int(best["prospects"].value):
            has = "has" if waiting == 1 else "have"
            yield Strong(counted(waiting, "customer")), f" {has} bought the one and not the other."
        if surest["confidence"].value > best["confidence"].value:
            yield "Here is the most reliable. ", *self._story(surest)

    def cautions_on_rows(self) -> Iterator[str]:
        yield from super().cautions_on_rows()
        if self.facts.doubtful_pairs:
            yield (
                "Follow-ups under three times chance may only show that customers who have tried "
                "much of the range have little else left to try."
            )

    def _story(self, row: Row) -> tuple[str, ...]:
        leading, following = (named(row, side) for side in row.sides())
        wait = rounded(row["median_delay"].value)
        return (
            f"Of {counted(int(row['exposed'].value), 'customer')} who came back after buying ",
            leading,
            ", ",
            Strong(row["support"].text),
            " went on to try ",
            following,
            f", where chance would give {shop.roughly(row['expected'].value)}. The typical wait "
            f"was {wait} {self.origin.delay_unit}{'' if wait == '1' else 's'}.",
        )

    def why_none_exist(self) -> Sentences:
        yield (
            Strong("Nothing beats chance here."),
            " No item is tried after another more often than the months and the sizes of visits "
            "explain. More returning customers, or broader categories, can bring out weaker ties.",
        )

    def figures(self, rows: list[Row]) -> Iterator[Figure]:
        yield from self.later_figures(rows)
        tried, chance, entries = "Went on to try it", "Expected by chance", []
        for row in rows:
            bars = [Bar.of(row["confidence"], tried), Bar.of(row["expected_confidence"], chance)]
            note = f"{row['support'].text} of {row['exposed'].text} customers"
            entries.append(entry_of(row, bars, note))
        caption = "Of those who came back after the first item, the share who tried the second. "
        caption += which_rows(self, rows)
        legend = (tried, "main"), (chance, "faint")
        yield Figure("Tried next, against chance", caption, "share", entries, legend)
