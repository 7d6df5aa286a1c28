"""The settings that only sequences have, in the form that kernels test."""

from typing import NamedTuple

import numpy as np

from utilmine.data.sequences import Sequences
from utilmine.errors import UsageError
from utilmine.options.query import Query
from utilmine.options.values import Distance
from utilmine.runtime.jit import Codes, Ints, Marks, kernel, signed

UNLIMITED = 2**32 - 1


class Constraints(NamedTuple):
    """A horizon is the last step that may follow each step. Without a limit it is empty.

    With `item_supports`, each pattern reports only its best next step: see `next_steps`.
    """

    gap_horizons: Codes
    span_horizons: Codes
    no_repeats: bool
    included: Codes = np.empty(0, np.uint32)
    may_start: Marks = np.empty(0, bool)  # By item: whether patterns that begin with it are sought.
    item_supports: Ints = np.empty(0, np.int64)
    utility_weight: float = 0.0
    least_candidate: int = 0
    same_step: bool = False  # Whether a next step may join its parent's last step.


def constraints_of(data: Sequences, query: Query) -> Constraints:
    gaps = horizons(data, query.max_gap, "max_gap")
    spans = horizons(data, query.max_span, "max_span")
    return Constraints(gaps, spans, query.no_repeats)


def horizons(data: Sequences, limit: Distance | None, keyword: str) -> Codes:
    """Step 0, which stands before every sequence, may be followed by any."""
    if limit is None:
        return np.empty(0, np.uint32)
    if limit.is_duration and data.times is None:
        raise UsageError(
            f"`{keyword}` is a duration, but the steps have no dates. Give a number of steps, "
            "or say how to read the time column with `time_format`."
        )
    count = int(data.steps.max(initial=0))
    clock = data.times if limit.is_duration and data.times is not None else np.arange(count)
    last_steps = np.full(count + 1, UNLIMITED, np.uint32)
    _find_horizons(data.offsets, data.steps, clock, min(limit.amount, 2**62), last_steps)
    return last_steps


@kernel
def _find_horizons(offsets: Ints, steps: Codes, clock: Ints, limit: int, last_steps: Codes) -> None:
    for row in range(len(offsets) - 1):
        if offsets[row] < offsets[row + 1]:
            first, last = signed(steps[offsets[row]]), signed(steps[offsets[row + 1] - 1])
            horizon = first
            for step in range(first, last + 1):
                while horizon < last and clock[horizon] - clock[step - 1] <= limit:
                    horizon += 1
                last_steps[step] = horizon
