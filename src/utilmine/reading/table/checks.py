"""Refusing columns that would be read without a fault, and yet give a wrong answer."""

import numpy as np
import polars as pl

from utilmine.data.database import Database
from utilmine.data.sequences import Sequences
from utilmine.errors import InputError
from utilmine.reading.formats.cells import as_text
from utilmine.reading.table.labels import number_groups
from utilmine.reading.table.table import Table
from utilmine.runtime.jit import Codes, Ints

_ERROR_CELL = r"^#(ERROR!|N/A|REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!)$"
_IS_ERROR = "is a spreadsheet's error, not an id. Mend the cell."
_IS_ROUNDED = "is an id that lost digits as a number. Export it again, as text."
JOINERS = ",;|"
_MANY = 0.3  # Of the lines. In real product names, separators are rarer.
_LINES_SEEN = 5000
_BY_CHANCE = 3  # The lines of this many baskets may each happen to be worth the same.


def refuse_bad_ids(table: Table, essential: list[str]) -> None:
    """Such ids would lump unrelated things together. In a column of less weight they are blank."""
    labels = ("basket", "customer", "group", "item", "level", "name")
    for role in [role for role in table.columns if role.split()[0] in labels]:
        for number, column in enumerate(table.columns[role]):
            values, faults = column.values, {}
            if values.dtype == pl.String and values.str.starts_with("#").any():
                faults[_IS_ERROR] = values.str.contains(_ERROR_CELL)
            if role != "name" and (is_rounded := rounded_ids(values)) is not None:
                faults[_IS_ROUNDED] = is_rounded
            for problem, is_bad in faults.items():
                if role in essential:
                    column.refuse(is_bad, problem)
                column = column._replace(values=column.values.set(is_bad.fill_null(False), None))
            table.columns[role][number] = column


def rounded_ids(ids: pl.Series) -> pl.Series | None:
    """Which ids a spreadsheet has rounded, to 7E+17 or to 15 digits; None if it has not."""
    if ids.dtype.is_float():
        is_rounded = ids.abs() > 2 ** (53 if ids.dtype == pl.Float64 else 24)
    elif ids.dtype != pl.String or not ids.str.contains(r"[eE]\+\d\d$|^\d{16,}$").any():
        return None
    elif ids.str.contains("+", literal=True).any():
        is_rounded = ids.str.contains(r"^\d([.,]\d+)?[eE]\+\d\d$")
    else:
        tails = ids.filter(ids.str.len_bytes() > 15).str.slice(15)
        is_cut = tails.str.len_bytes().sum() > 5 and tails.str.contains("^0+$").all()
        is_rounded = ids.str.contains(r"^\d{16,}$") if is_cut else ids.clear().is_null()
    return is_rounded if is_rounded.any() else None


def repeats_per_order(baskets: Codes | Ints, items: Codes | Ints, values: Ints, least: int) -> bool:
    """Whether a value goes with the order and not with the item. A blank is -1.

    It must be so in at least `least` baskets with several items, and in nearly all of them.
    """
    lines = np.lexsort((values, baskets))
    is_pair = np.diff(baskets[lines].astype(np.int64)) == 0
    are_several = is_pair & (items[lines][1:] != items[lines][:-1]) & (values[lines][1:] >= 0)
    differ = is_pair & (np.diff(values[lines]) != 0) & (values[lines][:-1] >= 0)
    several, uneven = (len(np.unique(baskets[lines][1:][each])) for each in (are_several, differ))
    lines = np.flatnonzero(values >= 0)
    lines = lines[items[lines].argsort(kind="stable")]
    keeps_value = (np.diff(values[lines]) == 0)[items[lines][1:] == items[lines][:-1]]
    is_fixed = 2 * keeps_value.sum() > len(keeps_value) or len(np.unique(values[lines])) < 2
    return several >= least and uneven <= several // 20 and not is_fixed


def refuse_order_totals(table: Table, is_joined: bool) -> None:
    """An order's total would count once for each of its lines, or all for its first."""
    keys = table.columns.get("basket") or [*table.columns["customer"], *table.columns["time"]]
    value, lines = table["utility"], slice(_LINES_SEEN)
    baskets = (
        keys[0].codes[lines] if len(keys) == 1 else number_groups([c.only(lines) for c in keys])
    )
    codes = value.codes[lines].astype(np.int64)
    values = np.where(value.values.is_null().to_numpy()[codes], -1, codes)
    least = 1 if is_joined else _BY_CHANCE + 1
    if repeats_per_order(baskets, table["item"].codes[lines], values, least):
        raise InputError(
            f"{value.header!r} is the same on all the lines of an order, or only on one, so it "
            "looks like the order's total. Name a line's own value, or use `count`. If each line "
            "is really worth that, name it as the `price`."
        )


def joiner_in_items(labels: pl.DataFrame) -> str | None:
    """The separator that many of the lines' items hold, if there is one."""
    counts = {
        mark: labels["count"].filter(labels["spelling"].str.contains(mark, literal=True)).sum()
        for mark in JOINERS
    }
    mark = max(counts, key=counts.__getitem__)
    return mark if counts[mark] > _MANY * int(labels["count"].sum()) else None


def refuse_joined_items(labels: pl.DataFrame, data: Database) -> None:
    """One line for every basket, and a separator in many items, suggest several items a cell."""
    groups = int(data.steps[-1]) if isinstance(data, Sequences) else len(data)
    is_one_each = 1 < groups == len(data.items) and not data.summary.merged_lines
    if not is_one_each or not (mark := joiner_in_items(labels)):
        return
    cells = as_text(labels["spelling"]).unique(maintain_order=True)
    joined = cells.filter(cells.str.contains(mark, literal=True))
    pieces = joined.str.split(mark).explode().str.strip_chars()
    # One item a step is usual, so there it takes an item that is also found alone.
    if not data.has_steps or pieces.is_in(cells.to_list()).any():
        raise InputError(
            f"Every basket has one line, and many items hold {mark!r}, such as "
            f"{joined.min()!r:.80}. "
            f'If those are several items, use `split="{mark}"`; if not, `split=""`.'
        )
