"""The times of rows: their order, periods, and parts such as the weekday."""

from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from utilmine.data.database import Database, Tags
from utilmine.errors import InputError, UsageError
from utilmine.runtime.jit import Codes, Ints, Marks

DAY = 86_400_000_000  # In microseconds.
CALENDAR_PARTS = ("hour", "weekday", "week", "month", "quarter", "year")
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Moments(NamedTuple):
    """Some times, in time order. Dates are in microseconds; other times are numbers."""

    ranks: Codes  # Equal for those at one instant.
    instants: Ints  # In UTC. A time without a zone counts as that.
    local: Ints  # On the local clock.
    scale: int | None = None  # The decimals of numbers; None for dates.

    def as_dates(self, codes: Ints, header: str) -> Tags:
        """The local dates of rows that are at these moments, or at none where the code is -1."""
        dates, places = np.unique(self.local if self.scale is None else [], return_inverse=True)
        codes = np.append(places, -1)[codes] if len(dates) else np.full(len(codes), -1)
        return Tags(dates.astype("datetime64[us]"), codes, header=header)

    def since(self, bound: date, is_inclusive: bool = True) -> Marks:
        """A bound is on the local clock, unless it has a zone. A bare date covers its day."""
        start = bound if isinstance(bound, datetime) else datetime(*bound.timetuple()[:3])
        elapsed = start.replace(tzinfo=start.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
        length = 0 if is_inclusive else 1 if isinstance(bound, datetime) else DAY
        times = self.instants if start.tzinfo else self.local
        return times >= elapsed // timedelta(microseconds=1) + length


def calendar_groups(times: Tags, part: str) -> Tags:
    """Groups in time order, named like 09, Monday, 2024-W05, 2024-01, 2024-Q1 and 2024."""
    hours, days, months = (times.names.astype(f"datetime64[{u}]").astype(int) for u in "hDM")
    spell: Any
    numbers, spell = {
        "hour": (hours % 24, "{:02}".format),
        "weekday": ((days + 3) % 7, _WEEKDAYS.__getitem__),  # 1970 began on a Thursday.
        "week": ((days + 3) // 7, _iso_week),
        "month": (months, lambda month: f"{1970 + month // 12}-{month % 12 + 1:02}"),
        "quarter": (months // 3, lambda quarter: f"{1970 + quarter // 4}-Q{quarter % 4 + 1}"),
        "year": (months // 12, lambda year: str(1970 + year)),
    }[part]
    distinct, codes = np.unique(numbers, return_inverse=True)
    return Tags([*map(spell, distinct.tolist())], np.append(codes, -1)[times.codes], header=part)


def _iso_week(week: int) -> str:
    """Weeks count from the first of 1970. Each is of the year that has its Thursday."""
    thursday = np.datetime64(7 * week, "D")
    year = thursday.astype("datetime64[Y]")
    return f"{year}-W{(thursday - year).astype(int) // 7 + 1:02}"


def months_of(data: Database) -> Ints:
    """Each row's month, as a group's code. Without a date, that is -1."""
    if "time" not in data.tags:
        return np.full(len(data), -1)
    return calendar_groups(data.tags["time"], "month").codes


def groups_of(data: Database, name: str | None) -> Tags:
    """The rows' groups: by a tag's role or column, by a part of the time, or else as read."""
    wanted = (name or "group").strip().casefold()
    for role, tags in data.tags.items():
        if role not in ("time", "moment") and wanted in (role, tags.header.casefold()):
            if tags.conflict:
                raise InputError(tags.conflict)
            return tags
    if wanted in CALENDAR_PARTS:
        return calendar_groups(times_of(data, f"Grouping by {wanted}"), wanted)
    if name:
        raise UsageError(f"The data has no values of {name!r}. Name it with `keep` when reading.")
    raise UsageError("This needs groups. Name their column with `group`.")


def before_and_from(data: Database, start: date, who: str) -> tuple[Marks, Marks]:
    """The rows before a date, and those from it on. A row without a time is in neither."""
    times = times_of(data, who)
    moments = data.tags["moment"]
    is_later = np.append(moments.names.since(start), False)[moments.codes]
    periods = (moments.codes >= 0) & ~is_later, is_later
    if not all(period.any() for period in periods):
        first, last = times.names[[0, -1]].astype("datetime64[D]")
        raise UsageError(f"{who} needs baskets on both sides, but they run from {first} to {last}.")
    return periods


def times_of(data: Database, who: str) -> Tags:
    if "time" not in data.tags or not len(data.tags["time"].names):
        raise UsageError(
            f"{who} needs the dates of baskets. Name their column with `time` when reading, with "
            "a `time_format` such as %Y%m%d if they are numbers."
        )
    return data.tags["time"]
