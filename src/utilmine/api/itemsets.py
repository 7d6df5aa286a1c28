"""Which combinations earn most?"""

from dataclasses import replace
from functools import partial

import numpy as np

from utilmine.api.first_question import keep_first_question_quick
from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.data.money import Amounts
from utilmine.data.patterns import PatternArrays
from utilmine.errors import UsageError
from utilmine.itemsets.plan import plan_itemsets
from utilmine.kinds import Itemset
from utilmine.options.query import Query
from utilmine.options.statistics import SampleOptions
from utilmine.results.patterns import Patterns
from utilmine.results.table import Columns, Lists, PatternTable
from utilmine.sampling.approximate import mine_sample


@public
def mine_itemsets(run: Run) -> Patterns:
    """Find, exactly, the sets of items that earn most together.

    >>> um.mine_itemsets("examples/shop.csv", name="name", min_length=2, top=1)
     utility   share  support  lift  pattern
    4,650.00  13.36%      109  18.9  Brie de Meaux + Fig chutney + Rioja Reserva
    """
    run.query, sampling = run.query.with_default_top(), run.settings(SampleOptions)
    if run.query.losses:
        if sampling.approximate:
            raise UsageError("A sample has no guarantee for `losses`, so leave out `approximate`.")
        return _mine_losses(run)
    if sampling.approximate:
        return _mine_approximately(run, sampling)
    data = run.read_anywhere(Baskets)
    keep_first_question_quick(run, data)
    plan = plan_itemsets(data, run.query, run.driver)
    return run.search(plan, run.layout(Itemset(), data).with_rows)


def _mine_losses(run: Run) -> Patterns:
    """What loses most is what earns most once every sign is turned."""
    data = run.read(Baskets)
    summary = replace(data.summary, negative_lines=int(np.count_nonzero(data.values > 0)))
    turned = replace(data, values=-data.values, summary=summary)
    if not turned.positive_total:
        run.notes.append("No line loses money. To mine profit, name a `cost` or a profit column.")
    keep_first_question_quick(run, data)
    tabulate = partial(_as_losses, run.layout(Itemset(), data), data, turned.positive_total)
    return run.search(plan_itemsets(turned, replace(run.query, losses=False), run.driver), tabulate)


def _as_losses(
    layout: PatternTable, data: Baskets, all_losses: int, found: PatternArrays
) -> PatternTable:
    parts = Amounts(layout.kind.item_utilities(data, found, Query()), data.scale)
    columns: Columns = {
        "share": found.utilities / max(all_losses, 1),
        "item_utilities": Lists(found.offsets, parts),
    }
    return layout.with_rows(found._replace(utilities=-found.utilities), columns)


def _mine_approximately(run: Run, sampling: SampleOptions) -> Patterns:
    run.query.require_minimum("`approximate`")
    data = run.read(Baskets)
    layout = run.layout(Itemset(), data, "lift", "estimated")
    with run.timing("search"):
        found, note, rows, confidence = mine_sample(data, run.query, sampling, run.rng, run.driver)
    run.notes.append(note)
    if found is None:
        return run.search(plan_itemsets(data, run.query, run.driver), layout.with_rows)
    table = layout.with_rows(
        found, {} if sampling.verify else {"estimated": np.ones(found.size, bool)}
    )
    return run.deliver(table, data, run.ranked(found), sampled_rows=rows, confidence=confidence)
