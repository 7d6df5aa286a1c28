"""The test of two rates over baskets that share customers, straight from its definition."""

import math
from collections import defaultdict


def clustered_score(baskets, items):
    """A basket is (customer, side, items). Returns the buyers, the two rates and the z-score."""
    sizes = [sum(side == each for _, side, _ in baskets) for each in (0, 1)]
    by_customer, counts = defaultdict(list), [0, 0]
    for customer, side, held in baskets:
        has = set(items) <= set(held)
        by_customer[customer].append((has, -1 / sizes[1] if side else 1 / sizes[0]))
        counts[side] += has
    owns, rate = by_customer.values(), sum(counts) / len(baskets)
    observed = sum(sum((has - rate) * weight for has, weight in own) ** 2 for own in owns)
    pairs = [
        (one, other)
        for own in owns
        for place, one in enumerate(own)
        for other in own[:place] + own[place + 1 :]
    ]
    spread = rate * (1 - rate)
    covariance = sum((one[0] - rate) * (other[0] - rate) for one, other in pairs) / len(pairs)
    pooled = spread * (1 / sizes[0] + 1 / sizes[1])
    pooled += min(max(covariance, 0), spread) * sum(one[1] * other[1] for one, other in pairs)
    rates = counts[0] / sizes[0], counts[1] / sizes[1]
    score = abs(rates[0] - rates[1]) / math.sqrt(max(observed, pooled)) if spread else 0
    return sum(any(has for has, _ in own) for own in owns), rates, score
