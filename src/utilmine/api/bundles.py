"""Which items earn more together than chance explains?"""

from dataclasses import replace
from typing import Any

import numpy as np

from utilmine.api.run import Run, public
from utilmine.bundles.chance import MARGIN, expected_supports
from utilmine.bundles.scores import ItemsetScores
from utilmine.bundles.search import Bundles, BundleSearch
from utilmine.data.baskets import Baskets
from utilmine.data.calendar import before_and_from
from utilmine.data.money import Amounts
from utilmine.data.patterns import PatternArrays
from utilmine.data.runs import run_sums
from utilmine.data.summary import counted
from utilmine.errors import UsageError
from utilmine.kinds import Itemset
from utilmine.options.rules import DEFAULT_BUNDLE_LENGTH, LONGEST_BUNDLE, BundleOptions
from utilmine.results.patterns import Patterns
from utilmine.results.table import Column, Lists, PatternTable
from utilmine.runtime.jit import Floats, Ints, Marks, kernel
from utilmine.search.admission import Bar, Criteria, admitted, named_items
from utilmine.search.ranking import dictionary_order

NOTHING_BEATS_CHANCE = (
    "Nothing beats chance here: no items meet more often than their sales explain."
)


@public
def mine_bundles(run: Run) -> Patterns:
    """Find the sets of items that earn more together than chance explains, without near copies.

    They are ranked by `extra`: what a bundle earned in the baskets beyond those `expected` by
    chance. This is association, not cause.

    >>> best = um.mine_bundles("examples/shop.csv", name="name")[0]
    >>> best.pattern, best.support, round(best.expected)
    (['Brie de Meaux', 'Fig chutney', 'Rioja Reserva'], 109, 24)
    """
    options = run.settings(BundleOptions)
    run.query = run.query.with_default_top()
    cap_length(run)
    data, later = read_periods(run, options)
    found, qualifies = find_bundles(run, data, options, run.query.max_length)
    itemsets = found.itemsets
    extra = beyond_chance(
        Amounts(itemsets.utilities, data.scale), itemsets.supports, found.expected
    )
    rows = itemset_order(itemsets, run.threads)
    rows = rows[(qualifies & (extra > 0))[rows]]
    rows = rows[np.argsort(-extra[rows], kind="stable")]
    if not options.overlap:
        is_taken = np.zeros(len(rows), bool)
        _take_disjoint(itemsets, rows, np.zeros(len(data.catalog), bool), is_taken)
        if skipped := len(rows) - int(is_taken.sum()):
            run.notes.append(
                f"Left out: {counted(skipped, 'bundle')} with an item of a better one. "
                "`overlap=True` keeps them."
            )
        rows = rows[is_taken]
    columns: dict[str, Column] = {
        "expected": found.expected,
        "extra": extra,
        "customers": found.customers,
        "item_utilities": Lists(itemsets.offsets, Amounts(found.parts, data.scale)),
    }
    table = PatternTable(
        Itemset(), data.overview, itemsets, columns, ("extra", "utility", "support", "expected")
    )
    table = table.take(best_first(run, rows, extra))
    return run.deliver(checked_later(run, table, later), data, **stop_of(found))


def cap_length(run: Run, implied: int | None = None) -> None:
    """Settle `max_length`, and say so unless the caps on a rule's sides have `implied` it."""
    query = run.query
    if query.max_length is None:
        run.query = replace(query, max_length=max(query.min_length, DEFAULT_BUNDLE_LENGTH))
        if not implied or implied > DEFAULT_BUNDLE_LENGTH:
            run.notes.append(
                f"Looked at sets of up to {run.query.max_length} items; `max_length` goes to "
                f"{LONGEST_BUNDLE}."
            )
    if not 2 <= (run.query.max_length or 0) <= LONGEST_BUNDLE:
        raise UsageError(
            f"A bundle has 2 to {LONGEST_BUNDLE} items, so `max_length` must be in that range."
        )
    if run.options.cluster is not None:
        raise UsageError("Bundles are found on one machine, so leave out `cluster`.")


