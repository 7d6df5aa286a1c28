"""What reading did to the input."""

from collections import Counter
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any


@dataclass
class Summary:
    """Counts of all that was skipped or merged. A line is one item of one basket."""

    form: str
    files: tuple[Path, ...] = ()
    # The columns that were read, as keywords that would choose the same; and which were recognised.
    columns: dict[str, Any] = field(default_factory=dict)
    recognised: frozenset[str] = frozenset()
    lines: int = 0
    skipped: dict[str, int] = field(default_factory=dict)  # By reason.
    merged_lines: int = 0
    merged_spellings: int = 0
    negative_lines: int = 0
    unlisted_items: int = 0
    lacks_quantities: bool = False
    rounded_to: int | None = None  # Decimals, if the total could not be held with more.
    returned_value: Decimal | None = None  # Of all the returns, unless they were kept.
    matched_value: Decimal | None = None  # The part of that which cancelled earlier purchases.
    remarks: list[str] = field(default_factory=list)  # On how the files were read.
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # By noun and fate.

    def plus(self, other: "Summary") -> "Summary":
        """With further lines. Counts of items cannot be added, and stay as they are."""
        return replace(
            self,
            lines=self.lines + other.lines,
            skipped=dict(Counter(self.skipped) + Counter(other.skipped)),
            merged_lines=self.merged_lines + other.merged_lines,
            negative_lines=self.negative_lines + other.negative_lines,
            lacks_quantities=self.lacks_quantities or other.lacks_quantities,
            rounded_to=other.rounded_to if self.rounded_to is None else self.rounded_to,
            returned_value=_sum(self.returned_value, other.returned_value),
            matched_value=_sum(self.matched_value, other.matched_value),
            remarks=self.remarks + other.remarks,
            counts=self.counts + other.counts,
        )

    @property
    def is_spmf(self) -> bool:
        return self.form != "table"

    @property
    def choice(self) -> str:
        """The columns as options to copy, if any was recognised."""
        pairs = [
            (k, v) for k, vs in self.columns.items() for v in (vs if isinstance(vs, list) else [vs])
        ]
        options = (f"`{k}=True`" if v is True else f'`{k}="{v}"`' for k, v in pairs)
        return " ".join(options) if self.recognised else ""

    def notes(self) -> list[str]:
        return ([f"columns: {self.choice}"] if self.choice else []) + self.counted_notes()

    def counted_notes(self) -> list[str]:
        """How the lines were read, and how many were skipped or merged."""
        counts = [
            *((n, "line", f"skipped: {reason}") for reason, n in self.skipped.items()),
            (self.merged_lines, "repeated line", "summed"),
            (self.merged_spellings, "item spelling", "merged with a commoner one"),
            (self.negative_lines, "negative line", "kept"),
            (self.unlisted_items, "item", "not in the product table"),
            *((n, noun, fate) for (noun, fate), n in self.counts.items()),
        ]
        notes = [*dict.fromkeys(self.remarks)]
        notes += [f"{counted(n, noun)} {fate}" for n, noun, fate in counts if n]
        if self.returned_value is not None:
            fate = "were left out"
            if self.matched_value is not None:
                fate = f"{_shown(self.matched_value)} of that cancelled earlier purchases"
            notes.append(
                f"returns were worth {_shown(self.returned_value)}, and {fate}; "
                '`returns="keep"` keeps every line'
            )
        if self.lacks_quantities:
            notes.append("each line taken as one unit, as no `quantity` is named")
        if self.rounded_to is not None:
            notes.append(
                f"values rounded to {counted(self.rounded_to, 'decimal')} to fit exact sums"
            )
        return notes


def _sum(one: Decimal | None, other: Decimal | None) -> Decimal | None:
    return other if one is None else one + (other or 0)


def _shown(value: Decimal) -> str:
    return f"{value:,.2f}" if value % 1 else f"{int(value):,}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
