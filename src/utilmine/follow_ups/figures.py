"""The figures of given pairs of items, straight from their definitions.

Pairs are the rows of a matrix: the item that leads, and the one that follows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from utilmine import limits
from utilmine.bundles.capping import capped_total
from utilmine.data.runs import offsets_of, run_medians, run_places, run_sums
from utilmine.data.sorting import seek
from utilmine.follow_ups.visits import UNCOUNTED, Cells, Firsts, Visits
from utilmine.runtime.jit import (
    Codes,
    Floats,
    Ints,
    Records,
    helper,
    kernel,
    record,
    signed,
    unsigned,
)

FIGURES = record(support="i8", exposed="i8", utility="i8", capped="i8", expected="f8")


class Rates(NamedTuple):
    """For one item, by cell."""

    tried: Ints  # The visits in which it was new.
    closed: Ints  # Those that came after their customer had bought it.
    shares: Floats  # Of the visits that are open to it, the share that hold it.

    @classmethod
    def blank(cls, cells: Cells) -> "Rates":
        tried, closed = np.empty((2, len(cells.sizes)), np.int64)
        return cls(tried, closed, np.empty(len(cells.sizes)))


class _Scratch(NamedTuple):
    purchases: Ints  # By customer: their place among the firsts, if it is the current item's.
    summed_for: Ints  # By customer: the item for which their visits have `chances`.
    chances: Floats  # By visit: the item's rates in the open visits after it, summed.
    values: Ints


@helper
def count_visits(firsts: Firsts, cells: Cells, item: int, rates: Rates) -> None:
    """Fill in an item's rates."""
    for cell in range(len(cells.sizes)):
        rates.tried[cell] = rates.closed[cell] = 0
    for place in range(firsts.starts[item], firsts.starts[item + 1]):
        visit, last = signed(firsts.visits[place]), firsts.last_visits[firsts.customers[place]]
        rates.tried[cells.of_visit[visit]] += 1
        for cell in cells.of_visit[visit + 1 : signed(last) + 1]:
            rates.closed[cell] += 1
    rates.tried[UNCOUNTED] = 0
    for cell in range(len(cells.sizes)):
        rates.shares[cell] = rates.tried[cell] / max(1, cells.sizes[cell] - rates.closed[cell])


def measure(firsts: Firsts, groupings: Sequence[Cells], pairs: Codes) -> Records:
    """Their FIGURES. `expected` is the largest that any grouping's cells give."""
    order = pairs[:, 1].argsort(kind="stable")  # Pairs with one follower share most of the work.
    figures, expected = np.empty(len(pairs), FIGURES), np.zeros(len(pairs))
    for cells in groupings:
        purchases, summed_for = np.full((2, len(firsts.last_visits)), -1)
        room = np.empty(len(cells.of_visit)), np.empty(len(purchases), np.int64)
        scratch = _Scratch(purchases, summed_for, *room)
        _measure(firsts, cells, pairs, order, Rates.blank(cells), scratch, figures)
        figures["expected"] = expected = np.maximum(expected, figures["expected"])
    return figures


@kernel
def _measure(
    firsts: Firsts,
    cells: Cells,
    pairs: Codes,
    order: Ints,
    rates: Rates,
    scratch: _Scratch,
    figures: Records,
) -> None:
    item = -1
    for row in order:
        if item != pairs[row, 1]:
            item = signed(pairs[row, 1])
            count_visits(firsts, cells, item, rates)
            for place in range(firsts.starts[item], firsts.starts[item + 1]):
                scratch.purchases[firsts.customers[place]] = place
        support, exposed, utility, expected, leader = 0, 0, 0, 0.0, signed(pairs[row, 0])
        for place in range(firsts.starts[leader], firsts.starts[leader + 1]):
            customer, visit = signed(firsts.customers[place]), firsts.visits[place]
            purchase = scratch.purchases[customer]
            has_tried = purchase >= firsts.starts[item]
            last_open = firsts.visits[purchase] if has_tried else firsts.last_visits[customer]
            if last_open <= visit or cells.of_visit[last_open] == UNCOUNTED:
                continue
            if scratch.summed_for[customer] != item:
                scratch.summed_for[customer] = item
                first = first_visit(firsts, customer)
                sum_rates_after(cells, rates, first, signed(last_open), scratch.chances[first:])
            exposed, expected = exposed + 1, expected + scratch.chances[visit]
            if has_tried:
                scratch.values[support] = firsts.values[purchase]
                support, utility = support + 1, utility + firsts.values[purchase]
        own = figures[row]
        own.support, own.exposed, own.utility, own.expected = support, exposed, utility, expected
        own.capped = capped_total(scratch.values[:support])


@helper
def first_visit(firsts: Firsts, customer: int) -> int:
    return signed(firsts.last_visits[customer - 1]) + 1 if customer else 0


@helper
def sum_rates_after(cells: Cells, rates: Rates, first: int, last: int, sums: Floats) -> None:
    """For each visit from `first` on, sum the rates of the later ones up to `last`."""
    total = 0.0
    for visit in range(last, first - 1, -1):
        sums[unsigned(visit - first)] = total
        total += rates.shares[cells.of_visit[unsigned(visit)]]


def median_delays(visits: Visits, pairs: Codes) -> Floats:
    """From first buying the one item to first buying the other: in days, or else in visits."""
    offsets, leading, following = _buyers(visits.firsts, pairs)
    start, end = (visits.firsts.visits[each].astype(np.int64) for each in (leading, following))
    follows = (following >= 0) & (end > start)
    delays = (visits.times[end] - visits.times[start] if visits.has_dates else end - start)[follows]
    return run_medians(delays, offsets_of(run_sums(follows, offsets)))


def prospects(visits: Visits, pairs: Codes) -> tuple[Ints, Ints]:
    """Runs of the customers who have bought the one item and never the other, the latest first."""
    offsets, leading, following = _buyers(visits.firsts, pairs)
    counts, leading = run_sums(following < 0, offsets), leading[following < 0]
    times = visits.times[visits.latest_visits[leading]]
    order = np.lexsort((-times, np.arange(len(pairs)).repeat(counts)))
    customers = visits.firsts.customers[leading[order]]
    return offsets_of(counts), visits.histories.tags["id"].codes[customers]


def _buyers(firsts: Firsts, pairs: Codes) -> tuple[Ints, Ints, Ints]:
    """Runs of each leading item's firsts; and the same customers' of the follower, or -1."""
    offsets = offsets_of(np.diff(firsts.starts)[pairs[:, 0]])
    what, advice = "The first items of these follow-ups have over {} buyers", "Lower `top`."
    limits.check(int(offsets[-1]), limits.PROSPECTS, what, advice)
    leading = run_places(firsts.starts[pairs[:, 0]], offsets)
    _match(firsts, pairs, offsets, leading, following := np.empty_like(leading))
    return offsets, leading, following


@kernel
def _match(firsts: Firsts, pairs: Codes, offsets: Ints, leading: Ints, following: Ints) -> None:
    for row in range(len(pairs)):
        place, stop = firsts.starts[pairs[row, 1]], firsts.starts[signed(pairs[row, 1]) + 1]
        for buyer in range(offsets[row], offsets[row + 1]):
            customer = signed(firsts.customers[leading[buyer]])
            place = seek(firsts.customers, place, stop, customer)
            is_found = place < stop and firsts.customers[place] == customer
            following[buyer] = place if is_found else -1
