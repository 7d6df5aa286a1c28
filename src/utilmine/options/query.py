"""The options that say which patterns to report."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

from utilmine.errors import UsageError
from utilmine.options.declaration import OptionGroup, option
from utilmine.options.values import (
    COLUMN,
    COUNT,
    DISTANCE,
    ITEMS,
    NUMBER,
    SHARE,
    SUPPORT,
    SWITCH,
    WEIGHT,
    Distance,
    anything,
    choice,
)

DEFAULT_TOP = 20


@dataclass(frozen=True)
class Query(OptionGroup):
    """What a search is asked for. A `min_support` that is a Fraction is a share of the rows."""

    heading = "Which patterns"

    top: int | None = option(COUNT, "The K best. Without a minimum, 20.", "K")
    ties: bool = option(SWITCH, "With `top`, also all that tie with the last.")
    min_utility: Fraction | None = option(NUMBER, "Score at least this.")
    min_share: Fraction | None = option(SHARE, "The same, as a share of all: 0.5% or 0.005.")
    min_length: int = option(COUNT, "At least this many items.", default=1)
    max_length: int | None = option(COUNT, "At most this many items.")
    min_support: int | Fraction = option(
        SUPPORT, "In at least this many baskets or sequences, or this percentage.", default=1
    )
    measure: str = option(choice("total", "average"), "Score by utility, or by utility per item.")
    include: tuple[str, ...] = option(ITEMS, "With this item.")
    exclude: tuple[str, ...] = option(ITEMS, "Without this item.")

    losses: bool = option(SWITCH, "Rank by money lost, worst first. A minimum is a loss's size.")
    closed: bool = option(SWITCH, "No larger set is in the same baskets.")
    maximal: bool = option(SWITCH, "No larger set qualifies. Needs a minimum.")
    min_lift: Fraction | None = option(NUMBER, "Together this many times as often as by chance.")
    min_all_confidence: Fraction | None = option(
        SHARE, "In this share of the baskets of its commonest item."
    )

    max_gap: Distance | None = option(DISTANCE, "From one step to the next: steps, or a time.")
    max_span: Distance | None = option(DISTANCE, "From the first step to the last.")
    no_repeats: bool = option(SWITCH, "No item twice in a pattern.")
    same_step: bool = option(SWITCH, "Also suggest items for the last visit, as CUASPM does.")
    utility_weight: float = option(
        WEIGHT, "The weight of growth against association.", default=0.01
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_utility and self.min_share:
            raise UsageError("Give `min_utility` or `min_share`, not both.")
        if self.max_length is not None and self.max_length < self.min_length:
            raise UsageError("`min_length` is above `max_length`, so nothing could qualify.")
        if self.maximal:
            self.require_minimum("`maximal`")
        if self.ties and self.top is None and self.has_minimum:
            raise UsageError("`ties` needs `top`.")

    @property
    def average(self) -> bool:
        return self.measure == "average"

    @property
    def has_minimum(self) -> bool:
        return bool(self.min_utility or self.min_share)

    @property
    def shortest_set(self) -> int:
        """The fewest items that a bundle or a rule can have."""
        return max(2, self.min_length, len(set(self.include)))

    @property
    def is_filtered(self) -> bool:
        """Whether some itemsets that the search finds are turned down afterwards."""
        return bool(self.closed or self.min_lift or self.min_all_confidence)

    def resolved(self, rows: int, top: int | None, max_length: int | None) -> Self:
        """With those defaults filled in, and the least support as a count of that many rows."""
        support = self.min_support
        return replace(
            self,
            top=self.top or (None if self.has_minimum else top),
            max_length=self.max_length or max_length,
            min_support=support if isinstance(support, int) else max(1, math.ceil(support * rows)),
        )

    def require_minimum(self, who: str) -> None:
        if not self.has_minimum:
            raise UsageError(f"{who} needs `min_utility` or `min_share`. `describe` suggests some.")

    def minimum(self, scale: int, positive_total: int) -> Fraction:
        """The lowest score asked for, in a database's units; 0 if there is none."""
        if self.min_utility:
            return self.min_utility * Fraction(10**scale)
        return (self.min_share or Fraction(0)) * positive_total

    def minimum_amount(self, scale: int, positive_total: int) -> Fraction:
        """The same in the user's own units, as `min_utility` takes it."""
        return self.minimum(scale, positive_total) / Fraction(10**scale)


@dataclass(frozen=True, eq=False, repr=False)
class ExplainOptions(OptionGroup):
    heading = "Which patterns"

    pattern: Any = option(
        anything("str | Iterable[Any]", "TEXT")._replace(repeatable=True),
        "Such as 'tea + jam', 'tea > jam' or 'tea => jam'.",
    )
    patterns: Any = option(
        anything("Patterns | FilePath | Iterable[Any]", "FILE"),
        "A result, or the file it was saved to, to score on this data.",
    )
    by: str | None = option(
        COLUMN,
        "A row for each value of this column, or each hour, weekday, week, month, quarter or year.",
    )
