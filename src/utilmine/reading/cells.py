"""Cells of any type, from Python, pandas or Arrow, as a Polars series of text, numbers or times."""

import contextlib
import numbers
from abc import ABC
from collections import deque
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain, repeat
from typing import Any

import numpy as np
import polars as pl

from utilmine.data.catalog import WHOLE_NUMBER
from utilmine.data.runs import offsets_of
from utilmine.errors import InputError

# Text beside typed numbers, which are spelled with a point whatever mark the text uses.
MIXED = pl.Struct({"text": pl.String, "is_number": pl.Boolean})
# Fixed-width exports pad with NUL, and joined files leave byte-order marks inside.
_PADDING = " \t\r\n\x00\u00a0\u202f\u3000\ufeff"
_BLANKS = ["", "NULL", "\\N"]
_MISSING_TYPES = ("NoneType", "NAType", "NaTType")
_SIMPLE_TYPES = {str: pl.String, int: pl.Int64, float: pl.Float64, bool: pl.Boolean, date: pl.Date}


class ListLike(ABC):  # noqa: B024 (It only answers isinstance.)
    """A list, tuple, set, array or the like."""

    @classmethod
    def __subclasshook__(cls, kind: type) -> bool:
        is_sized = hasattr(kind, "__len__") and hasattr(kind, "__iter__")
        return is_sized and not issubclass(kind, str | bytes | Mapping)


def mixed(text: Any, is_number: Any) -> pl.Series:
    columns = {"text": text, "is_number": is_number}
    return pl.DataFrame(columns, schema=MIXED.to_schema()).to_struct()


def concatenated(parts: Sequence[pl.Series]) -> pl.Series:
    """One series of parts that may differ in type."""
    types = {part.dtype for part in parts}
    if len(types) == 1:
        return pl.concat(parts)
    return pl.concat(
        part if part.dtype == MIXED else mixed(as_text(part), part.dtype.is_numeric())
        for part in parts
    )


def from_objects(values: Sequence[Any]) -> pl.Series:
    """Python values of any types. Lists and dicts become Polars' lists and structs."""
    if len(values) and type(values[0]) is str:
        with contextlib.suppress(TypeError, ValueError):  # Trying saves a pass over the values.
            return pl.Series(values, dtype=pl.String, strict=True)
    kinds = set(map(type, values))
    has_none, kinds = type(None) in kinds, kinds - {type(None)}
    if len(kinds) <= 1 and (dtype := _SIMPLE_TYPES.get(next(iter(kinds), str))):
        try:
            return pl.Series(values, dtype=dtype)
        except (OverflowError, TypeError):  # Integers past 64 bits.
            pass
    if kinds == {bytes}:
        return pl.Series(values, dtype=pl.Binary)
    if kinds == {int, float}:
        floats = pl.Series(values, dtype=pl.Float64, strict=False)
        if not (floats.abs() >= 2**53).any():
            return floats
    if any(issubclass(kind, ListLike) for kind in kinds):
        return _from_lists(values if kinds <= {list, tuple} and not has_none else _lists(values))
    if any(issubclass(kind, Mapping) for kind in kinds):
        records = as_dicts(values)
        fields = {str(key): field_of(records, key) for key in keys_of(records) or [""]}
        return pl.DataFrame(fields).to_struct()
    numeric = {kind for kind in kinds if issubclass(kind, numbers.Number)}
    texts = [each if type(each) is str else _spelled(each) for each in values]
    return mixed(texts, [type(each) in numeric for each in values])


def as_dicts(values: Sequence[Any]) -> Sequence[dict[Any, Any]]:
    if set(map(type, values)) == {dict}:
        return values
    return [dict(each) if isinstance(each, Mapping) else {} for each in values]


def keys_of(records: Sequence[dict[Any, Any]]) -> list[Any]:
    """In the order of their first appearance."""
    if records and set().union(*records) == records[0].keys():
        return [*records[0]]
    return [*dict.fromkeys(chain.from_iterable(records))]


def field_of(records: Sequence[dict[Any, Any]], key: Any) -> pl.Series:
    return from_objects([*map(dict.get, records, repeat(key))])


def _lists(values: Sequence[Any]) -> list[Any]:
    """A lone value among lists is a list of one."""
    return [
        each if isinstance(each, ListLike) else [each] * (not _is_missing(each)) for each in values
    ]


def _from_lists(lists: Sequence[Any]) -> pl.Series:
    import pyarrow as pa

    offsets = offsets_of(np.fromiter(map(len, lists), np.int64, len(lists)))
    flat: list[Any] = []
    deque(map(flat.extend, lists), maxlen=0)
    elements = from_objects(flat)
    elements = elements.to_arrow(compat_level=pl.CompatLevel.newest())
    return pl.Series(pa.LargeListArray.from_arrays(offsets, elements))


