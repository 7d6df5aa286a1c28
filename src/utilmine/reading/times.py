"""Times as people write them. The column as a whole decides how its dates are read."""

import contextlib
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from utilmine.data.runs import count_codes
from utilmine.errors import InputError, UsageError
from utilmine.options.values import positive_number
from utilmine.reading.column import Column, as_text
from utilmine.reading.numbers import read_amounts
from utilmine.runtime.jit import Ints

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_FIELD = r"\d{1,4}|[a-z]{3,9}"
_MOMENT = rf"""(?x)^
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?
    (?<first>{_FIELD})(?:st|nd|rd|th)?[-/.\s]+
    (?<second>{_FIELD})(?:st|nd|rd|th)?[-/.,\s]+
    (?<third>\d{{1,4}})\.?
    (?:
        (?:t|,?\s+(?:at\s+)?)
        (?<hour>\d\d?)[:.](?<minute>\d\d)(?:[:.](?<seconds>\d\d)(?:[.,](?<fraction>\d+))?)?
        \s*(?:(?<half>[ap])\.?m\.?)?
        \s*(?:z|utc|gmt)?(?:(?<sign>[-+])(?<zone_hours>\d\d):?(?<zone_minutes>\d\d)?)?
    )?$"""
# Which fields hold the year, month and day, by the format that says so.
_ORDERS = {
    "%d/%m/%Y": ("third", "second", "first"),
    "%m/%d/%Y": ("third", "first", "second"),
    "%y/%m/%d": ("first", "second", "third"),
}
_ADVICE = "Say how to read it with `time_format`, such as %d/%m/%Y or '%m/%d/%Y %H:%M'."


class Times(NamedTuple):
    """A number for each of the column's values, in time order: microseconds, for dates."""

    numbers: Ints
    are_dates: bool


def read_times(
    column: Column,
    time_format: str | None,
    step: str | None,
    decimal: str | None,
    local: bool = False,
) -> Times:
    """With a step, times are cut to its start on the local clock, so that a day is a day."""
    values = column.values
    if values.dtype in (pl.Date, pl.Datetime):
        moments = values if values.dtype == pl.Datetime else values.cast(pl.Datetime)
    elif time_format:
        moments = _formatted(column, time_format)
    elif values.dtype == pl.String and values.str.to_lowercase().str.contains(_MOMENT).any():
        moments = _written(column, on_local_clock=local or step is not None)
    else:
        return _numbered(column, step, decimal)
    if local:
        moments = moments.dt.replace_time_zone(None)
    if step is not None:
        try:
            moments = moments.dt.replace_time_zone(None).dt.truncate(str(step))
        except pl.exceptions.PolarsError:
            raise UsageError(
                f"`step` is a length of time such as 1h, 1d, 1w or 1mo, not {step!r}."
            ) from None
    return Times(moments.dt.epoch("us").to_numpy(), True)


def read_local_times(column: Column, time_format: str | None) -> Ints:
    """Microseconds on the local clock. A value that is blank, or a bare number, gets NaT's."""
    numbers = np.full(len(column.values), np.iinfo(np.int64).min)
    is_given = column.values.is_not_null().to_numpy()
    if is_given.any():
        times = read_times(column.only(is_given[column.codes]), time_format, None, None, True)
        if times.are_dates:
            numbers[is_given & (count_codes(column.codes, len(numbers)) > 0)] = times.numbers
    return numbers


