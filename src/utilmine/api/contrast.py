"""Which valuable combinations differ between two groups?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from utilmine.api.question import Question
from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.data.calendar import CALENDAR_PARTS, groups_of
from utilmine.data.money import Amounts
from utilmine.data.notation import ITEM_JOINER
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.errors import LimitError
from utilmine.itemsets.plan import plan_itemsets
from utilmine.kinds import Itemset
from utilmine.options.declaration import with_flags
from utilmine.options.query import Query
from utilmine.options.statistics import ContrastOptions, SampleOptions
from utilmine.results.patterns import Patterns
from utilmine.results.report.document import Sentences, Strong, named
from utilmine.results.report.figures import Bar, Figure, entry_of, which_rows
from utilmine.results.report.glossary import Meanings
from utilmine.results.report.presentation import Presentation
from utilmine.results.table import Columns
from utilmine.results.view import Row
from utilmine.runtime.jit import Ints
from utilmine.sampling.approximate import mine_sample
from utilmine.search.driver import Stop
from utilmine.search.ranking import distinct, rank, top_rows
from utilmine.search.sinks import TooManyPatternsError
from utilmine.significance.clustered import FEWEST_BUYERS
from utilmine.significance.contrast import FAMILY_SIZE, Discoveries, discover
from utilmine.significance.corrections import GUARANTEES
from utilmine.significance.units import ClusteredBaskets, Units, find_units

_ITEMS_NAMED = 6


class Comparison(NamedTuple):
    """The two groups, and what is counted in them: customers, or else baskets."""

    names: list[str]
    sizes: list[str]  # In words.
    unit: str
    why_none: list[str]  # If no pattern differs: the nearest, and what to try.


@public
def contrast_itemsets(run: Run) -> Patterns:
    """Find the high-utility itemsets that occur significantly more in one group than another.

    With a `customer` column, customers are counted rather than baskets. If some are in both groups,
    as with `group="month"`, rates are over baskets and the test allows for each customer's habits.
    By default, patterns are found on half the customers and tested on the other half, with the
    false discovery rate held at `alpha`. Without a minimum, the top 1,000 itemsets and the top
    1,000 single items are tested. The widest gap between the two groups' rates comes first.

    >>> widest = um.contrast_itemsets("examples/shop.csv", name="name", min_share="5%")[0]
    >>> widest.pattern, round(widest.rate_guest, 2), round(widest.rate_member, 2)
    (['Water crackers', 'Rioja Reserva'], 0.28, 0.59)
    """
    test, sampling = run.settings(ContrastOptions), run.settings(SampleOptions)
    if sampling.approximate:
        run.asked.require_minimum("`approximate`")
    data = run.read(Baskets, needs=("group",), uses=("named customer",))
    question, stop, sampled_rows = Question(run, data, top=None), None, None
    adds_items = _adds_single_items(run)

    def mine(half: Baskets, query: Query) -> PatternArrays:
        nonlocal stop, sampled_rows
        if sampling.approximate:
            family, note, sampled_rows, _, stop = mine_sample(
                half, query, sampling, run.rng, question.driver
            )
            run.notes.append(note)
            if family is not None:
                return family
        plan = plan_itemsets(half, query, question.driver)
        try:
            family, stop = plan.candidates(), plan.stop
        except TooManyPatternsError as error:
            is_halved = test.holdout and query.has_minimum
            where = " That is on half the data, at half the minimum." if is_halved else ""
            advice = "Try `min_support`, `max_length` or a higher minimum."
            raise LimitError(f"{error}{where} {advice}") from None
        if adds_items and not stop:
            plan = plan_itemsets(half, replace(query, max_length=1), question.driver)
            family, stop = distinct(PatternArrays.joined([family, plan.candidates()])), plan.stop
        return family

    with question.searching():
        groups = groups_of(data, run.reading.group)
        units, names = find_units(data, groups, test.groups)
        found = discover(units, question.query, test, mine, run.rng, run.threads)
    sizes = _sizes_in_words(units)
    run.notes += [_on_units(units, names, sizes), *_on_testing(units, test, found)]
    if stop:
        # Which patterns are significant depends on all that are tested, so no length is exact.
        stop = Stop("Only the best of the patterns found by then were tested.")
    elif not question.query.has_minimum:
        items = f" and the top {FAMILY_SIZE:,} single items" * adds_items
        run.notes.append(
            f"Looked at the top {FAMILY_SIZE:,} itemsets{items}. A minimum changes that."
        )
    why_none = [] if found.patterns.size or stop else _why_nothing(units, names, test, found)
    run.notes += why_none
    may_have_regulars = "customer" in data.summary.recognised or groups.header in CALENDAR_PARTS
    if found.patterns.size and may_have_regulars and "customer" not in data.tags:
        run.notes.append(
            "Each basket was taken for a different customer's, so a few regulars can pass for a "
            "difference. To rule that out, name the column of customers with `customer`."
        )
    shown = (*(f"rate_{name}" for name in names), "adjusted_p", "utility", "support")
    layout = replace(question.layout(Itemset()), data=units.data_in_any_order.overview, shown=shown)
    table = layout.with_rows(found.patterns, _columns(units, names, found))
    table = table.take(_widest_first(units, found, question.query))
    facts = Comparison(names, sizes, units.noun, why_none)
    return question.deliver(
        table, ContrastPresentation, stop, sampled_rows=sampled_rows, facts=facts
    )


def _adds_single_items(run: Run) -> bool:
    """The top itemsets can all be parts of a few huge baskets, and crowd out every product."""
    asked = run.asked
    asks_for_sets = asked.closed or asked.maximal or asked.include or run.is_given("min_length")
    return not (asked.has_minimum or asks_for_sets or asked.max_length == 1)


def _widest_first(units: Units, found: Discoveries, query: Query) -> Ints:
    """The `top` rows by the gap between the rates, compared exactly; equal gaps go by score."""
    (first, second), holding = units.sizes, found.scores.units
    gaps = np.abs(holding[0] * second - holding[1] * first)
    rows = rank(found.patterns, query.average)
    return top_rows(rows[np.argsort(-gaps[rows], kind="stable")], query.top, query.ties, gaps)


def _sizes_in_words(units: Units) -> list[str]:
    if units.noun == "basket":
        return [counted(size, "basket") for size in units.sizes]
    customers, anonymous, _ = units.headcount()
    return [
        counted(known, "customer") + f" and {counted(others, 'anonymous basket')}" * bool(others)
        for known, others in zip(customers, anonymous, strict=True)
    ]


def _on_units(units: Units, names: list[str], sizes: list[str]) -> str:
    note = (
        f"The unit is the {units.noun}: {sizes[0]} in {names[0]!r} against {sizes[1]} in "
        f"{names[1]!r}."
    )
    if isinstance(units, ClusteredBaskets):
        customers, anonymous, in_both = units.headcount()
        note += (
            f" With {in_both:,} of {counted(sum(customers) - in_both, 'customer')} in both groups, "
            "the test weighs each customer's baskets together."
        )
        if any(anonymous):
            note += f" It takes {counted(sum(anonymous), 'anonymous basket')} singly."
    return note


def _together(units: Units, count: int) -> str:
    """That many units of both groups."""
    is_mixed = units.noun == "customer" and any(units.headcount().anonymous)
    return counted(count, units.noun) + " and anonymous baskets" * is_mixed


def _on_testing(units: Units, test: ContrastOptions, found: Discoveries) -> list[str]:
    tested = f"Tested {counted(found.family_size, 'pattern')} on "
    if test.holdout:
        tested += f"{_together(units, found.tested_units)} held out from the search."
    else:
        tested += (
            "the data they were found in, which is sound only if values do not depend on the group."
        )
    if isinstance(units, ClusteredBaskets):
        tested += f" A pattern needs {FEWEST_BUYERS} buyers there, and p-values are approximate."
    guarantee = GUARANTEES[test.correction].format(alpha=f"{100 * test.alpha:g}%")
    return [tested, f"Correction {test.correction}: {guarantee}."]


def _why_nothing(
    units: Units, names: list[str], test: ContrastOptions, found: Discoveries
) -> list[str]:
    evidence = "customers" if "customer" in units.source.tags else "baskets"
    if (best := found.near_miss) is None:
        return [
            f"No pattern that qualifies is held by enough {evidence} to be tested. Try a lower "
            "minimum, a `max_length` or more data."
        ]
    labels = [repr(units.source.catalog.label(item)) for item in best.items.tolist()]
    pattern = ITEM_JOINER.join(labels[:_ITEMS_NAMED])
    if len(labels) > _ITEMS_NAMED:
        pattern += f" and {len(labels) - _ITEMS_NAMED:,} more"
    remedies = [f"add more {evidence}"]
    if found.family_size > 1:
        remedies.insert(0, "test fewer patterns, with `max_length`, `min_support` or a minimum")
    power = f"For more power, {', or '.join(remedies)}."
    if test.holdout:
        power += (
            f" `holdout=False` tests on all {_together(units, sum(units.sizes))}, but is sound "
            "only if values do not depend on the group."
        )
    return [
        f"Nothing is significant. The nearest was {pattern}, in {best.rates[0]:.1%} of the "
        f"tested {names[0]!r} against {best.rates[1]:.1%} of {names[1]!r}. Its p-value of "
        f"{best.p_value:.2g} is {best.adjusted_p:.2g} once corrected; {test.alpha:g} is needed.",
        power,
    ]


def _columns(units: Units, names: list[str], found: Discoveries) -> Columns:
    holding = found.scores.units
    sizes = np.array(units.sizes)[:, None]
    lacking = sizes - holding
    with np.errstate(divide="ignore"):
        odds_ratio = holding[0] * lacking[1] / (lacking[0] * holding[1])
    utilities = (Amounts(each, units.source.scale) for each in found.scores.utilities)
    return {
        **{f"rate_{name}": each for name, each in zip(names, holding / sizes, strict=True)},
        **{f"support_{name}": each for name, each in zip(names, holding, strict=True)},
        **{f"utility_{name}": each for name, each in zip(names, utilities, strict=True)},
        "odds_ratio": odds_ratio,
        "p_value": np.exp(found.log_p),
        "log_p": found.log_p,
        "adjusted_p": np.exp(found.adjusted_log_p),
    }


_MEANINGS = {
    "odds_ratio": ("Odds ratio", "The odds of buying it in the first group, over the second's."),
    "p_value": ("p-value", "The chance of so wide a gap among those tested, if groups are alike."),
    "log_p": ("Log of p", "The p-value's natural logarithm, for values too small to write."),
    "adjusted_p": (
        "Corrected p\N{NON-BREAKING HYPHEN}value",
        "The p-value, allowing for the number of combinations tested. The smaller it is, the "
        "harder the gap is to put down to luck.",
    ),
}


class ContrastPresentation(Presentation):
    is_association, splits_bars = True, False
    facts: Comparison

    def page_columns(self) -> list[str]:
        """Each group's units take the place of baskets, which would only confuse beside them."""
        shown = super().page_columns()
        return [*shown[:2], *(f"support_{name}" for name in self.facts.names), *shown[2:-1]]

    def meanings(self) -> Meanings:
        known = super().meanings() | _MEANINGS
        for name in self.facts.names:
            units, have = f"{self.facts.unit}s in {name}", "have all these items."
            known[f"rate_{name}"] = f"Rate in {name}", f"The share of the {units} that {have}"
            known[f"support_{name}"] = units[0].upper() + units[1:], f"How many {units} {have}"
            known[f"utility_{name}"] = f"Earned in {name}", f"What these items earned in {name}."
        return known

    def findings(self) -> Sentences:
        names, sizes, unit, _ = self.facts
        yield (
            Strong(counted(self.total, "combination")),
            f" here {'differs' if self.total == 1 else 'differ'} by more than luck explains "
            f"between the groups “{names[0]}” ({sizes[0]}) and “{names[1]}” ({sizes[1]}).",
        )

        def gap(row: Row) -> float:
            return row[f"rate_{names[0]}"].value - row[f"rate_{names[1]}"].value

        leads = [(max(self.rows, key=gap), 1), (min(self.rows, key=gap), -1)]
        for row, sign in sorted(leads, key=lambda lead: -abs(gap(lead[0]))):
            more, less = names[::sign]
            high, low = (Strong(row[f"rate_{name}"].text) for name in (more, less))
            rates = high, f" of {unit}s there had it, against ", low, f" in “{less}”."
            if gap(row) * sign > 0:
                yield named(row), " leans most towards ", Strong(f"“{more}”"), ": ", *rates

    def why_empty(self) -> Sentences:
        yield Strong("No difference was shown"), " between the groups. There may still be one."
        yield from ((with_flags(note),) for note in self.facts.why_none)

    def figures(self, rows: list[Row]) -> Iterator[Figure]:
        names, unit = self.facts.names, self.facts.unit
        yield Figure(
            "Who buys it",
            f"The share of each group's {unit}s that had the combination. {which_rows(self, rows)}",
            "rate",
            [entry_of(row, [Bar.of(row[f"rate_{name}"], name) for name in names]) for row in rows],
            tuple(zip(names, ("main", "other"), strict=True)),
        )
