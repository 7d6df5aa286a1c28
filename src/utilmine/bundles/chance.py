"""How often chance would put some items in one basket, allowing for the sizes of baskets.

Baskets are grouped into bands by size. A set's profile counts its baskets by band, and those counts
are all that `expected_support` needs. docs/bundles.md gives the definition.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from utilmine.data.baskets import Baskets
from utilmine.data.factorials import log_factorials
from utilmine.data.money import Amounts
from utilmine.runtime.jit import Codes, Floats, Ints, Marks, helper, kernel

# Expected supports are raised by this factor before testing, to cover the model's misfit.
MARGIN = 1.1
# A profile's rows: the set's baskets by their band, and by the band of what else is in them.
WHOLE, REST = 0, 1
Profiles = NDArray[np.uint32]

_NEGLIGIBLE = 1e-17


def band_of_sizes(largest: int) -> Ints:
    """Sizes from 0 to 8 are each a band. After that, the cube of the size doubles with each."""
    cubes = np.append(np.arange(8) ** 3, 512 << np.arange(54))
    return cubes.searchsorted(np.arange(largest + 1) ** 3)


class Bands(NamedTuple):
    """Only bands that have baskets are numbered. Any other size counts in the next larger one."""

    sizes: Ints  # Of each basket.
    band_of_size: Ints
    shares: Floats  # 1 over the number of baskets in each band.

    @classmethod
    def of(cls, data: Baskets) -> "Bands":
        sizes, bands = np.diff(data.offsets), band_of_sizes(data.longest)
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


def beating_chance(supports: Ints, expected: Floats, log_level: float) -> Marks:
    """`beats_chance`, for many patterns."""
    passes, factorials = np.empty(len(supports), bool), log_factorials(int(supports.max(initial=0)))
    _mark_beating(supports.copy(), expected.copy(), log_level, factorials, passes)
    return passes


@kernel
def _mark_beating(
    supports: Ints, expected: Floats, log_level: float, factorials: Floats, passes: Marks
) -> None:
    for row in range(len(passes)):
        passes[row] = beats_chance(supports[row], expected[row], log_level, factorials)
