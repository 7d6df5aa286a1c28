"""Times as people write them. Each part's values decide together how its dates are read."""

import contextlib
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from fractions import Fraction
from functools import reduce

import numpy as np
import polars as pl

from utilmine.data.calendar import DAY, Moments
from utilmine.errors import InputError, UsageError
from utilmine.options.values import positive_number
from utilmine.reading.formats.cells import as_text, number_distinct
from utilmine.reading.table.column import AmbiguityError, Column
from utilmine.reading.table.labels import dense_ranks, number_pairs, some_lines
from utilmine.reading.table.numbers import as_amounts, numbers_of, with_numbers
from utilmine.runtime.jit import Codes, Ints

# Dates are tried with a hyphen for every separator. These have one meaning.
_SURE_DATES = "%Y-%m-%d", "%Y-%b-%d", "%b-%d-%Y", "%d-%b-%Y", "%b-%d-%y", "%d-%b-%y"
_ORDERS = {"dmy": ("%d-%m-%Y", "%d-%m-%y"), "mdy": ("%m-%d-%Y", "%m-%d-%y"), "ymd": ("%y-%m-%d",)}
_CLOCKS = "%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f%p", "%I:%M%p"
DATE = r"\d[-/.\s年]+\w+[-/.,\s月]+\d|\p{L}{3}\.?[-/\s]+\d+\w*[-/.,\s]+\d|\d(st|nd|rd|th) \w+,? \d"
CLOCK = r"(?i)(?:^|[\st])\d\d?:\d\d.*|\s\d\d?\.\d\d(?:\.\d\d)?\s*(?:[ap]m)?$"
_ZONE = r"(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?(?:\(.*\))?$"
_ADVICE = "Say how to read it with `time_format`, such as %d/%m/%Y or '%m/%d/%Y %H:%M'."
_DATE_DIRECTIVE = re.compile("%[YymdbBjGscx]")
# Directives that C and Rust have, in Python's terms.
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%e": "%d"}
_SHORTHANDS |= {"%k": "%H", "%l": "%I", "%P": "%p", "%:z": "%z", "%-": "%"}
# With only these, Polars reads as Python does, fifty times as fast.
_FAST_DIRECTIVES = [set("Ymd"), set("YmdHM"), set("YmdHMS")]
_MOMENT, _SPAN = pl.Datetime("us"), pl.Duration("us")


def with_times(
    columns: Sequence[Column], time_format: str | None, decimal: str | None
) -> list[Column]:
    """Read the values as `local` dates or times of day with their `offset`, or else as numbers.

    Faults are only marked, since their lines may yet be left out.
    """
    columns = [_with_times(column, time_format, decimal) for column in columns]
    if len(columns) == 1 and _kind(columns[0]) == "clock" and time_format:
        local = pl.lit(datetime(1900, 1, 1)) + pl.col("local")
        return [columns[0]._replace(about=columns[0].about.with_columns(local=local))]
    return sorted(columns, key=lambda column: _kind(column) == "clock")


def _kind(column: Column) -> str:
    if "local" not in column.about:
        return "number"
    return "date" if column.about["local"].dtype == _MOMENT else "clock"


def holds_dates(column: Column) -> bool:
    return _kind(column) == "date"


def is_unread(column: Column) -> pl.Series:
    return column.about["number" if _kind(column) == "number" else "local"].is_null()


def _with_times(column: Column, time_format: str | None, decimal: str | None) -> Column:
    values = column.values
    times: pl.DataFrame | None
    if values.dtype in (pl.Date, pl.Datetime):
        local = (
            values.cast(_MOMENT) if values.dtype == pl.Date else values.dt.replace_time_zone(None)
        )
        offset = local.dt.epoch("us") - values.dt.epoch("us")
        times = pl.DataFrame({"local": local.cast(_MOMENT), "offset": offset})
    elif values.dtype in (pl.Time, pl.Duration):
        times = values.cast(_SPAN).to_frame("local").with_columns(offset=pl.lit(0, pl.Int64))
    else:
        times = (
            _written(as_text(values), column.about["part"]) if values.dtype == pl.String else None
        )
        if time_format:
            times = _formatted(as_text(values), time_format, times)
    if times is None:
        return with_numbers([column], decimal)[0]
    return column._replace(about=column.about.hstack(times))


def _written(text: pl.Series, parts: pl.Series) -> pl.DataFrame | None:
    """None if no value is a date or a time of day. Each distinct date and clock is read once."""
    if not text.str.contains(rf"\d:\d\d|{DATE}").any():
        return None
    clocks = text.str.extract(CLOCK, 0).fill_null("")
    dates = pl.DataFrame({"part": parts, "text": text.str.strip_suffix(clocks)})
    firsts, codes = number_distinct(clocks)
    times = _clocks(clocks.gather(firsts))[codes]
    firsts, codes = number_distinct(dates.to_struct())
    days = _dates(dates[firsts])[codes]
    if days["day"].is_not_null().any():
        return times.with_columns(local=days["day"] + times["local"]).hstack(days.drop("day"))
    times = times.with_columns(local=pl.when(dates["text"] == "").then("local"))
    return times if times["local"].is_not_null().any() else None


