"""Which valuable combinations differ between two groups?"""

from dataclasses import replace
from typing import Any

import numpy as np

from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.data.calendar import groups_of
from utilmine.data.money import Amounts
from utilmine.data.notation import ITEM_JOINER
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.errors import LimitError
from utilmine.itemsets.plan import plan_itemsets
from utilmine.kinds import Itemset
from utilmine.options.query import Query
from utilmine.options.statistics import ContrastOptions, SampleOptions
from utilmine.results.patterns import Comparison, Patterns
from utilmine.results.table import Columns
from utilmine.runtime.jit import Ints
from utilmine.sampling.approximate import mine_sample
from utilmine.search.plan import TooManyPatternsError
from utilmine.search.ranking import rank
from utilmine.significance.contrast import FAMILY_SIZE, Discoveries, discover
from utilmine.significance.corrections import GUARANTEES
from utilmine.significance.units import Units, find_units

_ITEMS_NAMED = 6


@public
def contrast_itemsets(run: Run) -> Patterns:
    """Find the high-utility itemsets that occur significantly more in one group than another.

    With a `customer` column, customers are counted rather than baskets. By default, patterns are
    found on half of them and tested on the other half, with the false discovery rate held at
    `alpha`. Without a minimum, the top 1,000 itemsets are tested. The widest gap between the two
    groups' rates comes first.

    >>> widest = um.contrast_itemsets("examples/shop.csv", name="name", min_share="5%")[0]
    >>> widest.pattern, round(widest.rate_guest, 2), round(widest.rate_member, 2)
    (['Water crackers', 'Rioja Reserva'], 0.28, 0.59)
    """
    test, sampling = run.settings(ContrastOptions), run.settings(SampleOptions)
    if sampling.approximate:
        run.query.require_minimum("`approximate`")
    data = run.read(Baskets, needs=("group",), uses=("customer",))
    origin: dict[str, Any] = {}

    def mine(part: Baskets, query: Query) -> PatternArrays:
        if sampling.approximate:
            sampled = mine_sample(part, query, sampling, run.rng, run.driver)
            run.notes.append(sampled.note)
            if sampled.patterns is not None:
                origin["sampled_rows"] = sampled.sampled_rows
                return sampled.patterns
        plan = plan_itemsets(part, query, run.driver)
        try:
            family = plan.collect()
        except TooManyPatternsError as error:
            is_halved = test.holdout and query.has_minimum
            where = " That is on half the data, at half the minimum." if is_halved else ""
            advice = "Try `min_support`, `max_length` or a higher minimum."
            raise LimitError(f"{error}{where} {advice}") from None
        origin["stopped"] = plan.stopped
        return family

    with run.timing("search"):
        units, names = find_units(data, groups_of(data, run.reading.group), test.groups)
        found = discover(units, run.query, test, mine, run.rng, run.threads)
    run.notes += _notes(units, names, test, found)
    if not run.query.has_minimum:
        run.notes.append(f"Looked at the top {FAMILY_SIZE:,} itemsets. A minimum changes that.")
    if not found.patterns.size:
        origin["why_empty"] = (*_why_nothing(units, names, test, found),)
        run.notes += origin["why_empty"]
    shown = (*(f"rate_{name}" for name in names), "adjusted_p", "utility", "support")
    layout = replace(run.layout(Itemset(), units.data_in_any_order), shown=shown)
    table = layout.with_rows(found.patterns, _columns(units, names, found))
    origin["comparison"] = Comparison((*names,), units.sizes, units.noun)
    return run.deliver(
        table.take(_widest_first(units, found, run.query)), data, is_charted=False, **origin
    )


def _widest_first(units: Units, found: Discoveries, query: Query) -> Ints:
    """The `top` rows by the gap between the rates, compared exactly; equal gaps go by score."""
    (first, second), holding = units.sizes, found.scores.units
    gaps = np.abs(holding[0] * second - holding[1] * first)
    rows = rank(found.patterns, query.average)
    rows = rows[np.argsort(-gaps[rows], kind="stable")]
    if query.top and query.ties and query.top < len(rows):
        return rows[gaps[rows] >= gaps[rows[query.top - 1]]]
    return rows[: query.top]


def _notes(units: Units, names: list[str], test: ContrastOptions, found: Discoveries) -> list[str]:
    first, second = (counted(size, units.noun) for size in units.sizes)
    tested = f"Tested {counted(found.family_size, 'pattern')} on "
    if test.holdout:
        tested += f"{counted(found.tested_units, units.noun)} held out from the search."
    else:
        tested += (
            "the data they were found in, which is sound only if values do not depend on the group."
        )
    guarantee = GUARANTEES[test.correction].format(alpha=f"{100 * test.alpha:g}%")
    return [
        f"The unit is the {units.noun}: {first} in {names[0]!r} against {second} in {names[1]!r}.",
        tested,
        f"Correction {test.correction}: {guarantee}.",
    ]


def _why_nothing(
    units: Units, names: list[str], test: ContrastOptions, found: Discoveries
) -> list[str]:
    if (best := found.near_miss) is None:
        return [
            f"No pattern that qualifies is held by enough {units.noun}s to be tested. Try a lower "
            "minimum, a `max_length` or more data."
        ]
    labels = [repr(units.source.catalog.label(item)) for item in best.items.tolist()]
    pattern = ITEM_JOINER.join(labels[:_ITEMS_NAMED])
    if len(labels) > _ITEMS_NAMED:
        pattern += f" and {len(labels) - _ITEMS_NAMED:,} more"
    remedies = [f"add more {units.noun}s"]
    if found.family_size > 1:
        remedies.insert(0, "test fewer patterns, with `max_length`, `min_support` or a minimum")
    power = f"For more power, {', or '.join(remedies)}."
    if test.holdout:
        power += (
            f" `holdout=False` tests on all {counted(sum(units.sizes), units.noun)}, but is sound "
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
