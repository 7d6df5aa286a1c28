"""`where`, `since` and `until`: for a table's lines, and for baskets that were read before."""

import difflib

import numpy as np
import polars as pl

from utilmine.data.calendar import Moments
from utilmine.errors import UsageError
from utilmine.options.reading import ReadOptions
from utilmine.reading.formats.cells import as_ids
from utilmine.reading.request import fold
from utilmine.reading.table.labels import match_keys
from utilmine.reading.table.times import DATE
from utilmine.reading.words import meanings_of
from utilmine.runtime.jit import Codes, Ints, Marks

_LISTED = 8


def failing_where(
    header: str, spellings: pl.Series, codes: Codes | Ints, options: ReadOptions
) -> dict[str, Marks]:
    """The rows that the conditions on one column leave out. Row `i` holds `spellings[codes[i]]`."""
    conditions = [each for each in options.conditions if fold(each.column) == fold(header)]
    spellings = spellings.fill_null("")
    keys = match_keys(spellings, not options.case_sensitive)
    wanted = as_ids(pl.Series([each.value for each in conditions])).fill_null("")
    wanted = match_keys(wanted.str.normalize("NFC"), not options.case_sensitive)
    for condition, key in zip(conditions, wanted, strict=True):
        if not (keys == key).any() and (key or condition.is_equal):
            order = np.argsort(-np.bincount(codes, minlength=len(keys)), kind="stable")
            known = spellings.gather(order[:10_000]).unique(maintain_order=True).to_list()
            near = difflib.get_close_matches(condition.value, known, 3)
            listed = ", ".join(map(repr, [*dict.fromkeys(near + known)][:_LISTED]))
            raise UsageError(
                f"No line has {condition.value!r} in column {header!r}, as `where` expects. "
                f"Its values include {listed}."
            )
    is_equal = pl.Series([each.is_equal for each in conditions])
    fails = keys.is_in(wanted.filter(~is_equal).to_list())
    if is_equal.any():
        fails |= ~keys.is_in(wanted.filter(is_equal).to_list())
    return {f"`where` on {header}": fails.to_numpy()[codes]}


def void_lines(header: str, spellings: pl.Series, codes: Codes) -> dict[str, Marks]:
    """Lines marked cancelled, void or failed; or under a header like Void, with yes or a date."""
    is_flag = "status" not in meanings_of(header) or "void" in meanings_of(header)

    def is_void(cell: str) -> bool:
        meanings = meanings_of(cell)
        is_yes = meanings == {"yes"} or cell.lower() in ("1", "t", "x", "y") or dated[cell]
        return "not" not in meanings and ("void" in meanings or (is_flag and is_yes))

    spellings = spellings.fill_null("")
    dated = dict(zip(spellings, spellings.str.contains(DATE), strict=True))
    marks = np.array([*map(is_void, spellings)])
    return {f'cancelled or void by {header!r}; `status=""` keeps them': marks[codes]}


def outside_dates(
    header: str, moments: Moments, codes: Codes | Ints, options: ReadOptions
) -> dict[str, Marks]:
    if moments.scale is not None:
        raise UsageError(
            f"`{'since' if options.since else 'until'}` needs dates, but column {header!r} holds "
            "none. Numbers need a `time_format` such as %Y%m%d."
        )
    reasons = {}
    if options.since:
        reasons["before `since`"] = ~moments.since(options.since)[codes]
    if options.until:
        reasons["after `until`"] = moments.since(options.until, is_inclusive=False)[codes]
    return reasons
