"""Binomials in log space, since they overflow floats from about a thousand items."""

import math
from typing import Any

import numpy as np

from utilmine.runtime.jit import Floats, helper, kernel


def log_factorials(largest: int) -> Floats:
    table = np.empty(largest + 1)
    _fill(table)
    return table


@kernel
def _fill(table: Floats) -> None:
    for number in range(len(table)):
        table[number] = math.lgamma(number + 1)


@helper
def log_choose(table: Floats, whole: Any, part: Any) -> Any:
    return table[whole] - table[part] - table[whole - part]
