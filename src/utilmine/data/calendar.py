"""Grouping rows by a tag, or by a part of their time such as the weekday."""

from datetime import date
from typing import Any

import numpy as np

from utilmine.data.database import Database, Tags
from utilmine.errors import InputError, UsageError
from utilmine.runtime.jit import Marks

CALENDAR_PARTS = ("hour", "weekday", "month", "quarter", "year")
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def _calendar_groups(times: Tags, part: str) -> Tags:
    """Groups in time order, named like 09, Monday, 2024-01, 2024-Q1 and 2024."""
    hours, days, months = (times.names.astype(f"datetime64[{u}]").astype(int) for u in "hDM")
    spell: Any
    numbers, spell = {
        "hour": (hours % 24, "{:02}".format),
        "weekday": ((days + 3) % 7, _WEEKDAYS.__getitem__),  # 1970 began on a Thursday.
        "month": (months, lambda month: f"{1970 + month // 12}-{month % 12 + 1:02}"),
        "quarter": (months // 3, lambda quarter: f"{1970 + quarter // 4}-Q{quarter % 4 + 1}"),
        "year": (months // 12, lambda year: str(1970 + year)),
    }[part]
    distinct, codes = np.unique(numbers, return_inverse=True)
    return Tags([*map(spell, distinct.tolist())], np.append(codes, -1)[times.codes], header=part)


def groups_of(data: Database, name: str | None) -> Tags:
    """The rows' groups: by a tag's role or column, by a part of the time, or else as read."""
    wanted = (name or "group").strip().casefold()
    for role, tags in data.tags.items():
        if role != "time" and wanted in (role, tags.header.casefold()):
            if tags.conflict:
                raise InputError(tags.conflict)
            return tags
    if wanted in CALENDAR_PARTS:
        return _calendar_groups(times_of(data, f"Grouping by {wanted}"), wanted)
    if name and "group" not in data.tags:
        raise UsageError(f"The data has no values of {name!r}. Read it with that as its `group`.")
    if name:
        raise UsageError(f"The data was read with another `group` than {name!r}.")
    raise UsageError("This needs groups. Name their column with `group`.")


def before_and_from(data: Database, start: date, who: str) -> tuple[Marks, Marks]:
    """The rows before a date, and those from it on. A row without a time is in neither."""
    times = times_of(data, who)
    first_later = times.names.searchsorted(np.datetime64(start.isoformat()[:19]))
    periods = (times.codes >= 0) & (times.codes < first_later), times.codes >= first_later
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
