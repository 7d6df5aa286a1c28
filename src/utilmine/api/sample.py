"""Show me valuable combinations, at once."""

from dataclasses import replace

from utilmine.api.first_question import keep_first_question_short
from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.errors import LimitError
from utilmine.kinds import Itemset
from utilmine.options.statistics import DrawOptions
from utilmine.results.patterns import Patterns
from utilmine.sampling.exact import draw_exact
from utilmine.sampling.hupsampler import draw_first_hits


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
    keep_first_question_short(run)
    data = run.read(Baskets)
    # Items are dropped before drawing, so a share must become an amount first.
    minimum = run.query.minimum_amount(data.scale, data.positive_total)
    query = replace(run.query, min_utility=minimum or None, min_share=None)
    draw = draw_exact if drawing.method == "exact" else draw_first_hits
    with run.timing("search"):
        drawn = draw(data, query, drawing.n, run.rng, run.driver)
    if not drawn.size:
        run.notes.append("No pattern qualifies, so none could be drawn.")
    elif drawing.method == "hupsampler":
        run.notes.append("These draws all qualify, but are not in proportion to utility.")
    return run.deliver(run.layout(Itemset(), data).with_rows(drawn), data)
