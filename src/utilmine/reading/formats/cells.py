"""Cells of any type, from Python, pandas or Arrow, as a Polars series of text, numbers or times."""

import contextlib
import numbers
from abc import ABC
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain, count, repeat
from typing import Any

import numpy as np
import polars as pl

from utilmine.data.catalog import WHOLE_NUMBER
from utilmine.data.runs import offsets_of
from utilmine.errors import InputError
from utilmine.runtime.jit import Codes, Ints, kernel, prefetch

# Text beside typed numbers, which are spelled with a point whatever mark the text uses.
MIXED = pl.Struct({"text": pl.String, "is_number": pl.Boolean})
# Fixed-width exports pad with NUL, and joined files leave byte-order marks inside.
_PADDING = " \t\r\n\x00\u00a0\u202f\u3000\ufeff"
_BLANKS = ["", "NULL", "\\N"]
_MISSING_TYPES = ("NoneType", "NAType", "NaTType")
_SCRAMBLER = 0x2545F4914F6CDD1D
_MOST_FIELDS = 1000  # Records with more different keys use them as ids, not as names.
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
    if len({part.dtype for part in parts}) == 1:
        return pl.concat(parts)
    return pl.concat(
        part if part.dtype == MIXED else mixed(as_text(part), part.dtype.is_numeric())
        for part in parts
    )


def from_objects(values: Sequence[Any], list_depth: int = 2) -> pl.Series:
    """Python values of any types. Dicts stay objects, so that only wanted fields are converted."""
    if len(values) and type(values[0]) in (str, int):
        with contextlib.suppress(TypeError, ValueError, OverflowError):  # Trying saves a pass.
            return pl.Series(values, dtype=_SIMPLE_TYPES[type(values[0])], strict=True)
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) <= 1 and (dtype := _SIMPLE_TYPES.get(next(iter(kinds), str))):
        # It fails for integers past 64 bits, and for half an emoji.
        with contextlib.suppress(OverflowError, TypeError, UnicodeError):
            return pl.Series(values, dtype=dtype)
    if kinds == {bytes}:
        return pl.Series(values, dtype=pl.Binary)
    if kinds == {int, float}:
        floats = pl.Series(values, dtype=pl.Float64, strict=False)
        if not (floats.abs() >= 2**53).any():
            return floats
    has_lists = any(issubclass(kind, ListLike) for kind in kinds)
    firsts = (each[0] for each in values if type(each) is list and each)
    first = next(firsts, None) if has_lists else None
    if any(issubclass(kind, Mapping) for kind in (*kinds, type(first))) or (
        has_lists and not list_depth
    ):
        return _objects(values)
    if has_lists:
        import pyarrow as pa

        lengths, flat = flattened(values)
        if (elements := from_objects(flat, list_depth - 1)).dtype == pl.Object:
            return _objects(values)
        arrow = elements.to_arrow(compat_level=pl.CompatLevel.newest())
        return pl.Series(pa.LargeListArray.from_arrays(offsets_of(lengths), arrow))
    numeric = {kind for kind in kinds if issubclass(kind, numbers.Number)}
    return mixed([*map(_spelled, values)], [type(each) in numeric for each in values])


def _objects(values: Sequence[Any]) -> pl.Series:
    return pl.Series(values, dtype=pl.Object)


def flattened(lists: Sequence[Any]) -> tuple[Ints, list[Any]]:
    """The lists' lengths, and all their elements. A lone value among them is a list of one."""
    if not set(map(type, lists)) <= {list, tuple}:
        lists = [[] if _is_missing(x) else x if isinstance(x, ListLike) else [x] for x in lists]
    flat: list[Any] = []
    deque(map(flat.extend, lists), maxlen=0)
    return np.fromiter(map(len, lists), np.int64, len(lists)), flat


def as_dicts(values: Sequence[Any]) -> Sequence[dict[Any, Any]]:
    if set(map(type, values)) == {dict}:
        return values
    return [dict(each) if isinstance(each, Mapping) else {} for each in values]


def keys_of(records: Sequence[dict[Any, Any]], most: int | None = _MOST_FIELDS) -> list[Any]:
    """The commonest, in the order of their first appearance."""
    if records and set().union(*records) == records[0].keys():
        return [*records[0]][:most]
    counts = Counter(chain.from_iterable(records))
    return [*filter(dict(counts.most_common(most)).__contains__, counts)]


