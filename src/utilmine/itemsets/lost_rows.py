"""The lost-rows bound, which spares a node's last items their branches.

EFIM's bounds let a pattern take every item and keep every row, but taking an item loses the rows
that lack it. Here each item claims a fraction of its own values. The rest stays with the rows, and
each row charges its worth to the items that it lacks, in proportion to their weights. Then

    bound = the rows' worth + the sum over items of max(0, claim - charges)

Any fractions and weights are sound, so floats may choose them. The bound itself is summed in
integers. docs/itemset-search.md has the proof.
"""

import math

from utilmine.data.money import MAX_TOTAL
from utilmine.itemsets.layout import Nodes, Scratch
from utilmine.runtime.jit import Codes, Records, helper
from utilmine.search.admission import Criteria

_FEWEST_ENTRIES = 400  # Searching a smaller node is quicker than computing this bound.
_LEAST_ROOM = 4  # With room for fewer items, the length cap is the tighter bound.
_MAX_PASSES = 12
_MAX_WEIGHT = 1 << 16
# The bound is never below half of the prefixes and values, and often gets about this close.
_ATTAINABLE = 0.51
_FALL_PER_VALUE = 0.4  # Roughly what leaving an item out takes off the bound, by its value.


@helper
def suits_lost_rows(entries: int, length: int, criteria: Criteria) -> bool:
    has_room = length + _LEAST_ROOM <= criteria.max_length
    return entries >= _FEWEST_ENTRIES and has_room and not criteria.average


@helper
def count_branches(
    nodes: Nodes, rows: Records, scratch: Scratch, live: int, branches: int, needed: int
) -> int:
    """How many items need a branch: all that follow cannot, between them, reach `needed`.

    `scratch.seen` lists the `live` items in order, and those after `branches` are free.
    """
    items, tallies, claims = scratch.seen[:live], scratch.tallies, scratch.claims
    total = certain = optional = 0  # Sums of values: all, of items in every row, and of the rest.
    for row in rows:
        certain += max(0, row.prefix)
        total += max(0, row.prefix) + row.gain
    for item in items:
        if tallies[item].free:
            certain += max(0, tallies[item].value)
        else:
            optional += max(0, tallies[item].value)
    if certain >= needed:
        return branches
    _first_guess(items, scratch, len(rows), min(1.0, 0.5 + 0.5 * certain / (optional + 1)))
    first, bound, last_bound = 0, needed, math.inf
    surplus = (certain + optional) - needed / _ATTAINABLE  # The value to leave out.
    for _ in range(_MAX_PASSES):
        while surplus > 0 and first < branches:
            value = max(0, tallies[items[first]].value)
            claims[items[first]].weight = claims[items[first]].unclaimed = 0
            first, surplus, optional = first + 1, surplus - value, optional - value
            last_bound = math.inf
        if first == branches:
            break
        # If even the first item's rows seem too poor, subtree bounds will spare the branches.
        if first and tallies[items[first]].bound / total * (certain + optional) < 0.9 * needed:
            break
        bound = _bound(nodes, rows, items[first:], scratch, MAX_TOTAL // total)
        if bound < needed:
            break
        # Later passes may gain about twice what the last did. The rest must come from fewer items.
        surplus = (bound - 2 * (last_bound - bound) - needed) / _FALL_PER_VALUE
        last_bound = float(bound)
    for item in items:
        claims[item].weight = claims[item].unclaimed = 0
    return first if bound < needed else branches


@helper
def _first_guess(items: Codes, scratch: Scratch, rows: int, fraction: float) -> None:
    """An item that few rows lack must draw more from each of them."""
    for item in items:
        tally, claim = scratch.tallies[item], scratch.claims[item]
        claim.fraction = 0.0 if tally.free else fraction
        claim.pull = 0.0 if tally.free else max(1, tally.value) / (1.02 - tally.rows / rows)


@helper
def _bound(nodes: Nodes, rows: Records, items: Codes, scratch: Scratch, one: int) -> int:
    """One pass over the rows, in units of `1 / one`. It leaves a better guess for the next."""
    claims, strongest, all_weights = scratch.claims, 0.0, 0
    for item in items:
        strongest = max(strongest, claims[item].pull)
    for item in items:
        claim = claims[item]
        claim.weight = math.ceil(claim.pull / strongest * _MAX_WEIGHT)
        claim.unclaimed = min(one, int((1 - claim.fraction) * one))
        claim.gain, claim.exempt = scratch.tallies[item].value, 0
        all_weights += claim.weight
    # What concerns the items that a row lacks is the total less the part of those that it has.
    bound = all_rates = 0
    for row in rows:
        worth, lacking = max(0, row.prefix) * one, all_weights
        for entry in range(row.start, row.stop):
            claim, value = claims[nodes.items[entry]], nodes.values[entry]
            lacking -= claim.weight
            if value < 0:
                claim.gain -= value
            else:
                worth += value * claim.unclaimed
        rate = worth // lacking if lacking else 0  # The row's charge for each unit of weight.
        bound, all_rates = bound + worth, all_rates + rate
        for entry in range(row.start, row.stop):
            claims[nodes.items[entry]].exempt += rate
    for item in items:
        claim = claims[item]
        charges = claim.weight * (all_rates - claim.exempt)
        bound += max(0, (one - claim.unclaimed) * claim.gain - charges)
        if claim.weight:
            # The bound is least where each item's claim and charges meet.
            charged_fraction = (charges + 1) / (claim.gain * one + 1)
            claim.pull *= math.sqrt(claim.fraction / charged_fraction)
            claim.fraction += 0.75 * (min(1.0, charged_fraction) - claim.fraction)
    return bound // one
