"""Screening all pairs of items for those that may be follow-ups, one following item B at a time.

One pass over the histories of B's buyers gives its support with every leading item A. The expected
support is the visits after A, by cell, times B's rates; less the rates of the visits that are
closed to B, which the same pass sums. That product is first bounded from short sketches of its
two factors, and worked out only where this leaves room.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from utilmine.bundles.chance import MARGIN
from utilmine.data.entries import DROPPED
from utilmine.data.factorials import log_factorials
from utilmine.data.runs import count_codes, offsets_of
from utilmine.data.sorting import KEYED, sort_keyed
from utilmine.follow_ups.figures import Rates, count_visits, first_visit, sum_rates_after
from utilmine.follow_ups.visits import Cells, Firsts, Visits
from utilmine.runtime.jit import (
    Codes,
    Floats,
    Ints,
    Records,
    helper,
    kernel,
    prefetch,
    record,
    signed,
    unsigned,
)

MOST_LEADERS = 1 << 16  # The pass is bound by memory, so their numbers take two bytes.
_PAIRS_AT_ONCE, _SKETCHED_AT_ONCE = 1 << 12, 1 << 10
_SKETCH, _SAMPLED = 8, 128  # A sketch's length, and how many leaders choose its directions.
_ROUNDING = 1e-5  # Bounds are loosened by this share, to cover the rounding of floats.
# A leader's sum counts its support in these, above its closed rates as a whole number of units.
_ONE_CUSTOMER = 1 << 32
_CANDIDATE = record(leader="i8", room="f8")  # `room` is how much more may be expected of it.


class Leaders(NamedTuple):
    """Some leading items, numbered from 0, and their first purchases in order of visit.

    A sketch is a vector's coordinates along a few orthonormal directions, and then the length of
    what those leave out. A cell's count is divided by the root of its size, and its rate
    multiplied by it.
    """

    codes: Codes
    offsets: Ints  # By visit.
    numbers: NDArray[np.uint16]
    visits: Codes
    visits_after: Codes  # By cell and number.
    directions: Floats  # By cell.
    sketches: NDArray[np.float32]  # By number.

    @classmethod
    def of(cls, visits: Visits, cells: Cells, codes: Codes, after: Codes) -> "Leaders":
        numbers = np.full(len(visits.histories.catalog), DROPPED, np.uint32)
        numbers[codes] = np.arange(len(codes))
        is_kept = (numbers := numbers[visits.new_items]) != DROPPED
        own_visits = visits.new_visits[is_kept]
        offsets = offsets_of(count_codes(own_visits, len(cells.of_visit)))
        purchases = offsets, numbers[is_kept].astype(np.uint16), own_visits
        return cls(codes, *purchases, after, *_sketched(after, np.sqrt(cells.sizes)[:, None]))


class Limits(NamedTuple):
    min_support: int
    most_expected: Floats  # By support. With more, a pair cannot beat chance.

    @classmethod
    def of(cls, min_support: int, max_support: int, log_level: float) -> "Limits":
        """By bisection: with a higher mean, the Poisson tail's first term is too likely alone."""
        supports, factorials = np.arange(max_support + 1), log_factorials(max_support)
        low, high = np.zeros(len(supports)), supports + 1.0
        for _ in range(24):
            mean = (low + high) / 2
            is_rare = supports * np.log(mean) - mean - factorials <= log_level
            low, high = np.where(is_rare, mean, low), np.where(is_rare, high, mean)
        return cls(min(min_support, max_support + 1), high * (1 + _ROUNDING) / MARGIN)


class _Scratch(NamedTuple):
    rates: Rates
    ranked_cells: Records
    sketch: NDArray[np.float32]
    sums: Ints  # By leader.
    candidates: Records
    chances: Floats  # By visit of one customer.
    units: Ints  # The same, rounded up to whole units.


