"""Times as people write them. The column as a whole decides how its dates are read."""

import contextlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from fractions import Fraction
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from utilmine.errors import InputError, UsageError
from utilmine.options.reading import ReadOptions
from utilmine.options.values import positive_number
from utilmine.reading.cells import as_text
from utilmine.reading.column import AmbiguityError, Column
from utilmine.reading.labels import dense_ranks, number_pairs, some_lines
from utilmine.reading.numbers import as_amounts, read_decimals
from utilmine.runtime.jit import Codes, Ints

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_FIELD = r"\d{1,4}|[a-z]{3,9}"
_TIME_OF_DAY = r"""
    (?<hour>\d\d?)[:.](?<minute>\d\d)(?:[:.](?<seconds>\d\d)(?:[.,](?<fraction>\d+))?)?
    \s*(?:(?<half>[ap])\.?m\.?)?
    \s*(?:z|utc|gmt)?(?:(?<sign>[-+])(?<zone_hours>\d\d):?(?<zone_minutes>\d\d)?)?"""
_CLOCK = f"(?x)^{_TIME_OF_DAY}$"
_MOMENT = rf"""(?x)^
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?
    (?<first>{_FIELD})(?:st|nd|rd|th)?[-/.\s]+
    (?<second>{_FIELD})(?:st|nd|rd|th)?[-/.,\s]+
    (?<third>\d{{1,4}})\.?
    (?:(?:t|,?\s+(?:at\s+)?){_TIME_OF_DAY})?$"""
# Which fields hold the year, month and day, by the format that says so.
_ORDERS = {
    "%d/%m/%Y": ("third", "second", "first"),
    "%m/%d/%Y": ("third", "first", "second"),
    "%y/%m/%d": ("first", "second", "third"),
}
_ADVICE = "Say how to read it with `time_format`, such as %d/%m/%Y or '%m/%d/%Y %H:%M'."
_DAY = 86_400_000_000
_DATE_DIRECTIVE, _CLOCK_DIRECTIVE = re.compile("%[YymdbBjGscx]"), re.compile("%[HIMSX]")
# Directives that C and Rust have, in Python's terms.
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%e": "%d"}
_SHORTHANDS |= {"%k": "%H", "%l": "%I", "%P": "%p", "%:z": "%z", "%-": "%"}
# With only these, Polars reads as Python does, fifty times as fast.
_FAST_DIRECTIVES = [set("Ymd"), set("YmdHM"), set("YmdHMS")]


class Times(NamedTuple):
    """Line `i` is at `numbers[ranks[i]]`: microseconds, for dates. Ranks follow time order."""

    ranks: Codes
    numbers: Ints
    are_dates: bool


class _Reading(NamedTuple):
    """Line `i` is at `numbers[codes[i]]`."""

    kind: Literal["date", "clock", "number"]
    codes: Codes
    numbers: Ints
    scale: int = 0


def read_times(
    columns: Sequence[Column], options: ReadOptions, step: str | None = None, local: bool = False
) -> Times:
    """A date with a time of day is one moment. Other columns compare in the order given.

    With a step, times are cut to its start on the local clock, so that a day is a day.
    """
    first, *others = _readings(columns, options, local or step is not None)
    if first.kind == "clock" and not (local or options.time_format):
        raise InputError(
            f"Column {columns[0].header!r} holds times of day. Name the date column with `time` "
            "too; or, to order by the time of day alone, give a `time_format` such as %H:%M."
        )
    if step is not None:
        first = _cut(first, str(step), columns[0].header)
        if others and (first.kind != "date" or (first.numbers % _DAY).any() or _is_short(step)):
            raise UsageError(f"`step` {step} cannot cut these columns. Give a `time_format`.")
        others = []
    ranks = [dense_ranks(pl.Series(each.numbers))[each.codes] for each in (first, *others)]
    order = reduce(number_pairs, ranks)
    return Times(order, first.numbers[first.codes[some_lines(order)]], first.kind == "date")


def read_local_times(columns: Sequence[Column], options: ReadOptions) -> Times:
    """Dates on the local clock. A line that is blank, or has no date, ranks past them all."""
    is_given = ~np.logical_or.reduce([column.is_blank() for column in columns])
    if is_given.any():
        given = columns if is_given.all() else [column.only(is_given) for column in columns]
        if (times := read_times(given, options, local=True)).are_dates:
            ranks = np.full(len(is_given), len(times.numbers), np.uint32)
            ranks[is_given] = times.ranks
            return times._replace(ranks=ranks)
    return Times(np.zeros(len(is_given), np.uint32), np.empty(0, np.int64), False)


