"""What do customers go on to buy?"""

from dataclasses import replace
from functools import partial

from utilmine.api.first_question import keep_first_question_short
from utilmine.api.run import Run, public
from utilmine.data.patterns import PatternArrays
from utilmine.data.sequences import Sequences
from utilmine.errors import UsageError
from utilmine.kinds import SequenceRule
from utilmine.options.rules import RuleOptions
from utilmine.results.patterns import Patterns
from utilmine.results.table import PatternTable
from utilmine.search.plan import Plan
from utilmine.sequence_rules.evaluate import (
    PurchaseIndex,
    delay_note,
    first_purchases,
    rule_columns,
)
from utilmine.sequence_rules.search import RuleMiner


@public
def mine_sequence_rules(run: Run) -> Patterns:
    """Find rules such as "A + B => C": customers who bought A and B, in any order, later buy C.

    A customer counts once, at the cut between two steps where the rule is worth most.
    `median_delay` is how long the consequent takes: in days, or in steps if there are no dates.
    With no `top`, minimum or length, rules have up to 3 items.

    >>> best = um.mine_sequence_rules("examples/shop.csv", name="name", include="Pour-over kit",
    ...                               first_purchases=True, max_length=2)[0]
    >>> best.pattern, best.support
    ('Pour-over kit => Hand grinder', 23)
    """
    options = run.settings(RuleOptions)
    if not options.max_antecedent:
        keep_first_question_short(run)
    run.query = run.query.with_default_top()
    longest = options.longest(run.query.max_length)
    if longest and longest < max(2, run.query.min_length):
        raise UsageError("No rule fits these lengths: each side has at least one item.")
    data = run.read(Sequences)
    if options.first_purchases:
        data = first_purchases(data)
    run.notes.append(delay_note(data))
    query = replace(run.query, min_length=max(2, run.query.min_length), max_length=longest)
    layout = run.layout(SequenceRule(), data, "confidence", "lift", "median_delay")
    # A stream's batches come from the search's threads, which are busy enough.
    tabulate = partial(
        _tabulated, layout, data, PurchaseIndex.of(data), 1 if run.streams else run.threads
    )
    return run.search(Plan(RuleMiner(data.overview, query, options), data, run.driver), tabulate)


def _tabulated(
    layout: PatternTable, data: Sequences, index: PurchaseIndex, threads: int, rules: PatternArrays
) -> PatternTable:
    return layout.with_rows(rules, rule_columns(data, index, rules, threads))
