"""Which combinations earn most?"""

import numpy as np

from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.itemsets.plan import plan_itemsets
from utilmine.kinds import Itemset
from utilmine.options.statistics import SampleOptions
from utilmine.results.patterns import Patterns
from utilmine.sampling.approximate import mine_sample


@public
def mine_itemsets(run: Run) -> Patterns:
    """Find, exactly, the sets of items that earn most together.

    >>> um.mine_itemsets("examples/shop.csv", name="name", min_length=2, top=1)
     utility   share  support  lift  pattern
    4,650.00  13.36%      109  18.9  Brie de Meaux + Fig chutney + Rioja Reserva
    """
    run.query, sampling = run.query.with_default_top(), run.settings(SampleOptions)
    if sampling.approximate:
        return _mine_approximately(run, sampling)
    data = run.read_anywhere(Baskets)
    plan = plan_itemsets(data, run.query, run.driver)
    return run.search(plan, run.layout(Itemset(), data).with_rows)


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
