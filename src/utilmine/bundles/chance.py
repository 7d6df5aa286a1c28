"""How often chance would put some items in one basket, allowing for the sizes of baskets.

Baskets are grouped into bands by size. A set's profile counts its baskets by band, and those counts
are all that `expected_support` needs. docs/bundles.md gives the definition.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from utilmine.bundles.scores import DistinctItemsets
from utilmine.data.baskets import Baskets
from utilmine.data.money import Amounts
from utilmine.data.patterns import Occurrences, PatternArrays
from utilmine.itemsets.evaluate import Evaluator
from utilmine.runtime.jit import Codes, Floats, Ints, helper, kernel

# Expected supports are raised by this factor before testing, to cover the model's misfit.
MARGIN = 1.1
# A profile's rows: the set's baskets by their band, and by the band of what else is in them.
WHOLE, REST = 0, 1
Profiles = NDArray[np.uint32]

_NEGLIGIBLE = 1e-17
_SUBSETS_AT_ONCE = 1 << 18


class Bands(NamedTuple):
    """Only bands that have baskets are numbered. Any other size counts in the next larger one."""

    sizes: Ints  # Of each basket.
    band_of_size: Ints
    shares: Floats  # 1 over the number of baskets in each band.

    @classmethod
    def of(cls, data: Baskets) -> "Bands":
        sizes, largest = np.diff(data.offsets), data.longest
        # Sizes up to 8 are each a band. After that, the cube of the size doubles with each band.
        cubes = np.append(np.arange(1, 8) ** 3, 512 << np.arange(54))
        bands = cubes.searchsorted(np.arange(largest + 1) ** 3)
        used, counts = np.unique(bands[sizes], return_counts=True)
        return cls(sizes, used.searchsorted(bands), 1 / counts)

    def blank_profiles(self, count: int) -> Profiles:
        return np.zeros((count, 2, len(self.shares)), np.uint32)


@helper
def fill_profile(profile: Profiles, bands: Bands, baskets: Codes, length: int) -> None:
    for basket in baskets:
        size = bands.sizes[basket]
        profile[WHOLE, bands.band_of_size[size]] += 1
        if size > length:
            profile[REST, bands.band_of_size[size - length]] += 1


@helper
def expected_support(subsets: Ints, profiles: Profiles, supports: Ints, bands: Bands) -> float:
    """The most that any split of a set in two predicts.

    `subsets[mask]` is the row, among the profiles and supports, of the items that the mask picks.
    """
    whole, most = len(subsets) - 1, 0.0
    for mask in range(1, whole):
        one, other, by_size = subsets[mask], subsets[whole - mask], 0.0
        for band in range(len(bands.shares)):
            by_size += profiles[one, REST, band] * (
                profiles[other, WHOLE, band] * bands.shares[band]
            )
        most = max(most, by_size, supports[one] * (supports[other] / len(bands.sizes)))
    return most


def beyond_chance(earned: Amounts, supports: Ints, expected: Floats) -> Floats:
    """The part of some earnings that came from the baskets beyond those expected."""
    return earned.quotients(1) * (1 - expected / supports)


def log_level(alpha: float, items: int, length: int) -> float:
    """The level of one test: alpha, shared among all the splits of all the sets of that length."""
    return math.log(alpha) - math.log(2 ** (length - 1) * max(1, math.comb(items, length)))


@helper
def beats_chance(support: int, expected: float, log_level: float, factorials: Floats) -> bool:
    """Whether a Poisson count with the raised mean reaches the support rarely enough."""
    mean = MARGIN * expected
    if support <= mean:
        return False
    log_first = support * math.log(mean) - mean - factorials[support]
    total = term = 1.0  # The tail's terms, as multiples of its first.
    while log_first <= log_level and term > _NEGLIGIBLE * total:
        support += 1
        term *= mean / support
        total += term
        if log_first + 50 < log_level:  # No tail is e^50 times its first term.
            return True
    return log_first <= log_level and log_first + math.log(total) <= log_level


def expected_supports(data: Baskets, itemsets: PatternArrays, threads: int) -> Floats:
    """For itemsets of a few items each, which need not occur in this data."""
    bands, expected, lengths = Bands.of(data), np.zeros(itemsets.size), itemsets.lengths
    for length in np.unique(lengths).tolist():
        rows, step = np.flatnonzero(lengths == length), _SUBSETS_AT_ONCE >> length
        for batch in np.split(rows, range(step, len(rows), step)):
            items = itemsets.take(batch).tokens.reshape(-1, length)
            distinct, subsets = DistinctItemsets(), np.zeros((len(batch), 1 << length), np.int64)
            for mask in range(1, (1 << length) - 1):
                picked = items[:, mask >> np.arange(length) & 1 == 1]
                subsets[:, mask] = distinct.number(PatternArrays.of_rows(picked))
            found = _occurrences(data, distinct.itemsets(), threads)
            profiles, sums = bands.blank_profiles(len(distinct)), np.empty(len(batch))
            supports = np.diff(found.offsets)
            _expect(found, distinct.itemsets().lengths, supports, bands, subsets, profiles, sums)
            expected[batch] = sums
    return expected


def _occurrences(data: Baskets, itemsets: PatternArrays, threads: int) -> Occurrences:
    evaluator = Evaluator(data, itemsets, threads)
    return evaluator.occurrences(data, evaluator.score(data)[1])


@kernel
def _expect(
    found: Occurrences,
    lengths: Ints,
    supports: Ints,
    bands: Bands,
    subsets: Ints,
    profiles: Profiles,
    expected: Floats,
) -> None:
    for row in range(len(lengths)):
        baskets = found.rows[found.offsets[row] : found.offsets[row + 1]]
        fill_profile(profiles[row], bands, baskets, lengths[row])
    for row in range(len(expected)):
        expected[row] = expected_support(subsets[row], profiles, supports, bands)
