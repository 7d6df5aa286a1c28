"""Patterns as Polars tables."""

from functools import cached_property
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa

from utilmine.data.money import Amounts
from utilmine.data.notation import FORMULA_START, ITEM_JOINER, quoted
from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.data.runs import count_codes
from utilmine.results.spelling import Spelling, spell
from utilmine.results.table import Column, Labels, Lists, PatternTable
from utilmine.runtime.jit import Ints

# Whether patterns are lists or text, and money floats or decimals: "typed" has lists and floats,
# "text" text and floats, "exact" lists and decimals, and "flat" text and decimals. "coded" is
# typed, but leaves items as codes into a dictionary, which is how Parquet stores them.
Style: TypeAlias = Literal["typed", "text", "exact", "flat", "coded"]


class Tabulator:
    """Turns batches of one result into tables with the same columns."""

    def __init__(self, like: PatternTable, style: Style) -> None:
        self._kind, self._catalog, self._as_codes = like.kind, like.data.catalog, style == "coded"
        self._as_text, self._as_decimals = style in ("text", "flat"), style in ("exact", "flat")

    def __call__(self, table: PatternTable) -> pl.DataFrame:
        return pl.DataFrame({name: _as_series(each) for name, each in self._columns(table).items()})

    def arrow(self, table: PatternTable) -> Any:
        columns = self._columns(table).items()
        return pa.table({k: v.to_arrow() if isinstance(v, pl.Series) else v for k, v in columns})

    def _columns(self, table: PatternTable) -> dict[str, Any]:
        """Each is a Polars series or an Arrow array."""
        # As lists, a rule could not be told from a sequence of two steps.
        as_text = self._as_text or self._kind.is_rule
        columns = {"pattern": self._patterns(table.patterns, "names", as_text)}
        sides = {}
        if self._kind.is_rule:
            sides = dict(zip(("antecedent", "consequent"), table.patterns.sides(), strict=True))
        for name, side in sides.items():
            columns[name] = self._patterns(side, "names", self._as_text, is_set=True)
        for name, column in table.columns().items():
            columns[name] = self._series(column)
            if name == "support" and self._catalog.named:
                columns["item_ids"] = self._patterns(table.patterns, "ids", as_text)
        for name, side in sides.items() if self._catalog.named else ():
            columns[f"{name}_ids"] = self._patterns(side, "ids", self._as_text, is_set=True)
        return columns

    def _series(self, column: Column) -> Any:
        if isinstance(column, PatternArrays):
            return self._patterns(column, "names", self._as_text)
        if isinstance(column, Amounts):
            return _decimals(column) if self._as_decimals and column.scale else _numbers(column)
        if isinstance(column, Labels):
            return _labels(column)
        if isinstance(column, Lists):
            offsets, elements = column
            values = _numbers(elements) if isinstance(elements, Amounts) else _labels(elements)
            lists = _lists(values, offsets)
            return _json(lists) if self._as_text else _as_series(lists)
        return pl.Series(column.copy(), nan_to_null=True)

    def _patterns(
        self, patterns: PatternArrays, by: str, as_text: bool, is_set: bool = False
    ) -> Any:
        if as_text:
            text, offsets = spell(patterns, self._spellings[by])
            return _from_buffers(pa.large_string(), patterns.size, offsets, text)
        labels, codes = self._labels[by], patterns.tokens & ITEM_BITS
        items = _coded(labels, codes) if self._as_codes else labels.gather(codes)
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


def column_names(table: PatternTable) -> list[str]:
    return Tabulator(table, "typed")(table.first(0)).columns


def without_formulas(frame: pl.DataFrame, table: PatternTable) -> pl.DataFrame:
    """Quote any text that a spreadsheet would run, as names in a pattern are quoted already."""
    for name in table.own_columns:
        if (texts := frame[name]).dtype == pl.String:
            is_live = texts.str.contains(FORMULA_START) & ~texts.str.contains(r"^[-+][0-9.]+$")
            if not isinstance(table.own_columns[name], PatternArrays) and is_live.any():
                live = texts.filter(is_live).unique().to_list()
                frame = frame.with_columns(texts.replace(live, quoted(live)))
    return frame


def json_lines(table: pl.DataFrame) -> pl.DataFrame:
    """Each row as JSON. Polars would quote an exact decimal, which readers want as a number."""
    rows = pl.struct(pl.all()).struct.json_encode()
    decimals = r'(,"(?:utility(?:[^"\\]|\\.)*|\w+_utility)":)"([^"]*)"'
    return table.select(rows.str.replace_all(decimals, "${1}${2}"))


def _numbers(amounts: Amounts) -> pl.Series:
    return pl.Series(amounts.quotients(1) if amounts.scale else amounts.units.copy())


def _decimals(amounts: Amounts) -> Any:
    limbs = np.column_stack([amounts.units, amounts.units >> 63])
    return _from_buffers(pa.decimal128(38, amounts.scale), len(limbs), limbs.ravel())


def _labels(labels: Labels) -> pl.Series:
    if labels.names is None:
        return pl.Series(labels.codes + 1).cast(pl.String)
    return pl.Series(labels.names, dtype=pl.String).gather(labels.codes)


def _json(lists: Any) -> pl.Series:
    wrapped = _as_series(lists).to_frame("_").to_struct().struct.json_encode()
    return wrapped.str.slice(len('{"_":')).str.head(-1)


def _coded(labels: pl.Series, codes: Any) -> Any:
    """The dictionary holds only the labels in use, since each batch stores it again."""
    is_used = count_codes(codes, len(labels)) > 0
    places = (is_used.cumsum(dtype=np.int32) - 1)[codes]
    indices, dictionary = _from_buffers(pa.int32(), len(codes), places), labels.filter(is_used)
    return pa.DictionaryArray.from_arrays(indices, dictionary.to_arrow(), safe=False)


def _lists(elements: Any, offsets: Ints) -> Any:
    """Cut a column into lists. Polars cannot take offsets itself, but Arrow can, with no copy."""
    if isinstance(elements, pl.Series):
        elements = pa.chunked_array(elements.rechunk()).chunk(0)
    return _from_buffers(
        pa.large_list(elements.type), len(offsets) - 1, offsets, children=[elements]
    )


def _from_buffers(kind: Any, size: int, *arrays: Any, children: Any = None) -> Any:
    return pa.Array.from_buffers(kind, size, [None, *map(pa.py_buffer, arrays)], children=children)


def _as_series(column: Any) -> pl.Series:
    """Given an Arrow array, and not just its C interface, Polars would load `pyarrow.compute`."""
    if isinstance(column, pl.Series):
        return column
    return pl.Series(SimpleNamespace(__arrow_c_array__=column.__arrow_c_array__))
