"""Numbers as people write them, into exact amounts."""

from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from utilmine.data.money import MAX_DECIMALS, MAX_TOTAL, Amounts, finest_scale
from utilmine.reading.table.column import AmbiguityError, Column
from utilmine.runtime.jit import Codes, Ints, Marks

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


def with_numbers(columns: list[Column], decimal: str | None) -> list[Column]:
    """Read the columns' values. Faults are only marked, since their lines may yet be left out.

    In each part, a column's own values settle its decimal mark; or else `decimal`; or else the
    part's other columns.
    """
    parts = np.unique(np.concatenate([[-1], *(c.about["part"].fill_null(-1) for c in columns)]))
    readings, shared = [*map(_readings, columns)], np.zeros((2, len(parts)), bool)
    places = [parts.searchsorted(each.about["part"].fill_null(-1)) for each in columns]
    votes = [
        np.sign(np.bincount(n, r.votes, len(parts))) for n, r in zip(places, readings, strict=True)
    ]
    for each in votes:
        shared |= [each > 0, each < 0]
    usual = {".": 1, ",": -1, None: np.subtract(*shared, dtype=int)}[decimal]
    settled = []
    for column, reading, place, vote in zip(columns, readings, places, votes, strict=True):
        marks = np.where(vote, vote, usual)[place]
        settled.append(column._replace(about=column.about.hstack(reading.under(marks))))
    return settled


def numbers_of(column: Column) -> pl.Series:
    """The values of a column that has been through `with_numbers`, as exact decimals."""
    about, is_filled = column.about, column.values.is_not_null()
    advice = 'Settle it with `decimal="."` or `decimal=","`'
    problem = f"could hold a decimal mark or a thousands mark. {advice}"
    column.refuse(about["is_ambiguous"], problem, AmbiguityError)
    column.refuse(about["is_odd"], "has another decimal mark than the rest of the column.")
    if "currency" in about and len(signs := about["currency"].drop_nulls().unique().sort()) > 1:
        problem = f"is in another currency than the values in {signs[0]}."
        column.refuse(about["currency"] == signs[1], problem)
    ending = "." if column.values.dtype == pl.String else " that can be summed."
    column.refuse(about["number"].is_null() & is_filled, f"is not a number{ending}")
    column.refuse(about["number"].abs() >= MAX_TOTAL, "is too large: sums would overflow.")
    return about["number"]


def as_factor(decimals: pl.Series, codes: Codes) -> Numbers:
    """The numbers at those places, with no digit lost but float noise."""
    lost = (decimals - _rounded(decimals).cast(_EXACT)).cast(pl.Float64).abs()
    if lost.sum() and (lost > decimals.cast(pl.Float64).abs() * _FLOAT_NOISE).any():
        return decimals.gather(codes)
    amounts = as_amounts(decimals)
    if amounts.rounded:
        return decimals.gather(codes)
    return amounts._replace(units=amounts.units.take(codes))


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


class _Readings(NamedTuple):
    """A column's values as they read with a decimal point, and with a decimal comma."""

    point: pl.Series
    comma: pl.Series
    trusts_point: Marks  # Where nothing settles the mark.
    currency: pl.Series | None

    @property
    def votes(self) -> Ints:
        """1 for a value that only reads with a point, and -1 for a comma."""
        return self.comma.is_null().to_numpy().astype(int) - self.point.is_null().to_numpy()

    def under(self, marks: Ints) -> pl.DataFrame:
        """Given each value's mark as a vote, or 0 if none is settled."""
        differs = self.point.ne_missing(self.comma).to_numpy()
        marks = np.where(marks, marks, np.where(self.votes, 1, self.trusts_point))
        facts = {
            "number": self.point.zip_with(pl.Series(marks >= 0), self.comma),
            "is_odd": marks * self.votes < 0,
            "is_ambiguous": differs & (marks == 0),
            "form": np.where(differs, marks, 0),
        }
        return pl.DataFrame(facts | ({} if self.currency is None else {"currency": self.currency}))


def _readings(column: Column) -> _Readings:
    values, currency = column.values, None
    trusts = column.about["trusts_points"].fill_null(False).to_numpy()
    if values.dtype != pl.String:
        return _Readings(typed := _typed(values), typed, trusts, None)
    if values.str.contains(r"[^0-9.,-]|.-|-$").any():
        currency = values.str.extract(rf"(?:^|[-+(\d\s])({_CURRENCY})(?:$|[-+()\d\s])")
        values, currency = _tidied(values), currency.str.to_uppercase()
    has_comma = values.str.contains(",", literal=True).fill_null(False).to_numpy()
    return _Readings(_parsed(values, "."), _parsed(values, ","), trusts & ~has_comma, currency)


def _typed(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        # A float's shortest spelling is the number that was meant: 0.1, not 0.100000001.
        values = values.cast(pl.String)
    elif values.dtype == pl.Boolean:
        values = values.cast(pl.Int8)
    elif not values.dtype.is_numeric():
        values = pl.repeat(None, len(values), eager=True)
    return values.cast(_EXACT, strict=False)


def _tidied(text: pl.Series) -> pl.Series:
    """Drop currency signs, and turn each way of writing a negative into a leading minus."""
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
