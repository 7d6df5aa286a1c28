"""Brute force in plain Python. It imports nothing of utilmine, so it cannot share a fault."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations


def score_itemsets(baskets, longest=99):
    """Every itemset that occurs, with its utility and support. A basket maps item to value."""
    utilities, supports = Counter(), Counter()
    for basket in baskets:
        for size in range(1, min(len(basket), longest) + 1):
            for items in combinations(sorted(basket), size):
                utilities[items] += sum(basket[item] for item in items)
                supports[items] += 1
    return {items: (utilities[items], supports[items]) for items in supports}


def items_of(pattern):
    return {item for part in pattern for item in (part if isinstance(part, tuple) else [part])}


def lift(scored, pattern, baskets):
    expected = math.prod(Fraction(scored[(item,)][1], baskets) for item in pattern)
    return Fraction(scored[pattern][1], baskets) / expected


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
    include=(),
    exclude=(),
    closed=False,
    maximal=False,
    min_lift=0,
    min_all_confidence=0,
    baskets=None,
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
        and items_of(pattern) >= set(include)
        and not items_of(pattern) & set(exclude)
    ]
    if closed:
        items = {item for pattern in scored for item in pattern}
        larger = {p: [tuple(sorted({*p, item})) for item in items - {*p}] for p in patterns}
        patterns = [
            p for p in patterns if all(scored.get(q, (0, 0))[1] < scored[p][1] for q in larger[p])
        ]
    if min_lift:
        patterns = [p for p in patterns if lift(scored, p, baskets) >= Fraction(str(min_lift))]
    if min_all_confidence:
        least = Fraction(str(min_all_confidence))
        patterns = [p for p in patterns if all(scored[p][1] >= least * scored[(i,)][1] for i in p)]
    if maximal:
        widest = []
        for pattern in sorted(patterns, key=len, reverse=True):
            widest += [pattern] * (not any({*pattern} < {*other} for other in widest))
        patterns = widest
    patterns.sort(key=lambda pattern: (-score(pattern), length(pattern), pattern))
    if top is not None and len(patterns) > top:
        last = score(patterns[top - 1])
        patterns = [p for p in patterns if score(p) >= last] if ties else patterns[:top]
    return [(pattern, *scored[pattern]) for pattern in patterns]


def check_partial(listed, everything, top, length, exact_up_to):
    """A stopped top-k lists true rows in order, and every short one that ranks above its last."""
    assert listed == [row for row in everything if row in listed]
    above = everything[: everything.index(listed[-1])] if len(listed) >= top else everything
    assert {row for row in above if length(row) <= exact_up_to} <= set(listed)


def score_sequences(sequences, max_gap=None, max_span=None, no_repeats=False, longest=99):
    """Every sequence that occurs, with its utility and support.

    A history is a list of (time, basket). A limit is ("steps", n) or ("time", n).
    """

    def within(limit, history, earlier, later):
        if limit is None:
            return True
        distance = (
            later - earlier if limit[0] == "steps" else history[later][0] - history[earlier][0]
        )
        return distance <= limit[1]

    def occurrences(history, pattern, utility, places):
        for place in range(places[-1] + 1 if places else 0, len(history)):
            if places and not (
                within(max_gap, history, places[-1], place)
                and within(max_span, history, places[0], place)
            ):
                continue
            basket = history[place][1]
            for size in range(1, min(len(basket), longest - sequence_length(pattern)) + 1):
                for items in combinations(sorted(basket), size):
                    if not (
                        no_repeats and {item for step in pattern for item in step} & set(items)
                    ):
                        found = (*pattern, items), utility + sum(basket[item] for item in items)
                        yield found
                        yield from occurrences(history, *found, [*places, place])

    utilities, supports = Counter(), Counter()
    for history in sequences:
        best = {}
        for pattern, utility in occurrences(history, (), 0, []):
            best[pattern] = max(utility, best.get(pattern, utility))
        for pattern, utility in best.items():
            utilities[pattern] += utility
            supports[pattern] += 1
    return {pattern: (utilities[pattern], supports[pattern]) for pattern in supports}


def sequence_length(pattern):
    return sum(map(len, pattern))


def best_next_steps(scored, weight, min_utility=0, min_support=1, same_step=False):
    """Each parent's winning child, with its parent and its AUG."""
    winners = {}
    for child, (utility, support) in scored.items():
        *head, (*beside, item) = child
        parent = (*head, tuple(beside)) if beside else tuple(head)
        if not parent or support < min_support or (beside and not same_step):
            continue
        parent_utility, parent_support = scored[parent]
        if utility > max(parent_utility, 0) and utility >= Fraction(str(min_utility)):
            growth = 1 / (1 + math.exp(-utility / parent_utility)) if parent_utility > 0 else 1
            association = support / (parent_support + scored[((item,),)][1] - support)
            rank = (weight * growth + (1 - weight) * association, bool(beside), -item, child)
            winners[parent] = max(rank, winners.get(parent, rank))
    return {rank[-1]: (parent, rank[0]) for parent, rank in winners.items()}
