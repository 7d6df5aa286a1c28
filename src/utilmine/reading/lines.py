"""A table's lines into baskets or sequences."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from utilmine.data.baskets import Baskets, from_runs, group_lines
from utilmine.data.runs import offsets_of
from utilmine.data.sequences import Sequences
from utilmine.kernels import Codes
from utilmine.reading.labels import (
    dense_ranks,
    number_groups,
    number_pairs,
    read_ids,
    read_items,
    read_tags,
    some_lines,
)
from utilmine.reading.numbers import line_values
from utilmine.reading.table import Table
from utilmine.reading.times import read_times


def baskets_of(table: Table, options: Mapping[str, Any]) -> Baskets:
    numbers = number_groups(table.columns["basket"])
    baskets, ids = _grouped(table, options, numbers), read_ids(table.columns["basket"], numbers)
    customers, groups = (
        read_tags(table.columns[role][0], numbers, ids, role) if role in table.columns else None
        for role in ("customer", "group")
    )
    return replace(baskets, ids=ids, customers=customers, groups=groups)


def sequences_of(table: Table, options: Mapping[str, Any]) -> Sequences:
    customers, rows = number_groups(table.columns["customer"]), table.columns["time"][0].codes
    times = read_times(
        table, options.get("time_format"), options.get("step"), options.get("decimal")
    )
    step_numbers = number_pairs(customers, dense_ranks(pl.Series(times.numbers))[rows])
    steps = _grouped(table, options, step_numbers)
    line_of_step = some_lines(step_numbers)
    first_steps = offsets_of(np.bincount(customers[line_of_step]))
    dates = times.numbers[rows[line_of_step]] if times.are_dates else None
    ids = read_ids(table.columns["customer"], customers)
    return replace(Sequences.of_steps(steps, first_steps, dates), ids=ids)


def _grouped(table: Table, options: Mapping[str, Any], groups: Codes) -> Baskets:
    amounts = line_values(table, options.get("decimal"))
    catalog, items = read_items(table, bool(options.get("case_sensitive")))
    offsets, items, values = group_lines(groups, items, amounts.units)
    return from_runs(offsets, items, amounts._replace(units=values), catalog, table.summary)
