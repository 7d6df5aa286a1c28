"""Leaving out returns, and the purchases that they undo."""

from decimal import Decimal

import numpy as np
import polars as pl

from utilmine.data.money import Amounts, as_decimal, summable
from utilmine.reading.table.labels import merge_spellings, number_groups
from utilmine.reading.table.numbers import as_amounts, product, quotient
from utilmine.reading.table.table import Table
from utilmine.reading.table.times import read_times
from utilmine.runtime.jit import Ints, Marks, kernel


def without_returns(
    table: Table, values: Amounts | None, bought: Ints, nets: bool, case_sensitive: bool
) -> Amounts | None:
    """The values of the lines that are left. A return has a negative amount `bought`.

    Where lines have no values but are counted, a return that nothing matches is dropped.
    """
    is_return, summary = bought < 0, table.summary
    left = np.where(is_return, 0, bought)
    if nets:
        left = _net(table, bought, bought if values is None else values.units, case_sensitive)
    is_kept = table.skip(
        {
            "return netted against a purchase" if nets else "return": is_return & (left == 0),
            "purchase returned in full": (bought > 0) & (left == 0),
            "return of no known purchase": (left < 0) & (values is None),
        }
    )
    summary.remarks += [] if values else ['returns left out; `returns="keep"` keeps them']
    if values is None:
        return None
    summary.returned_value = -_total(values, is_return)
    # A line that is returned in part keeps that share of its value.
    is_part = is_kept & (left != bought)
    parts = [values._replace(units=values.units[is_kept & ~is_part])]
    if is_part.any():
        kept = product(values._replace(units=values.units[is_part]), Amounts(left[is_part], 0))
        parts.append(as_amounts(quotient(kept, Amounts(bought[is_part], 0))))
    joined = summable(parts)
    units, is_part = np.empty_like(joined.units), is_part[is_kept]
    units[~is_part], units[is_part] = np.split(joined.units, [len(parts[0].units)])
    values = joined._replace(units=units)
    if nets:
        summary.matched_value = summary.returned_value + _total(values, is_return[is_kept])
    return values


def _total(values: Amounts, lines: Marks) -> Decimal:
    return as_decimal(int(values.units[lines].sum()), values.scale)


def _net(table: Table, amounts: Ints, values: Ints, case_sensitive: bool) -> Ints:
    """The amounts left once each return has cancelled its customer's latest purchases of the item.

    A return stays negative as far as no earlier purchase covers it.
    """
    items = merge_spellings(table["item"], not case_sensitive)[0][table["item"].codes]
    customers = merge_spellings(table["customer"], ignore_case=False)[0][table["customer"].codes]
    pairs, is_known = customers << 32 | items, (customers >= 0) & ~table.is_blank("time")
    has_return = pl.Series(pairs).is_in(pl.Series(pairs[amounts < 0]).implode()).to_numpy()
    if not len(lines := np.flatnonzero(is_known & has_return)):
        return amounts
    moments, times = read_times([column.only(lines) for column in table.columns["time"]])
    # The later keys only keep the order of the rows from mattering.
    ids = [column.only(lines) for column in table.columns.get("basket", table.columns["item"])]
    prices = values[lines] / np.where(amounts[lines], amounts[lines], 1)
    keys = pairs[lines], moments.ranks[times], amounts[lines] < 0, number_groups(ids), prices
    lines, left = lines[np.lexsort((amounts[lines], *keys[::-1]))], amounts.copy()
    _cancel(lines, pairs, left, np.empty_like(lines))
    return left


@kernel
def _cancel(lines: Ints, pairs: Ints, amounts: Ints, purchases: Ints) -> None:
    """`purchases[:count]` is the stack of one customer's uncancelled purchases of one item."""
    count = 0
    for place in range(len(lines)):
        line = lines[place]
        if place and pairs[line] != pairs[lines[place - 1]]:
            count = 0
        if amounts[line] > 0:
            purchases[count], count = line, count + 1
        while amounts[line] < 0 < count:
            cancelled = min(-amounts[line], amounts[purchases[count - 1]])
            amounts[line] += cancelled
            amounts[purchases[count - 1]] -= cancelled
            count -= amounts[purchases[count - 1]] == 0
