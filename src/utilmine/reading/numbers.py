"""Numbers as people write them, into exact amounts."""

from typing import TypeAlias

import numpy as np
import polars as pl

from utilmine.data.money import MAX_DECIMALS, MAX_TOTAL, Amounts, finest_scale
from utilmine.reading.column import AmbiguityError, Column
from utilmine.runtime.jit import Codes

# Integers at one scale where those can hold the numbers, and otherwise the slower decimals.
Numbers: TypeAlias = Amounts | pl.Series

# A factor keeps twice the decimals of a result, so that only the product is rounded.
_EXACT = pl.Decimal(38, 2 * MAX_DECIMALS)
_FLOAT_NOISE = 1e-15
_CURRENCY = (
    r"(?:(?:US|[ACRS]|AU|CA|HK|MX|NZ)?\p{Sc}|(?i:USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN"
    r"|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|kr\.?|zł|Kč|Ft|Rs\.?))"
)
# Thousands are groups of three, or of two and then three as in India.
_SPELLINGS = {
    mark: rf"^[-+]?(?:[1-9]\d{{0,2}}(?:(?:[{group} '’]\d{{3}})+|(?:,\d\d)+,\d{{3}})|\d*)"
    rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?$"
    for mark, group in {".": ",", ",": "."}.items()
}
_OTHER_MARK = {".": ",", ",": "."}


def read_decimals(columns: list[Column], decimal: str | None) -> list[pl.Series]:
    """Read the values of columns. One that could be read two ways follows the others."""
    readings = [_readings(column, decimal) for column in columns]
    proven = {mark for found in readings if len(found) == 1 for mark in found} - {None}
    decimals = []
    for column, found in zip(columns, readings, strict=True):
        mark = next(iter(found if len(found) == 1 else proven if len(proven) == 1 else ["."]))
        if len(found) == 2 and len(proven) != 1:
            differs = found["."] != found[","]
            if column.trusts_points:
                differs &= column.values.str.contains(",", literal=True)
            advice = 'Settle it with `decimal="."` or `decimal=","`'
            column.refuse(
                differs, f"could hold a decimal mark or a thousands mark. {advice}", AmbiguityError
            )
        if mark:
            column.forms.add(mark)
        column.refuse(found[mark].abs() >= MAX_TOTAL, "is too large: sums would overflow.")
        decimals.append(found[mark])
    return decimals


def as_factor(decimals: pl.Series, codes: Codes) -> Numbers:
    """The numbers at those places, with no digit lost but float noise."""
    lost = (decimals - _rounded(decimals).cast(_EXACT)).cast(pl.Float64).abs()
    if lost.sum() and (lost > decimals.cast(pl.Float64).abs() * _FLOAT_NOISE).any():
        return decimals.gather(codes)
    amounts = as_amounts(decimals)
    return (
        decimals.gather(codes) if amounts.rounded else amounts._replace(units=amounts.units[codes])
    )


def product(left: Numbers, right: Numbers) -> Numbers:
    if isinstance(left, Amounts) and isinstance(right, Amounts) and (exact := left.times(right)):
        return exact
    left, right = _as_decimals(left), _as_decimals(right)
    # This refuses a product that would overflow.
    finest_scale(
        float(np.abs((left.cast(pl.Float64) * right.cast(pl.Float64)).to_numpy()).max()), 0
    )
    return left * right


def difference(left: Numbers, right: Numbers) -> Numbers:
    if isinstance(left, Amounts) and isinstance(right, Amounts):
        return left.minus(right)
    return _as_decimals(left) - _as_decimals(right)


def quotient(left: Numbers, right: Numbers) -> Numbers:
    return _as_decimals(left) / _as_decimals(right)


def _as_decimals(numbers: Numbers) -> pl.Series:
    if isinstance(numbers, Amounts):
        return pl.Series(numbers.units).cast(_EXACT) / 10**numbers.scale
    return numbers


def _rounded(decimals: pl.Series) -> pl.Series:
    return decimals.cast(pl.Decimal(38, MAX_DECIMALS))


def _readings(column: Column, decimal: str | None) -> dict[str | None, pl.Series]:
    """The column's values under each decimal mark that fits; under None if it has no say."""
    values = column.values
    if values.dtype != pl.String:
        exact = _typed(values)
        column.refuse(exact.is_null(), "is not a number that can be summed.")
        return {None: exact}
    text = _tidied(column)
    found = {mark: _parsed(text, mark) for mark in (decimal or sorted(column.forms) or ".,")}
    complete: dict[str | None, pl.Series] = {m: n for m, n in found.items() if not n.has_nulls()}
    if not complete:
        is_unread = pl.select(pl.all_horizontal(n.is_null() for n in found.values())).to_series()
        column.refuse(is_unread, "is not a number.")
        odd_ones = min((numbers.is_null() for numbers in found.values()), key=pl.Series.sum)
        column.refuse(odd_ones, "has another decimal mark than the rest of the column.")
    if len(complete) == 2 and complete["."].equals(complete[","]):
        return {None: complete["."]}
    return complete


def _typed(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        # A float's shortest spelling is the number that was meant: 0.1, not 0.100000001.
        values = values.cast(pl.String)
    elif values.dtype == pl.Boolean:
        values = values.cast(pl.Int8)
    elif not values.dtype.is_numeric():
        values = pl.repeat(None, len(values), eager=True)
    return values.cast(_EXACT, strict=False)


def _tidied(column: Column) -> pl.Series:
    """Drop currency signs, and turn each way of writing a negative into a leading minus."""
    text = column.values
    if not text.str.contains(r"[^0-9.,-]|.-|-$").any():
        return text
    signs = text.str.extract(rf"(?:^|[-+(\d\s])({_CURRENCY})(?:$|[-+()\d\s])").str.to_uppercase()
    if len(found := signs.drop_nulls().unique().sort()) > 1:
        column.refuse(signs == found[1], f"is in another currency than the values in {found[0]}.")
    return (
        text.str.normalize("NFKC")
        .str.replace_all("[−–]", "-")
        .str.replace(rf"^([-+(]?) *{_CURRENCY} *| *{_CURRENCY}( *[-)]?)$", "${1}${2}")
        .str.replace(r"^(.*\d)[.,]-$", "${1}")  # 12,- is a price without cents.
        .str.replace(r"^\( *(.*?) *\)$|^(.*\d) *-$|^- +(.*)$", "-${1}${2}${3}")
    )


def _parsed(text: pl.Series, mark: str) -> pl.Series:
    plain = text.str.replace_many([_OTHER_MARK[mark], " ", "'", "’", mark], ["", "", "", "", "."])
    return plain.set(~text.str.contains(_SPELLINGS[mark]), None).cast(_EXACT, strict=False)


def as_amounts(numbers: Numbers) -> Amounts:
    """Decimals as integers, at the smallest scale that holds them or else the finest that fits."""
    if isinstance(numbers, Amounts):
        return numbers
    exact = _rounded(numbers)
    table, billionths = exact.to_physical().to_frame(), pl.first()
    steps = {scale: 10 ** (MAX_DECIMALS - scale) for scale in range(MAX_DECIMALS + 1)}
    needed = next(s for s in steps if table.select((billionths % steps[s] == 0).all()).item())
    scale = finest_scale(float(np.abs(exact.cast(pl.Float64).to_numpy()).max()), needed)
    units = (billionths.abs() + steps[scale] // 2) // steps[scale] * billionths.sign()
    column = table.select(units.cast(pl.Int64)).to_series()
    return Amounts(column.to_numpy(writable=True), scale, scale < needed)
