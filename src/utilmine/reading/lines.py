"""A table's lines into baskets or sequences."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from utilmine.data.baskets import Baskets, from_runs, group_lines
from utilmine.data.sequences import Sequences
from utilmine.kernels import Codes
from utilmine.reading.labels import dense_ranks, number_groups, number_pairs, read_items
from utilmine.reading.numbers import line_values
from utilmine.reading.table import Table
from utilmine.reading.times import read_times


def baskets_of(table: Table, options: Mapping[str, Any]) -> Baskets:
    table.skip_blanks([role for role in table.columns if role != "name"])
    return _grouped(table, options, number_groups(table.columns["basket"]))


def sequences_of(table: Table, options: Mapping[str, Any]) -> Sequences:
    table.skip_blanks([role for role in table.columns if role != "name"])
    customers, rows = number_groups(table.columns["customer"]), table.columns["time"][0].codes
    times = read_times(
        table, options.get("time_format"), options.get("step"), options.get("decimal")
    )
    step_numbers = number_pairs(customers, dense_ranks(pl.Series(times.numbers))[rows])
    steps = _grouped(table, options, step_numbers)
    line_of_step = np.empty(len(steps), np.int64)
    line_of_step[step_numbers] = np.arange(len(step_numbers))
    first_steps = np.concatenate([[0], np.bincount(customers[line_of_step]).cumsum()])
    dates = times.numbers[rows[line_of_step]] if times.are_dates else None
    return Sequences.of_steps(steps, first_steps, dates)


def _grouped(table: Table, options: Mapping[str, Any], groups: Codes) -> Baskets:
    amounts = line_values(table, options.get("decimal"))
    catalog, items = read_items(table, bool(options.get("case_sensitive")))
    offsets, items, values = group_lines(groups, items, amounts.units)
    return from_runs(offsets, items, amounts._replace(units=values), catalog, table.summary)