def field_of(records: Any, key: Any) -> list[Any]:
    """It is blank for a value that is no record."""
    try:
        return [*map(dict.get, records, repeat(key))]
    except TypeError:
        return [*map(dict.get, as_dicts(records), repeat(key))]


def _is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float | np.floating | Decimal) and value != value
    return is_nan or type(value).__name__ in _MISSING_TYPES


def _spelled(value: Any) -> str | None:
    if _is_missing(value):
        return None
    if isinstance(value, Decimal):
        return text.rstrip("0").rstrip(".") if "." in (text := f"{value:f}") else text
    value = value if isinstance(value, bytes) else str(value).encode(errors="replace")
    return value.decode(errors="backslashreplace")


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

    if (zone := getattr(column.type, "tz", None) or "").startswith(("+", "-")):
        import pyarrow.compute as pc

        firsts, codes = number_distinct(local := pl.Series(pc.local_timestamp(column)))
        return (local.gather(firsts).cast(pl.String) + zone).gather(codes)
    if pa.types.is_decimal256(column.type):
        return mixed(_without_last_zeros(pl.Series(column.cast(pa.string()))), True)
    return pl.Series(column)


def plain(cells: pl.Series, header: str, is_essential: bool = True) -> pl.Series:
    """Text, numbers, times or `MIXED`. A column that the job can do without is blank if none."""
    if isinstance(cells.dtype, pl.BaseExtension):
        cells = cells.ext.storage()
    if cells.dtype == pl.Object:
        cells = from_objects(cells.to_list())
    if cells.dtype == pl.Object or (cells.dtype.is_nested() and cells.dtype != MIXED):
        if is_essential:
            raise InputError(f"Column {header!r} holds lists or records. Give one value a row.")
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


def number_distinct(cells: pl.Series) -> tuple[Codes, Codes]:
    """The place where each value first appears, ascending; and each cell's number among those.

    This is several times faster than grouping and joining.
    """
    if cells.dtype in (pl.Int32, pl.Int64) and not cells.has_nulls() and cells.is_sorted():
        numbers, is_new = cells.to_numpy(), np.ones(len(cells), bool)
        np.not_equal(numbers[1:], numbers[:-1], out=is_new[1:])
        return np.flatnonzero(is_new).astype(np.uint32), is_new.cumsum(dtype=np.uint32) - 1
    has_own_hash = cells.dtype in (pl.Int32, pl.Int64, pl.Float64) and not cells.has_nulls()
    for seed in count():
        slots = np.zeros(2 << len(cells).bit_length(), np.uint32)
        firsts, codes = (np.empty(len(cells), np.uint32) for _ in range(2))
        if has_own_hash:  # A number's bits, scrambled one to one, cannot collide.
            bits = (cells.cast(pl.Int64) if cells.dtype == pl.Int32 else cells).to_numpy()
            hashes = (bits.view(np.int64) * _SCRAMBLER).byteswap(inplace=True)
        else:
            hashes = cells.hash(seed).to_numpy(writable=True).view(np.int64)
        firsts = firsts[: _number_hashes(hashes, slots, firsts, codes)].copy()
        if has_own_hash or cells.gather(firsts).gather(codes).equals(cells):
            break
    return firsts, codes


@kernel
def _number_hashes(hashes: Ints, slots: Codes, firsts: Codes, codes: Codes) -> int:
    """A slot holds a number plus 1. The distinct hashes move to the front as they are met."""
    distinct, mask, last, code = 0, len(slots) - 1, 0, 0
    for row in range(len(hashes)):
        prefetch(slots, hashes[min(row + 16, len(hashes) - 1)] & mask)
        if hashes[row] != last or not row:
            last = hashes[row]
            slot = last & mask
            while slots[slot] and hashes[slots[slot] - 1] != last:
                slot = (slot + 1) & mask
            if not slots[slot]:
                hashes[distinct], firsts[distinct], slots[slot] = last, row, distinct + 1
                distinct += 1
            code = slots[slot] - 1
        codes[row] = code
    return distinct
