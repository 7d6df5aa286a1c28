"""How often `contrast` finds something between groups that share customers but do not differ.

python -m benchmarks.contrasts DATA RUNS [TABLE ...]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import utilmine as um
from utilmine.data.database import Tags

_JOURNEY = "complete_journey_transactions.parquet"
TABLES = {
    "online-retail": ("online_retail.csv.gz", {"customer": "CustomerID"}),
    "journey-products": (_JOURNEY, {"customer": "household_id"}),
    "journey-types": (_JOURNEY, {"customer": "household_id", "level": "product_type"}),
    "superstore": ("superstore.csv", {"customer": "Customer ID", "item": "Sub-Category"}),
}


def halves(customers, rng):
    """Each customer's baskets are dealt in turn to the two groups, in a random order."""
    order = np.lexsort((rng.random(len(customers)), customers))
    return (order.argsort() + rng.integers(2, size=customers.max() + 1)[customers]) % 2


def one_in_twelve(customers, rng):
    """As a month against the rest."""
    return (rng.random(len(customers)) < 1 / 12).astype(int)


def home_stores(customers, rng):
    """A tenth of the customers belong to the second store. One basket in 20 is from the other."""
    homes = rng.random(customers.max() + 1) < 0.1
    return (homes[customers] ^ (rng.random(len(customers)) < 0.05)).astype(int)


SPLITS = halves, one_in_twelve, home_stores


def false_runs(data, split, runs, **options):
    """How many of the runs report anything."""
    codes, count = data.tags["customer"].codes, 0
    customers = np.where(codes >= 0, codes, codes.max() + 1 + np.arange(len(codes)))
    for seed in range(runs):
        groups = Tags(["a", "b"], split(customers, np.random.default_rng([1, seed])))
        grouped = replace(data, tags={**data.tags, "group": groups})
        count += len(um.contrast_itemsets(grouped, seed=seed, **options)) > 0
    return count


def main(folder, runs, *names):
    tables = Path(folder, "tables")
    for name in names or TABLES:
        file, options = TABLES[name]
        items = tables / "complete_journey_products.parquet" if "level" in options else None
        data = um.read_baskets(tables / file, items=items, **options)
        for split in SPLITS:
            print(name, split.__name__, false_runs(data, split, int(runs)), "of", runs, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
