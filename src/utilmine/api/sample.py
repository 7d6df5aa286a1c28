"""Show me valuable combinations, at once."""

from dataclasses import replace

from utilmine.api.question import Question, first_length
from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.data.summary import counted
from utilmine.errors import LimitError
from utilmine.kinds import Itemset
from utilmine.options.statistics import DrawOptions
from utilmine.results.patterns import Patterns
from utilmine.results.report.document import Sentences, Strong, named
from utilmine.results.report.presentation import Presentation
from utilmine.sampling.exact import draw_exact
from utilmine.sampling.hupsampler import draw_first_hits
from utilmine.search.driver import Stop


@public
def sample_itemsets(run: Run) -> Patterns:
    """Draw `n` itemsets independently, each with a chance in proportion to its score.

    The result has a row for each draw, in draw order, with exact utilities. It is empty if nothing
    qualifies. With no minimum or length, itemsets have up to 3 items.

    >>> len(um.sample_itemsets("examples/shop.csv", n=50, max_length=3))
    50
    """
    drawing, limit = run.settings(DrawOptions), run.options.max_patterns
    if drawing.n > limit:
        raise LimitError(f"`n` is above the limit of {limit:,}. Raise `max_patterns`.")
    question = Question(run, data := run.read(Baskets), top=None, max_length=first_length(run))
    # Items are dropped before drawing, so a share must become an amount first.
    minimum = question.query.minimum_amount(data.scale, data.positive_total)
    query = replace(question.query, min_utility=minimum or None, min_share=None)
    draw, stop = draw_exact if drawing.method == "exact" else draw_first_hits, None
    with question.searching():
        drawn = draw(data, query, drawing.n, run.rng, question.driver)
    if drawn is None:
        run.notes.append("No pattern qualifies, so none could be drawn.")
    elif drawn.size < drawing.n:
        stop = Stop(f"It has {drawn.size:,} of the {counted(drawing.n, 'draw')}.")
    if drawn and drawing.method == "hupsampler":
        run.notes.append("These draws all qualify, but are not in proportion to utility.")
    table = question.layout(Itemset()).with_rows(drawn or PatternArrays.blank())
    return question.deliver(table, DrawPresentation, stop, facts=drawing)


class DrawPresentation(Presentation):
    title, row_noun = "Valuable combinations, drawn at random", "draw"
    facts: DrawOptions

    def findings(self) -> Sentences:
        law = f", each with a chance in proportion to what it earned{self.per_item}"
        yield (
            Strong(counted(self.total, "combination")),
            f" came up at random{law if self.facts.method == 'exact' else ''}. They are ideas to "
            "look into, and not a ranking.",
        )
        best = self.highest(self.score)
        worth, where = Strong(best[self.score].text + self.per_item), f" in {self.support(best)}."
        yield "The most valuable draw is ", named(best), ", with ", worth, where
        yield from self.on_rarity(best)
