"""What else do people buy with these items?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from utilmine.api import sales, shop
from utilmine.api.question import Question
from utilmine.api.run import Run, public
from utilmine.bundles.capping import Spending
from utilmine.bundles.chance import beyond_chance
from utilmine.bundles.rules import Rules, Splitter, check_rule_count
from utilmine.bundles.top_rules import TopRules
from utilmine.data.baskets import Baskets
from utilmine.data.money import Amounts
from utilmine.errors import UsageError
from utilmine.itemsets.plan import plan_itemsets
from utilmine.kinds import Rule
from utilmine.options.query import DEFAULT_TOP
from utilmine.options.rules import RuleOptions
from utilmine.results.advice import dominant_item
from utilmine.results.files.writers import open_writer
from utilmine.results.patterns import Patterns
from utilmine.results.report.document import Sentence, Sentences, Strong, named
from utilmine.results.report.figures import Figure
from utilmine.results.report.glossary import Meanings
from utilmine.results.report.rules import RulePresentation, rule_sentence
from utilmine.results.table import Column, Columns, PatternTable
from utilmine.results.view import Row, percent
from utilmine.runtime.jit import Ints
from utilmine.runtime.threads import in_order
from utilmine.search.driver import Driver, Stop
from utilmine.search.ranking import shortest_first

_SHOP_OPTIONS = "within", "across", "keep_charges", "overlap"


@public
def mine_rules(run: Run) -> Patterns:
    """Find rules such as "A + B => C": baskets with the antecedent tend to hold the consequent.

    By default they are the splits of bundles, ranked by the `extra` that the consequent earned
    beyond chance. With `measure="total"` they are the splits of high-utility itemsets, ranked by
    utility. This is association, not cause.

    >>> best = um.mine_rules("examples/shop.csv", given="Brie de Meaux")[0]
    >>> best.pattern, round(best.confidence, 2)
    ('Brie de Meaux => Rioja Reserva', 0.69)
    """
    options = shop.rule_options(run)
    if options.measure == "extra":
        return _bundle_rules(
            run, replace(options, max_antecedent=1) if options.per_item else options
        )
    for keyword in ("per_item", "given", "alpha", "min_customers", *_SHOP_OPTIONS):
        if run.given.get(keyword):
            raise UsageError(f'`{keyword}` is for the rules of bundles, not `measure="total"`.')
    return _itemset_rules(run, options)


def _bundle_rules(run: Run, options: RuleOptions) -> Patterns:
    if run.options.cluster is not None:
        raise UsageError("Bundles are found on one machine, so leave out `cluster`.")
    length = shop.bundle_length(run, options.longest(None))
    data, charges = sales.only_products(run, sales.read_sales(run))
    data, later = sales.periods(run, data)
    question = Question(run, data, None if options.per_item else DEFAULT_TOP, length)
    found, spending = shop.find_bundles(question, data, options.longest(length) or length)
    with run.timing("split"):
        splitter = Splitter(data, found.itemsets, options, question.driver, found.parts)
        rules, capped = _capped(splitter, spending, question.driver)
        expected, money = found.expected[rules.itemsets], Amounts(capped, data.scale)
        scores = extra = beyond_chance(money, rules.patterns.supports, expected)
        columns: dict[str, Column] = {"expected": expected, "extra": extra}
        if options.given:
            scores = columns["extra_per_basket"] = extra / rules.antecedent_supports
        columns["capped_utility"], order = money, rules.ranked(scores)
        order = shop.chosen_rules(question, rules.patterns, order[extra[order] > 0], "rule")
    score = "extra_per_basket" if options.given else "extra"
    shown = score, "utility", "support", "expected", "confidence"
    table = _tabulated(rules, data, shown, columns).take(shop.best_first(question, order, scores))
    shared = dominant_item(table.patterns.sides()[1], table.data)
    if shared and not question.query.include:
        advice = "If it is no product to suggest, leave it out with `exclude`."
        run.notes.append(f"{shared[0]!r} ends {shared[1]} rules. {advice}")
    exact = found.exact_up_to
    if splitter.first_unsplit is not None:
        exact = min(exact or length, int(found.itemsets.lengths[splitter.first_unsplit]) - 1)
    stop, facts = shop.stop_at(run, exact, "rule"), shop.ShopFacts(charges, len(later or ()))
    table = shop.checked_later(run, table, later)
    return question.deliver(table, BasketRulePresentation, stop, facts=facts)


def _capped(splitter: Splitter, spending: Spending, driver: Driver) -> tuple[Rules, Ints]:
    """All the rules, and the capped money of their consequents."""

    def cap(rules: Rules) -> tuple[Rules, Ints]:
        return rules, spending.capped(rules.patterns, rules.consequent_lengths, rules.itemsets)

    batches, capped, count = [], [np.empty(0, np.int64)], 0
    for rules, money in in_order(cap, splitter.batches(), driver.threads):
        check_rule_count(count := count + len(money), driver.max_patterns)
        batches.append(rules)
        capped.append(money)
    return Rules.joined(batches), np.concatenate(capped)


def _itemset_rules(run: Run, options: RuleOptions) -> Patterns:
    longest = options.longest(run.asked.max_length)
    if longest == 1:
        raise UsageError("A rule has two sides, so `max_length` must be 2 or more.")
    if longest and longest < run.asked.min_length:
        raise UsageError("`min_length` is above what the two sides may hold together.")
    data, later = sales.periods(run, sales.read_sales(run))
    question, facts = Question(run, data), shop.ShopFacts((), len(later or ()))
    query = replace(question.query, min_length=max(2, run.asked.min_length), max_length=longest)
    shown = "utility", "support", "confidence", "utility_confidence", "lift"
    if query.top:
        with question.searching():
            rules, stop = TopRules(data, query, options).search(question.driver)
        table = shop.checked_later(run, _tabulated(rules, data, shown), later)
        return question.deliver(table, BasketRulePresentation, stop, facts=facts)
    plan = plan_itemsets(data, query, question.driver.before_reserve())
    with question.searching():
        itemsets = plan.collect()
    itemsets = itemsets.take(shortest_first(itemsets, run.threads))
    splitter, order, streamed = Splitter(data, itemsets, options, question.driver), None, None
    if question.streams and later is None:
        table, streamed = _tabulated(Rules.joined([]), data, shown), 0
        with run.timing("write"), open_writer(run.options.output, table) as writer:
            for rules in splitter.batches():
                writer.write_in_order(_tabulated(rules, data, shown), None, run.threads)
                streamed += rules.patterns.size
    else:
        with run.timing("split"):
            rules = splitter.collect()
        with run.timing("sort"):
            order = rules.ranked(rules.patterns.utilities)
        table = shop.checked_later(run, _tabulated(rules, data, shown), later)
    stop = plan.stop if splitter.first_unsplit is None else Stop()
    return question.deliver(table, BasketRulePresentation, stop, order, streamed, facts=facts)


def _tabulated(
    rules: Rules, data: Baskets, shown: tuple[str, ...], more: Columns | None = None
) -> PatternTable:
    columns = {**rules.columns(data), **(more or {})}
    return PatternTable(Rule(), data.overview, rules.patterns, columns, shown, Rule.spmf_fields)


_MEANINGS = {
    "extra": (
        "Beyond chance",
        "What the items after the arrow earned in the baskets that chance does not explain, with "
        "their two largest customers capped.",
    ),
    "capped_utility": (
        "Earned by the second part, capped",
        "What the items after the arrow earned, with their two largest customers counted at the "
        "amount of the third.",
    ),
    "extra_per_basket": (
        "Beyond chance per cart",
        "What the suggested item earned beyond chance, per basket with the items before the arrow.",
    ),
    "later_confidence": ("Later also bought", "The same share, in the later baskets."),
}


class BasketRulePresentation(shop.ShopPresentation, RulePresentation):
    period_measure = (
        "confidence",
        "The share of baskets with the first items that also had the rest",
    )

    def in_period(self, row: Row, prefix: str = "") -> tuple[float, str]:
        confidence = float(np.nan_to_num(row[f"{prefix}confidence"].value))
        return confidence, percent(confidence)

    def page_columns(self) -> list[str]:
        shown = super().page_columns()
        return [*shown[:-1], "later_confidence", "held"] if "held" in shown else shown

    def meanings(self) -> Meanings:
        return super().meanings() | _MEANINGS

    def findings(self) -> Sentences:
        if "per_item" in self.origin.asked:
            yield ("These are each item's best partners, for its shelf or its product page.",)
        if self.score != "extra_per_basket":
            yield from super().findings()
            return
        best = self.highest(self.score)
        yield (
            "For this cart, the best item to suggest is ",
            named(best, best.sides()[1]),
            ". It earned ",
            Strong(best[self.score].text),
            " beyond chance for each basket like it.",
        )
        yield rule_sentence(self, best)

    def worth(self, best_score: Strong) -> Sentence:
        if self.score != "extra":
            return super().worth(best_score)
        return " Those sales earned ", best_score, " beyond chance, the most of any rule here."

    def figures(self, rows: list[Row]) -> Iterator[Figure]:
        yield from self.later_figures(rows)
        yield from super().figures(rows)
