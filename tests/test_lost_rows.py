"""The lost-rows bound on long, dense, signed rows: it fires, and it loses nothing."""

import random

import numpy as np
import pytest

import utilmine as um
from tests import oracle
from tests.generate import encode, random_query, rows
from tests.oracle_levels import score_by_intersection
from utilmine.itemsets.layout import COLUMN, SPAN, Nodes, Scratch
from utilmine.itemsets.lost_rows import count_branches
from utilmine.itemsets.miner import ItemsetMiner
from utilmine.options.query import Query
from utilmine.runtime.jit import kernel
from utilmine.search.admission import Bar
from utilmine.search.driver import buffer_for
from utilmine.search.sinks import Collector

RANGES = [(1, 1), (1, 9), (0, 2), (-3, 20), (-20, 25), (-(10**14), 10**15), (-(10**15), 4 * 10**15)]


def dense_baskets(rng, items, baskets):
    low, high = rng.choice(RANGES)
    chances = [rng.choice([0.5, 0.6, 0.7, 0.8, 0.9, 0.97]) for _ in range(items)]
    return [
        {item: rng.randint(low, high) for item in range(items) if rng.random() < chances[item]}
        or {0: high}
        for _ in range(baskets)
    ]


def first_node_branches(data, minimum):
    """How many of the first node's items get a branch, and how many it has."""
    bar = Bar.at(minimum, average=False)
    walk = ItemsetMiner(data.overview, Query()).root(data, bar).start()
    while walk.frames()["left"][0]:
        walk.advance(bar, buffer_for(walk, Collector(bar, 0)), work=1)
    return walk.frames()[["left", "items"]][1:].tolist()


@pytest.mark.parametrize("seed", range(30))
def test_searches_match_brute_force(seed):
    rng = random.Random(seed)
    baskets = dense_baskets(rng, items=13, baskets=100)
    data, scored = encode(baskets), score_by_intersection(baskets)
    best = sorted((utility for utility, _ in scored.values()), reverse=True)
    queries = [{"min_utility": max(1, best[rank])} for rank in (0, 2, 30)]
    for query in [*queries, {"top": 3}, random_query(rng, scored)]:
        assert rows(um.mine_itemsets(data, **query)) == oracle.answer(scored, **query), query


def test_it_ends_a_search_that_other_bounds_cannot():
    """Each item's baskets hold 70% of all the value, so every local bound passes 60% of it."""
    rng = random.Random(0)
    data = encode(
        [{i: rng.randint(-1, 9) for i in range(60) if rng.random() < 0.7} for _ in range(300)]
    )
    assert first_node_branches(data, data.positive_total * 6 // 10) == []
    [(branches, items)] = first_node_branches(data, data.positive_total * 4 // 10)
    assert 0 < branches < 20 and items == 60


@kernel
def _count_branches(nodes, scratch, live, needed):
    return count_branches(nodes, nodes.spans, scratch, live, live, needed)


def spared_from(baskets, prefixes, items, needed):
    lengths = [len(basket) for basket in baskets]
    spans, scratch = np.zeros(len(baskets), SPAN), Scratch.sized(items, len(baskets))
    spans["prefix"], spans["stop"] = prefixes, np.cumsum(lengths)
    spans["start"] = spans["stop"] - lengths
    spans["gain"] = [sum(max(0, value) for value in basket.values()) for basket in baskets]
    codes = np.array([item for basket in baskets for item in basket], np.uint32)
    values = np.array([value for basket in baskets for value in basket.values()])
    offered = (spans["prefix"] + spans["gain"]).clip(0).repeat(lengths)
    for field, amounts in {"value": values, "rows": 1, "bound": offered}.items():
        np.add.at(scratch.tallies[field], codes, amounts)
    scratch.seen[:items] = range(items)
    return _count_branches(Nodes(codes, values, spans, np.zeros(0, COLUMN)), scratch, items, needed)


def test_no_spared_items_reach_the_bar():
    """With few rows the bound is often tight, so a slip in rounding would show."""
    spared = tight = 0
    for seed in range(400):
        rng = random.Random(seed)
        baskets = dense_baskets(rng, items=7, baskets=rng.randint(2, 12))
        size = max(value for basket in baskets for value in basket.values())
        prefixes = [rng.randint(-abs(size), 2 * abs(size)) for _ in baskets]
        scored = score_by_intersection([b | {7: p} for b, p in zip(baskets, prefixes, strict=True)])
        best_from = [
            max([0] + [u for p, (u, _) in scored.items() if first <= p[0] < p[-1] == 7])
            for first in range(8)
        ]
        for needed in {best + more for best in best_from for more in (0, 1, best // 50) if best}:
            first = spared_from(baskets, prefixes, 7, needed)
            assert best_from[first] < needed
            spared += first < 7
            tight += needed - best_from[first] == 1
    assert spared > 400 and tight > 20
