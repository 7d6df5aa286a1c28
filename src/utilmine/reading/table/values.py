"""What each line of a table is worth."""

import numpy as np
import polars as pl

from utilmine.data.money import Amounts, summable
from utilmine.errors import UsageError
from utilmine.options.reading import ReadOptions
from utilmine.reading.request import NUMBER_ROLES
from utilmine.reading.table.choice import Choice
from utilmine.reading.table.numbers import (
    Numbers,
    as_amounts,
    as_factor,
    difference,
    numbers_of,
    product,
    with_numbers,
)
from utilmine.reading.table.returns import without_returns
from utilmine.reading.table.table import Table


def settle_numbers(table: Table, decimal: str | None) -> None:
    """A discount's percent signs are set aside first."""
    columns = {role: table[role] for role in NUMBER_ROLES if role in table}
    if (rates := columns.get("discount")) and rates.values.dtype == pl.String:
        about = rates.about.with_columns(is_percentage=rates.values.str.ends_with("%"))
        bare = rates.values.str.strip_suffix("%").str.strip_chars()
        columns["discount"] = rates._replace(values=bare, about=about)
    for role, column in zip(columns, with_numbers([*columns.values()], decimal), strict=True):
        table.columns[role] = [column]


def has_returns(table: Table) -> bool:
    return "quantity" in table and bool((table["quantity"].about["number"] < 0).any())


def line_values(table: Table, choice: Choice, options: ReadOptions) -> Amounts:
    """Utility, or quantity × (price − cost), or else 1. Returns may leave the table."""
    returns = options.returns or _default_for_returns(table, choice)
    has_quantities = "quantity" in table
    if (choice.counts or "utility" in table) and (returns == "keep" or not has_returns(table)):
        table.columns.pop("quantity", None)  # It only tells the returns.
    factors = _read_factors(table)
    table.summary.lacks_quantities = "price" in factors and not has_quantities
    values = None if choice.counts or not factors else _worth(factors)
    if returns != "keep" and not has_quantities and "utility" not in factors:
        raise UsageError(
            "`returns` needs `quantity` or `utility`, to tell which lines are returns."
        )
    bought = factors.get("quantity" if has_quantities else "utility")
    if returns != "keep" and bought is not None and (units := as_amounts(bought).units).min() < 0:
        if not has_quantities:
            table.summary.remarks.append(
                "each negative value taken as a return; if some are losses, name the `quantity`"
            )
        values = without_returns(table, values, units, returns == "net", options.case_sensitive)
    return values or Amounts(np.ones(len(table["item"].codes), np.int64), 0)


def _default_for_returns(table: Table, choice: Choice) -> str:
    """They are netted if customers and times are known. None is ever counted as a sale."""
    if not has_returns(table):
        return "keep"
    if not {"customer", "time"} <= choice.headers.keys():
        return "drop" if choice.counts else "keep"
    if unsure := [role for role in ("customer", "time") if role in choice.rivals]:
        raise choice.question(unsure)
    return "net"


def _read_factors(table: Table) -> dict[str, Numbers]:
    """Each line's numbers, by role. For a discount, the share of the price that is paid."""
    columns = {role: table[role] for role in NUMBER_ROLES if role in table}
    decimals = {role: numbers_of(column).fill_null(0) for role, column in columns.items()}
    if discount := columns.get("discount"):
        rates = decimals["discount"]
        if "is_percentage" in discount.about:
            rates = (rates / 100).zip_with(discount.about["is_percentage"], rates)
        problem = "is not a rate from 0 to 1, or a percentage such as 25%."
        discount.refuse(~rates.is_between(0, 1), problem)
        decimals["discount"] = 1 - rates
    if "utility" in decimals:
        decimals["utility"] = decimals["utility"].round(9)
    return {role: as_factor(decimals[role], columns[role].codes) for role in columns}


def _worth(factors: dict[str, Numbers]) -> Amounts:
    if "utility" in factors or "price" not in factors:
        return summable([as_amounts(factors["utility" if "utility" in factors else "quantity"])])
    value = factors["price"]
    for role, apply in {"discount": product, "cost": difference, "quantity": product}.items():
        value = apply(value, factors[role]) if role in factors else value
    return summable([as_amounts(value)])
