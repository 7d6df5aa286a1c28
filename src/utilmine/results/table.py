"""Encoded patterns with their job's own columns: what every writer and view starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from utilmine.data.money import Amounts
from utilmine.data.overview import Overview
from utilmine.data.patterns import PatternArrays
from utilmine.data.runs import offsets_of, take_runs
from utilmine.kinds import Kind
from utilmine.runtime.jit import Ints


class Labels(NamedTuple):
    """Text, as places among some names. Without names, a place stands for its number from 1."""

    codes: Any
    names: Any


class Lists(NamedTuple):
    """Row `i` holds elements `offsets[i]:offsets[i + 1]`."""

    offsets: Ints
    elements: Amounts | Labels


Column: TypeAlias = np.ndarray[Any, Any] | Amounts | Labels | Lists | PatternArrays
Columns: TypeAlias = Mapping[str, Column]


@dataclass(frozen=True, eq=False)
class PatternTable:
    """`shown` names the columns for a screen, and `spmf_fields` those for SPMF text."""

    kind: Kind
    data: Overview
    patterns: PatternArrays = field(default_factory=PatternArrays.blank)
    own_columns: Columns = field(default_factory=dict)
    shown: tuple[str, ...] = ("utility", "share", "support", "lift")
    spmf_fields: tuple[str, ...] = ("utility",)
    has_measures: bool = True  # False if the figures are not those of the whole data.

    def __len__(self) -> int:
        return self.patterns.size

    def with_rows(self, patterns: PatternArrays, columns: Columns | None = None) -> Self:
        return replace(self, patterns=patterns, own_columns=columns or {})

    def take(self, rows: Ints) -> Self:
        columns = {name: _take(column, rows) for name, column in self.own_columns.items()}
        return self.with_rows(self.patterns.take(rows), columns)

    def first(self, count: int | None, order: Ints | None = None) -> Self:
        """That many rows or all, in the order given or as they stand."""
        if order is not None:
            return self.take(order[:count])
        return self if count is None else self.take(np.arange(min(count, len(self))))

    def weights(self) -> Ints:
        """Running totals of the rows' tokens and list elements, to cut batches of equal size."""
        lists = (each.offsets for each in self.own_columns.values() if isinstance(each, Lists))
        return sum(lists, self.patterns.offsets)

    def columns(self) -> dict[str, Column]:
        """All but the pattern and its ids."""
        patterns, scale, lengths = self.patterns, self.data.scale, self.patterns.lengths
        return {
            "length": lengths,
            "utility": Amounts(patterns.utilities, scale),
            "average_utility": Amounts(patterns.utilities, scale).quotients(lengths),
            "share": patterns.utilities / max(self.data.positive_total, 1),
            "support": patterns.supports,
            **(self.kind.measures(patterns, self.data) if self.has_measures else {}),
            **self.own_columns,
        }


def joined_lists(batches: list[Lists]) -> Lists:
    offsets = offsets_of(np.concatenate([np.diff(batch.offsets) for batch in batches]))
    return Lists(offsets, _with(batches[0].elements, np.concatenate([b[1][0] for b in batches])))


def _take(column: Column, rows: Ints) -> Column:
    if isinstance(column, Lists):
        offsets, numbers = take_runs(column.offsets, rows, column.elements[0])
        return Lists(offsets, _with(column.elements, numbers))
    if isinstance(column, Amounts | Labels):
        return _with(column, column[0][rows])
    return column.take(rows)


def _with(column: Amounts | Labels, numbers: Any) -> Amounts | Labels:
    """Amounts and labels each keep one array, which comes first."""
    return column._replace(**{column._fields[0]: numbers})