def _is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float | np.floating | Decimal) and value != value
    return is_nan or type(value).__name__ in _MISSING_TYPES


def _spelled(value: Any) -> str | None:
    if _is_missing(value):
        return None
    if isinstance(value, Decimal):
        return text.rstrip("0").rstrip(".") if "." in (text := f"{value:f}") else text
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def from_pandas(column: Any) -> pl.Series:
    import pyarrow as pa

    kind = type(column.dtype).__name__
    if kind == "SparseDtype":
        return from_pandas(column.sparse.to_dense())
    if kind == "CategoricalDtype":
        values = from_pandas(column.cat.categories.to_series())
        return values.gather(pl.Series(column.cat.codes.to_numpy()).replace(-1, None))
    if kind == "PeriodDtype":
        return from_pandas(column.dt.to_timestamp())
    if column.dtype == object or kind == "IntervalDtype":
        return from_objects(column.tolist())
    return from_arrow(pa.array(column))


def from_arrow(column: Any) -> pl.Series:
    """Also of the types that Polars lacks: times at an offset such as +05:30, and wide decimals."""
    import pyarrow as pa

    if (getattr(column.type, "tz", None) or "").startswith(("+", "-")):
        import pyarrow.compute as pc

        column = pc.local_timestamp(column)
    if pa.types.is_decimal256(column.type):
        return mixed(_without_last_zeros(pl.Series(column.cast(pa.string()))), True)
    return pl.Series(column)


def plain(cells: pl.Series, header: str, is_essential: bool = True) -> pl.Series:
    """Text, numbers, times or `MIXED`. A column that the job can do without is blank if none."""
    if isinstance(cells.dtype, pl.BaseExtension):
        cells = cells.ext.storage()
    if cells.dtype == pl.Object:
        cells = from_objects(cells.to_list())
    if cells.dtype.is_nested() and cells.dtype != MIXED:
        if is_essential:
            raise InputError(f"Column {header!r} holds {cells.dtype}. Give one plain value a row.")
        return pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    if cells.dtype == pl.Binary:
        return _from_bytes(cells)
    is_text = cells.dtype in (pl.Categorical, pl.Enum, pl.Null)
    return cells.cast(pl.String) if is_text else cells


def _from_bytes(cells: pl.Series) -> pl.Series:
    """Text if it is that; or else hexadecimal, which for 16 bytes is a UUID's spelling."""
    digits = cells.bin.encode("hex")
    if (cells.bin.size() == 16).all() and not digits.str.contains("^([2-7].)*$").all():
        return digits.str.replace("^(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")
    try:
        return cells.cast(pl.String)
    except pl.exceptions.PolarsError:
        return digits


def as_text(values: pl.Series) -> pl.Series:
    """A whole number has no point, whatever its type: pandas makes floats of ids with a gap."""
    if values.dtype == MIXED:
        return values.struct.field("text")
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = values.cast(pl.String)
    return _without_last_zeros(text) if values.dtype.is_decimal() else text


def _without_last_zeros(decimals: pl.Series) -> pl.Series:
    return decimals.str.replace(r"^(-?\d+)\.0*$|^(-?\d+\.\d*?)0+$", "${1}${2}")


def as_number_text(values: pl.Series) -> pl.Series:
    """Typed numbers are spelled without a mark, 1.125 as 1125e-3, to read the same beside 2,5."""
    text = as_text(values)
    if values.dtype != MIXED and not values.dtype.is_numeric():
        return text
    is_number = values.struct.field("is_number") if values.dtype == MIXED else True
    fields = text.str.extract_groups(r"^(-?\d+)\.(\d+)(?:[eE]([-+]?\d+))?$").struct.unnest()
    whole, fraction, power = map(pl.col, "123")
    exponent = power.cast(pl.Int64).fill_null(0) - fraction.str.len_bytes()
    spelled = pl.when(is_number).then(pl.concat_str(whole, fraction, pl.lit("e"), exponent))
    return fields.select(pl.coalesce(spelled, text)).to_series()


def trimmed(values: pl.Series) -> pl.Series:
    """Without outer spaces, and null where blank."""
    if values.dtype == pl.String:
        values = values.str.strip_chars(_PADDING)
        return values.set(values.is_in(_BLANKS), None)
    return values.fill_nan(None) if values.dtype.is_float() else values


def as_ids(values: pl.Series) -> pl.Series:
    """Plain values, made equal where they name one thing."""
    values = trimmed(as_text(values) if values.dtype == MIXED else values)
    if values.dtype == pl.String and values.str.contains(".0", literal=True).any():
        return values.str.replace(WHOLE_NUMBER, "${1}")
    return values
