"""A pattern's money with its two largest customers capped, so that no one customer decides."""

from typing import NamedTuple

import numpy as np

from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.itemsets.index import ItemIndex, keep_containing, list_containing
from utilmine.runtime.jit import Codes, Ints, helper, kernel, signed


class Spending(NamedTuple):
    """Who spent what on the items of bundles. `numbers` has each item's number in the index."""

    by_item: ItemIndex
    numbers: Codes
    customers: Ints  # Of each basket, or -1.
    customer_count: int

    def capped(self, patterns: PatternArrays, counted: Ints, itemsets: Ints) -> Ints:
        """The capped money of each pattern's last `counted` items.

        Neighbours with one number in `itemsets` have the same items, and so the same baskets.
        """
        most = int(np.diff(self.by_item.starts).max(initial=0))
        baskets, sums = np.empty(most, np.uint32), np.empty(most, np.int64)
        places, capped = np.full(self.customer_count, -1), np.empty(patterns.size, np.int64)
        numbered = patterns._replace(tokens=self.numbers[patterns.tokens & ITEM_BITS])
        _cap(self, numbered, counted, itemsets, baskets, sums, places, capped)
        return capped


@helper
def capped_total(sums: Ints) -> int:
    """Customers' total, with the two largest lowered to the third, or to the smallest of fewer."""
    total = first = second = third = 0
    for place in range(len(sums)):
        value = sums[place]
        total += value
        if place < 3 or value > third:
            third = value
            if place < 2 or third > second:
                second, third = third, second
            if place < 1 or second > first:
                first, second = second, first
    if len(sums) < 3:
        return 2 * second if len(sums) == 2 else total
    return total - (first - third) - (second - third)


@kernel
def _cap(
    spending: Spending,
    patterns: PatternArrays,
    counted: Ints,
    itemsets: Ints,
    baskets: Codes,
    sums: Ints,
    places: Ints,
    capped: Ints,
) -> None:
    support = 0
    for row in range(len(capped)):
        items = patterns.tokens[patterns.offsets[row] : patterns.offsets[row + 1]]
        if row == 0 or itemsets[row] != itemsets[row - 1]:
            support = list_containing(spending.by_item, items, baskets, sums)
        if counted[row] < len(items):
            for place in range(support):
                sums[place] = 0
            for item in items[len(items) - counted[row] :]:
                keep_containing(
                    spending.by_item, signed(item), baskets[:support], sums, baskets, sums
                )
        buyers = _sum_by_customer(spending.customers, baskets[:support], sums, places)
        capped[row] = capped_total(sums[:buyers])


@helper
def _sum_by_customer(customers: Ints, baskets: Codes, sums: Ints, places: Ints) -> int:
    """Turn the baskets' sums into their customers', and count those. `places` stays all -1."""
    count = 0
    for place in range(len(baskets)):
        customer = customers[baskets[place]]
        if customer >= 0 and places[customer] >= 0:
            sums[places[customer]] += sums[place]
        else:
            if customer >= 0:
                places[customer] = count
            sums[count] = sums[place]
            count += 1
    for basket in baskets:
        if customers[basket] >= 0:
            places[customers[basket]] = -1
    return count
