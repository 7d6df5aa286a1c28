"""Which orders of purchase earn most?"""

from utilmine.api.question import Question, first_length
from utilmine.api.run import Run, public
from utilmine.data.sequences import Sequences
from utilmine.kinds import Sequence
from utilmine.results.patterns import Patterns
from utilmine.results.report.presentation import Presentation
from utilmine.sequences.miner import plan_sequences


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
    question = Question(run, run.read_anywhere(Sequences), max_length=first_length(run))
    plan = plan_sequences(question.data, question.query, question.driver)
    return question.search(plan, question.layout(Sequence()).with_rows, Presentation)
