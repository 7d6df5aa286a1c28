"""Which orders of purchase earn most?"""

from utilmine.api.question import Question, first_length
from utilmine.api.run import Run, public
from utilmine.api.waits import every_wait, gives_waits
from utilmine.data.patterns import PatternArrays
from utilmine.data.sequences import Sequences
from utilmine.kinds import Sequence
from utilmine.results.patterns import Patterns
from utilmine.results.report.glossary import Meanings
from utilmine.results.report.presentation import Presentation
from utilmine.results.table import PatternTable
from utilmine.sequences.miner import plan_sequences


@public
def mine_sequences(run: Run) -> Patterns:
    """Find, exactly, the orders of purchase that earn most.

    A customer counts once, at the pattern's best occurrence. With no `top`, minimum or length,
    patterns have up to 3 items. Where there are dates, the best 1,000 rows have `median_delays`:
    the typical days from each step to the next.

    >>> best = um.mine_sequences("examples/shop.csv", name="name", step="1d", max_length=3,
    ...                          include="Pour-over kit", no_repeats=True)
    >>> best[0].pattern
    [['Pour-over kit'], ['Coffee beans', 'Hand grinder']]
    """
    question = Question(run, run.read_anywhere(Sequences), max_length=first_length(run))
    plan = plan_sequences(question.data, question.query, question.driver)
    if not gives_waits(question):
        return question.search(plan, question.layout(Sequence()).with_rows, SequencePresentation)
    layout = question.layout(Sequence(), "median_delays")

    def tabulate(found: PatternArrays) -> PatternTable:
        return layout.with_rows(found, every_wait(question, found))

    return question.search(plan, tabulate, SequencePresentation)


class SequencePresentation(Presentation):
    def meanings(self) -> Meanings:
        return super().meanings() | {
            "median_delays": (
                "Typical waits, days",
                f"The median time from each step to the next, when each {self.noun} first bought "
                "the items in this order.",
            )
        }
