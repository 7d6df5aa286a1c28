"""Mining a sample of the baskets."""

from fractions import Fraction

import numpy as np
import polars as pl
import pytest

import utilmine as um
from tests.generate import encode, rows, toy
from utilmine.sampling import samples


@pytest.fixture(scope="module")
def many():
    rng = np.random.default_rng(0)
    baskets, items = np.nonzero(rng.random((120_000, 12)) < np.linspace(0.1, 0.6, 12))
    values = rng.integers(0, 30, len(items)) * (1 + 50 * (rng.random(len(items)) < 0.001))
    return um.read_baskets(pl.DataFrame({"basket": baskets, "item": items, "utility": values}))


@pytest.mark.parametrize(
    "query",
    [
        {"min_share": "3%"},
        {"min_share": "3%", "measure": "average", "min_length": 2},
        {"min_share": "3%", "max_length": 3, "min_support": 9000},
        {"min_share": "3%", "top": 7, "ties": True},
    ],
)
def test_the_verified_result_is_the_exact_one(many, query):
    found = um.mine_itemsets(many, approximate=True, **query)
    assert rows(found) == rows(um.mine_itemsets(many, **query)) != []
    assert 0 < found.sampled_rows < len(many) / 4
    assert found.confidence == 0.95


@pytest.mark.parametrize("sampler", ["verified", "uniform", "weighted"])
def test_estimates_are_close_and_marked(many, sampler):
    query = {"min_share": "12%", "approximate": True, "sampler": sampler}
    if sampler == "uniform":  # Its bound grows with the richest basket, which is huge here.
        many = many.take(np.flatnonzero(many.gains < 120))
    exact = {pattern: scores for pattern, *scores in rows(um.mine_itemsets(many, min_share="1%"))}
    guessed = um.mine_itemsets(many, verify=False, **query)
    assert guessed.to_polars()["estimated"].all()
    for pattern, *scores in rows(guessed):
        assert scores == pytest.approx(exact[pattern], rel=0.3)
    wanted = rows(um.mine_itemsets(many, min_share="12%"))
    assert {row[0] for row in rows(guessed)} >= {row[0] for row in wanted} != set()
    assert rows(um.mine_itemsets(many, **query)) == wanted
    assert rows(um.mine_itemsets(many, verify=False, threads=1, **query)) == rows(guessed)


def test_weights_of_one_reproduce_the_exact_result(monkeypatch):
    whole = samples.Sample(np.arange(6), np.ones(6), Fraction(40))
    monkeypatch.setattr(samples, "thinned", lambda *_: whole)
    found = um.mine_itemsets(encode(toy()), min_utility=40, approximate=True, verify=False)
    assert rows(found) == rows(um.mine_itemsets(encode(toy()), min_utility=40))


def test_the_miss_rate_of_one_pattern(monkeypatch):
    monkeypatch.setattr(samples, "PATTERN_CAP", 1)
    data, rng = encode([{0: 1}] * 10_000), np.random.default_rng(0)
    drawn = [samples.thinned(data, Fraction(10_000), 0.25, 0.2, rng) for _ in range(2000)]
    assert set(drawn[0].weights) == {212}
    assert np.mean([s.weights.sum() < s.lowered for s in drawn]) == pytest.approx(0.0395, abs=0.02)


@pytest.mark.parametrize(("slack", "size"), [(0.1, 324_821), (0.25, 49_100), (0.5, 10_957)])
def test_sample_sizes_at_one_percent(slack, size):
    assert 100 / samples.largest_term(Fraction(1), slack, 0.05) == pytest.approx(size, abs=1)


def test_mcdiarmid_sizes():
    sizes = [
        samples.draws_needed(encode(toy()), 0.1, 0.1, by_utility) for by_utility in (False, True)
    ]
    assert sizes == [410, 150]


@pytest.mark.parametrize(("baskets", "reason"), [(toy(), "half"), ([{0: 99, 1: -1}], "negative")])
def test_where_sampling_cannot_pay_it_mines_exactly(baskets, reason):
    found = um.mine_itemsets(encode(baskets), min_utility=60, approximate=True, verify=False)
    assert rows(found) == rows(um.mine_itemsets(encode(baskets), min_utility=60))
    assert found.sampled_rows is None
    assert reason in found.notes[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"approximate": True}, "needs `min_utility`"),
        ({"sampler": "uniform"}, "needs `approximate"),
        ({"approximate": True, "min_share": 0.1, "epsilon": 0.01}, "not a setting"),
        ({"approximate": True, "min_share": 0.1, "sampler": "uniform", "epsilon": 0.1}, "below"),
        ({"approximate": True, "min_share": 0.1, "delta": 1}, "`delta`"),
    ],
)
def test_bad_settings_are_named(options, words):
    with pytest.raises(um.UsageError, match=words):
        um.mine_itemsets(encode(toy()), **options)