def screen(firsts: Firsts, cells: Cells, leaders: Leaders, limits: Limits, items: Codes) -> Codes:
    """The pairs of a leader and one of these items that may beat chance."""
    count, visits, screened = len(leaders.codes), len(cells.of_visit), []
    scratch = _Scratch(
        Rates.blank(cells),
        np.empty(len(cells.sizes), KEYED),
        np.empty(_SKETCH, np.float32),
        np.zeros(count, np.int64),
        np.empty(count + 1, _CANDIDATE),
        np.empty(visits),
        np.empty(visits, np.int64),
    )
    pairs = np.empty((_PAIRS_AT_ONCE + count, 2), np.uint32)
    while len(items):
        done, found = _screen(firsts, cells, leaders, limits, items, scratch, pairs)
        screened.append(pairs[:found].copy())
        items = items[done:]
    return np.concatenate(screened)


def _sketched(after: Codes, roots: Floats) -> tuple[Floats, NDArray[np.float32]]:
    """The main directions of a sample of the leaders, and every leader's sketch."""
    count = after.shape[1]
    sample = after[:, np.geomspace(1, count, _SAMPLED).astype(int) - 1] / roots
    main = np.linalg.qr(sample @ np.linalg.eigh(sample.T @ sample)[1][:, 1 - _SKETCH :])[0]
    directions, sketches = np.zeros((len(after), _SKETCH - 1)), np.empty((count, _SKETCH), "f4")
    directions[:, : main.shape[1]] = main
    for start in range(0, count, _SKETCHED_AT_ONCE):
        vectors = after[:, (cut := slice(start, start + _SKETCHED_AT_ONCE))] / roots
        sketches[cut, :-1] = along = vectors.T @ directions
        squares = (1 + _ROUNDING) * np.einsum("ij,ij->j", vectors, vectors)
        sketches[cut, -1] = np.sqrt(squares - (along**2).sum(axis=1))
    return directions, sketches


@kernel
def _screen(
    firsts: Firsts,
    cells: Cells,
    leaders: Leaders,
    limits: Limits,
    items: Codes,
    scratch: _Scratch,
    pairs: Codes,
) -> tuple[int, int]:
    """List pairs while there is room. Return the numbers of items done, and of pairs."""
    done = found = 0
    while done < len(items) and found + len(leaders.codes) <= len(pairs):
        item, done = signed(items[done]), done + 1
        count_visits(firsts, cells, item, scratch.rates)
        used = _rank_cells(scratch)
        least = _least_support(limits, scratch, used)
        if not least:
            continue
        unit = _sketch_rates(cells, leaders, scratch, used) * 2 / _ONE_CUSTOMER
        touched = _pass_over_buyers(firsts, cells, leaders, item, unit, scratch)
        count = 0
        if 4 * touched > len(scratch.sums):
            for leader in range(len(scratch.sums)):
                count = _take_sum(leaders, limits, leader, least, unit, scratch, count)
        else:
            for buyer in firsts.customers[firsts.starts[item] : firsts.starts[item + 1]]:
                start, stop = _purchases(firsts, leaders, signed(buyer))
                for leader in leaders.numbers[start:stop]:
                    count = _take_sum(leaders, limits, signed(leader), least, unit, scratch, count)
        for ranked in scratch.ranked_cells[:used]:
            after, rate = leaders.visits_after[ranked.tie], scratch.rates.shares[ranked.tie]
            count = _use_up_room(scratch.candidates, count, after, rate)
        for candidate in scratch.candidates[:count]:
            pairs[found, 0], pairs[found, 1] = leaders.codes[candidate.leader], item
            found += 1
    return done, found


@helper
def _rank_cells(scratch: _Scratch) -> int:
    """List the cells in which the item was tried, the most often first, and count them."""
    used = 0
    for cell, tried in enumerate(scratch.rates.tried):
        if tried:
            scratch.ranked_cells[used].key, scratch.ranked_cells[used].tie = -tried, cell
            used += 1
    sort_keyed(scratch.ranked_cells, used)
    return used


@helper
def _least_support(limits: Limits, scratch: _Scratch, used: int) -> int:
    """That could beat chance, or 0 if none could. Each visit of the support adds its own rate."""
    lowest_rate, tried = 1.0, 0
    for ranked in scratch.ranked_cells[:used]:
        lowest_rate, tried = min(lowest_rate, scratch.rates.shares[ranked.tie]), tried - ranked.key
    for support in range(limits.min_support, tried + 1):
        if support * lowest_rate <= limits.most_expected[support]:
            return support
    return 0


