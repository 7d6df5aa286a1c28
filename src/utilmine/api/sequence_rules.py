"""What do customers go on to buy?"""

from dataclasses import replace

from utilmine.api.question import Question, first_length
from utilmine.api.run import Run, public
from utilmine.data.patterns import PatternArrays
from utilmine.data.sequences import Sequences
from utilmine.errors import UsageError
from utilmine.kinds import SequenceRule
from utilmine.options.rules import RuleOptions
from utilmine.results.patterns import Patterns
from utilmine.results.report.rules import RulePresentation
from utilmine.results.table import PatternTable
from utilmine.search.plan import Plan
from utilmine.sequence_rules.evaluate import PurchaseIndex, first_purchases, rule_columns
from utilmine.sequence_rules.search import RuleMiner


@public
def mine_sequence_rules(run: Run) -> Patterns:
    """Find rules such as "A + B => C": customers who bought A and B, in any order, later buy C.

    A customer counts once, at the cut between two steps where the rule is worth most.
    `median_delay` is how long the consequent takes: in days, or in steps if there are no dates.
    With no `top`, minimum or length, rules have up to 3 items.

    >>> best = um.mine_sequence_rules("examples/shop.csv", include="Pour-over kit",
    ...                               first_purchases=True, max_length=2)[0]
    >>> best.pattern, best.support
    ('Pour-over kit => Hand grinder', 23)
    """
    options = run.settings(RuleOptions)
    length = run.asked.max_length or (None if options.max_antecedent else first_length(run))
    shortest, longest = max(2, run.asked.min_length), options.longest(length)
    if longest and longest < shortest:
        raise UsageError("No rule fits these lengths: each side has at least one item.")
    data = first_purchases(run.read(Sequences)) if options.first_purchases else run.read(Sequences)
    question, index = Question(run, data, max_length=length), PurchaseIndex.of(data)
    layout = question.layout(SequenceRule(), "confidence", "lift", "median_delay")
    # A stream's batches come from the search's threads, which are busy enough.
    threads = 1 if question.streams else run.threads

    def tabulate(rules: PatternArrays) -> PatternTable:
        return layout.with_rows(rules, rule_columns(data, index, rules, threads))

    query = replace(question.query, min_length=shortest, max_length=longest)
    plan = Plan(RuleMiner(data.overview, query, options), data, question.driver)
    return question.search(plan, tabulate, RulePresentation)
