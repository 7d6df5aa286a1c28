"""Draws against their exact probabilities, with SciPy's chi-square as the judge."""

import random

import numpy as np
import polars as pl
import pytest
from scipy import stats

import utilmine as um
from tests import oracle
from tests.generate import encode, random_baskets, random_query, rows, toy
from utilmine.options.query import Query
from utilmine.sampling import exact
from utilmine.sampling.hupsampler import RandomSearch
from utilmine.sampling.proposals import Proposals
from utilmine.search.admission import Criteria


def letters(text):
    return tuple(map("ABCDEF".index, text))


def law(baskets, **query):
    answer = oracle.answer(oracle.score_itemsets(baskets), **query)
    scores = {p: u / (len(p) if query.get("measure") == "average" else 1) for p, u, _ in answer}
    return {pattern: score / sum(scores.values()) for pattern, score in scores.items()}


def assert_follows(drawn, chances):
    tally = drawn.to_polars().group_by("pattern").len()
    counts = {tuple(map(int, pattern)): count for pattern, count in tally.iter_rows()}
    assert counts.keys() <= chances.keys()
    expected = np.array([*chances.values()]) / sum(chances.values()) * len(drawn)
    if len(chances) > 1:
        assert stats.chisquare([counts.get(p, 0) for p in chances], expected).pvalue > 1e-4


def test_the_papers_example():
    proposals = Proposals(encode(toy()), Criteria.of(Query(), 5))
    totals = np.bincount(proposals.sizes, np.exp(proposals.log_weights))[1:]
    assert totals == pytest.approx([225, 598, 587, 269, 55])
    assert len(chances := law(toy(), min_length=2)) == 35
    assert chances[letters("BE")] == 120 / 1509
    assert law(toy(), min_length=2, measure="average")[letters("BE")] == pytest.approx(
        0.104727, abs=1e-6
    )
    expected = {
        letters(p): u / 379 for p, u in {"BE": 120, "BCE": 105, "ABE": 84, "CE": 70}.items()
    }
    assert_follows(
        um.sample_itemsets(encode(toy()), n=100_000, min_length=2, min_utility=60), expected
    )
    assert RandomSearch(encode(toy()), Query()).root(3).bounds.tolist() == [
        132,
        148,
        153,
        61,
        148,
        69,
    ]


@pytest.mark.parametrize(
    "budget", [(10**6, 100), (0, 0), (50_000, 0)], ids=["reject", "mine", "switch"]
)
@pytest.mark.parametrize(
    "query",
    [
        {"min_length": 2},
        {"min_length": 2, "measure": "average"},
        {"min_utility": 30, "max_length": 3},
        {"min_utility": 20, "measure": "average", "min_support": 2},
    ],
)
def test_draws_follow_their_law(query, budget, monkeypatch, tiny_slices):
    monkeypatch.setattr(exact, "_FREE_TRIALS", budget[0])
    monkeypatch.setattr(exact, "_TRIALS_PER_DRAW", budget[1])
    assert_follows(
        um.sample_itemsets(encode(toy()), n=100_000, seed=1, **query), law(toy(), **query)
    )


def test_signed_and_zero_values():
    baskets = [{0: 9, 1: -4, 2: 0, 3: 2}, {0: -3, 1: 7, 3: 1}, {1: -2, 2: 5}, {3: -1}]
    assert_follows(um.sample_itemsets(encode(baskets), n=100_000, min_length=1), law(baskets))


@pytest.mark.parametrize("method", ["exact", "hupsampler"])
@pytest.mark.parametrize("seed", range(30))
def test_every_draw_qualifies_with_exact_figures(seed, method):
    rng = random.Random(seed)
    scored = oracle.score_itemsets(baskets := random_baskets(rng, items=8))
    query = {k: v for k, v in random_query(rng, scored).items() if k not in ("top", "ties")}
    qualifying = set(oracle.answer(scored, **query))
    drawn = rows(um.sample_itemsets(encode(baskets), n=40, method=method, **query))
    assert len(drawn) == (40 if qualifying else 0)
    assert set(drawn) <= qualifying


def test_hupsampler_follows_its_own_law():
    chances = {"ABE": 0.1688, "ACD": 0.1096, "ACE": 0.0814, "ADE": 0.0487, "AEF": 0.1108}
    chances |= {"BCE": 0.2457, "BDE": 0.0763, "BEF": 0.0965, "CDE": 0.0623}
    query = {"min_length": 3, "max_length": 3, "min_utility": 30}
    drawn = um.sample_itemsets(encode(toy()), n=100_000, method="hupsampler", **query)
    assert_follows(drawn, {letters(pattern): chance for pattern, chance in chances.items()})


@pytest.mark.parametrize("method", ["exact", "hupsampler"])
def test_nothing_qualifies(method):
    drawn = um.sample_itemsets(encode(toy()), min_length=2, min_utility=121, method=method)
    assert (len(drawn), drawn.notes) == (0, ["No pattern qualifies, so none could be drawn."])


def test_a_basket_of_thousands_of_items():
    drawn = um.sample_itemsets(
        encode([dict.fromkeys(range(2000), 1)]), n=2000, min_length=1
    ).to_polars()
    assert drawn["length"].mean() == pytest.approx(1000.5, abs=2)
    assert drawn["length"].std() == pytest.approx(22.36, abs=1.5)
    assert drawn.select((pl.col("utility") == pl.col("length")).all()).item()


@pytest.mark.parametrize("free_trials", [0, 1000])
def test_a_seed_fixes_the_rows(free_trials, monkeypatch):
    monkeypatch.setattr(exact, "_FREE_TRIALS", free_trials)

    def draw(baskets, **options):
        return rows(um.sample_itemsets(encode(baskets), n=200, min_share="15%", **options))

    assert (
        draw(toy(), seed=4, threads=1)
        == draw(toy()[::-1], seed=4, threads=3)
        != draw(toy(), seed=5)
    )
