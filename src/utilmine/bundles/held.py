"""Whether a pattern held in later sales. docs/bundles.md gives the definition."""

import numpy as np

from utilmine.bundles.chance import MARGIN
from utilmine.runtime.jit import Floats, Ints

VERDICTS = ("yes", "no", "too few", "not checked")
YES, NO, TOO_FEW, NOT_CHECKED = range(len(VERDICTS))
_ENOUGH = 5


def verdicts(supports: Ints, expected: Floats, strengths: Floats | float) -> Ints:
    """From later figures, and earlier supports over their expected ones. NaN is not checked.

    A pattern holds on enough baskets, and fails only where its earlier strength promised enough.
    """
    is_above = supports > MARGIN * expected
    is_told = np.where(is_above, supports, strengths * expected) >= _ENOUGH
    return np.select([np.isnan(expected), ~is_told, is_above], [NOT_CHECKED, TOO_FEW, YES], NO)
