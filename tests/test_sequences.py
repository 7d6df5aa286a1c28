"""The sequence search and next steps against brute force."""

import random
from itertools import combinations, islice

import pytest

import utilmine as um
from tests import oracle
from tests.generate import (
    encode_histories,
    random_histories,
    random_order_limits,
    random_query,
    rows,
)
from tests.oracle import sequence_length


def check_random_queries(seed, queries, **options):
    rng = random.Random(seed)
    histories, (order, limits) = random_histories(rng), random_order_limits(rng)
    data, scored = encode_histories(histories), oracle.score_sequences(histories, **limits)
    for _ in range(queries):
        query = random_query(rng, scored, sequence_length)
        expected = oracle.answer(scored, sequence_length, **query)
        assert rows(um.mine_sequences(data, **query, **order, **options)) == expected, (
            query,
            order,
        )


@pytest.mark.parametrize("seed", range(250))
def test_every_setting_matches_brute_force(seed):
    check_random_queries(seed, queries=8, threads=1)


@pytest.mark.parametrize("seed", range(1000, 1030))
def test_pausing_and_splitting_change_nothing(seed, tiny_slices):
    check_random_queries(seed, queries=2, threads=2 + seed % 4)


@pytest.mark.parametrize("seed", range(100))
def test_next_steps_match_brute_force(seed):
    rng = random.Random(seed)
    histories, (order, limits) = random_histories(rng), random_order_limits(rng)
    data, scored = encode_histories(histories), oracle.score_sequences(histories, **limits)
    for _ in range(5):
        query, weight = random_query(rng, scored, sequence_length), rng.choice([0, 0.01, 0.5, 1])
        query.pop("measure", None)
        if query.get("max_length") == 1:
            del query["max_length"]
        least = query.get("min_utility", 0), query.get("min_support", 1)
        order["same_step"] = rng.random() < 0.5
        winners = oracle.best_next_steps(scored, weight, *least, order["same_step"])
        expected = oracle.answer({p: scored[p] for p in winners}, sequence_length, **query)
        found = um.mine_next_steps(data, utility_weight=weight, **query, **order)
        assert rows(found) == expected, (query, order, weight)
        for (child, _, _), row in zip(
            expected, found.to_polars().iter_rows(named=True), strict=True
        ):
            parent = tuple(tuple(map(int, step)) for step in row["parent"])
            assert (parent, row["aug"]) == (winners[child][0], pytest.approx(winners[child][1]))


@pytest.mark.parametrize(
    ("value", "query", "size"),
    [
        (1, {"max_length": 12}, 12),
        (1, {"measure": "average", "min_length": 9}, 9),
        (1, {"measure": "average"}, 1),
        (0, {"min_length": 9}, 9),
    ],
)
def test_exponential_ties_are_not_enumerated(value, query, size):
    data = encode_histories([[(day, {day: value if day else 1}) for day in range(80)]] * 2)
    best = [pattern for pattern, _, _ in rows(um.mine_sequences(data, top=30, **query))]
    assert best == list(islice(combinations([(day,) for day in range(80)], size), 30))


def test_the_top_of_one_long_history():
    data = encode_histories([[(day, {day % 7: 1 + day}) for day in range(400)]])
    total = sum(range(401))
    assert [utility for _, utility, _ in rows(um.mine_sequences(data, top=5))] == [
        total - omitted for omitted in (0, 1, 2, 3, 3)
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_gap": "soon"}, "`max_gap`"),
        ({"max_span": -1}, "`max_span`"),
        ({"max_gap": "5ms"}, "7d"),
    ],
)
def test_bad_limits_are_named(options, words):
    with pytest.raises(um.UsageError, match=words):
        um.mine_sequences(encode_histories([[(0, {1: 1})]]), **options)


def test_each_job_wants_its_own_kind_of_data():
    with pytest.raises(um.UsageError, match="read_baskets"):
        um.mine_itemsets(encode_histories([[(0, {1: 1})]]))
