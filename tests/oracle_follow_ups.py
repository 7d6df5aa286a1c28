"""Follow-ups straight from their definitions. It imports nothing of utilmine."""

from collections import Counter
from fractions import Fraction
from itertools import permutations
from statistics import median
from typing import NamedTuple

from tests.oracle_bundles import band, capped, poisson_tail


class Visit(NamedTuple):
    customer: int
    day: int
    number: int  # Among the customer's, from 0.
    groups: tuple  # Its month, and any further groups.
    values: Counter
    known: dict  # The earlier visit in which the customer first bought each item.

    def cell(self, grouping):
        return self.groups[grouping], band(len(self.values.keys() - self.known.keys()))


class Histories:
    """Baskets come in time order. Each is a customer, a day, its groups, and values by item."""

    def __init__(self, baskets):
        days = {}
        for customer, day, groups, values in baskets:
            if customer is not None:
                days.setdefault((customer, day), (groups, Counter()))[1].update(values)
        self.visits, firsts, counts = [], {}, Counter()
        for (customer, day), (groups, values) in days.items():
            known = firsts.get(customer, {})
            self.visits.append(
                visit := Visit(customer, day, counts[customer], groups, values, known)
            )
            firsts[customer] = dict.fromkeys(values, visit) | known
            counts[customer] += 1
        self.items, self._rates = sorted({item for v in self.visits for item in v.values}), {}

    def _open_to(self, item, start):
        """Each such visit, with the item's rate there under each grouping."""
        if (item, start) not in self._rates:
            visits = [v for v in self.visits if v.number and item not in v.known and v.day >= start]
            rates = []
            for grouping in range(len(self.visits[0].groups)):
                cells = [visit.cell(grouping) for visit in visits]
                holding = Counter(c for c, v in zip(cells, visits, strict=True) if item in v.values)
                shares = {cell: Fraction(holding[cell], n) for cell, n in Counter(cells).items()}
                rates.append([float(shares[cell]) for cell in cells])
            self._rates[item, start] = list(zip(visits, *rates, strict=True))
        return self._rates[item, start]

    def figures(self, first, second, start=0, unit="day"):
        after = [row for row in self._open_to(second, start) if first in row[0].known]
        visits, *rates = zip(*after, strict=True) if after else ([], [0])
        tried = [visit for visit in visits if second in visit.values]
        delays = [getattr(v, unit) - getattr(v.known[first], unit) for v in tried]
        return {
            "support": len(tried),
            "expected": max(map(sum, rates)),
            "exposed": len({visit.customer for visit in visits}),
            "utility": sum(visit.values[second] for visit in tried),
            "capped_utility": capped([visit.values[second] for visit in tried]),
            "median_delay": median(delays) if delays else None,
        }

    def follow_ups(self, alpha=0.05, min_customers=3, unit="day"):
        found, count = {}, len(self.items)
        for pair in permutations(self.items, 2):
            row = self.figures(*pair, unit=unit)
            support, expected, exposed = row["support"], row["expected"], row["exposed"]
            if support < min_customers or support <= 1.1 * expected:
                continue
            if poisson_tail(1.1 * expected, support) <= alpha / (count * (count - 1)):
                found[pair] = row | {
                    "extra": row["capped_utility"] * (1 - expected / support),
                    "confidence": support / exposed,
                    "expected_confidence": expected / exposed,
                }
        return found

    def prospects(self, first, second):
        latest = {visit.customer: visit.day for visit in self.visits if first in visit.values}
        waiting = latest.keys() - {v.customer for v in self.visits if second in v.values}
        return sorted(waiting, key=lambda customer: (-latest[customer], str(customer)))
