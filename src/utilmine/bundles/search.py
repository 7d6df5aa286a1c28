"""Finding every bundle, one length at a time.

Each subset of a bundle is a bundle, so as in Apriori a candidate is two bundles that differ in
their last item. Items are ranked rarest first, which keeps the lists of baskets short. Chance
within months or other groups can only raise what is expected, so it is worked out last, for the
sets that beat chance over all the baskets.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from utilmine.bundles.capping import Spending
from utilmine.bundles.chance import (
    WHOLE,
    Bands,
    Profiles,
    beating_chance,
    beats_chance,
    expected_support,
    fill_profile,
    log_level,
)
from utilmine.bundles.within import ChanceWithin
from utilmine.data.baskets import Baskets
from utilmine.data.entries import DROPPED
from utilmine.data.factorials import log_factorials
from utilmine.data.patterns import PatternArrays
from utilmine.data.runs import offsets_of, stretches
from utilmine.data.sorting import KEYED, seek, sort_keyed
from utilmine.errors import InputError, LimitError
from utilmine.itemsets.index import ItemIndex, build_index, keep_containing, list_containing
from utilmine.options.rules import BundleOptions
from utilmine.runtime.jit import Codes, Floats, Ints, Records, helper, kernel, record, signed
from utilmine.runtime.threads import in_order
from utilmine.search.driver import Driver

_BUNDLE = record(parent="i8", item="u4", support="i8", customers="i8", expected="f8")
_WORK_PER_TASK = 4_000_000  # Entries read: some milliseconds.
_BUNDLES_AT_ONCE = 1 << 12


class Bundles(NamedTuple):
    """`parts` has each token's part of its bundle's utility.

    If the search was stopped, no bundle of up to `exact_up_to` items is missing.
    """

    itemsets: PatternArrays
    parts: Ints
    expected: Floats
    customers: Ints
    exact_up_to: int | None

    def take(self, rows: Ints) -> "Bundles":
        itemsets, parts = self.itemsets.take_with(rows, self.parts)
        return Bundles(itemsets, parts, self.expected[rows], self.customers[rows], self.exact_up_to)


class _Shop(NamedTuple):
    """The baskets, with only the items that could be in a bundle, by rank."""

    offsets: Ints
    items: Codes
    by_item: ItemIndex
    customers: Ints  # Of each basket, or -1.
    bands: Bands
    factorials: Floats


class _Tree(NamedTuple):
    """A prefix tree of bundles: single items first, then bundles by length.

    A node is its parent with one more, later item. Its children are nodes
    `children[node]:children[node + 1]`.
    """

    parents: Ints
    items: Codes
    children: Ints
    supports: Ints
    profiles: Profiles


class _Test(NamedTuple):
    length: int
    log_level: float
    min_customers: int
    min_support: int


class _Scratch(NamedTuple):
    counts: Codes  # By item.
    candidates: Records  # The key is the item, and the tie a bound on the support with it.
    path: Codes  # The candidate's items.
    subsets: Ints  # The node of each subset of the path, by its mask.
    baskets: Codes  # Two rows: the parent's, and the candidate's.
    sums: Ints  # Two rows: zeros, and an item's values in some baskets.
    last_seen: Ints  # By customer: the number of the last candidate that they bought.


class _Found(NamedTuple):
    bundles: Records
    parts: Ints
    profiles: Profiles  # Empty at the last length.


class BundleSearch:
    """Each of the `groupings` has a group for every basket, such as its month."""

    def __init__(
        self,
        data: Baskets,
        groupings: Sequence[Ints],
        options: BundleOptions,
        min_support: int,
        driver: Driver,
    ) -> None:
        self._options, self._driver, self._min_support = options, driver, min_support
        supports, customers = data.item_totals[1], data.tags.get("customer")
        if customers and customers.conflict:
            raise InputError(customers.conflict)
        self._item_count = int(np.count_nonzero(supports))
        codes = np.flatnonzero(supports >= max(options.min_customers, min_support))
        self._codes = codes = codes[supports[codes].argsort(kind="stable")].astype(np.uint32)
        ranks, own = np.full(len(supports), DROPPED, np.uint32), np.arange(len(codes), dtype="u4")
        ranks[codes] = own
        ranked, bands = data.renumbered(ranks, driver.threads), Bands.of(data)
        index = build_index(ranked.offsets, ranked.items, ranked.values, own, len(codes))
        buyers = customers.codes.astype(np.int64) if customers else np.full(len(data), -1)
        factorials = log_factorials(int(supports.max()))
        self._shop = _Shop(ranked.offsets, ranked.items, index, buyers, bands, factorials)
        self._customer_count = len(customers.names) if customers else 0
        self.spending = Spending(index, ranks, buyers, self._customer_count)
        self._within = ChanceWithin(index, bands, groupings) if groupings else None
        roots, childless = np.full(len(codes), -1), np.zeros(len(codes) + 1, np.int64)
        self._tree = _Tree(roots, own, childless, supports[codes], bands.blank_profiles(len(codes)))
        _profile_items(index, bands, self._tree.profiles)
        self._count = 0

    def run(self, max_length: int) -> Bundles:
        parents, paths = slice(0, len(self._codes)), self._tree.items.reshape(-1, 1)
        results, exact_up_to = [], None
        for length in range(2, max_length + 1):
            found, is_whole = self._extend_all(parents, length, is_last=length == max_length)
            bundles = found.bundles
            paths = np.column_stack([paths[bundles["parent"] - parents.start], bundles["item"]])
            if self._within and len(bundles):
                rows, is_judged = self._beating_within(self._within, bundles, paths)
                self._count -= len(bundles) - len(rows)
                profiles = found.profiles[rows] if len(found.profiles) else found.profiles
                found = _Found(bundles := bundles[rows], found.parts[rows], profiles)
                paths, is_whole = paths[rows], is_whole and is_judged
            results.append(_in_item_order(self._codes[paths], found))
            if not is_whole:
                exact_up_to = length - 1
            if not is_whole or not len(bundles) or length == max_length:
                break
            self._tree = _grown(self._tree, found)
            parents = slice(parents.stop, parents.stop + len(bundles))
        itemsets, *columns = zip(*results, strict=True)
        return Bundles._make(
            [PatternArrays.joined(itemsets), *map(np.concatenate, columns), exact_up_to]
        )

    def _beating_within(
        self, within: ChanceWithin, bundles: Records, paths: Codes
    ) -> tuple[Ints, bool]:
        """Raise their `expected`. Return the rows that still pass, and whether all were judged."""
        done = 0
        for batch in within.in_batches(paths, self._driver.threads):
            expected = bundles["expected"][done : (done := done + len(batch))]
            np.maximum(expected, batch, out=expected)
            if self._driver.is_out_of_time():
                break
        level = log_level(self._options.alpha, self._item_count, paths.shape[1])
        passes = beating_chance(bundles["support"][:done], bundles["expected"][:done], level)
        return np.flatnonzero(passes), done == len(bundles)

    def _extend_all(self, parents: slice, length: int, is_last: bool) -> tuple[_Found, bool]:
        """The bundles of that length, and whether there was time to find them all."""
        options, driver = self._options, self._driver
        level = log_level(options.alpha, self._item_count, length)
        test = _Test(length, level, options.min_customers, self._min_support)
        work = offsets_of(self._work(parents, length))
        cuts = stretches(work, _WORK_PER_TASK)
        tasks = (range(parents.start + cut.start, parents.start + cut.stop) for cut in cuts)
        batches = in_order(lambda task: [*self._extend(task, test, is_last)], tasks, driver.threads)
        parts, is_whole = [self._room(0, length, is_last)], True
        with driver.watch() as progress:
            for cut, batch in zip(cuts, batches, strict=True):
                parts += batch
                self._count += sum(len(each.bundles) for each in batch)
                if self._count > driver.max_patterns:
                    raise LimitError(
                        f"More than {driver.max_patterns:,} bundles beat chance. Try "
                        f"`max_length={max(2, length - 1)}`, or a higher `min_support`."
                    )
                if progress:
                    progress(work[cut.stop] / work[-1], self._count)
                if driver.is_out_of_time() and cut != cuts[-1]:
                    is_whole = False
                    break
        return _Found._make(map(np.concatenate, zip(*parts, strict=True))), is_whole

    def _work(self, parents: slice, length: int) -> Ints:
        """Roughly how many entries extending each parent will read."""
        tree, band_of_size = self._tree, self._shop.bands.band_of_size
        if length == 2:  # An item's own baskets count, as they may be far larger than the average.
            largest_sizes = np.bincount(band_of_size).cumsum() - 1
            return 2 * tree.profiles[parents, WHOLE] @ largest_sizes
        later_siblings = tree.children[tree.parents[parents] + 1] - np.arange(
            parents.start, parents.stop
        )
        return later_siblings * (tree.supports[parents] + (20 << length))

    def _extend(self, parents: range, test: _Test, is_last: bool) -> Iterator[_Found]:
        items, widest = len(self._codes), len(self._shop.factorials)
        scratch = _Scratch(
            np.zeros(items, np.uint32),
            np.empty(items + 1, KEYED),
            np.empty(test.length, np.uint32),
            np.empty(1 << test.length, np.int64),
            np.empty((2, widest), np.uint32),
            np.zeros((2, widest), np.int64),
            np.zeros(self._customer_count, np.int64),
        )
        first = parents.start
        while first < parents.stop:
            room = self._room(_BUNDLES_AT_ONCE + items, test.length, is_last)
            first, count = _extend_parents(
                self._shop, self._tree, test, first, parents.stop, scratch, room
            )
            yield _Found._make(array[:count].copy() for array in room)

    def _room(self, count: int, length: int, is_last: bool) -> _Found:
        profiles = self._shop.bands.blank_profiles(0 if is_last else count)
        return _Found(np.empty(count, _BUNDLE), np.empty((count, length), np.int64), profiles)


def _grown(tree: _Tree, found: _Found) -> _Tree:
    parents = np.append(tree.parents, found.bundles["parent"])
    return _Tree(
        parents,
        np.append(tree.items, found.bundles["item"]),
        parents.searchsorted(np.arange(len(parents) + 1)),
        np.append(tree.supports, found.bundles["support"]),
        np.concatenate([tree.profiles, found.profiles]),
    )


def _in_item_order(paths: Codes, found: _Found) -> tuple[PatternArrays, Ints, Floats, Ints]:
    order, bundles = paths.argsort(axis=1), found.bundles
    itemsets = PatternArrays.of_rows(np.take_along_axis(paths, order, axis=1))
    itemsets.utilities[:], itemsets.supports[:] = found.parts.sum(axis=1), bundles["support"]
    parts = np.take_along_axis(found.parts, order, axis=1).ravel()
    return itemsets, parts, bundles["expected"], bundles["customers"]


@kernel
def _profile_items(index: ItemIndex, bands: Bands, profiles: Profiles) -> None:
    for item in range(len(profiles)):
        fill_profile(
            profiles[item], bands, index.baskets[index.starts[item] : index.starts[item + 1]], 1
        )


@kernel
def _extend_parents(
    shop: _Shop, tree: _Tree, test: _Test, parent: int, stop: int, scratch: _Scratch, found: _Found
) -> tuple[int, int]:
    """Extend parents while `found` has room. Return the next parent, and the bundles found."""
    count, last = 0, test.length - 1
    while parent < stop and count + len(scratch.counts) <= len(found.bundles):
        node = parent
        for place in range(last - 1, -1, -1):
            scratch.path[place], node = tree.items[node], tree.parents[node]
        for place in range(last):
            _find_subsets(tree, scratch, place, test.length)
        if test.length == 2:
            candidates = _list_partners(shop, tree, test, parent, scratch)
        else:
            candidates = _list_siblings(tree, parent, scratch)
        listed = 0  # The parent's baskets, which are listed only once a candidate needs them.
        for candidate in scratch.candidates[:candidates]:
            scratch.path[last] = candidate.key
            most = min(candidate.tie, _find_subsets(tree, scratch, last, test.length))
            if most < test.min_support:
                continue
            expected = expected_support(scratch.subsets, tree.profiles, tree.supports, shop.bands)
            if not beats_chance(most, expected, test.log_level, shop.factorials):
                continue
            listed = listed or list_containing(
                shop.by_item, scratch.path[:last], scratch.baskets[0], scratch.sums[1]
            )
            support = _keep_containing(shop.by_item, candidate.key, scratch, 0, listed, 1)
            if support >= test.min_support and beats_chance(
                support, expected, test.log_level, shop.factorials
            ):
                bundle = found.bundles[count]
                bundle.parent, bundle.item = parent, candidate.key
                bundle.support, bundle.expected = support, expected
                bundle.customers = _count_customers(
                    shop, scratch, support, parent << 25 | candidate.key
                )
                if bundle.customers >= test.min_customers:
                    _describe(shop, scratch, support, found, count)
                    count += 1
        parent += 1
    return parent, count


@helper
def _find_subsets(tree: _Tree, scratch: _Scratch, place: int, length: int) -> int:
    """Look up the proper subsets that end in that item of the path, and return their least support.

    That is 0 if one of them is no bundle.
    """
    item, bit, subsets = scratch.path[place], 1 << place, scratch.subsets
    subsets[bit], least = item, tree.supports[item]
    for mask in range(1, min(bit, (1 << length) - 1 - bit)):
        start, stop = tree.children[subsets[mask]], tree.children[subsets[mask] + 1]
        node = seek(tree.items, start, stop, signed(item))
        if node == stop or tree.items[node] != item:
            return 0
        subsets[bit + mask], least = node, min(least, tree.supports[node])
    return least


@helper
def _list_partners(shop: _Shop, tree: _Tree, test: _Test, item: int, scratch: _Scratch) -> int:
    """Count the later items in an item's baskets, and list those that beat plain independence."""
    counts, candidates, met, kept = scratch.counts, scratch.candidates, 0, 0
    for basket in shop.by_item.baskets[shop.by_item.starts[item] : shop.by_item.starts[item + 1]]:
        entry = shop.offsets[basket + 1] - 1
        while shop.items[entry] != item:
            other = shop.items[entry]
            candidates[met].key = other
            met += counts[other] == 0
            counts[other] += 1
            entry -= 1
    share = tree.supports[item] / len(shop.customers)
    least = max(test.min_customers, test.min_support)
    for place in range(met):
        partner = candidates[place].key
        support, counts[partner] = signed(counts[partner]), 0
        if support >= least and beats_chance(
            support, share * tree.supports[partner], test.log_level, shop.factorials
        ):
            candidates[kept].key, candidates[kept].tie = partner, support
            kept += 1
    sort_keyed(candidates, kept)
    return kept


