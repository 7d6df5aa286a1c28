"""Bundles and association rules straight from their definitions. It imports nothing of utilmine."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations


def band(size):
    return size if size <= 8 else 8 + next(j for j in range(99) if size**3 <= 512 * 2**j)


def splits(items):
    for size in range(1, len(items)):
        for side in combinations(items, size):
            yield side, tuple(item for item in items if item not in side)


def poisson_tail(mean, count):
    if not mean:
        return float(count <= 0)
    terms = range(count, max(count, int(2 * mean)) + 200)
    return sum(math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in terms)


def capped(sums):
    return sum(min(each, sorted(sums)[-3:][0]) for each in sums)


def each_item_once(ranked, unshared=(), items_of=set):
    kept = []
    for each in ranked:
        if not any(items_of(each) & items_of(other) - {*unshared} for other in kept):
            kept.append(each)
    return kept


def verdict(later_support, later_expected, strength):
    if later_support > 1.1 * later_expected:
        return "yes" if later_support >= 5 else "too few"
    return "no" if strength * later_expected >= 5 else "too few"


class Shop:
    """A basket maps item to value. A customer of None is a customer of that basket alone.

    A grouping has a label for each basket, such as its month.
    """

    def __init__(self, baskets, customers=None, groupings=()):
        self.baskets, self.customers = baskets, customers or [None] * len(baskets)
        self.bands = Counter(band(len(basket)) for basket in baskets)
        self.items = sorted({item for basket in baskets for item in basket})
        self._rows, self._groupings = {}, [[self]]
        for labels in groupings:
            groups = {}
            for label, basket in zip(labels, baskets, strict=True):
                groups.setdefault(label, []).append(basket)
            self._groupings.append([*map(Shop, groups.values())])

    def rows(self, items):
        if items not in self._rows:
            self._rows[items] = [n for n, b in enumerate(self.baskets) if b.keys() >= {*items}]
        return self._rows[items]

    def support(self, items):
        return len(self.rows(items))

    def utility(self, items, part=None):
        return sum(self.baskets[row][item] for row in self.rows(items) for item in part or items)

    def buyers(self, items):
        named = [self.customers[row] for row in self.rows(items)]
        return len({*named} - {None}) + named.count(None)

    def capped_utility(self, items, part=None):
        sums = Counter()
        for row in self.rows(items):
            who = ("basket", row) if self.customers[row] is None else self.customers[row]
            sums[who] += sum(self.baskets[row][item] for item in part or items)
        return capped(sums.values())

    def expected(self, items):
        return max(
            sum(term)
            for shops in self._groupings
            for split in splits(items)
            for term in zip(*(shop._terms(*split) for shop in shops), strict=True)
        )

    def _terms(self, first, rest):
        holding = Counter(band(len(self.baskets[row])) for row in self.rows(rest))
        by_size = Fraction(0)
        for size, count in Counter(
            len(self.baskets[r]) - len(first) for r in self.rows(first)
        ).items():
            if size:
                like = min(each for each in self.bands if each >= band(size))
                by_size += count * Fraction(holding[like], self.bands[like])
        return by_size, Fraction(self.support(first) * self.support(rest), len(self.baskets))

    def bundles(self, max_length=4, alpha=0.05, min_customers=3):
        """Each with its expected support."""
        found = {}
        for length in range(2, max_length + 1):
            level = alpha / (2 ** (length - 1) * max(1, math.comb(len(self.items), length)))
            members = sorted({item for items in found for item in items})
            for items in combinations(members if length > 2 else self.items, length):
                if length > 2 and not all(
                    part in found for part in combinations(items, length - 1)
                ):
                    continue
                plain = self._terms(items[:1], items[1:])[1]  # The least that may be expected.
                is_possible = poisson_tail(1.1 * plain, self.support(items)) <= level
                if is_possible and self.buyers(items) >= min_customers:
                    expected = self.expected(items)
                    if poisson_tail(1.1 * expected, self.support(items)) <= level:
                        found[items] = expected
        return found

    def rule(self, antecedent, consequent):
        items = tuple(sorted(antecedent + consequent))
        confidence = Fraction(self.support(items), self.support(antecedent))
        earned = self.utility(antecedent)
        return {
            "antecedent": antecedent,
            "consequent": consequent,
            "utility": self.utility(items),
            "support": self.support(items),
            "confidence": confidence,
            "lift": confidence * len(self.baskets) / self.support(consequent),
            "antecedent_utility": earned,
            "consequent_utility": self.utility(items, consequent),
            "utility_confidence": (
                Fraction(self.utility(items, antecedent), earned) if earned > 0 else None
            ),
        }

    def rules(
        self,
        itemsets,
        max_antecedent=99,
        max_consequent=1,
        min_confidence=0,
        min_utility_confidence=None,
        min_antecedent_utility=None,
    ):
        for items in itemsets:
            for antecedent, consequent in splits(items):
                if len(antecedent) > max_antecedent or len(consequent) > max_consequent:
                    continue
                rule = self.rule(antecedent, consequent)
                limits = {
                    "confidence": min_confidence,
                    "utility_confidence": min_utility_confidence,
                    "antecedent_utility": min_antecedent_utility,
                }
                if all(
                    least is None or (rule[name] is not None and rule[name] >= Fraction(str(least)))
                    for name, least in limits.items()
                ):
                    yield items, rule
