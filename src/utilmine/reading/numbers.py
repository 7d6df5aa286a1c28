"""Numbers as people write them, into exact amounts."""

import numpy as np
import polars as pl

from utilmine.data.money import MAX_DECIMALS, MAX_TOTAL, Amounts, finest_scale
from utilmine.reading.column import Column

_EXACT = pl.Decimal(38, MAX_DECIMALS)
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


def read_amounts(columns: list[Column], decimal: str | None) -> list[Amounts]:
    """Read the values of columns. One that could be read two ways follows the others."""
    readings = [_readings(column, decimal) for column in columns]
    proven = {mark for found in readings if len(found) == 1 for mark in found} - {None}
    amounts = []
    for column, found in zip(columns, readings, strict=True):
        mark = next(iter(found if len(found) == 1 else proven if len(proven) == 1 else ["."]))
        if len(found) == 2 and len(proven) != 1:
            differs = found["."] != found[","]
            if column.trusts_points:
                differs &= column.values.str.contains(",", literal=True)
            advice = 'Settle it with `decimal="."` or `decimal=","`'
            column.refuse(differs, f"could hold a decimal mark or a thousands mark. {advice}")
        if mark:
            column.forms.add(mark)
        column.refuse(found[mark].abs() >= MAX_TOTAL, "is too large: sums would overflow.")
        amounts.append(_to_amounts(found[mark]))
    return amounts


def _readings(column: Column, decimal: str | None) -> dict[str | None, pl.Series]:
    """The column's values under each decimal mark that fits; under None if it has no say."""
    values = column.values
    if values.dtype != pl.String:
        exact = _typed(values)
        column.refuse(exact.is_null(), "is not a number that can be summed.")
        return {None: exact}
    text = _tidied(column)
    found = {mark: _parsed(text, mark) for mark in (decimal or ".,")}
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


def _to_amounts(exact: pl.Series) -> Amounts:
    """Decimals as integers, at the smallest scale that holds them or else the finest that fits."""
    table, billionths = exact.to_physical().to_frame(), pl.first()
    steps = {scale: 10 ** (MAX_DECIMALS - scale) for scale in range(MAX_DECIMALS + 1)}
    needed = next(s for s in steps if table.select((billionths % steps[s] == 0).all()).item())
    scale = finest_scale(float(np.abs(exact.cast(pl.Float64).to_numpy()).max()), needed)
    units = (billionths.abs() + steps[scale] // 2) // steps[scale] * billionths.sign()
    return Amounts(table.select(units.cast(pl.Int64)).to_series().to_numpy(), scale, scale < needed)