def _numbered(column: Column, step: str | None, decimal: str | None) -> Times:
    if column.values.dtype in (pl.Time, pl.Duration):
        column = column._replace(values=column.values.to_physical())
    try:
        (amounts,) = read_amounts([column], decimal)
    except InputError as error:
        raise InputError(f"{error} Nor is it a known form of date. {_ADVICE}") from None
    if step is None:
        return Times(amounts.units, False)
    if str(step)[-1:].isalpha():
        raise UsageError(
            f"`step` {step} needs dates, but column {column.header!r} holds numbers. Give a bare "
            "number, or a `time_format` such as %Y%m%d, or %s for seconds since 1970."
        )
    size = Fraction(0)
    with contextlib.suppress(ValueError):
        size = positive_number(step) * 10**amounts.scale
    if size.denominator > 1 or not 0 < size <= 2**62:
        raise UsageError(f"`step` {step} does not suit the numbers in column {column.header!r}.")
    return Times(amounts.units // int(size), False)


def _formatted(column: Column, time_format: str) -> pl.Series:
    try:
        moments = as_text(column.values).str.to_datetime(time_format, time_unit="us", strict=False)
    except pl.exceptions.PolarsError as error:
        raise UsageError(f"`time_format` {time_format!r}: {str(error).splitlines()[0]}") from None
    column.refuse(moments.is_null(), f"does not fit `time_format` {time_format}")
    if "%Y" in time_format:
        column.refuse(moments.dt.year() < 100, "has a two-digit year, which is %y.")
    return moments


def _written(column: Column, on_local_clock: bool) -> pl.Series:
    text = column.values.str.normalize("NFKC").str.to_lowercase()
    fields = text.str.extract_groups(_MOMENT).struct.unnest()
    time_of_day = _time_of_day(on_local_clock)
    readings = {
        name: fields.select(_date(order) + time_of_day).to_series()
        for name, order in _ORDERS.items()
    }
    valid = [moments for moments in readings.values() if not moments.has_nulls()]
    if not valid:
        closest = min((moments.is_null() for moments in readings.values()), key=pl.Series.sum)
        column.refuse(closest, f"is not a date like the rest of the column. {_ADVICE}")
    # 31/01/24 could be in 2031. Believe that only if it brings the dates closer together.
    if len(valid) > 1 and valid[-1] is readings["%y/%m/%d"] and _span(valid[-1]) >= _span(valid[0]):
        valid.pop()
    for rival in valid[1:]:
        column.refuse(rival != valid[0], f"has no sure order of day and month. {_ADVICE}")
    column.forms.update(name for name in readings if any(readings[name] is each for each in valid))
    return valid[0]


def _span(moments: pl.Series) -> int:
    return int(moments.dt.epoch("s").to_numpy().max() - moments.dt.epoch("s").to_numpy().min())


def _date(order: tuple[str, str, str]) -> pl.Expr:
    """A four-digit year or a month's name fixes the order of that date, whatever is tried."""
    first, second = pl.col("first"), pl.col("second")
    year, month, day = (
        pl.when(first.str.contains(r"^\d{4}$")).then(in_iso)
        .when(first.str.contains("[a-z]")).then(month_first)
        .when(second.str.contains("[a-z]")).then(day_first)
        .otherwise(tried)
        for day_first, month_first, in_iso, tried in zip(*_ORDERS.values(), order, strict=True)
    )  # fmt: skip
    numbers = {name: str(number) for number, name in enumerate(_MONTHS.split(), 1)}
    is_full = pl.when(year.str.len_bytes() != 2).then(pl.lit(""))
    century = is_full.when(year < "69").then(pl.lit("20")).otherwise(pl.lit("19"))
    text = pl.concat_str(century + year, month.str.head(3).replace(numbers), day, separator="-")
    date = text.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))
    return pl.when(year.str.len_bytes().is_in([2, 4])).then(date)


def _time_of_day(on_local_clock: bool) -> pl.Expr:
    hour, minute, seconds, zone_hours, zone_minutes = (
        pl.col(name).cast(pl.Int64, strict=False).fill_null(0)
        for name in ("hour", "minute", "seconds", "zone_hours", "zone_minutes")
    )
    is_valid = (hour <= 24) & (minute < 60) & (seconds <= 60)
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    zone = (zone_hours * 60 + zone_minutes) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False)
    minute = minute if on_local_clock else minute - zone
    time = pl.duration(
        hours=hour, minutes=minute, seconds=seconds, microseconds=fraction.fill_null(0)
    )
    return pl.when(is_valid).then(time)
