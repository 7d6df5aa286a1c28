"""All that is known of a database but its rows, which may be on other machines."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from utilmine.data.catalog import Catalog
from utilmine.data.money import Amounts, shown_money
from utilmine.data.summary import Summary, counted
from utilmine.runtime.jit import Codes, Ints


class Row(NamedTuple):
    gain: int  # Its positive utility.
    items: Codes
    values: Ints


@dataclass(frozen=True, eq=False)
class Overview:
    """`utilities` and `supports` are those of each item, as a pattern of its own."""

    has_steps: bool
    rows: int
    longest: int
    positive_total: int
    utilities: Ints
    supports: Ints
    richest: Row
    scale: int
    catalog: Catalog
    summary: Summary
    parents: Ints | None = None  # Of each item, where the items are the nodes of a taxonomy.

    @property
    def noun(self) -> str:
        return "sequence" if self.has_steps else "basket"

    @property
    def headline(self) -> str:
        return f"{counted(self.rows, self.noun)} of {counted(len(self.catalog), 'item')}"

    def money(self, units: int) -> str:
        return shown_money(Amounts(np.array([units]), self.scale))[0]

    def plus(self, other: "Overview") -> "Overview":
        """The overview of both sets of rows, which share a catalog and scale."""
        return replace(
            self,
            rows=self.rows + other.rows,
            longest=max(self.longest, other.longest),
            positive_total=self.positive_total + other.positive_total,
            utilities=self.utilities + other.utilities,
            supports=self.supports + other.supports,
            richest=max(self.richest, other.richest, key=lambda row: row.gain),
        )
