"""The typical wait between a sequence's steps: the median over each customer's first time."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from utilmine.data.calendar import DAY
from utilmine.data.database import Dataset
from utilmine.data.patterns import SAME_PART, PatternArrays
from utilmine.data.runs import offsets_of, stretches
from utilmine.data.sequences import Sequences
from utilmine.options.query import Query
from utilmine.runtime.jit import Floats, Ints
from utilmine.sequences.evaluate import earliest_occurrences

_WAITS_AT_ONCE = 1 << 23


def has_dates(data: Dataset) -> bool:
    return any(data.by_part(_is_dated))


def median_waits(data: Dataset, patterns: PatternArrays, query: Query) -> Iterator[list[Floats]]:
    """For each pattern, the days before each step after its first, a batch of patterns at a time.

    The patterns must occur, and their supports be known.
    """
    sizes = offsets_of(patterns.supports * patterns.lengths)
    for cut in stretches(sizes, _WAITS_AT_ONCE):
        parts = data.by_part(partial(_waits, patterns.between(cut.start, cut.stop), query))
        yield [_medians(np.concatenate(waits)) / DAY for waits in zip(*parts, strict=True)]


def _is_dated(data: Sequences) -> bool:
    return data.times is not None


def _waits(patterns: PatternArrays, query: Query, data: Sequences) -> list[Ints]:
    """For each pattern, a row for each customer and a column for each wait."""
    assert data.times is not None
    return [
        np.diff(data.times[steps[:, patterns.tokens_of(row) < SAME_PART] - 1])
        for row, steps in enumerate(earliest_occurrences(data, patterns, query))
    ]


def _medians(waits: Ints) -> Floats:
    """Of each column. On a few rows, `np.median` takes several times as long."""
    waits.sort(axis=0)
    return np.asarray((waits[(len(waits) - 1) // 2] + waits[len(waits) // 2]) / 2)
