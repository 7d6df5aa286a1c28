"""The columns that are chosen for a job, and the question to ask where the choice is not sure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from utilmine.errors import InputError
from utilmine.reading.request import DAY, NUMBER_ROLES

SHOWN_ROLES = ("basket", "item", "name", *NUMBER_ROLES, "customer", "time", "status")


class MissingColumnsError(InputError):
    """`suggested` holds options that would settle it, such as `basket="InvoiceNo"`."""

    def __init__(self, problem: str, suggested: Sequence[str] = ()) -> None:
        super().__init__(problem, suggested)
        self.problem, self.suggested = problem, suggested

    def __str__(self) -> str:
        return self.problem + (f" Try: {' '.join(self.suggested)}" if self.suggested else "")


@dataclass
class Choice:
    headers: dict[str, list[str]]  # By role.
    needs: list[str]  # The roles that the job and its options cannot do without.
    recognised: set[str] = field(default_factory=set)  # The roles that nobody named.
    rivals: dict[str, list[str]] = field(default_factory=dict)  # For roles that are not sure.
    has_day: bool = False  # Whether the day is a part of a basket's id.
    counts: bool = False  # Whether every line is worth 1.
    time_format: str | None = None  # Of a time that is a number.
    wants_all: bool = False  # Whether the first rows call for the columns that a job rarely needs.
    doubts_basket: bool = False  # Whether they leave it to all the lines to confirm the basket.
    remarks: list[str] = field(default_factory=list)

    @property
    def optional(self) -> set[str]:
        """The roles that nobody named, and that a line or a later file may lack."""
        return self.recognised & {"name", "customer", "time", "store", "status"} - {*self.needs}

    def as_options(self) -> dict[str, Any]:
        """Keywords that choose the same."""
        lists = {role: [h.strip() for h in self.headers.get(role, [])] for role in SHOWN_ROLES}
        lists["basket"] += [DAY] if self.has_day else []
        options: dict[str, Any] = {r: h[0] if len(h) == 1 else h for r, h in lists.items() if h}
        others = {"count": self.counts, "time_format": self.time_format}
        return options | {keyword: value for keyword, value in others.items() if value}

    def question(self, roles: Sequence[str]) -> MissingColumnsError:
        problems, suggested = [], []
        for role in roles:
            rivals, noun = self.rivals.get(role, []), "value" if role == "utility" else role
            could_be = f": it could be {' or '.join(map(repr, rivals))}" if rivals else ""
            problems.append(f"Name the {noun} column with `{role}`{could_be}.")
            suggested += [f'`{role}="{header.strip()}"`' for header in rivals[:1]]
        if "utility" in roles:
            problems.append("Or give `quantity` and `price`, or use `count`.")
        return MissingColumnsError(" ".join(problems), suggested)