def _clocks(text: pl.Series) -> pl.DataFrame:
    text = text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"^t|\s|\.(m)\.?", "${1}")
    sign, hours, minutes = text.str.extract_groups(_ZONE).struct.unnest()
    hours, minutes = (each.cast(pl.Int64, strict=False).fill_null(0) for each in (hours, minutes))
    offset = (hours * 60 + minutes) * 60_000_000
    text = text.str.replace(_ZONE, "").str.replace(r"^(\d+)\.(\d\d)\.?", "${1}:${2}:")
    text = text.str.replace(r":([ap]m)?$", "${1}").str.replace(",", ".").replace("", "0:00")
    tried = (text.str.replace("^24:", "0:").str.to_time(each, strict=False) for each in _CLOCKS)
    next_day = pl.duration(days=pl.lit(text).str.starts_with("24:").cast(pl.Int64))
    return pl.select(
        local=pl.coalesce(tried).cast(_SPAN) + next_day,
        offset=pl.when(sign == "-").then(-offset).otherwise(offset),
    )


def _dates(dates: pl.DataFrame) -> pl.DataFrame:
    """Each part's dates in the order of day, month and year that fits the most of them."""
    text = (
        dates["text"].str.normalize("NFKC").str.to_lowercase()
        .str.replace_all(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|星期.|\(.\)|\bat$", "")
        .str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
        .str.replace(r"([a-z]{3})[a-z]+", "${1}")
        .str.replace_all(r"[-/.,\s年月日]+", "-").str.strip_chars("-")
    )  # fmt: skip

    def parsed(form: str) -> pl.Series:
        """Polars takes 24 for the year 24, and 4 for 2004."""
        days = text.str.to_date(form, strict=False).cast(_MOMENT)
        has_year = text.str.contains(r"^\d\d-" if form.startswith("%y") else r"-\d\d$")
        return days.set(~has_year if "%y" in form else days.dt.year() < 1000, None)

    sure = [*map(parsed, _SURE_DATES)]
    tried = {order: pl.coalesce(*sure, *map(parsed, forms)) for order, forms in _ORDERS.items()}
    table = dates.select("part", **tried)
    counts = {order: pl.col(order).count().over("part") for order in _ORDERS}
    fits = {order: counts[order] == pl.max_horizontal(counts.values()) for order in _ORDERS}
    # 31/01/24 could be in 2031. Believe that only if it brings the dates closer together.
    spans = {order: (pl.col(order).max() - pl.col(order).min()).over("part") for order in _ORDERS}
    fits["ymd"] &= ~pl.any_horizontal(fits[o] & (spans[o] <= spans["ymd"]) for o in ("dmy", "mdy"))
    day = pl.coalesce(pl.when(fits[order]).then(order) for order in _ORDERS)
    is_ambiguous = pl.any_horizontal(fits[order] & (pl.col(order) != day) for order in _ORDERS)
    form = pl.when(pl.col("dmy").ne_missing(pl.col("mdy"))).then(fits["dmy"].cast(pl.Int8) * 2 - 1)
    return table.select(day=day, is_ambiguous=is_ambiguous, form=form)


def _formatted(
    text: pl.Series, time_format: str, written: pl.DataFrame | None
) -> pl.DataFrame | None:
    """A column may fit the format, or just its date or its time of day.

    A date that fits none, but starts with its year, is read all the same: it may be a typed one.
    """
    for shorthand, meaning in _SHORTHANDS.items():
        time_format = time_format.replace(shorthand, meaning)
    time_format = re.sub(r"%\.\d?f", ".%f", time_format)
    halves = re.fullmatch(r"(.*%[YymdbB])[^%]*(%[HI].*)", time_format)
    for form in (time_format, *(halves.groups() if halves else ())):
        if (times := _parsed(text, form))["local"].is_not_null().any():
            break
    else:
        times = _parsed(text, time_format)
        if written is not None and written["local"].dtype != times["local"].dtype:
            return written  # The format is about the column beside this one.
    if written is not None and written["local"].dtype == times["local"].dtype:
        is_typed = times["local"].is_null() & text.str.contains(r"^\d{4}-") & ("%Y-%d" not in form)
        times = pl.DataFrame([written[each.name].zip_with(is_typed, each) for each in times])
    hint = " A two-digit year is %y." if "%Y" in time_format else ""
    hint += " Of the zones' names, only UTC and GMT are sure." if "%Z" in time_format else ""
    return times.with_columns(problem=pl.lit(f"does not fit `time_format` {time_format}.{hint}"))


def _parsed(text: pl.Series, form: str) -> pl.DataFrame:
    def by_python(value: str | None) -> tuple[datetime | None, int]:
        try:
            moment = datetime.strptime(value or "", form)
            offset = moment.utcoffset() or timedelta(0)
            return moment.replace(tzinfo=None), offset // timedelta(microseconds=1)
        except (ValueError, re.error) as error:
            if isinstance(error, re.error) or re.search("bad directive|stray %", str(error)):
                raise UsageError(f"`time_format` is not valid: {error}") from None
        return None, 0

    if digits := re.fullmatch("%H%M(%S)?", form):  # As a number, 09:00:00 has lost its 0.
        text = text.str.zfill(len(digits[0]))
    if "%Z" in form:  # Python would take this machine's own zone's name, and ignore it.
        form, text = form.replace("%Z", "UTC"), text.str.replace("GMT", "UTC")
    if form == "%s":
        local = (
            text.cast(pl.Decimal(18, 6), strict=False).to_physical().cast(pl.Int64).cast(_MOMENT)
        )
    elif set(re.findall("%(.?)", form)) in _FAST_DIRECTIVES:
        local = text.str.to_datetime(form, time_unit="us", strict=False)
        local = local.set(local.dt.year() < 100, None)
    else:
        times = pl.DataFrame(
            [*map(by_python, text)], {"local": _MOMENT, "offset": pl.Int64}, orient="row"
        )
        is_clock = not _DATE_DIRECTIVE.search(form)
        return times.with_columns(pl.col("local") - datetime(1900, 1, 1)) if is_clock else times
    return local.to_frame("local").with_columns(offset=pl.lit(0, pl.Int64))


def read_times(columns: Sequence[Column]) -> tuple[Moments, Codes]:
    """The moments of lines that are not blank, and each line's place among them.

    A date with a time of day is one moment. Other columns compare in the order given.
    """
    first, last = columns[0], columns[-1]
    if _kind(first) == "clock" and first.values.dtype != pl.Duration:
        raise InputError(
            f"Column {first.header!r} holds times of day. Name the date column with `time` "
            "too; or, to order by the time of day alone, give a `time_format` such as %H:%M."
        )
    codes = reduce(number_pairs, (column.codes for column in columns))
    lines = some_lines(codes) if len(columns) > 1 else None
    (local, offset, scale), *others = (_numbers(column, lines) for column in columns)
    if others and scale is None and _kind(last) == "clock":
        clock, offset, _ = others.pop()
        local = local // DAY * DAY + clock
    keys = [local - offset, *(numbers - offsets for numbers, offsets, _ in others)]
    ranks = reduce(number_pairs, (dense_ranks(pl.Series(key)) for key in keys))
    order, places = ranks.argsort(kind="stable"), np.empty(len(ranks), np.uint32)
    places[order] = np.arange(len(order))
    return Moments(ranks[order], keys[0][order], local[order], scale), places[codes]


def _numbers(column: Column, lines: Ints | None) -> tuple[Ints, Ints, int | None]:
    """The column's times on the local clock, their offsets and scale: by value, or by line."""
    places, about = slice(None) if lines is None else column.codes[lines], column.about
    if _kind(column) == "number":
        try:
            amounts = as_amounts(numbers_of(column))
        except InputError as error:
            raise InputError(f"{error} Nor is it a known form of date. {_ADVICE}") from None
        return (units := amounts.units[places]), np.zeros_like(units), amounts.scale
    if "is_ambiguous" in about:
        problem = f"has no sure order of day and month. {_ADVICE}"
        column.refuse(about["is_ambiguous"], problem, AmbiguityError)
    problem = f"is not a time like the rest of the column. {_ADVICE}"
    column.refuse(about["local"].is_null(), about["problem"][0] if "problem" in about else problem)
    local, offset = (about[name].to_physical().to_numpy()[places] for name in ("local", "offset"))
    return local, offset, None if _kind(column) == "date" else 6


def steps_of(moments: Moments, step: str | None, header: str) -> tuple[Codes, Ints]:
    """The step of each moment, in time order, and its time. A step is on the local clock."""
    if step is None:
        return moments.ranks, moments.instants
    if moments.scale is None:
        try:
            starts = (
                pl.Series(moments.local).cast(_MOMENT).dt.truncate(step).to_physical().to_numpy()
            )
        except pl.exceptions.PolarsError:
            raise UsageError(
                f"`step` is a length of time such as 1h, 1d, 1w or 1mo, not {step!r}."
            ) from None
        return dense_ranks(pl.Series(starts)), starts
    if step[-1:].isalpha():
        raise UsageError(
            f"`step` {step} needs dates, but column {header!r} holds numbers. Give a bare "
            "number, or a `time_format` such as %Y%m%d, or %s for seconds since 1970."
        )
    size = Fraction(0)
    with contextlib.suppress(ValueError):
        size = positive_number(step) * 10**moments.scale
    if size.denominator > 1 or not 0 < size <= 2**62:
        raise UsageError(f"`step` {step} does not suit the numbers in column {header!r}.")
    return dense_ranks(pl.Series(starts := moments.local // int(size))), starts
