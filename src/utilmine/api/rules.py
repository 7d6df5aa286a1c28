"""What else do people buy with these items?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from utilmine.api import advice
from utilmine.api.bundles import (
    best_first,
    beyond_chance,
    cap_length,
    checked_later,
    find_bundles,
    itemset_order,
    read_periods,
    stop_of,
)
from utilmine.api.run import Run, public
from utilmine.bundles.rules import Rules, Splitter
from utilmine.bundles.scores import DistinctItemsets
from utilmine.data.baskets import Baskets
from utilmine.data.money import Amounts
from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.data.runs import run_sums
from utilmine.errors import LimitError, UsageError
from utilmine.itemsets.plan import plan_itemsets
from utilmine.kinds import Rule
from utilmine.options.rules import BundleOptions, RuleOptions
from utilmine.results.patterns import Patterns
from utilmine.results.table import PatternTable
from utilmine.runtime.jit import Floats, Ints, Marks

# The search for a top k takes this many times more itemsets each round, up to a limit.
_WIDENING, _MOST_ITEMSETS = 8, 1 << 18


@public
def mine_rules(run: Run) -> Patterns:
    """Find rules such as "A + B => C": baskets with the antecedent tend to hold the consequent.

    By default they are the splits of bundles, ranked by the `extra` that the consequent earned
    beyond chance. With `measure="total"` they are the splits of high-utility itemsets, ranked by
    utility. This is association, not cause.

    >>> best = um.mine_rules("examples/shop.csv", name="name", given="Brie de Meaux")[0]
    >>> best.pattern, round(best.confidence, 2)
    ('Brie de Meaux => Rioja Reserva', 0.69)
    """
    options, chance = run.settings(RuleOptions), run.settings(BundleOptions)
    if options.per_item and options.given:
        raise UsageError("Give `per_item` or `given`, not both.")
    if options.per_item:
        options = replace(options, max_antecedent=1)
    else:
        run.query = run.query.with_default_top()
    if options.measure == "extra":
        return _bundle_rules(run, options, chance)
    for keyword in ("per_item", "given", "alpha", "min_customers"):
        if run.is_given(keyword):
            raise UsageError(f'`{keyword}` is for the rules of bundles, not `measure="total"`.')
    return _itemset_rules(run, options, chance)


def _bundle_rules(run: Run, options: RuleOptions, chance: BundleOptions) -> Patterns:
    cap_length(run, options.longest(None))
    data, later = read_periods(run, chance)
    cart = [data.catalog.find_one(item) for item in options.given]
    found, qualifies = find_bundles(run, data, chance, options.longest(run.query.max_length))
    with run.timing("split"):
        rows = itemset_order(found.itemsets, run.threads)
        rows = rows[qualifies[rows]]
        itemsets, parts = found.itemsets.take_with(rows, found.parts)
        rules = _held(run, Splitter(data, itemsets, options, run.threads).rules(parts))
        expected = found.expected[rows[rules.itemsets]]
        earned = Amounts(rules.consequent_utilities, data.scale)
        scores = extra = beyond_chance(earned, rules.patterns.supports, expected)
        columns = {"expected": expected, "extra": extra}
        is_kept = extra > 0
        if cart:
            scores = columns["extra_per_basket"] = extra / rules.antecedent_supports
            is_kept &= _completes(rules.patterns, cart)
        order = _ranked(rules, scores)
        order = order[is_kept[order]]
        if cart or options.per_item:
            side = rules.patterns.take(order).sides()[1 if cart else 0]
            places = _places_in_groups(DistinctItemsets().number(side))
            order = order[places < (options.per_item or 1)]
    score = "extra_per_basket" if cart else "extra"
    table = _tabulated(rules, data, (score, "utility", "support", "expected", "confidence"))
    table = table.with_rows(table.patterns, {**table.own_columns, **columns})
    table = table.take(best_first(run, order, scores))
    run.notes += advice.on_one_consequent(table)
    return run.deliver(checked_later(run, table, later), data, **stop_of(found))


def _itemset_rules(run: Run, options: RuleOptions, chance: BundleOptions) -> Patterns:
    if run.query.max_length == 1:
        raise UsageError("A rule has two sides, so `max_length` must be 2 or more.")
    data, later = read_periods(run, chance, drops_excluded=False)
    query, shown = run.query, ("utility", "support", "confidence", "utility_confidence", "lift")
    longest = options.longest(query.max_length)
    if longest and longest < query.min_length:
        raise UsageError("`min_length` is above what the two sides may hold together.")
    query = replace(query, min_length=max(2, query.min_length), max_length=longest)
    stop: dict[str, Any] = {}

    def split(top: int | None, ties: bool = False) -> tuple[PatternArrays, Iterator[Rules]]:
        plan = plan_itemsets(data, replace(query, top=top, ties=ties), run.driver)
        itemsets = run.collect(plan)
        stop.update(stopped=plan.stopped, exact_up_to=plan.exact_up_to)
        itemsets = itemsets.take(itemset_order(itemsets, run.threads))
        return itemsets, Splitter(data, itemsets, options, run.threads).rules()

    if not query.top and run.streams and later is None:
        tables = (_tabulated(rules, data, shown) for rules in split(None)[1])
        return run.deliver_batches(_tabulated(Rules.joined([]), data, shown), tables, stop)
    top, wanted = query.top, query.top
    while True:
        itemsets, batches = split(wanted)
        with run.timing("split"):
            rules = _held(run, batches)
        if not top or not wanted or itemsets.size < wanted or stop["stopped"]:
            break
        if rules.patterns.size >= top:
            # Itemsets that tie with the last could hold more confident rules of that utility.
            if np.count_nonzero(rules.patterns.utilities > itemsets.utilities.min()) < top:
                rules = _held(run, split(wanted, ties=True)[1])
            break
        if wanted >= _MOST_ITEMSETS:
            stop["stopped"] = (
                f"Only the best {wanted:,} itemsets were split, and few of their rules pass. For "
                "the rest, give a `min_utility` in place of `top`."
            )
            break
        wanted *= _WIDENING
    with run.timing("sort"):
        order = _ranked(rules, rules.patterns.utilities)
    table = _tabulated(rules, data, shown)
    if top or later is not None:
        table = table.take(best_first(run, order, rules.patterns.utilities, says_so=False))
        return run.deliver(checked_later(run, table, later), data, **stop)
    return run.deliver(table, data, order, **stop)


def _held(run: Run, batches: Iterator[Rules]) -> Rules:
    held, count, limit = [], 0, run.options.max_patterns
    for rules in batches:
        held.append(rules)
        run.driver.check_cancelled()
        if (count := count + rules.patterns.size) > limit:
            raise LimitError(
                f"More than {limit:,} rules qualify. Try `min_confidence`, `max_consequent`, "
                "`max_length` or a higher minimum, or raise `max_patterns`."
            )
    return Rules.joined(held)


def _ranked(rules: Rules, scores: Floats | Ints) -> Ints:
    """By score and confidence, and then by itemset. Its splits go by their antecedents' length."""
    confidences = rules.patterns.supports / rules.antecedent_supports
    consequent_lengths = np.diff(rules.patterns.part_offsets())[1::2]
    # Splits of one size are made in the order of their consequents, which is the wrong way round.
    backwards = np.arange(len(scores))[::-1]
    keys = (consequent_lengths, rules.itemsets, -confidences, -scores)
    return backwards[np.lexsort([key[::-1] for key in keys])]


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


def _tabulated(rules: Rules, data: Baskets, shown: tuple[str, ...]) -> PatternTable:
    return PatternTable(
        Rule(), data.overview, rules.patterns, rules.columns(data), shown, Rule.spmf_fields
    )
