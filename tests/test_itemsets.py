"""The itemset search against brute force, and on the cases that break other miners."""

import random
from collections import Counter
from itertools import combinations, islice, pairwise

import numpy as np
import pytest

import utilmine as um
from tests import oracle
from tests.generate import basket_table, encode, random_baskets, random_query, rows, utilities
from utilmine.data import runs
from utilmine.data.entries import DROPPED
from utilmine.search import plan, ranking


def check_random_queries(seed, queries, **options):
    rng = random.Random(seed)
    baskets = random_baskets(rng)
    data, scored = encode(baskets), oracle.score_itemsets(baskets)
    for _ in range(queries):
        query = random_query(rng, scored)
        assert rows(um.mine_itemsets(data, **query, **options)) == oracle.answer(scored, **query), (
            query
        )


@pytest.mark.parametrize("seed", range(150))
def test_every_setting_matches_brute_force(seed):
    check_random_queries(seed, queries=8, threads=1)


@pytest.mark.parametrize("seed", range(1000, 1040))
def test_pausing_and_splitting_change_nothing(seed, tiny_slices):
    check_random_queries(seed, queries=3, threads=2 + seed % 4)


@pytest.mark.parametrize("seed", range(20))
def test_many_items_match_brute_force(seed):
    """Past 63 live items, equal baskets are found by hashing."""
    rng = random.Random(seed)
    shapes = [[0, *rng.sample(range(1, 120), rng.randint(1, 7))] for _ in range(60)]
    baskets = [
        {item: rng.randint(-3, 12) for item in shape} for shape in rng.choices(shapes, k=150)
    ]
    data, scored = encode(baskets), oracle.score_itemsets(baskets)
    for _ in range(5):
        query = random_query(rng, scored)
        assert rows(um.mine_itemsets(data, **query)) == oracle.answer(scored, **query), query


@pytest.mark.parametrize("seed", range(4))
def test_sifting_again_matches_brute_force(seed):
    """Enough rows that what one sifting leaves is worth another."""
    rng = random.Random(seed)
    shapes = [{0, *(int(300 ** rng.random()) for _ in range(5))} for _ in range(1500)]
    baskets = [{item: rng.randint(-2, 9) for item in shape} for shape in shapes]
    data, scored = encode(baskets), oracle.score_itemsets(baskets)
    for minimum in (1500, 2500, 4000):
        query = {"min_utility": minimum, "include": [0][: seed % 2]}
        assert rows(um.mine_itemsets(data, **query)) == oracle.answer(scored, **query)


@pytest.mark.parametrize("seed", range(40))
def test_the_sieve_matches_brute_force(seed):
    """Rare items and a high minimum, so that most of a node's items are sifted out."""
    rng = random.Random(seed)
    low, high = rng.choice([(1, 1), (0, 9), (-9, 20), (-(10**15), 4 * 10**15)])
    shapes = [
        [*rng.sample(range(6), 2), *rng.sample(range(6, 70), rng.randint(0, 5))] for _ in range(120)
    ]
    baskets = [{item: rng.randint(low, high) for item in shape} for shape in shapes]
    data, scored = encode(baskets), oracle.score_itemsets(baskets)
    for _ in range(6):
        query = random_query(rng, scored)
        assert rows(um.mine_itemsets(data, **query)) == oracle.answer(scored, **query), query


def test_renumbering_sorts_drops_and_sums(monkeypatch):
    monkeypatch.setattr(runs, "_STRETCH", 8)
    rng = random.Random(0)
    baskets = [{item: rng.randint(-9, 9) for item in rng.sample(range(40), 12)} for _ in range(300)]
    for size in (3, 70, 5000, 600_000):
        numbers = [rng.choice([DROPPED, *rng.choices(range(size), k=3)]) for _ in range(40)]
        renumbered = encode(baskets).renumbered(np.array(numbers, np.uint32), threads=2)
        for basket, entries in zip(baskets, pairwise(renumbered.offsets), strict=True):
            sums = Counter()
            for item, value in basket.items():
                sums[numbers[item]] += value
            found = zip(
                renumbered.items[slice(*entries)], renumbered.values[slice(*entries)], strict=True
            )
            assert [*found] == sorted(pair for pair in sums.items() if pair[0] != DROPPED)


@pytest.mark.parametrize("measure", ["total", "average"])
@pytest.mark.parametrize("largest", [2, 10**16])
def test_ranking_on_threads_breaks_every_tie(monkeypatch, measure, largest):
    monkeypatch.setattr(ranking, "_ROWS_PER_TASK", 50)
    rng = random.Random(1)
    baskets = [
        {item: rng.choice([1, largest]) for item in rng.sample(range(14), 11)} for _ in range(3)
    ]
    found = um.mine_itemsets(encode(baskets), min_utility=1, measure=measure, threads=3)
    assert rows(found) == oracle.answer(
        oracle.score_itemsets(baskets), min_utility=1, measure=measure
    )


def test_included_items_that_never_meet():
    data = encode([{item: 1} for item in range(100)])
    assert rows(um.mine_itemsets(data, include=[1, 2])) == []


def test_row_order_leaves_no_trace():
    table = basket_table(random_baskets(random.Random(5)))
    shuffled = table.sample(fraction=1, shuffle=True, seed=1)
    assert rows(um.mine_itemsets(shuffled, top=50)) == rows(um.mine_itemsets(table, top=50))


