"""The sequence search and next steps against brute force."""

import random
from itertools import combinations, islice, pairwise, product

import polars as pl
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


@pytest.mark.parametrize("seed", range(40))
def test_capped_searches_over_many_items_match_brute_force(seed):
    """There are more items than a look-ahead watches, and some are far dearer than the rest."""
    rng = random.Random(seed)
    prices, low = [rng.choice([1, 3, 3, 10, 40]) for _ in range(24)], rng.choice([1, 1, -2])
    items = [0] * rng.choice([0, 8]) + list(range(24))
    histories = [
        [
            (day, {item: prices[item] * rng.randint(low, 4) for item in rng.sample(items, 2)})
            for day in range(rng.randint(2, 7))
        ]
        for _ in range(12)
    ]
    order, limits = random_order_limits(rng)
    data, scored = (
        encode_histories(histories),
        oracle.score_sequences(histories, **limits, longest=4),
    )
    for length, top in [(2, 5), (3, 1), (3, 30), (4, 3), (4, 100)]:
        expected = oracle.answer(scored, sequence_length, top=top, max_length=length)
        for query in {"top": top}, {"top": top, "min_utility": expected[-1][1]}:
            assert rows(um.mine_sequences(data, max_length=length, **query, **order)) == expected


def best_occurrence(history, pattern, gap, span):
    """The values of the best and then earliest occurrence of some single items, if there is one."""
    places = [[day for day, basket in history if item in basket] for item in pattern]
    fitting = (
        [dict(history)[day][item] for day, item in zip(days, pattern, strict=True)]
        for days in product(*places)
        if all(0 < b - a <= gap for a, b in pairwise(days)) and days[-1] - days[0] <= span
    )
    return max(fitting, key=sum, default=None)


@pytest.mark.parametrize("seed", range(60))
def test_given_patterns_are_scored_at_their_best_occurrence(seed):
    rng = random.Random(seed)
    values = range(rng.choice([-3, 1]), 4)
    history = [(day, {rng.randrange(3): rng.choice(values)}) for day in range(40)]
    data = encode_histories([history])
    for _ in range(6):
        pattern = rng.choices(range(3), k=rng.randint(1, 4))
        gap, span = rng.choice([1, 2, 5, None]), rng.choice([0, 3, 6, 20, None])
        best = best_occurrence(history, pattern, gap or 99, 99 if span is None else span)
        text = " > ".join(map(str, pattern))
        found = um.explain(data, pattern=text, max_gap=gap, max_span=span)[0]
        assert (found.utility, found.support) == (sum(best or []), best is not None)
        assert not best or list(found.item_utilities) == best


def test_a_span_limit_on_a_very_long_history():
    """Trying each start against all pairs of later entries would take hours."""
    steps = 200_000
    table = pl.DataFrame(
        {"customer": 1, "time": range(steps), "item": "a", "utility": range(steps)}
    )
    found = um.explain(um.read_sequences(table), pattern="a > a > a", max_span=steps // 2)
    assert found[0].utility == 3 * steps - 6