def read_periods(
    run: Run, options: BundleOptions, drops_excluded: bool = True
) -> tuple[Baskets, Baskets | None]:
    """The baskets to mine; and under `test_from`, the later ones."""
    asked = run.query
    data = run.read(Baskets, needs=("time",) if options.test_from else (), uses=("customer",))
    if drops_excluded and len(excluded := named_items(asked, data.catalog)[1]):
        data = data.only_entries(~np.isin(data.items, excluded))
        data = data.take(np.flatnonzero(np.diff(data.offsets)))
        if not len(data):
            raise UsageError("`exclude` leaves nothing to mine.")
    later = None
    if options.test_from:
        periods = before_and_from(data, options.test_from, "`test_from`")
        if undated := len(data) - sum(map(np.count_nonzero, periods)):
            run.notes.append(f"Left out: {counted(undated, 'basket')} without a time.")
        data, later = (data.take(np.flatnonzero(period)) for period in periods)
    run.query = asked.for_rows(len(data))
    return data, later


def find_bundles(
    run: Run, data: Baskets, options: BundleOptions, max_length: Any
) -> tuple[Bundles, Marks]:
    """All the bundles, and which of them pass the query's limits."""
    query = run.query
    with run.timing("search"):
        search = BundleSearch(data, options, int(query.min_support), run.driver)
        found = search.run(max_length, run.options.time_limit)
    itemsets, included = found.itemsets, named_items(query, data.catalog)[0]
    passes = (itemsets.lengths >= query.min_length) & (
        run_sums(np.isin(itemsets.tokens, included), itemsets.offsets) == len(included)
    )
    if query.has_minimum:
        bar = Bar.at(query.minimum(data.scale, data.positive_total), average=False)
        passes &= admitted(itemsets, bar, Criteria.of(query, data.longest))
    if not itemsets.size and found.exact_up_to is None:
        run.notes.append(NOTHING_BEATS_CHANCE)
    return found, passes


def beyond_chance(earned: Amounts, supports: Ints, expected: Floats) -> Floats:
    return earned.quotients(1) * (1 - expected / supports)


def itemset_order(itemsets: PatternArrays, threads: int) -> Ints:
    """The order that settles ties: shorter first, and then by the items."""
    rows = dictionary_order(itemsets, threads)
    return rows[itemsets.lengths[rows].argsort(kind="stable")]


def best_first(run: Run, rows: Ints, scores: Floats | Ints, says_so: bool = True) -> Ints:
    """The `top` of some ranked rows, with those that tie with the last if `ties` is asked."""
    if not (top := run.query.top) or len(rows) <= top:
        return rows
    if says_so and not run.is_given("top"):
        run.notes.append(f"These are the best {top} of {len(rows):,}; `top` gives more.")
    return rows[scores[rows] >= scores[rows[top - 1]]] if run.query.ties else rows[:top]


def stop_of(found: Bundles) -> dict[str, Any]:
    if found.exact_up_to is None:
        return {}
    stopped = (
        "The search was stopped, so the result is incomplete. No bundle of up to "
        f"{counted(found.exact_up_to, 'item')} is missing."
    )
    return {"stopped": stopped, "exact_up_to": found.exact_up_to}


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
    if len(short):
        held = int((supports > MARGIN * expected).sum())
        run.notes.append(
            f"In the {counted(len(later), 'later basket')}, {held:,} of these {len(short):,} "
            "stayed above chance by over a tenth."
        )
    shown = (*table.shown, "later_support", "later_expected")
    return replace(table, own_columns={**table.own_columns, **columns}, shown=shown)


@kernel
def _take_disjoint(itemsets: PatternArrays, rows: Ints, is_used: Marks, is_taken: Marks) -> None:
    for place, row in enumerate(rows):
        items = itemsets.tokens[itemsets.offsets[row] : itemsets.offsets[row + 1]]
        is_taken[place] = True
        for item in items:
            is_taken[place] &= not is_used[item]
        for item in items:
            is_used[item] |= is_taken[place]
