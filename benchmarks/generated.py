"""Seeded synthetic baskets, already encoded, of any size."""

import numpy as np

from utilmine.data.baskets import Baskets, from_runs
from utilmine.data.catalog import build_catalog
from utilmine.data.money import Amounts
from utilmine.data.runs import offsets_of
from utilmine.data.summary import Summary


def retail_lines(baskets: int, rng: np.random.Generator, items: int = 40_000):
    """Basket lengths, item codes and values. Popularity follows Zipf's law; lengths average 10."""
    lengths = rng.geometric(0.1, baskets)
    codes = (5 * (items / 5 + 1) ** rng.random(lengths.sum(), np.float32) - 5).astype(np.uint32)
    prices = np.ceil(np.random.default_rng(0).lognormal(5.5, 0.8, items + 1)).astype(np.int64)
    return lengths, codes, prices[codes] * rng.geometric(0.7, len(codes))


def dense_lines(baskets: int, rng: np.random.Generator, items: int = 40):
    """Each item is in 10% to 90% of the baskets, independently."""
    holds = rng.random((baskets, items), np.float32) < np.linspace(0.1, 0.9, items)
    codes = np.broadcast_to(np.arange(items, dtype=np.uint32), holds.shape)[holds]
    prices = np.random.default_rng(0).integers(1, 11, items)
    return holds.sum(axis=1), codes, prices[codes] * rng.integers(1, 6, len(codes))


def encoded(lengths, codes, values) -> Baskets:
    catalog, _ = build_catalog([str(code) for code in range(int(codes.max()) + 1)], {})
    return from_runs(offsets_of(lengths), codes, Amounts(values, 0), catalog, Summary("generated"))