@helper
def _list_siblings(tree: _Tree, node: int, scratch: _Scratch) -> int:
    count = tree.children[tree.parents[node] + 1] - node - 1
    for place in range(count):
        candidate = scratch.candidates[place]
        candidate.key, candidate.tie = tree.items[node + 1 + place], tree.supports[node]
    return count


@helper
def _keep_containing(
    index: ItemIndex, item: int, scratch: _Scratch, row: int, count: int, to_row: int
) -> int:
    """Copy a row's baskets that hold the item. Its values go to `scratch.sums`."""
    baskets, zeros, values = scratch.baskets[row][:count], scratch.sums[0], scratch.sums[1]
    return keep_containing(index, item, baskets, zeros, scratch.baskets[to_row], values)


@helper
def _count_customers(shop: _Shop, scratch: _Scratch, support: int, candidate: int) -> int:
    count = 0
    for basket in scratch.baskets[1][:support]:
        customer = shop.customers[basket]
        if customer < 0:
            count += 1
        elif scratch.last_seen[customer] != candidate:
            scratch.last_seen[customer] = candidate
            count += 1
    return count


@helper
def _describe(shop: _Shop, scratch: _Scratch, support: int, found: _Found, row: int) -> None:
    """Fill in a new bundle's parts and profile."""
    for place, item in enumerate(scratch.path):
        _keep_containing(shop.by_item, signed(item), scratch, 1, support, 1)
        part = 0
        for value in scratch.sums[1][:support]:
            part += value
        found.parts[row, place] = part
    if len(found.profiles):
        fill_profile(
            found.profiles[row], shop.bands, scratch.baskets[1][:support], len(scratch.path)
        )
