"""What each line of a table is worth, once discounts and returns are taken into account."""

from decimal import Decimal

import numpy as np
import polars as pl

from utilmine.data.money import Amounts, as_decimal, summable
from utilmine.errors import UsageError
from utilmine.options.reading import ReadOptions
from utilmine.reading.column import Column
from utilmine.reading.labels import merge_spellings, number_groups
from utilmine.reading.numbers import (
    Numbers,
    as_amounts,
    as_factor,
    difference,
    product,
    quotient,
    read_decimals,
)
from utilmine.reading.roles import NUMBER_ROLES
from utilmine.reading.table import Table
from utilmine.reading.times import read_times
from utilmine.runtime.jit import Ints, kernel


def line_values(table: Table, options: ReadOptions) -> Amounts:
    """Utility, or quantity × (price − cost), or else 1. Dropped returns leave the table."""
    factors = _read_factors(table, options.decimal)
    table.summary.lacks_quantities = "price" in factors and "quantity" not in factors
    if options.returns != "keep":
        return _without_returns(table, factors, options)
    return _worth(factors) if factors else Amounts(np.ones(len(table["item"].codes), np.int64), 0)


def _read_factors(table: Table, decimal: str | None) -> dict[str, Numbers]:
    """Each line's numbers, by role. For a discount, the share of the price that is paid."""
    columns = {role: table[role] for role in NUMBER_ROLES if role in table}
    if discount := columns.get("discount"):
        columns["discount"], is_percentage = _bare_rates(discount)
    decimals = dict(zip(columns, read_decimals([*columns.values()], decimal), strict=True))
    if discount:
        rates = (decimals["discount"] / 100).zip_with(is_percentage, decimals["discount"])
        problem = "is not a rate from 0 to 1, or a percentage such as 25%."
        discount.refuse(~rates.is_between(0, 1), problem)
        decimals["discount"] = 1 - rates
    if "utility" in decimals:
        decimals["utility"] = decimals["utility"].round(9)
    return {role: as_factor(decimals[role], columns[role].codes) for role in columns}


def _bare_rates(column: Column) -> tuple[Column, pl.Series]:
    """Without blanks and percent signs; and which values had a sign."""
    if (values := column.values).dtype != pl.String:
        return column._replace(values=values.fill_null(0)), values.is_null()
    bare = values.fill_null("0").str.strip_suffix("%").str.strip_chars()
    return column._replace(values=bare), values.str.ends_with("%").fill_null(False)


def _worth(factors: dict[str, Numbers]) -> Amounts:
    if "utility" in factors or "price" not in factors:
        return summable([as_amounts(factors["utility" if "utility" in factors else "quantity"])])
    value = factors["price"]
    for role, apply in {"discount": product, "cost": difference, "quantity": product}.items():
        value = apply(value, factors[role]) if role in factors else value
    return summable([as_amounts(value)])


def _without_returns(table: Table, factors: dict[str, Numbers], options: ReadOptions) -> Amounts:
    """A return has a negative quantity; only where there is none, a negative utility."""
    if not (role := next((role for role in ("quantity", "utility") if role in factors), None)):
        raise UsageError(
            "`returns` needs `quantity` or `utility`, to tell which lines are returns."
        )
    amounts, before = as_amounts(factors[role]), _worth(factors)
    is_return, values = amounts.units < 0, before
    if role == "utility" and is_return.any():
        table.summary.remarks.append(
            "each negative value taken as a return; if some are losses, name the `quantity`"
        )
    if options.returns == "drop":
        is_kept = table.skip({"return": is_return})
    else:
        prices = as_amounts(factors.get("price", factors.get("utility", amounts))).units
        left = amounts._replace(units=_net_of_returns(table, amounts.units, prices, options))
        netted = factors | {role: left}
        if role == "quantity" and "utility" in factors:
            netted["utility"] = _in_proportion(factors["utility"], left, amounts)
        values = _worth(netted)
        is_kept = table.skip(
            {
                "return netted against a purchase": is_return & (left.units == 0),
                "purchase returned in full": (amounts.units > 0) & (left.units == 0),
            }
        )
    values = summable([values._replace(units=values.units[is_kept])])
    table.summary.returned_value = _total(before) - _total(values)
    return values


def _in_proportion(values: Numbers, left: Amounts, bought: Amounts) -> Numbers:
    """Each line's value for the part of its quantity that is left."""
    is_whole = left.units == bought.units
    part, whole = (Amounts(np.where(is_whole, 1, each.units), 0) for each in (left, bought))
    return quotient(product(values, part), whole)


def _total(amounts: Amounts) -> Decimal:
    return as_decimal(int(amounts.units.sum()), amounts.scale)


def _net_of_returns(table: Table, amounts: Ints, prices: Ints, options: ReadOptions) -> Ints:
    """The amounts left once each return has cancelled its customer's latest purchases of the item.

    A return stays negative as far as no earlier purchase covers it.
    """
    items = merge_spellings(table["item"], not options.case_sensitive)[0][table["item"].codes]
    customers = merge_spellings(table["customer"], ignore_case=False)[0][table["customer"].codes]
    pairs, is_known = customers << 32 | items, (customers >= 0) & ~table.is_blank("time")
    lines = np.flatnonzero(is_known & np.isin(pairs, pairs[amounts < 0]))
    if not len(lines):
        return amounts
    times = read_times([column.only(lines) for column in table.columns["time"]], options)
    # The later keys only keep the order of the rows from mattering.
    baskets = number_groups(table.columns["basket"])[lines] if "basket" in table else 0 * lines
    keys = pairs[lines], times.ranks, amounts[lines] < 0, baskets, prices[lines], amounts[lines]
    lines, left = lines[np.lexsort(keys[::-1])], amounts.copy()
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
