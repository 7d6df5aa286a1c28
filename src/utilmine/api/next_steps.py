"""What best follows each sequence?"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from utilmine.api.question import Question, first_length
from utilmine.api.run import Run, public
from utilmine.api.waits import gives_waits, last_wait
from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.data.sequences import Sequences
from utilmine.errors import UsageError
from utilmine.kinds import Sequence
from utilmine.results.patterns import Patterns
from utilmine.results.report.document import Sentences, named, rounded
from utilmine.results.report.figures import Figure, earnings
from utilmine.results.report.glossary import Meanings
from utilmine.results.report.presentation import Presentation
from utilmine.results.report.rules import needs_a_pair
from utilmine.results.table import PatternTable
from utilmine.results.view import Row
from utilmine.sequences import next_steps
from utilmine.sequences.miner import plan_next_steps


@public
def mine_next_steps(run: Run) -> Patterns:
    """Find each sequence's best next item, among those that raise its utility (CUASPM).

    The best has the highest `aug`: `utility_weight` times its `growth`, plus the rest times its
    `association`. It comes in a later step, unless `same_step` allows the last one too. With no
    `top`, minimum or length, patterns have up to 3 items. Where there are dates, the best 1,000
    rows have a `median_delay`: the typical days before the next item.

    >>> best = um.mine_next_steps("examples/shop.csv", max_length=2, top=5)
    >>> best.columns[-5:]
    ['parent', 'growth', 'association', 'aug', 'median_delay']
    """
    if run.asked.max_length == 1:
        raise UsageError("A next step has a parent, so `max_length` must be 2 or more.")
    question = Question(run, run.read_anywhere(Sequences), max_length=first_length(run))
    has_waits = gives_waits(question)
    # A terminal has no room for the wait beside all three scores.
    shown = ("association", "median_delay") if has_waits else ("growth", "association", "aug")
    layout = question.layout(Sequence(), *shown)
    tabulate = partial(_with_step_columns, layout, question.query.utility_weight)
    plan = plan_next_steps(question.data, question.query, question.driver)

    def with_waits(steps: PatternArrays) -> PatternTable:
        table = tabulate(steps)
        return table.with_rows(steps, {**table.own_columns, **last_wait(question, steps)})

    return question.search(plan, with_waits if has_waits else tabulate, NextStepPresentation)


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


class NextStepPresentation(Presentation):
    is_association = True

    def meanings(self) -> Meanings:
        return super().meanings() | {
            "parent": ("So far", "The sequence without its last item, which is the suggestion."),
            "growth": (
                "Growth",
                "How much the last item raises what the sequence earns: from 0.73 for barely, to 1 "
                "for many times over.",
            ),
            "association": (
                "Association",
                f"Of the {self.noun}s with the sequence so far or with the last item, the share "
                "who have the one and then the other, from 0 to 1.",
            ),
            "aug": (
                "Score",
                "The weighted mean of growth and association. It chose the last item.",
            ),
            "median_delay": (
                "Typical wait, days",
                f"The median time before the last item, when each {self.noun} first bought the "
                "items in this order.",
            ),
        }

    def findings(self) -> Sentences:
        yield ("Each row ends in the best item to offer next, after the purchases before it.",)
        best, closest = self.highest("utility"), self.highest("association")
        picks = [(best, "earned most"), (closest, "is the strongest habit")]
        for row, reason in picks[: 1 if closest is best else 2]:
            so_far, step = (named(row, side) for side in row.sides())
            taken = f"{self.support(row)} took it, for {row['utility'].text}."
            if (wait := row.cells.get("median_delay")) and wait.value > 0:
                days = rounded(wait.value)
                taken += f" The typical wait was {days} day{'' if days == '1' else 's'}."
            yield "After ", so_far, ", offer ", step, f". That path {reason} here: {taken}"
        yield from self.on_rarity(best)

    def why_none_exist(self) -> Sentences:
        yield needs_a_pair(self)

    def figures(self, rows: list[Row]) -> Iterator[Figure]:
        yield earnings(self, rows, "The last item is the one to offer. ")
