"""The result of `describe`."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from utilmine.data.summary import Summary
from utilmine.results.notation import printable
from utilmine.results.terminal import aligned


class ItemTotal(NamedTuple):
    name: str
    utility: Decimal
    support: int


@dataclass(frozen=True, repr=False)
class Description:
    """A database at a glance. `minimums` maps a number of patterns to the utility of the last."""

    kind: str  # "basket" or "sequence".
    rows: int
    items: int
    median_length: float
    longest: int
    total_utility: Decimal
    positive_utility: Decimal
    richest: Decimal
    best_items: list[ItemTotal]
    minimums: dict[int, Decimal]
    max_length: int | None  # The cap under which the minimums hold.
    summary: Summary

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self, width: int = 100) -> str:
        facts = {
            f"{self.kind}s": f"{self.rows:,}",
            "items": f"{self.items:,}",
            f"items in a {self.kind}": f"median {self.median_length:g}, most {self.longest:,}",
            "total utility": f"{self.total_utility:,f}",
            "positive utility": f"{self.positive_utility:,f}",
            f"richest {self.kind}": f"{self.richest:,f}",
        }
        items = {
            "utility": [f"{item.utility:,f}" for item in self.best_items],
            "support": [f"{item.support:,}" for item in self.best_items],
        }
        names = [[printable(item.name)] for item in self.best_items]
        parts = [
            "\n".join(f"{label:<21}{fact}" for label, fact in facts.items()),
            aligned(items, "best items", names, width),
        ]
        if self.minimums:
            sizes = {"patterns": [f"{size:,}" for size in self.minimums]}
            cap = f"--max-length {self.max_length} " if self.max_length else ""
            minimums = [
                [f"{cap}--min-utility {minimum:f} ({minimum / self.positive_utility:.3%} of all)"]
                for minimum in self.minimums.values()
            ]
            parts.append(aligned(sizes, "come with", minimums, width))
        return "\n\n".join(parts)