def holds_dates(column: Column, time_format: str | None) -> bool:
    """Whether the column needs no other for its dates."""
    values = column.values.drop_nulls().head(100)
    if values.dtype in (pl.Date, pl.Datetime) or _matches(values, _MOMENT).any():
        return True
    time_format = _in_python(time_format or "")
    if not _DATE_DIRECTIVE.search(time_format) or not _CLOCK_DIRECTIVE.search(time_format):
        return time_format == "%s"
    return not _parsed_by_python(as_text(values), time_format, True).is_null().all()


def _matches(values: pl.Series, pattern: str) -> pl.Series:
    text = values if values.dtype == pl.String else pl.Series([""])
    return text.str.normalize("NFKC").str.to_lowercase().str.contains(pattern)


def _is_clock(values: pl.Series) -> bool:
    first = values.head(100)
    is_written = _matches(first, _CLOCK).any() and first.str.contains(":", literal=True).any()
    return values.dtype == pl.Time or is_written


def _readings(columns: Sequence[Column], options: ReadOptions, local: bool) -> list[_Reading]:
    time_format = _in_python(options.time_format or "")
    has_date = bool(_DATE_DIRECTIVE.search(time_format))
    columns = sorted(columns, key=lambda column: _is_clock(column.values))
    if len(columns) > 1 and has_date and _CLOCK_DIRECTIVE.search(time_format):
        columns = [_written_together(columns[0], columns[1], time_format), *columns[2:]]
    formats = [""] * len(columns)
    formats[0 if has_date else -1] = time_format
    readings = [
        _read(column, form, options.decimal, local or (len(columns) > 1 and not place))
        for place, (column, form) in enumerate(zip(columns, formats, strict=True))
    ]
    date, clock = readings[0], readings[-1]
    if date.kind != "date" or not (
        clock.kind == "clock" or columns[-1].values.dtype == pl.Duration
    ):
        return readings
    lines = some_lines(codes := number_pairs(date.codes, clock.codes))
    moments = (date.numbers // _DAY * _DAY)[date.codes[lines]] + clock.numbers[clock.codes[lines]]
    return [_Reading("date", codes, moments), *readings[1:-1]]


def _written_together(date: Column, clock: Column, time_format: str) -> Column:
    lines = some_lines(codes := number_pairs(date.codes, clock.codes))
    days, times = (as_text(each.values).gather(each.codes[lines]) for each in (date, clock))
    if digits := re.search("%H%M(%S)?$", time_format):  # As a number, 09:00:00 has lost its 0.
        times = times.str.zfill(len(digits[0]))
    gap = re.search(r"%[YymdbB]([^%]*)%[HI]", time_format)
    values = days.str.strip_suffix(" 00:00:00") + (gap[1] if gap else " ") + times
    return date._replace(values=values, codes=codes, origins=date.origins[date.codes[lines]])


def _read(column: Column, time_format: str, decimal: str | None, local: bool) -> _Reading:
    values = column.values
    if values.dtype in (pl.Time, pl.Duration):
        is_clock = values.dtype == pl.Time
        numbers = values.to_physical() // 1000 if is_clock else values.dt.total_microseconds()
        return _Reading("clock" if is_clock else "number", column.codes, numbers.to_numpy(), 6)
    if values.dtype in (pl.Date, pl.Datetime):
        moments = values if values.dtype == pl.Datetime else values.cast(pl.Datetime)
        moments = moments.dt.replace_time_zone(None) if local else moments
    elif time_format:
        moments = _formatted(column, time_format, local)
        if not _DATE_DIRECTIVE.search(time_format):
            since_midnight = moments - datetime(1900, 1, 1)
            return _Reading(
                "clock", column.codes, since_midnight.dt.total_microseconds().to_numpy()
            )
    elif _is_clock(values):
        fields = _fields(values, _CLOCK)
        times = fields.select(pl.when(pl.col("hour").is_not_null()).then(_time_of_day(local)))
        column.refuse(times.to_series().is_null(), f"is not a time of day. {_ADVICE}")
        return _Reading("clock", column.codes, times.to_series().dt.total_microseconds().to_numpy())
    elif _matches(values.head(100), _MOMENT).any() or _matches(values, _MOMENT).any():
        moments = _written(column, local)
    else:
        try:
            amounts = as_amounts(read_decimals([column], decimal)[0])
        except InputError as error:
            raise InputError(f"{error} Nor is it a known form of date. {_ADVICE}") from None
        return _Reading("number", column.codes, amounts.units, amounts.scale)
    return _Reading("date", column.codes, moments.dt.epoch("us").to_numpy())


def _is_short(step: str) -> bool:
    return not re.search("(d|w|mo|q|y)$", str(step))


def _cut(reading: _Reading, step: str, header: str) -> _Reading:
    if reading.kind != "number":
        try:
            moments = pl.Series(reading.numbers).cast(pl.Datetime("us")).dt.truncate(step)
        except pl.exceptions.PolarsError:
            raise UsageError(
                f"`step` is a length of time such as 1h, 1d, 1w or 1mo, not {step!r}."
            ) from None
        return reading._replace(numbers=moments.dt.epoch("us").to_numpy())
    if step[-1:].isalpha():
        raise UsageError(
            f"`step` {step} needs dates, but column {header!r} holds numbers. Give a bare "
            "number, or a `time_format` such as %Y%m%d, or %s for seconds since 1970."
        )
    size = Fraction(0)
    with contextlib.suppress(ValueError):
        size = positive_number(step) * 10**reading.scale
    if size.denominator > 1 or not 0 < size <= 2**62:
        raise UsageError(f"`step` {step} does not suit the numbers in column {header!r}.")
    return reading._replace(numbers=reading.numbers // int(size))


def _in_python(time_format: str) -> str:
    for shorthand, meaning in _SHORTHANDS.items():
        time_format = time_format.replace(shorthand, meaning)
    return re.sub(r"%\.\d?f", ".%f", time_format)


def _formatted(column: Column, time_format: str, local: bool) -> pl.Series:
    text, directives = as_text(column.values), re.findall("%(.?)", time_format)
    moments = pl.Series([None] * len(text), dtype=pl.Datetime("us"))
    if time_format == "%s":
        moments = (
            (text.cast(pl.Decimal(18, 6), strict=False).to_physical())
            .cast(pl.Int64)
            .cast(moments.dtype)
        )
    elif set(directives) in _FAST_DIRECTIVES:
        moments = text.str.to_datetime(time_format, time_unit="us", strict=False)
        column.refuse(moments.dt.year() < 100, "has a two-digit year, which is %y.")
    if moments.has_nulls() and time_format != "%s":
        moments = _parsed_by_python(text, time_format, local)
    hint = " Of the zones' names, only UTC and GMT are sure; %z reads offsets." * (
        "Z" in directives
    )
    column.refuse(moments.is_null(), f"does not fit `time_format` {time_format}{hint}")
    return moments


def _parsed_by_python(text: pl.Series, time_format: str, local: bool) -> pl.Series:
    def parsed(value: str) -> datetime | None:
        try:
            moment = datetime.strptime(value, time_format)
            is_shifted = moment.tzinfo and not local
            return (moment.astimezone(UTC) if is_shifted else moment).replace(tzinfo=None)
        except (ValueError, OverflowError, re.error) as error:
            if isinstance(error, re.error) or re.search("bad directive|stray %", str(error)):
                raise UsageError(f"`time_format` is not valid: {error}") from None
        return None

    if "%Z" in time_format:  # Python would take this machine's own zone's name, and ignore it.
        time_format, text = time_format.replace("%Z", "UTC"), text.str.replace("GMT", "UTC")
    return pl.Series([*map(parsed, text)], dtype=pl.Datetime("us"))


def _fields(values: pl.Series, pattern: str) -> pl.DataFrame:
    return (
        values.str.normalize("NFKC").str.to_lowercase().str.extract_groups(pattern).struct.unnest()
    )


def _written(column: Column, on_local_clock: bool) -> pl.Series:
    fields = _fields(column.values, _MOMENT)
    time_of_day = _time_of_day(on_local_clock)
    readings = {
        name: fields.select(_date(order) + time_of_day).to_series()
        for name, order in _ORDERS.items()
        if name in (column.forms or _ORDERS)
    }
    valid = [moments for moments in readings.values() if not moments.has_nulls()]
    if not valid:
        closest = min((moments.is_null() for moments in readings.values()), key=pl.Series.sum)
        column.refuse(closest, f"is not a date like the rest of the column. {_ADVICE}")
    # 31/01/24 could be in 2031. Believe that only if it brings the dates closer together.
    if (
        len(valid) > 1
        and valid[-1] is readings.get("%y/%m/%d")
        and _span(valid[-1]) >= _span(valid[0])
    ):
        valid.pop()
    for rival in valid[1:]:
        column.refuse(
            rival != valid[0], f"has no sure order of day and month. {_ADVICE}", AmbiguityError
        )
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
