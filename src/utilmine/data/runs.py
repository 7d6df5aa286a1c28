"""Arrays cut into runs: run `i` is `array[offsets[i]:offsets[i + 1]]`."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from utilmine.runtime.jit import Codes, Floats, Ints, kernel, prefetch

_STRETCH = 1 << 17


def offsets_of(lengths: NDArray[Any]) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def stretches(offsets: Ints, size: int = 0) -> list[slice]:
    """Consecutive runs, in groups of about `size` elements: by default, a task for one thread."""
    marks = np.arange(offsets[0], offsets[-1], size or _STRETCH)
    cuts = sorted({0, *offsets.searchsorted(marks).tolist(), len(offsets) - 1})
    return [slice(*cut) for cut in pairwise(cuts)]


def thread_stretches(offsets: Ints, threads: int, set_up: int) -> list[slice]:
    """One or more tasks, each worth a table of `set_up` places yet short enough for Ctrl-C."""
    size = max(min(int(offsets[-1]) // threads + 1, 32 * _STRETCH), 4 * set_up, _STRETCH // 2)
    return stretches(offsets, size) or [slice(0, 0)]


def joined_offsets(parts: Iterable[Ints]) -> Ints:
    return offsets_of(np.concatenate([np.diff(offsets) for offsets in parts]))


def run_places(starts: Ints, offsets: Ints) -> Ints:
    """Consecutive numbers from each start on, as many as that run of `offsets` is long."""
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(np.diff(offsets))


def run_medians(values: NDArray[Any], offsets: Ints) -> Floats:
    """NaN for an empty run. It may sort the runs in place."""
    starts, stops = offsets[:-1], offsets[1:]
    for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
        if stop - start > 2:
            values[start:stop].sort()
    middles = np.append(values, 0)[[(starts + stops - 1) // 2, (starts + stops) // 2]]
    return np.where(stops > starts, middles.mean(axis=0), np.nan)


def entries_of(offsets: Ints, runs: slice) -> slice:
    return slice(int(offsets[runs.start]), int(offsets[runs.stop]))


def count_codes(codes: Codes, size: int) -> Ints:
    """`np.bincount`, without its copy of the codes at twice their size."""
    counts = np.zeros(size, np.int64)
    _count(codes, counts)
    return counts


def places_by_code(codes: Codes, size: int) -> tuple[Ints, Codes]:
    """Runs, one for each code, of the ascending places that have it."""
    offsets, places = offsets_of(count_codes(codes, size)), np.empty_like(codes)
    _deal_places(codes, offsets.copy(), places)
    return offsets, places


def run_sums(values: NDArray[Any], offsets: Ints) -> Ints:
    sums = np.empty(len(offsets) - 1, np.int64)
    _sum_runs(values, offsets, sums)
    return sums


def take_runs(offsets: Ints, runs: Ints, *arrays: NDArray[Any]) -> tuple[Any, ...]:
    """The new offsets, then a copy of the given runs of each array."""
    starts, taken = np.empty(len(runs), np.int64), np.zeros(len(runs) + 1, np.int64)
    _locate_runs(offsets, runs, starts, taken)
    copies = [np.empty(taken[-1], array.dtype) for array in arrays]
    for array, copy in zip(arrays, copies, strict=True):
        _copy_runs(array, starts, taken, copy)
    return taken, *copies


@kernel
def _count(codes: Codes, counts: Ints) -> None:
    for code in codes:
        counts[code] += 1


@kernel
def _deal_places(codes: Codes, ends: Ints, places: Codes) -> None:
    for place, code in enumerate(codes):
        places[ends[code]] = place
        ends[code] += 1


@kernel
def _sum_runs(values: NDArray[Any], offsets: Ints, sums: Ints) -> None:
    for run in range(len(sums)):
        total = 0
        for value in values[offsets[run] : offsets[run + 1]]:
            total += value
        sums[run] = total


@kernel
def _locate_runs(offsets: Ints, runs: Ints, starts: Ints, taken: Ints) -> None:
    for place, run in enumerate(runs):
        prefetch(offsets, runs[min(place + 24, len(runs) - 1)])
        starts[place] = offsets[run]
        taken[place + 1] = taken[place] + offsets[run + 1] - offsets[run]


@kernel
def _copy_runs(source: NDArray[Any], starts: Ints, offsets: Ints, target: NDArray[Any]) -> None:
    for run in range(len(starts)):
        upcoming = starts[min(run + 32, len(starts) - 1)]
        prefetch(source, upcoming)
        prefetch(source, upcoming + 64 // source.itemsize - 1)  # A run may cross a cache line.
        elements, copy = source[starts[run] :], target[offsets[run] : offsets[run + 1]]
        for place in range(len(copy)):
            copy[place] = elements[place]
