"""CUASPM: choosing each pattern's best next step, by associated utility growth (AUG).

The helpers take single numbers in the search, and arrays when a result is tabulated.
"""

from typing import Any

import numpy as np

from utilmine.runtime.jit import Codes, Records, helper, signed
from utilmine.sequences.layout import Goal, Node


@helper
def growth(utility: Any, parent_utility: Any) -> Any:
    """The logistic function of the ratio of utilities; 1 if the parent's is not positive."""
    return 1 / (1 + np.exp(-utility / np.maximum(parent_utility, 1e-9)))


@helper
def association(support: Any, parent_support: Any, item_support: Any) -> Any:
    return support / (parent_support + item_support - support)


@helper
def aug(growth: Any, association: Any, utility_weight: float) -> Any:
    return utility_weight * growth + (1 - utility_weight) * association


@helper
def best_next_step(children: Records, codes: Codes, parent: Node, goal: Goal) -> int:
    """The place of the winning child, or -1. Ties go to the same step, then the smaller item."""
    criteria, constraints = goal.criteria, goal.constraints
    winner, best = -1, (-1.0, 0, 0)
    for place in range(0, 2 * len(codes), 1 if constraints.same_step else 2):
        child, code = children[place], signed(codes[place >> 1])
        rises = child.utility > parent.utility and child.utility >= constraints.least_candidate
        if rises and child.support >= criteria.min_support:
            together = association(child.support, parent.support, constraints.item_supports[code])
            score = aug(growth(child.utility, parent.utility), together, constraints.utility_weight)
            if (score, place & 1, -code) > best:
                winner, best = place, (score, place & 1, -code)
    return winner
