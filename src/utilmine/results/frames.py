"""Patterns as Polars tables."""

from functools import cached_property
from typing import Any, Literal, TypeAlias

import nanoarrow as na
import numpy as np
import polars as pl

from utilmine.data.money import Amounts
from utilmine.data.patterns import SAME_STEP, PatternArrays
from utilmine.kernels import Floats, Ints
from utilmine.results.legend import Legend, Lists
from utilmine.results.spelling import Labels, spell

# "typed" has lists and float utilities, "exact" lists and decimals, "flat" text and decimals.
Style: TypeAlias = Literal["typed", "exact", "flat"]


class Tabulator:
    """Turns batches of patterns into tables with the same columns."""

    def __init__(self, legend: Legend, style: Style) -> None:
        self._legend, self._style = legend, style

    def __call__(self, patterns: PatternArrays) -> pl.DataFrame:
        legend, lengths = self._legend, patterns.lengths
        columns = {
            "pattern": self._items(patterns, as_ids=False),
            "length": lengths,
            "utility": self._utilities(patterns.utilities),
            "average_utility": nearest_quotients(
                patterns.utilities, lengths * 10**legend.data.scale
            ),
            "share": legend.shares(patterns),
            "support": patterns.supports.copy(),
        }
        if legend.data.catalog.named:
            columns["item_ids"] = self._items(patterns, as_ids=True)
        extras = legend.measures(patterns) | legend.extra_columns(patterns)
        return pl.DataFrame(columns | {name: self._extra(extra) for name, extra in extras.items()})

    def _extra(self, column: Any) -> Any:
        if isinstance(column, PatternArrays):
            return self._items(column, as_ids=False)
        if isinstance(column, Amounts):
            return self._utilities(column.units)
        if not isinstance(column, Lists):
            return column
        elements = column.elements
        if isinstance(elements, Amounts):
            elements = Tabulator(self._legend, "typed")._utilities(elements.units)
        lists = _lists(elements, column.offsets)
        if self._style != "flat":
            return lists
        return (
            lists.to_frame("_")
            .to_struct()
            .struct.json_encode()
            .str.strip_prefix('{"_":')
            .str.head(-1)
        )

    @cached_property
    def _names(self) -> pl.Series:
        return pl.Series(self._legend.data.catalog.names, dtype=pl.String)

    @cached_property
    def _ids(self) -> pl.Series:
        return pl.Series(self._legend.data.catalog.ids, dtype=pl.String)

    def _items(self, patterns: PatternArrays, as_ids: bool) -> pl.Series:
        if self._style == "flat":
            return _texts(patterns, self._legend.id_labels if as_ids else self._legend.name_labels)
        labels = self._ids if as_ids else self._names
        if not self._legend.has_steps:
            return _lists(labels.gather(patterns.tokens), patterns.offsets)
        step_offsets = np.flatnonzero(np.append(patterns.tokens < SAME_STEP, True))
        steps = _lists(labels.gather(patterns.tokens & (SAME_STEP - 1)), step_offsets)
        return _lists(steps, step_offsets.searchsorted(patterns.offsets))

    def _utilities(self, units: Ints) -> pl.Series:
        scale = self._legend.data.scale
        if not scale:
            return pl.Series(units.copy())
        if self._style == "typed":
            return pl.Series(nearest_quotients(units, np.full(len(units), 10**scale)))
        limbs = np.column_stack([units, units >> 63]).view(np.uint8).ravel()
        return pl.Series(
            na.c_array_from_buffers(na.decimal128(38, scale), len(units), [None, limbs])
        )


def json_lines(table: pl.DataFrame) -> pl.DataFrame:
    """Each row as JSON. Polars would quote an exact decimal, which readers want as a number."""
    rows = pl.struct(pl.all()).struct.json_encode()
    return table.select(rows.str.replace_all(r'(,"utility(?:[^"\\]|\\.)*":)"([^"]*)"', "${1}${2}"))


def nearest_quotients(units: Ints, divisors: Ints) -> Floats:
    """The floats nearest to the exact quotients."""
    quotients = units / divisors
    # NumPy rounds larger integers before it divides them; Python does not.
    large = np.flatnonzero(np.abs(units) > 2**53)
    quotients[large] = units[large].astype(object) / divisors[large].astype(object)
    return quotients


def _texts(patterns: PatternArrays, labels: Labels) -> pl.Series:
    text, offsets = spell(patterns, labels)
    return pl.Series(
        na.c_array_from_buffers(na.large_string(), patterns.size, [None, offsets, text])
    )


def _lists(elements: pl.Series, offsets: Ints) -> pl.Series:
    """Cut a series into lists. Polars cannot take offsets itself, but Arrow can, with no copy."""
    (child,) = na.c_array_stream(elements.rechunk())
    kind, count = na.large_list(child.schema), len(offsets) - 1
    return pl.Series(na.c_array_from_buffers(kind, count, [None, offsets], children=[child]))
