"""Which valuable combinations differ between two groups?"""

import numpy as np

from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.data.calendar import groups_of
from utilmine.data.money import Amounts
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.errors import LimitError
from utilmine.itemsets.plan import plan_itemsets
from utilmine.kinds import Itemset
from utilmine.options.query import Query
from utilmine.options.statistics import ContrastOptions, SampleOptions
from utilmine.results.patterns import Patterns
from utilmine.results.table import Columns
from utilmine.sampling.approximate import mine_sample
from utilmine.search.plan import TooManyPatternsError
from utilmine.search.ranking import best_rows
from utilmine.significance.contrast import Discoveries, discover
from utilmine.significance.corrections import GUARANTEES
from utilmine.significance.units import Units, find_units


@public
def contrast_itemsets(run: Run) -> Patterns:
    """Find the high-utility itemsets that occur significantly more in one group than another.

    With a `customer` column, customers are counted rather than baskets. By default, patterns are
    found on half of them and tested on the other half, with the false discovery rate held at
    `alpha`.

    >>> um.contrast_itemsets("examples/shop.csv", name="name", min_share="5%", top=1)[0].pattern
    ['Rioja Reserva']
    """
    run.query.require_minimum("A contrast")
    test, sampling = run.settings(ContrastOptions), run.settings(SampleOptions)
    data = run.read(Baskets, needs=("group",), uses=("customer",))
    sampled_rows = []

    def mine(part: Baskets, query: Query) -> PatternArrays:
        if sampling.approximate:
            sampled = mine_sample(part, query, sampling, run.rng, run.driver)
            run.notes.append(sampled.note)
            if sampled.patterns is not None:
                sampled_rows.append(sampled.sampled_rows)
                return sampled.patterns
        try:
            return plan_itemsets(part, query, run.driver).collect()
        except TooManyPatternsError as error:
            where = " That is on half the data, at half the minimum." if test.holdout else ""
            advice = "Try `min_support`, `max_length` or a higher minimum."
            raise LimitError(f"{error}{where} {advice}") from None

    with run.timing("search"):
        units, names = find_units(data, groups_of(data, run.reading.group), test.groups)
        found = discover(units, run.query, test, mine, run.rng, run.threads)
    run.notes += _notes(units, names, test, found)
    shown = (*(f"support_{name}" for name in names), "odds_ratio", "adjusted_p")
    layout = run.layout(Itemset(), units.data, *shown)
    table = layout.with_rows(found.patterns, _columns(units, names, found))
    rows = best_rows(found.patterns, run.query.top, run.query.ties, run.query.average)
    return run.deliver(table.take(rows), units.data, sampled_rows=next(iter(sampled_rows), None))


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


def _columns(units: Units, names: list[str], found: Discoveries) -> Columns:
    holding = found.scores.units
    lacking = np.array(units.sizes)[:, None] - holding
    with np.errstate(divide="ignore"):
        odds_ratio = holding[0] * lacking[1] / (lacking[0] * holding[1])
    utilities = (Amounts(each, units.data.scale) for each in found.scores.utilities)
    return {
        **{f"support_{name}": each for name, each in zip(names, holding, strict=True)},
        **{f"utility_{name}": each for name, each in zip(names, utilities, strict=True)},
        "odds_ratio": odds_ratio,
        "p_value": np.exp(found.log_p),
        "log_p": found.log_p,
        "adjusted_p": np.exp(found.adjusted_log_p),
    }
