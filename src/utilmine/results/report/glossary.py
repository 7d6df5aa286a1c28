"""What each column and each joiner means, in a shop's words, for reports and workbooks."""

from utilmine.results.report.document import Document

Meanings = dict[str, tuple[str, str]]  # By column: its heading on a page, and its definition.

# {row} is a basket or a customer, whichever support counts.
_MEANINGS = {
    "pattern": ("Items", "{notation}"),
    "antecedent": ("If", "The items before the arrow."),
    "consequent": ("Then", "The items after the arrow."),
    "item_ids": ("Item ids", "The same pattern, with ids in place of names."),
    "antecedent_ids": ("If, by id", "The ids of the items before the arrow."),
    "consequent_ids": ("Then, by id", "The ids of the items after the arrow."),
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
}


def common_meanings(document: Document, notation: str) -> Meanings:
    """Of the columns that several jobs have."""
    entries = _MEANINGS | (_OF_SEQUENCES if document.data.has_steps else {})
    entries |= _OF_RULES if document.table.kind.is_rule else {}
    words = {"row": document.noun, "Row": document.noun.title(), "notation": notation}
    words["delay_unit"] = document.origin.delay_unit and f", {document.origin.delay_unit}s"
    return {name: (a.format_map(words), b.format_map(words)) for name, (a, b) in entries.items()}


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
