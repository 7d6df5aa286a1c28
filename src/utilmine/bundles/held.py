"""Whether a pattern held in later sales. docs/bundles.md gives the definition."""

import math

import numpy as np

from utilmine.bundles.chance import MARGIN
from utilmine.runtime.jit import Floats, Ints, kernel

VERDICTS = ("yes", "no", "too few", "not checked")
YES, NO, TOO_FEW, NOT_CHECKED = range(len(VERDICTS))
_LEVEL, _LEAST_SUPPORT = 0.05, 3
# A pattern that is not clearly above chance has failed only if it is clearly below this many times
# chance, or below its own earlier strength.
_LEAST_STRENGTH = 2.0


def verdicts(supports: Ints, expected: Floats, strengths: Floats | float) -> Ints:
    """From later figures, and earlier supports over their expected ones. NaN is not checked."""
    means = np.nan_to_num(expected)
    is_above = 1 - _at_most(supports - 1, MARGIN * means) <= _LEVEL
    is_below = _at_most(supports, means * np.maximum(strengths, _LEAST_STRENGTH)) <= _LEVEL
    cases = [np.isnan(expected), is_above & (supports >= _LEAST_SUPPORT), is_below]
    return np.select(cases, [NOT_CHECKED, YES, NO], TOO_FEW)


def _at_most(counts: Ints, means: Floats) -> Floats:
    """The chance that a Poisson count with each mean is no more than each count."""
    chances = np.empty(len(counts))
    _sum_poisson_terms(counts.copy(), means, chances)
    return chances


@kernel
def _sum_poisson_terms(counts: Ints, means: Floats, chances: Floats) -> None:
    for row, mean in enumerate(means):
        reach, total = 10 * math.sqrt(mean) + 10, 0.0  # Terms further from the mean are negligible.
        for count in range(max(0, int(mean - reach)), min(counts[row], int(mean + reach)) + 1):
            total += math.exp(count * math.log(max(mean, 1e-300)) - mean - math.lgamma(count + 1))
        chances[row] = total