def test_unsorted_has_the_same_rows():
    data = encode(random_baskets(random.Random(5)))
    expected = rows(um.mine_itemsets(data, min_utility=1))
    assert len(expected) > 100
    assert sorted(rows(um.mine_itemsets(data, min_utility=1, unsorted=True))) == sorted(expected)


@pytest.mark.parametrize(
    ("lines", "minimum", "expected"),
    [
        ("1,a,0.7\n2,a,0.1\n3,b,0.2", 0.8, {"a": 0.8}),
        ("1,a,2\n1,b,3\n2,a,1", 7, {}),
        ("1,a,2\n1,a,3\n1,b,4", 1, {"a b": 9, "a": 5, "b": 4}),
        ("1,a,-5\n1,b,20\n2,a,10\n2,b,20", 45, {"a b": 45}),
        ("1,a,-5\n1,b,0", 1, {}),
        (
            "1,a,700000000\n1,b,800000000\n2,a,700000000\n2,b,800000000",
            1000,
            {"a b": 3_000_000_000, "b": 1_600_000_000, "a": 1_400_000_000},
        ),
        ("\n".join(f"1,{item},1" for item in "abcdefghijk"), 11, {"a b c d e f g h i j k": 11}),
        ("1,a,2", 1e30, {}),
    ],
)
def test_known_answers(save, lines, minimum, expected):
    path = save(f"basket,item,utility\n{lines}\n")
    assert utilities(um.mine_itemsets(path, min_utility=minimum)) == expected


def test_share_is_of_the_positive_utility():
    data = encode([{1: 60, 2: -500}, {2: 30}, {3: 10}])
    for share in ("10%", 0.1, "0.1"):
        assert um.mine_itemsets(data, min_share=share).to_polars()["share"].to_list() == [0.6, 0.1]
    assert len(um.mine_itemsets(data, min_share="10.01%")) == 1


def test_the_default_is_the_best_20():
    assert len(um.mine_itemsets(encode([dict.fromkeys(range(8), 1)]))) == 20


def test_a_loss_elsewhere_can_sink_the_richest_basket():
    data = encode([dict.fromkeys(range(3), 5), dict.fromkeys(range(3), -9), {3: 1}])
    assert rows(um.mine_itemsets(data, top=1)) == [((3,), 1, 1)]


def test_top_of_a_wide_basket():
    best = rows(um.mine_itemsets(encode([dict.fromkeys(range(40), 1)]), top=41))
    assert [utility for _, utility, _ in best] == [40] + [39] * 40


@pytest.mark.parametrize(
    ("value", "query", "size"),
    [
        (1, {"min_length": 9, "max_length": 9}, 9),
        (1, {"measure": "average", "min_length": 5}, 5),
        (0, {"min_length": 7}, 7),
    ],
)
def test_exponential_ties_are_not_enumerated(value, query, size):
    data = encode([dict.fromkeys(range(300), value) | {0: 1}] * 2)
    best = [pattern for pattern, _, _ in rows(um.mine_itemsets(data, top=50, **query))]
    assert best == list(islice(combinations(range(300), size), 50))


def test_ties_below_the_final_score_are_not_refused():
    data = encode([dict.fromkeys(range(60), 0) | {0: 1}, {70: 5}, {71: 5}])
    assert len(um.mine_itemsets(data, top=1, ties=True)) == 2


def test_too_many_patterns_are_refused_with_the_cause():
    data = encode([dict.fromkeys(range(40), 1)])
    with pytest.raises(um.LimitError, match=r"1,000 patterns.*basket of 40 items.*`top`"):
        um.mine_itemsets(data, min_utility=1, max_patterns=1000)
    with pytest.raises(um.LimitError, match="without `ties`"):
        um.mine_itemsets(data, top=1, ties=True, measure="average", max_patterns=1000)
    assert len(um.mine_itemsets(data, min_utility=39, max_patterns=41)) == 41
    assert len(um.mine_itemsets(data, min_utility=39, top=10**30)) == 41


def test_a_result_that_is_counted_first_is_whole(monkeypatch):
    monkeypatch.setattr(plan, "_TOKENS_ON_TRUST", 10)
    assert len(um.mine_itemsets(encode([dict.fromkeys(range(10), 1)]), min_utility=1)) == 1023


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"min_utility": 0}, "above 0"),
        ({"min_utility": "nan"}, "above 0"),
        ({"min_utility": "1e999999999"}, "above 0"),
        ({"min_share": 5}, "percentage"),
        ({"min_utility": 1, "min_share": 0.1}, "not both"),
        ({"top": 2.7}, "whole number"),
        ({"top": 0}, "`top`"),
        ({"min_utility": 1, "ties": True}, "`ties` needs `top`"),
        ({"min_length": 3, "max_length": 2}, "`min_length`"),
        ({"measure": "mean"}, "'total' or 'average'"),
        ({"threads": 0}, "`threads`"),
        ({"minutil": 3}, "Unknown option 'minutil'"),
        ({"item": "x"}, "not read yet"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(um.UsageError, match=words):
        um.mine_itemsets(encode([{1: 1}]), **options)


def test_describe_gives_minimums_that_work():
    rng = random.Random(3)
    data = encode([{i: rng.randint(1, 10**6) for i in rng.sample(range(30), 8)} for _ in range(50)])
    description = um.describe(data)
    assert (description.rows, description.longest) == (50, 8)
    assert list(description.minimums) == [10, 100, 1000]
    for size, minimum in description.minimums.items():
        assert len(um.mine_itemsets(data, min_utility=minimum)) == size
