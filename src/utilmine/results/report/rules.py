"""How rules are shown, whichever job found them: one thing leads to another."""

from collections.abc import Iterator

from utilmine.results.report.document import Document, Sentence, Sentences, Strong, named, rounded
from utilmine.results.report.figures import Bar, Figure, entry_of, which_rows
from utilmine.results.report.presentation import Presentation
from utilmine.results.view import Row, percent


class RulePresentation(Presentation):
    row_noun, splits_bars = "rule", False

    def findings(self) -> Sentences:
        best = self.highest(self.score)
        wait = ""
        if unit := self.origin.delay_unit:
            delay = rounded(best["median_delay"].value)
            wait = f" The typical wait was {delay} {unit}{'' if delay == '1' else 's'}."
        yield *rule_sentence(self, best), *self.worth(Strong(best[self.score].text)), wait
        if (surest := self.highest("confidence"))["confidence"].value > best["confidence"].value:
            yield "The most reliable rule: ", *rule_sentence(self, surest)
        yield from self.on_rarity(best)

    def worth(self, best_score: Strong) -> Sentence:
        return " Together they earned ", best_score, f"{self.per_item}, the most here."

    def why_none_exist(self) -> Sentences:
        yield needs_a_pair(self)

    def figures(self, rows: list[Row]) -> Iterator[Figure]:
        """A graph in which rules meet at their antecedents, or at their consequents if fewer."""
        noun, has_steps = self.noun, self.data.has_steps
        series = "Later bought it" if has_steps else "Also had it", f"All {noun}s"
        sides = ({row.tokens[row.sides()[side]].tobytes() for row in rows} for side in (0, 1))
        antecedents, consequents = map(len, sides)
        is_from_one = antecedents < consequents or "per_item" in self.origin.asked
        entries = []
        for row in rows:
            usual = _usual_share(row)
            bars = [Bar.of(row["confidence"], series[0]), Bar(usual, percent(usual), series[1])]
            entries.append(entry_of(row, bars, places=row.sides()[is_from_one]))
        verb = "went on to buy" if has_steps else "also had"
        yield Figure(
            "What leads to what",
            f"Of the {noun}s with the first items, the share that {verb} the item that the arrow "
            f"points to. Grey is how common that item is anyway. {which_rows(self, rows)}",
            "share",
            entries,
            ((series[0], "main"), (series[1], "faint")),
            "from one" if is_from_one else "into one",
        )


def rule_sentence(document: Document, row: Row) -> Sentence:
    leading, following = (named(row, side) for side in row.sides())
    confidence, noun, support = row["confidence"], document.noun, row["support"]
    has, verb = ("who bought", "bought") if document.data.has_steps else ("with", "had")
    return (
        Strong(confidence.text),
        f" of {noun}s {has} ",
        leading,
        " later bought " if document.data.has_steps else " also had ",
        following,
        f" ({support.text} of {support.value / confidence.value:,.0f}). Of all {noun}s, "
        f"{percent(_usual_share(row))} {verb} it.",
    )


def needs_a_pair(document: Document) -> Sentence:
    needs = "a customer with two visits" if document.data.has_steps else "a basket with two items"
    return Strong("Nothing was found."), f" It takes {needs} that earn something together."


def _usual_share(rule: Row) -> float:
    """The share of all rows that have the rule's consequent."""
    return rule["confidence"].value / rule["lift"].value
