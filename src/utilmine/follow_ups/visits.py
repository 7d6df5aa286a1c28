"""Customers' visits, and what was new to them in each. docs/follow-ups.md has the definitions."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from utilmine.bundles.chance import band_of_sizes
from utilmine.data.baskets import Baskets
from utilmine.data.calendar import DAY, Moments
from utilmine.data.database import Tags
from utilmine.data.entries import sorted_runs
from utilmine.data.runs import count_codes, offsets_of, places_by_code, run_places
from utilmine.data.sequences import Sequences
from utilmine.runtime.jit import Codes, Ints, Marks, kernel

UNCOUNTED = 0  # The cell of the visits that are open to no item.


class Firsts(NamedTuple):
    """Each customer's first purchase of each item. Visits are numbered by customer and by time.

    Item `i` has the purchases `starts[i]:starts[i + 1]`, by ascending customer.
    """

    starts: Ints
    customers: Codes
    visits: Codes
    values: Ints
    last_visits: Codes  # By customer.


class Cells(NamedTuple):
    of_visit: Codes
    sizes: Ints  # The number of visits in each.


class Visits:
    """Made from baskets that all have a customer and a moment."""

    def __init__(self, data: Baskets, threads: int) -> None:
        buyers, (moments, codes) = data.tags["customer"], data.tags["moment"][:2]
        self.has_dates = moments.scale is None
        times = (moments.local // DAY if self.has_dates else moments.ranks.astype(np.int64))[codes]
        order = np.lexsort((codes, times, buyers.codes))
        is_new_customer = np.diff(buyers.codes[order], prepend=-1) != 0
        starts = np.flatnonzero(is_new_customer | (np.diff(times[order], prepend=0) != 0))
        self.baskets = order[starts]  # The earliest of each visit, whose groups it takes.
        self.times = times[self.baskets]  # Days, or the order of times that are numbers.
        self._first_visits = np.flatnonzero(np.append(is_new_customer[starts], True))
        ordered = data.bare().take(order)
        offsets = np.append(ordered.offsets[starts], ordered.offsets[-1])
        offsets, items, values = sorted_runs(offsets, ordered.items, ordered.values, None, threads)
        steps = replace(data, offsets=offsets, items=items, values=values)
        ids = Tags(buyers.names, buyers.codes[order[is_new_customer]])
        dates = self.times * DAY if self.has_dates else None
        histories = Sequences.of_steps(steps, self._first_visits, dates)
        self.histories = replace(histories, tags={"id": ids}, item_labels=data.item_labels)
        self._find_firsts()

    def cells(self, groups: Ints, is_counted: Marks | None = None) -> Cells:
        """By each basket's group and the band of a visit's new items; for all visits, or some."""
        keys = _with_bands(groups[self.baskets] + 1, self._new_counts)
        return self._numbered(keys, is_counted)

    def by_experience(self, cells: Cells) -> Cells:
        """Those cells, split by the band of the items that the customer had bought before."""
        before = offsets_of(self._new_counts)
        known = before[:-1] - before[self._first_visits[:-1]].repeat(np.diff(self._first_visits))
        return self._numbered(_with_bands(cells.of_visit.astype(np.int64), known))

    def _numbered(self, keys: Ints, is_counted: Marks | None = None) -> Cells:
        keys = keys + 1 if is_counted is None else np.where(is_counted, keys + 1, UNCOUNTED)
        keys[self._first_visits[:-1]] = UNCOUNTED
        sizes = np.bincount(keys)
        return Cells(((sizes > 0).cumsum() - 1).astype(np.uint32)[keys], sizes[sizes > 0])

    def _find_firsts(self) -> None:
        data, items = self.histories, len(self.histories.catalog)
        entries, latest = np.empty((2, len(data.items)), np.uint32)
        offsets, places = np.zeros(len(data) + 1, np.int64), np.full(items, -1)
        _list_firsts(data.offsets, data.items, data.steps, places, offsets, entries, latest)
        entries = entries[: offsets[-1]]
        # By customer: the item and the visit of each first purchase, in time order.
        self.new_offsets, self.new_items = offsets, data.items[entries]
        self.new_visits = data.steps[entries] - np.uint32(1)
        self._new_counts = count_codes(self.new_visits, len(self.baskets))
        starts, order = places_by_code(self.new_items, items)
        customers = np.arange(len(data), dtype=np.uint32).repeat(np.diff(offsets))[order]
        last_visits = (self._first_visits[1:] - 1).astype(np.uint32)
        columns = customers, self.new_visits[order], data.values[entries[order]], last_visits
        self.firsts = Firsts(starts, *columns)
        self.latest_visits = latest[order]  # For each of the firsts: the last visit with its item.


def _with_bands(groups: Ints, sizes: Ints) -> Ints:
    """A number for each pair of a group and a band."""
    bands = band_of_sizes(int(sizes.max()))
    return groups * (bands[-1] + 1) + bands[sizes]


@kernel
def _list_firsts(
    offsets: Ints,
    items: Codes,
    steps: Codes,
    places: Ints,
    to_offsets: Ints,
    entries: Codes,
    latest: Codes,
) -> None:
    end = 0
    for customer in range(len(offsets) - 1):
        for entry in range(offsets[customer], offsets[customer + 1]):
            item = items[entry]
            if places[item] < to_offsets[customer]:
                places[item], entries[end] = end, entry
                end += 1
            latest[places[item]] = steps[entry] - 1
        to_offsets[customer + 1] = end


def steps_as_baskets(data: Sequences) -> Baskets:
    """Each step as a basket, with its customer's tags and its own time."""
    offsets = np.flatnonzero(np.diff(data.steps, prepend=0, append=0))
    first_steps = offsets.searchsorted(data.offsets)
    rows = np.arange(len(data)).repeat(np.diff(first_steps))
    tags = {role: each._replace(codes=each.codes[rows]) for role, each in data.tags.items()}
    tags["customer"] = tags.pop("id") if "id" in tags else Tags(data.row_ids(), rows)
    times = run_places(np.zeros(len(data), np.int64), first_steps)
    if data.times is not None:
        times = data.times[data.steps[offsets[:-1]] - 1]
    instants, codes = np.unique(times, return_inverse=True)
    ranks, scale = np.arange(len(instants), dtype=np.uint32), 0 if data.times is None else None
    moments = Moments(ranks, instants, instants, scale)
    tags |= {"moment": Tags(moments, codes), "time": moments.as_dates(codes, "")}
    common = data.items, data.values, data.scale, data.catalog, data.summary
    return Baskets(offsets, *common, tags=tags, item_labels=data.item_labels)
