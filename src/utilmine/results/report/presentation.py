"""How a job's rows are shown to a reader. A job's file overrides whatever differs for it."""

from collections.abc import Iterator

from utilmine.data.summary import counted
from utilmine.results.advice import RARE_SUPPORT, dominant_item, item_counts
from utilmine.results.report import glossary
from utilmine.results.report.document import Document, Sentences, Strong, named
from utilmine.results.report.figures import Figure, earnings
from utilmine.results.view import Row

_FEW_ROWS = 5  # In data this small, every pattern is rare.
_LIMITS = "min_", "max_", "include", "exclude", "given", "no_repeats"


class Presentation(Document):
    """The defaults suit patterns that are ranked by what they earned.

    Each finding must be true of the rows in whatever order they come.
    """

    is_association = False  # Whether a reader could take its rows for cause and effect.
    splits_bars = True  # Whether its figures need each item's part of a pattern's utility.

    @property
    def row_noun(self) -> str:
        return "sequence" if self.data.has_steps else "combination"

    @property
    def notation(self) -> str:
        return glossary.notation(self)

    @property
    def title(self) -> str:
        return self.origin.question

    @property
    def subtitle(self) -> str:
        return counted(self.data.rows, self.noun)

    @property
    def extent(self) -> str:
        rows = counted(self.total, self.row_noun)
        if len(self.table) == self.total:
            return f"{rows}."
        return f"The first {len(self.table):,} of {rows}. A CSV or Parquet file holds them all."

    def page_columns(self) -> list[str]:
        """By default, those of a terminal."""
        return [name for name in self.table.shown if name in self.columns]

    def meanings(self) -> glossary.Meanings:
        """A heading and a definition for each column."""
        return glossary.common_meanings(self, self.notation)

    def figures(self, rows: list[Row]) -> Iterator[Figure]:
        """Pictures of those first rows, the most telling first."""
        yield earnings(self, rows)

    def said(self) -> Sentences:
        """The findings, or why there are none."""
        if self.rows:
            yield from self.findings()
        elif self.origin.is_excerpt:
            yield Strong("No row was chosen"), " from the result."
        elif self.origin.stopped:
            yield Strong("Nothing was found"), " before the search was stopped."
        else:
            yield from self.why_empty()

    def findings(self) -> Sentences:
        best, verb, total = self.highest(self.score), "earned", "all earnings"
        if self.query.losses:
            best = min(self.rows, key=lambda row: row[self.score].value)
            verb, total = "lost", "all losses"
        yield (
            named(best),
            f" {verb} most{' of those found' if self.origin.stopped else ''}: ",
            Strong(best[self.score].text.removeprefix("-") + self.per_item),
            f", {'from' if self.data.has_steps else 'in'} {self.support(best)}. "
            f"{'Its total' if self.query.average else 'That'} is {best['share'].text} of {total}.",
        )
        yield from self.on_rarity(best)
        if (commonest := self.highest("support"))["support"].value > best["support"].value:
            support = Strong(self.support(commonest))
            yield "The commonest here is ", named(commonest), ", with ", support, "."
        if not self.query.include and (shared := dominant_item(self.table.patterns, self.data)):
            yield Strong(shared[0]), f" is in {shared[1]}, so many are variations on one theme."

    def on_rarity(self, best: Row) -> Sentences:
        rare = int((self.table.patterns.supports <= RARE_SUPPORT).sum())
        subject = f"the most valuable one rests on {self.support(best)}"
        if 2 * rare > len(self.rows) > 1:
            subject = f"{rare:,} of these {len(self.rows):,} rest on one or two {self.noun}s"
        elif best["support"].value > RARE_SUPPORT:
            return
        if self.data.rows > _FEW_ROWS:
            yield Strong("Take care:"), f" {subject}. To see habits, ask for a minimum support."

    def why_empty(self) -> Sentences:
        query, data = self.query, self.data
        limits = {k: flags for k, flags in self.origin.asked.items() if k.startswith(_LIMITS)}
        if not query.losses and not data.positive_total:
            yield Strong("Nothing earns anything here:"), " no line has a positive value."
        elif limits.keys() - {"max_length"}:  # Alone, a cap leaves the shortest patterns.
            advice = f" {', '.join(limits.values())}. Looser ones may find some."
            yield Strong(f"No {self.row_noun} meets these limits:"), advice
            if query.has_minimum and not query.losses:
                best, total = data.money(int(data.utilities.max())), data.money(data.positive_total)
                yield (f"For scale, the best single item earned {best}, and all the data {total}.",)
        else:
            yield from self.why_none_exist()

    def why_none_exist(self) -> Sentences:
        """For an empty result that no limit explains."""
        verb = "loses" if self.query.losses else "earns"
        yield Strong(f"No {self.row_noun} {verb} anything"), " in this data."

    def cautions(self) -> Iterator[str]:
        """What the figures do not say."""
        if self.origin.is_excerpt:
            yield "These rows were chosen from a larger result, and only they are compared."
        if "count" in self.origin.asked:
            yield "Each line counts as 1, so what is called earned here is a count, not money."
        if "first_purchases" in self.origin.asked:
            yield "Only each customer's first purchase of an item counts."
        yield from self.cautions_on_rows()
        if self.is_association or self.table.kind.is_rule:
            yield (
                "This is association, not cause: it shows what was bought, and not what an offer "
                "would change."
            )

    def cautions_on_rows(self) -> Iterator[str]:
        if len(self.rows) < self.total:
            yield f"The findings cover the first {len(self.rows):,} rows."
        if item_counts(self.table.patterns, self.data).max() > 1:
            yield "Rows share items, so do not add up what they earned."
