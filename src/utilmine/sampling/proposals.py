"""Drawing itemsets in proportion to their positive utility, straight from the baskets.

Draw a basket and a size k with weight gain × C(length − 1, k − 1), then one item by its value,
then k − 1 others uniformly. Summed over baskets, an itemset's chance is its utility over a
constant. Baskets of one length share their binomials, so (length, k) is drawn first.
"""

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.factorials import log_choose, log_factorials
from utilmine.data.patterns import PatternArrays
from utilmine.data.runs import offsets_of, run_places, run_sums
from utilmine.data.sorting import KEYED, sort_keyed
from utilmine.runtime.jit import Codes, Floats, Ints, Records, kernel
from utilmine.search.admission import Criteria

_MIXER = 0x2545F4914F6CDD1D


class Proposals:
    """`sizes` and `log_weights` describe each pair of a basket length and a pattern size."""

    def __init__(self, data: Baskets, criteria: Criteria) -> None:
        self._data, lengths = data, np.diff(data.offsets)
        self._order = lengths.argsort(kind="stable")
        self._gain_before = offsets_of(data.gains[self._order])
        distinct, firsts = np.unique(lengths[self._order], return_index=True)
        group_starts = self._gain_before[np.append(firsts, len(data))]
        gains = np.diff(group_starts)
        counts = (np.minimum(distinct, criteria.max_length) - criteria.min_length + 1).clip(0) * (
            gains > 0
        )
        groups = np.arange(len(distinct)).repeat(counts)
        self._starts, self._gains = group_starts[groups], gains[groups]
        self.sizes = run_places(np.full(len(counts), criteria.min_length), offsets_of(counts))
        ways = log_choose(log_factorials(data.longest), distinct[groups] - 1, self.sizes - 1)
        self.log_weights = np.log(self._gains) + ways - criteria.average * np.log(self.sizes)

    def draw(self, count: int, rng: np.random.Generator) -> PatternArrays:
        """Itemsets whose utilities and supports are yet to be filled in."""
        cells = weighted_draws(np.exp(self.log_weights - self.log_weights.max()), count, rng)
        # One unit of gain picks both the basket and the item in it.
        units = self._starts[cells] + rng.integers(self._gains[cells])
        places = self._gain_before.searchsorted(units, side="right") - 1
        offsets, data = offsets_of(self.sizes[cells]), self._data
        drawn = PatternArrays.blank(count, offsets[-1])._replace(offsets=offsets)
        _pick_items(
            data.offsets,
            data.items,
            data.values,
            self._order[places],
            units - self._gain_before[places],
            rng.random(offsets[-1]),
            drawn,
            np.zeros(data.longest, KEYED),
        )
        return drawn


def in_content_order(data: Baskets) -> Baskets:
    """The baskets by a hash of what they hold, so that input order cannot affect a seed's draws."""
    mixed = (data.values * _MIXER + data.items + 1) * _MIXER
    return data.take(run_sums((mixed ^ (mixed >> 31)) * _MIXER, data.offsets).argsort())


def weighted_draws(weights: Floats | Ints, count: int, rng: np.random.Generator) -> Ints:
    totals = weights.cumsum(dtype=np.float64)
    return (totals / totals[-1]).searchsorted(rng.random(count), side="right")


@kernel
def _pick_items(
    offsets: Ints,
    items: Codes,
    values: Ints,
    baskets: Ints,
    units: Ints,
    chances: Floats,
    drawn: PatternArrays,
    deck: Records,
) -> None:
    for row in range(len(baskets)):
        start, length = offsets[baskets[row]], offsets[baskets[row] + 1] - offsets[baskets[row]]
        first, size = drawn.offsets[row], drawn.offsets[row + 1] - drawn.offsets[row]
        pivot, left = 0, units[row]
        for place in range(length):
            deck[place].key = items[start + place]
            left -= max(0, values[start + place])
            pivot += left >= 0
        for place in range(size):  # A partial shuffle, with the pivot first.
            other = place + int(chances[first + place] * (length - place)) if place else pivot
            deck[place].key, deck[other].key = deck[other].key, deck[place].key
        sort_keyed(deck, size)
        for place in range(size):
            drawn.tokens[first + place] = deck[place].key
