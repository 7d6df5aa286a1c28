"""What each line of a table is worth."""

import numpy as np

from utilmine.data.money import Amounts, summable
from utilmine.errors import UsageError
from utilmine.options.reading import ReadOptions
from utilmine.reading.numbers import read_amounts
from utilmine.reading.returns import net_of_returns
from utilmine.reading.table import Table


def line_values(table: Table, options: ReadOptions) -> Amounts:
    """Utility, or quantity × (price − cost), or else 1. Dropped returns leave the table."""
    roles = [role for role in ("utility", "quantity", "price", "cost") if role in table]
    distinct = read_amounts([table[role] for role in roles], options.decimal)
    parts = {
        role: amounts._replace(units=amounts.units[table[role].codes])
        for role, amounts in zip(roles, distinct, strict=True)
    }
    if options.returns != "keep":
        parts = _without_returns(table, parts, options)
    if not parts:
        return Amounts(np.ones(len(table["item"].codes), np.int64), 0)
    if "utility" in parts:
        return summable([parts["utility"]])
    table.summary.lacks_quantities = "quantity" not in parts
    margin = parts["price"].minus(parts["cost"]) if "cost" in parts else parts["price"]
    return summable([parts["quantity"].times(margin) if "quantity" in parts else margin])


def _without_returns(
    table: Table, parts: dict[str, Amounts], options: ReadOptions
) -> dict[str, Amounts]:
    """A return has a negative quantity, or with `utility` a negative value; a loss is no return."""
    if not (role := next((role for role in ("quantity", "utility") if role in parts), None)):
        raise UsageError(
            "`returns` needs `quantity` or `utility`, to tell which lines are returns."
        )
    amounts = parts[role].units
    if options.returns == "drop":
        is_kept = table.skip({"return": amounts < 0})
    else:
        left = net_of_returns(table, amounts, parts.get("price", parts[role]).units, options)
        parts[role] = parts[role]._replace(units=left)
        is_kept = table.skip(
            {
                "return netted against a purchase": (amounts < 0) & (left == 0),
                "purchase returned in full": (amounts > 0) & (left == 0),
            }
        )
    return {role: part._replace(units=part.units[is_kept]) for role, part in parts.items()}
