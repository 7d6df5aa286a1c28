"""Brute force for cross-level itemsets, and for long rows. It imports nothing of utilmine."""

from collections import Counter
from itertools import combinations


def ancestors(parent_of, node):
    return [parent_of[node], *ancestors(parent_of, parent_of[node])] if node in parent_of else []


def score_cross_level(baskets, parent_of):
    """Every set of unrelated nodes that occurs, with its utility and support."""
    utilities, supports = Counter(), Counter()
    for basket in baskets:
        values = Counter()
        for item, value in basket.items():
            values.update(dict.fromkeys([item, *ancestors(parent_of, item)], value))
        patterns = [()]
        for node in sorted(values):
            kin = {*ancestors(parent_of, node)}
            kin |= {other for other in values if node in ancestors(parent_of, other)}
            patterns += [(*pattern, node) for pattern in patterns if kin.isdisjoint(pattern)]
        for pattern in patterns[1:]:
            utilities[pattern] += sum(map(values.get, pattern))
            supports[pattern] += 1
    return {pattern: (utilities[pattern], supports[pattern]) for pattern in supports}


def score_by_intersection(baskets):
    """Every itemset that occurs. Far quicker than taking each long basket apart."""
    scored = {}

    def extend(pattern, rows, items):
        for place, item in enumerate(items):
            if kept := [(row, value + row[item]) for row, value in rows if item in row]:
                scored[*pattern, item] = sum(value for _, value in kept), len(kept)
                extend((*pattern, item), kept, items[place + 1 :])

    extend((), [(row, 0) for row in baskets], sorted({item for row in baskets for item in row}))
    return scored


def related_pairs(parent_of, nodes):
    return [
        (one, other)
        for one, other in combinations(nodes, 2)
        if one in ancestors(parent_of, other) or other in ancestors(parent_of, one)
    ]
