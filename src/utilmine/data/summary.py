"""What reading did to the input."""

from collections import Counter
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path


@dataclass
class Summary:
    """Counts of all that was skipped or merged. A line is one item of one basket."""

    form: str
    files: tuple[Path, ...] = ()
    lines: int = 0
    skipped: dict[str, int] = field(default_factory=dict)  # By reason.
    merged_lines: int = 0
    merged_spellings: int = 0
    negative_lines: int = 0
    unlisted_items: int = 0
    lacks_quantities: bool = False
    rounded_to: int | None = None  # Decimals, if the total could not be held with more.
    returned_value: Decimal | None = None  # Of the returns left out, and what they cancelled.
    remarks: list[str] = field(default_factory=list)  # On how the files were read.
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # By noun and fate.

    def plus(self, other: "Summary") -> "Summary":
        """With further lines. Counts of items cannot be added, and stay as they are."""
        values = [each.returned_value for each in (self, other) if each.returned_value is not None]
        return replace(
            self,
            lines=self.lines + other.lines,
            skipped=dict(Counter(self.skipped) + Counter(other.skipped)),
            merged_lines=self.merged_lines + other.merged_lines,
            negative_lines=self.negative_lines + other.negative_lines,
            lacks_quantities=self.lacks_quantities or other.lacks_quantities,
            rounded_to=other.rounded_to if self.rounded_to is None else self.rounded_to,
            returned_value=sum(values, Decimal(0)) if values else None,
            remarks=self.remarks + other.remarks,
            counts=self.counts + other.counts,
        )

    def notes(self) -> list[str]:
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
        if self.returned_value:
            value = self.returned_value.normalize()
            notes.append(f"the lines left out for `returns` were worth {value:,f} in all")
        if self.lacks_quantities:
            notes.append("each line taken as one unit, as no `quantity` is named")
        if self.rounded_to is not None:
            notes.append(
                f"values rounded to {counted(self.rounded_to, 'decimal')} to fit exact sums"
            )
        return notes


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
