"""Which orders of purchase earn most, and what best follows each?"""

from functools import partial

import numpy as np

from utilmine.api.first_question import keep_first_question_short
from utilmine.api.run import Run, public
from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.data.sequences import Sequences
from utilmine.errors import UsageError
from utilmine.kinds import Sequence
from utilmine.results.patterns import Patterns
from utilmine.results.table import PatternTable
from utilmine.sequences import next_steps
from utilmine.sequences.miner import plan_next_steps, plan_sequences


@public
def mine_sequences(run: Run) -> Patterns:
    """Find, exactly, the orders of purchase that earn most.

    A customer counts once, at the pattern's best occurrence. With no `top`, minimum or length,
    patterns have up to 3 items.

    >>> best = um.mine_sequences("examples/shop.csv", name="name", step="1d", max_length=3,
    ...                          include="Pour-over kit", no_repeats=True)
    >>> best[0].pattern
    [['Pour-over kit'], ['Coffee beans', 'Hand grinder']]
    """
    keep_first_question_short(run)
    run.query = run.query.with_default_top()
    data = run.read_anywhere(Sequences)
    plan = plan_sequences(data, run.query, run.driver)
    return run.search(plan, run.layout(Sequence(), data).with_rows)


@public
def mine_next_steps(run: Run) -> Patterns:
    """Find each sequence's best next item, among those that raise its utility (CUASPM).

    The best has the highest `aug`: `utility_weight` times its `growth`, plus the rest times its
    `association`. It comes in a later step, unless `same_step` allows the last one too. With no
    `top`, minimum or length, patterns have up to 3 items.

    >>> best = um.mine_next_steps("examples/shop.csv", max_length=2, top=5)
    >>> best.columns[-4:]
    ['parent', 'growth', 'association', 'aug']
    """
    keep_first_question_short(run)
    run.query = run.query.with_default_top()
    if run.query.max_length == 1:
        raise UsageError("A next step has a parent, so `max_length` must be 2 or more.")
    data = run.read_anywhere(Sequences)
    layout = run.layout(Sequence(), data, "growth", "association", "aug")
    tabulate = partial(_with_step_columns, layout, run.query.utility_weight)
    return run.search(plan_next_steps(data, run.query, run.driver), tabulate)


def _with_step_columns(layout: PatternTable, weight: float, steps: PatternArrays) -> PatternTable:
    last_places = steps.offsets[1:] - 1
    parents = steps._replace(
        tokens=np.delete(steps.tokens, last_places),
        offsets=steps.offsets - np.arange(steps.size + 1),
    )
    item_supports = layout.data.supports[steps.tokens[last_places] & ITEM_BITS]
    parent_utilities, parent_supports = steps.payload.reshape(-1, 2).T
    growth = next_steps.growth(steps.utilities, parent_utilities)
    association = next_steps.association(steps.supports, parent_supports, item_supports)
    aug = next_steps.aug(growth, association, weight)
    columns = {"parent": parents, "growth": growth, "association": association, "aug": aug}
    return layout.with_rows(steps, columns)
