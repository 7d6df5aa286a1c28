"""The options of bundles, rules and follow-ups."""

from dataclasses import dataclass
from datetime import date
from fractions import Fraction

from utilmine.options.declaration import OptionGroup, option
from utilmine.options.values import (
    COLUMNS,
    CONFIDENCE,
    COUNT,
    DATE,
    ITEMS,
    NUMBER,
    PROBABILITY,
    SWITCH,
    choice,
)

DEFAULT_BUNDLE_LENGTH, LONGEST_BUNDLE = 4, 8


@dataclass(frozen=True, eq=False, repr=False)
class BundleOptions(OptionGroup):
    heading = "Beating chance"

    alpha: float = option(PROBABILITY, "The chance of a false finding to allow.", default=0.05)
    min_customers: int = option(COUNT, "Bought by at least this many customers.", default=3)
    overlap: bool = option(SWITCH, "Also those that share an item with a better one.")
    within: tuple[str, ...] = option(
        COLUMNS, "As with months, allow for chance in each store or such, or hour, weekday or week."
    )
    keep_charges: bool = option(SWITCH, "Take postage, fees and the like for products.")
    test_from: date | None = option(DATE, "Mine the baskets before this date; check on the rest.")


@dataclass(frozen=True, eq=False, repr=False)
class RuleOptions(OptionGroup):
    heading = "Which rules"

    measure: str = option(choice("extra", "total"), "Split bundles, or high-utility itemsets.")
    max_antecedent: int | None = option(COUNT, "At most this many items before the arrow.")
    max_consequent: int = option(COUNT, "At most this many after it. By default, 1.", default=1)
    min_confidence: Fraction | None = option(CONFIDENCE, "Holds in this share of its chances.")
    min_utility_confidence: Fraction | None = option(
        CONFIDENCE, "This share of the antecedent's utility is earned with the consequent."
    )
    min_antecedent_utility: Fraction | None = option(NUMBER, "The antecedent alone earns this.")
    per_item: int | None = option(COUNT, "Each item's N best rules that start from it alone.")
    given: tuple[str, ...] = option(ITEMS, "An item of a cart: what to add to that cart.")
    first_purchases: bool = option(SWITCH, "Only each customer's first purchase of each item.")

    def longest(self, max_length: int | None) -> int | None:
        """The most items that a rule can have, under this cap and those of its sides."""
        sides = self.max_antecedent and self.max_antecedent + self.max_consequent
        return min(filter(None, [max_length, sides]), default=None)