@helper
def _sketch_rates(cells: Cells, leaders: Leaders, scratch: _Scratch, used: int) -> float:
    """Sketch the item's rates, and return more than their sum over all its closed visits.

    The length left out is negated. By the Cauchy–Schwarz inequality, the product of two sketches
    is then at most that of their vectors.
    """
    rates, squares, closed = scratch.rates, 0.0, _ROUNDING
    for ranked in scratch.ranked_cells[:used]:
        squares += (1 + _ROUNDING) * rates.shares[ranked.tie] ** 2 * cells.sizes[ranked.tie]
        closed += rates.shares[ranked.tie] * rates.closed[ranked.tie]
    for direction in range(_SKETCH - 1):
        along = 0.0
        for ranked in scratch.ranked_cells[:used]:
            scaled = rates.shares[ranked.tie] * math.sqrt(cells.sizes[ranked.tie])
            along += scaled * leaders.directions[ranked.tie, direction]
        scratch.sketch[direction], squares = along, squares - along**2
    scratch.sketch[_SKETCH - 1] = -math.sqrt(squares)
    return closed


@helper
def _pass_over_buyers(
    firsts: Firsts, cells: Cells, leaders: Leaders, item: int, unit: float, scratch: _Scratch
) -> int:
    """Sum each leader's support and closed rates, and return how many purchases that took."""
    sums, units, touched, end = scratch.sums, scratch.units, 0, firsts.starts[item + 1]
    for place in range(firsts.starts[item], end):
        upcoming = signed(firsts.visits[min(place + 2, end - 1)])
        prefetch(cells.of_visit, upcoming)
        prefetch(leaders.offsets, upcoming)
        customer, visit = signed(firsts.customers[place]), signed(firsts.visits[place])
        last = signed(firsts.last_visits[customer])
        sum_rates_after(cells, scratch.rates, visit, last, scratch.chances)
        for later, chance in enumerate(scratch.chances[: last + 1 - visit]):
            units[unsigned(later)] = signed(chance * (1 / unit)) + 1
        start, stop = _purchases(firsts, leaders, customer)
        middle, earlier = leaders.offsets[visit], _ONE_CUSTOMER + units[0]
        for leader in leaders.numbers[start:middle]:
            sums[leader] += earlier
        numbers, visits = leaders.numbers[middle:stop], leaders.visits[middle:stop]
        for later in range(len(numbers)):
            sums[numbers[later]] += units[unsigned(visits[later] - visit)]
        touched += stop - start
    return touched


@helper
def _purchases(firsts: Firsts, leaders: Leaders, customer: int) -> tuple[int, int]:
    first, last = first_visit(firsts, customer), signed(firsts.last_visits[customer])
    return leaders.offsets[first], leaders.offsets[last + 1]


@helper
def _take_sum(
    leaders: Leaders,
    limits: Limits,
    leader: int,
    least: int,
    unit: float,
    scratch: _Scratch,
    count: int,
) -> int:
    """Clear a leader's sum, and make it a candidate if the sketches allow. Return their number."""
    total, scratch.sums[unsigned(leader)] = scratch.sums[unsigned(leader)], 0
    if total < least * _ONE_CUSTOMER:
        return count
    room = limits.most_expected[unsigned(total >> 32)] + unit * (total & _ONE_CUSTOMER - 1)
    bound = np.float32(0)
    for place in range(_SKETCH):
        bound += leaders.sketches[unsigned(leader), place] * scratch.sketch[place]
    if bound > room:
        return count
    scratch.candidates[count].leader, scratch.candidates[count].room = leader, room
    return count + 1


@helper
def _use_up_room(candidates: Records, count: int, visits_after: Codes, rate: float) -> int:
    """Take one cell's part of the expected support off each, and keep those with room left."""
    kept = 0
    for candidate in candidates[:count]:
        leader = candidate.leader
        room = candidate.room - rate * visits_after[unsigned(leader)]
        candidates[unsigned(kept)].leader, candidates[unsigned(kept)].room = leader, room
        kept += room >= 0
    return kept
