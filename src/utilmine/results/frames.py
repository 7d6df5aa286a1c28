"""Patterns as Polars tables."""

from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa

from utilmine.data.money import Amounts
from utilmine.data.notation import ITEM_JOINER, quoted
from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.results.spelling import Spelling, spell
from utilmine.results.table import Column, Labels, Lists, PatternTable
from utilmine.runtime.jit import Ints

# Whether patterns are lists or text, and money floats or decimals:
# "typed" lists and floats, "text" text and floats, "exact" lists and decimals, "flat" neither.
Style: TypeAlias = Literal["typed", "text", "exact", "flat"]


class Tabulator:
    """Turns batches of one result into tables with the same columns."""

    def __init__(self, like: PatternTable, style: Style) -> None:
        self._kind, self._catalog = like.kind, like.data.catalog
        self._as_text, self._as_decimals = style in ("text", "flat"), style in ("exact", "flat")

    def __call__(self, table: PatternTable) -> pl.DataFrame:
        # As lists, a rule could not be told from a sequence of two steps.
        as_text = self._as_text or self._kind.is_rule
        columns = {"pattern": self._patterns(table.patterns, "names", as_text)}
        if self._kind.is_rule:
            for name, side in zip(
                ("antecedent", "consequent"), table.patterns.sides(), strict=True
            ):
                columns[name] = self._patterns(side, "names", self._as_text, is_set=True)
        for name, column in table.columns().items():
            columns[name] = self._series(column)
            if name == "support" and self._catalog.named:
                columns["item_ids"] = self._patterns(table.patterns, "ids", as_text)
        return pl.DataFrame(columns)

    def _series(self, column: Column) -> pl.Series:
        if isinstance(column, PatternArrays):
            return self._patterns(column, "names", self._as_text)
        if isinstance(column, Amounts):
            return _decimals(column) if self._as_decimals and column.scale else _numbers(column)
        if isinstance(column, Labels):
            return _labels(column)
        if isinstance(column, Lists):
            offsets, elements = column
            values = _numbers(elements) if isinstance(elements, Amounts) else _labels(elements)
            return _json(_lists(values, offsets)) if self._as_text else _lists(values, offsets)
        return pl.Series(column.copy(), nan_to_null=True)

    def _patterns(
        self, patterns: PatternArrays, by: str, as_text: bool, is_set: bool = False
    ) -> pl.Series:
        if as_text:
            text, offsets = spell(patterns, self._spellings[by])
            return _from_buffers(pa.large_string(), patterns.size, offsets, text)
        items = self._labels[by].gather(patterns.tokens & ITEM_BITS)
        if is_set or not self._kind.joiner:
            return _lists(items, patterns.offsets)
        part_offsets = patterns.part_offsets()
        return _lists(_lists(items, part_offsets), part_offsets.searchsorted(patterns.offsets))

    @cached_property
    def _texts(self) -> dict[str, list[str]]:
        catalog = self._catalog
        return {"names": catalog.names} | ({"ids": catalog.ids} if catalog.named else {})

    @cached_property
    def _labels(self) -> dict[str, pl.Series]:
        return {by: pl.Series(texts, dtype=pl.String) for by, texts in self._texts.items()}

    @cached_property
    def _spellings(self) -> dict[str, Spelling]:
        joiners = ITEM_JOINER, self._kind.joiner, ""
        return {by: Spelling.of(quoted(texts), *joiners) for by, texts in self._texts.items()}


def json_lines(table: pl.DataFrame) -> pl.DataFrame:
    """Each row as JSON. Polars would quote an exact decimal, which readers want as a number."""
    rows = pl.struct(pl.all()).struct.json_encode()
    decimals = r'(,"(?:utility(?:[^"\\]|\\.)*|\w+_utility)":)"([^"]*)"'
    return table.select(rows.str.replace_all(decimals, "${1}${2}"))


def _numbers(amounts: Amounts) -> pl.Series:
    return pl.Series(amounts.quotients(1) if amounts.scale else amounts.units.copy())


def _decimals(amounts: Amounts) -> pl.Series:
    limbs = np.column_stack([amounts.units, amounts.units >> 63])
    return _from_buffers(pa.decimal128(38, amounts.scale), len(limbs), limbs.ravel())


def _labels(labels: Labels) -> pl.Series:
    if labels.names is None:
        return pl.Series(labels.codes + 1).cast(pl.String)
    return pl.Series(labels.names, dtype=pl.String).gather(labels.codes)


def _json(lists: pl.Series) -> pl.Series:
    return lists.to_frame("_").to_struct().struct.json_encode().str.slice(len('{"_":')).str.head(-1)


def _lists(elements: pl.Series, offsets: Ints) -> pl.Series:
    """Cut a series into lists. Polars cannot take offsets itself, but Arrow can, with no copy."""
    child = pa.chunked_array(elements.rechunk()).chunk(0)
    return _from_buffers(pa.large_list(child.type), len(offsets) - 1, offsets, children=[child])


def _from_buffers(kind: Any, size: int, *arrays: Any, children: Any = None) -> pl.Series:
    buffers = [None, *map(pa.py_buffer, arrays)]
    return pl.Series(_Exported(pa.Array.from_buffers(kind, size, buffers, children=children)))


class _Exported:
    """Only an array's C interface. Given the array itself, Polars loads `pyarrow.compute`."""

    def __init__(self, array: Any) -> None:
        self.__arrow_c_array__ = array.__arrow_c_array__
