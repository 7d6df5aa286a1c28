"""Sequential rules by trying every cut of every sequence. It imports nothing of utilmine."""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations
from statistics import median


def only_first_purchases(history):
    seen, firsts = set(), []
    for time, basket in history:
        firsts.append((time, {item: value for item, value in basket.items() if item not in seen}))
        seen |= basket.keys()
    return firsts


def score_rules(histories, max_antecedent=99, max_consequent=1):
    """For each rule that occurs: utility, support, confidence, lift and median delay.

    A history is a list of (time, basket), and a rule is (antecedent, consequent).
    """
    values, delays = defaultdict(list), defaultdict(list)
    for history in histories:
        best = {}
        for cut in range(1, len(history)):
            before, after = _largest(history[:cut]), _largest(history[cut:])
            for antecedent in _subsets(before, max_antecedent):
                for consequent in _subsets(after.keys() - {*antecedent}, max_consequent):
                    rule = antecedent, consequent
                    value = sum(map(before.get, antecedent)) + sum(map(after.get, consequent))
                    if rule not in best:
                        ends = range(cut + 1, len(history) + 1)
                        end = next(e for e in ends if {*consequent} <= {*_largest(history[cut:e])})
                        delays[rule].append(history[end - 1][0] - history[cut - 1][0])
                    best[rule] = max(value, best.get(rule, value))
        for rule, value in best.items():
            values[rule].append(value)
    held = [set(_largest(history)) for history in histories]
    scored = {}
    for rule, each in values.items():
        antecedents, consequents = (sum(items >= {*side} for items in held) for side in rule)
        confidence = Fraction(len(each), antecedents)
        lift = confidence * len(histories) / consequents
        scored[rule] = sum(each), len(each), confidence, lift, median(delays[rule])
    return scored


def _largest(steps):
    largest = {}
    for _, basket in steps:
        for item, value in basket.items():
            largest[item] = max(value, largest.get(item, value))
    return largest


def _subsets(items, most):
    for size in range(1, min(most, len(items)) + 1):
        yield from combinations(sorted(items), size)
