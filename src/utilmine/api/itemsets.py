"""Which combinations earn most?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from utilmine.api.question import Question
from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.data.money import Amounts
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.errors import UsageError
from utilmine.itemsets.plan import plan_itemsets
from utilmine.kinds import Itemset
from utilmine.options.query import Query
from utilmine.options.statistics import SampleOptions
from utilmine.results.advice import dominant_item
from utilmine.results.patterns import Patterns
from utilmine.results.report.document import Sentences, Strong
from utilmine.results.report.glossary import Meanings
from utilmine.results.report.presentation import Presentation
from utilmine.results.table import Columns, Lists, PatternTable
from utilmine.sampling.approximate import mine_sample


@public
def mine_itemsets(run: Run) -> Patterns:
    """Find, exactly, the sets of items that earn most together.

    >>> um.mine_itemsets("examples/shop.csv", name="name", min_length=2, top=1)
     utility   share  support  lift  pattern
    4,636.00  13.36%      109  18.2  Brie de Meaux + Fig chutney + Rioja Reserva
    """
    sampling = run.settings(SampleOptions)
    if run.asked.losses:
        if sampling.approximate:
            raise UsageError("A sample has no guarantee for `losses`, so leave out `approximate`.")
        return _mine_losses(run)
    if sampling.approximate:
        return _mine_approximately(run, sampling)
    return _mine_exactly(Question(run, run.read_anywhere(Baskets)))


def _mine_exactly(question: Question) -> Patterns:
    def on_near_copies(table: PatternTable) -> Iterator[str]:
        if not question.query.include and (shared := dominant_item(table.patterns, table.data)):
            advice = "The bundles job leaves out near copies, and what meets by chance."
            yield f"{shared[0]!r} is in {shared[1]}. {advice}"

    plan = plan_itemsets(question.data, question.query, question.driver)
    tabulate = question.layout(Itemset()).with_rows
    return question.search(plan, tabulate, ItemsetPresentation, on_near_copies)


def _mine_losses(run: Run) -> Patterns:
    """What loses most is what earns most once every sign is turned."""
    data = run.read(Baskets)
    summary = replace(data.summary, negative_lines=int(np.count_nonzero(data.values > 0)))
    turned = replace(data, values=-data.values, summary=summary)
    if not turned.positive_total:
        run.notes.append("No line loses money. To mine profit, name a `cost` or a profit column.")
    question = Question(run, data)
    tabulate = partial(_as_losses, question.layout(Itemset()), data, turned.positive_total)
    plan = plan_itemsets(turned, replace(question.query, losses=False), question.driver)
    return question.search(plan, tabulate, LossPresentation)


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
    run.asked.require_minimum("`approximate`")
    question = Question(run, data := run.read(Baskets))
    with question.searching():
        found, note, rows, confidence, stop = mine_sample(
            data, question.query, sampling, run.rng, question.driver
        )
    run.notes.append(note)
    if found is None:
        return _mine_exactly(question)
    columns = {} if sampling.verify else {"estimated": np.ones(found.size, bool)}
    table = question.layout(Itemset(), "lift", "estimated").with_rows(found, columns)
    order = question.ranked(found)
    return question.deliver(
        table, ItemsetPresentation, stop, order, sampled_rows=rows, confidence=confidence
    )


class ItemsetPresentation(Presentation):
    def meanings(self) -> Meanings:
        estimated = "Estimated", "The figures come from a sample, unchecked on the whole data."
        return super().meanings() | {"estimated": estimated}

    def findings(self) -> Sentences:
        if "estimated" in self.columns:
            yield Strong("These figures are estimates"), " from a sample of the baskets."
        elif rows := self.origin.sampled_rows:
            yield (
                f"These were found in a sample of {counted(rows, self.noun)}, so a few could be "
                "missing. Their figures are exact.",
            )
        yield from super().findings()


class LossPresentation(Presentation):
    title = "Which combinations lose most?"

    def meanings(self) -> Meanings:
        return super().meanings() | {
            "utility": ("Net", "What these items made together. A loss is negative."),
            "share": ("Share of losses", "What it lost, as a share of all the negative lines."),
        }
