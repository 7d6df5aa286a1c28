"""What each column and each joiner means, in a shop's words, for reports and workbooks."""

from typing import NamedTuple

from utilmine.results.document import Document
from utilmine.results.table import Lists


class Meaning(NamedTuple):
    label: str  # The column's heading on a page. Files keep its name.
    text: str


# {row} is a basket or a customer, whichever support counts.
_MEANINGS = {
    "pattern": ("Items", "{notation}"),
    "antecedent": ("If", "The items before the arrow."),
    "consequent": ("Then", "The items after the arrow."),
    "item_ids": ("Item ids", "The same pattern, with ids in place of names."),
    "length": ("Length", "How many items it has."),
    "utility": ("Earned", "What these items earned, and only these, in the {row}s with them all."),
    "average_utility": ("Earned per item", "What it earned, divided by its number of items."),
    "share": ("Share", "What it earned, as a share of all that the data earned before losses."),
    "support": ("{Row}s", "How many {row}s have the whole pattern."),
    "lift": (
        "Lift",
        "How many times as often the items meet as they would if each were bought independently. "
        "Large baskets raise it, and so do many items.",
    ),
    "all_confidence": (
        "All-confidence",
        "Of the baskets with its commonest item, the share that have all its items, from 0 to 1.",
    ),
    "item_utilities": ("Parts", "Each item's part of what the pattern earned, in order."),
    "estimated": ("Estimated", "The figures come from a sample, unchecked on the whole data."),
    "expected": (
        "By chance",
        "How many baskets would have all these items by chance, given how well each part sells "
        "and how large the baskets are.",
    ),
    "extra": ("Beyond chance", "What it earned in the baskets that chance does not explain."),
    "extra_per_basket": (
        "Beyond chance per cart",
        "What the suggested item earned beyond chance, per basket with the items before the arrow.",
    ),
    "customers": (
        "Customers",
        "How many different customers bought it. A basket without a customer counts as one.",
    ),
    "confidence": (
        "Also bought",
        "Of the baskets with the items before the arrow, the share that have those after it too.",
    ),
    "antecedent_utility": (
        "Earned by the first part",
        "What the items before the arrow earned, in all the baskets that have them.",
    ),
    "consequent_utility": (
        "Earned by the second part",
        "What the items after the arrow earned, in the baskets with the whole rule.",
    ),
    "utility_confidence": (
        "Also bought, by value",
        "Of what the items before the arrow earned, the share from baskets with the whole rule.",
    ),
    "median_delay": (
        "Typical wait{delay_unit}",
        "The median time from buying the items before the arrow to buying those after it: in "
        "days, or in steps if the data has no dates.",
    ),
    "later_support": (
        "Later baskets",
        "How many of the later baskets, kept for checking, have it.",
    ),
    "later_expected": ("Later by chance", "How many of the later baskets would have it by chance."),
    "later_utility": ("Later earned", "What it earned in the later baskets."),
    "later_confidence": ("Later also bought", "The same share, in the later baskets."),
    "parent": ("So far", "The sequence without its last item, which is the suggestion."),
    "growth": (
        "Growth",
        "How much the last item raises what the sequence earns: from 0.73 for barely, to 1 for "
        "many times over.",
    ),
    "association": (
        "Association",
        "Of the {row}s with the sequence so far or with the last item, the share who have the "
        "one and then the other, from 0 to 1.",
    ),
    "aug": ("Score", "The weighted mean of growth and association, which chose the last item."),
    "odds_ratio": ("Odds ratio", "The odds of buying it in the first group, over the second's."),
    "p_value": (
        "p-value",
        "The chance of a gap this wide among those tested, if the groups did not differ.",
    ),
    "log_p": ("Log of p", "The p-value's natural logarithm, for values too small to write."),
    "adjusted_p": (
        "Corrected p\N{NON-BREAKING HYPHEN}value",
        "The p-value, allowing for the number of combinations tested. The smaller it is, the "
        "harder the gap is to put down to luck.",
    ),
    "group": ("Group", "The {row}s that this row's figures cover."),
    "rate": ("Rate", "The share of the group's {row}s that have the pattern."),
    "baskets": ("Baskets", "The baskets that have it, those where it earned most first."),
    "basket_utilities": ("Earned per basket", "What it earned in each of those baskets."),
    "customer_utilities": ("Earned per customer", "What it earned from each of those customers."),
}
_OF_SEQUENCES = {
    "utility": (
        "Earned",
        "What these items earned from the {row}s who bought them in this order. Each {row} counts "
        "once, at the occurrence that earned most.",
    ),
    "support": ("{Row}s", "How many {row}s bought these items in this order."),
    "confidence": (
        "Went on to buy",
        "Of the {row}s who bought the items before the arrow, the share who later bought those "
        "after it.",
    ),
}
_OF_RULES = {
    "lift": (
        "Lift",
        "The rule's share, over the share of all {row}s that have the items after the arrow. "
        "Above 1, they are likelier than usual.",
    ),
    "extra": (
        "Beyond chance",
        "What the items after the arrow earned in the baskets that chance does not explain.",
    ),
}
_OF_LOSSES = {
    "utility": ("Net", "What these items made in the baskets with them all. A loss is negative."),
    "share": ("Share of losses", "What it lost, as a share of all the data's negative lines."),
}
_OF_EACH_GROUP = {
    "rate": ("Rate in {group}", "The share of the {unit}s in {group} that have all these items."),
    "support": ("{Unit}s in {group}", "How many {unit}s in {group} have all these items."),
    "utility": ("Earned in {group}", "What these items earned together in {group}."),
}
_LISTED_CUSTOMERS = "Customers", "The customers who bought it, those who spent most on it first."


def meanings(document: Document) -> dict[str, Meaning]:
    """Of every column of the result, in order. One that this file lacks has no text."""
    entries = dict(_MEANINGS)
    for applies, special in (
        (document.data.has_steps, _OF_SEQUENCES),
        (document.table.kind.is_rule, _OF_RULES),
        (document.query.losses, _OF_LOSSES),
        (isinstance(document.columns.get("customers"), Lists), {"customers": _LISTED_CUSTOMERS}),
    ):
        if applies:
            entries |= special
    words = {"row": document.noun, "Row": document.noun.title(), "notation": notation(document)}
    words["delay_unit"] = document.delay_unit and f", {document.delay_unit}s"
    known = {name: _filled(entry, words) for name, entry in entries.items()}
    if comparison := document.origin.comparison:
        for group in comparison.names:
            words = {"group": group, "unit": comparison.unit, "Unit": comparison.unit.title()}
            known |= {f"{k}_{group}": _filled(entry, words) for k, entry in _OF_EACH_GROUP.items()}
    return {name: known.get(name, Meaning(name, "")) for name in document.result.columns}


def notation(document: Document) -> str:
    """How to read this result's patterns."""
    kind, noun = document.table.kind, document.noun
    once = f"Each {noun} counts once, at the occurrence that earned most."
    if kind.is_rule and document.data.has_steps:
        return f"A + B => C means that A and B were bought, in any order, and C later on. {once}"
    if kind.is_rule:
        return "A + B => C means that baskets with both A and B tend to have C as well."
    if kind.joiner:
        return f"A + B means in the same visit, and A > B means B on a later visit. {once}"
    return "A + B means that both are in the same basket, whatever else is in it."


def _filled(entry: tuple[str, str], words: dict[str, str]) -> Meaning:
    return Meaning(*(text.format_map(words) for text in entry))
