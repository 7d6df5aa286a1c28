"""Brute force in plain Python. It imports nothing of utilmine, so it cannot share a fault."""

from collections import Counter
from fractions import Fraction
from itertools import combinations


def score_itemsets(baskets):
    """Every itemset that occurs, with its utility and support. A basket maps item to value."""
    utilities, supports = Counter(), Counter()
    for basket in baskets:
        for size in range(1, len(basket) + 1):
            for items in combinations(sorted(basket), size):
                utilities[items] += sum(basket[item] for item in items)
                supports[items] += 1
    return {items: (utilities[items], supports[items]) for items in supports}


def answer(
    scored,
    length=len,
    min_utility=0,
    top=None,
    ties=False,
    measure="total",
    min_length=1,
    max_length=float("inf"),
    min_support=1,
):
    """The rows (pattern, utility, support) that a query should return, in order."""

    def score(pattern):
        return Fraction(scored[pattern][0], length(pattern) if measure == "average" else 1)

    patterns = [
        pattern
        for pattern, (utility, support) in scored.items()
        if utility > 0
        and score(pattern) >= Fraction(str(min_utility))
        and min_length <= length(pattern) <= max_length
        and support >= min_support
    ]
    patterns.sort(key=lambda pattern: (-score(pattern), length(pattern), pattern))
    if top is not None and len(patterns) > top:
        last = score(patterns[top - 1])
        patterns = [p for p in patterns if score(p) >= last] if ties else patterns[:top]
    return [(pattern, *scored[pattern]) for pattern in patterns]
