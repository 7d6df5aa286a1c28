"""Fisher's test and the corrections, with SciPy as the outside check."""

import math

import numpy as np
import pytest
from scipy import stats

from utilmine.significance import corrections, fisher
from utilmine.significance.fisher import Margins


def p_values(first, second, supports, in_first):
    return np.exp(
        fisher.log_p_values(Margins.of(first, second), np.array(supports), np.array(in_first))
    )


def scipy_p(first, second, support, a):
    return stats.fisher_exact([[a, first - a], [support - a, second - support + a]]).pvalue


@pytest.mark.parametrize("size", range(1, 19))
def test_every_small_table(size):
    for first in range(size + 1):
        second, margins = size - first, Margins.of(first, size - first)
        in_first, in_second = np.mgrid[: first + 1, : second + 1].reshape(2, -1)
        supports = in_first + in_second
        found = p_values(first, second, supports, in_first)
        expected = [
            scipy_p(first, second, *table) for table in zip(supports, in_first, strict=True)
        ]
        assert found == pytest.approx(expected, rel=1e-9)
        assert p_values(second, first, supports, in_second) == pytest.approx(found, rel=1e-9)
        least = fisher.least_log_p_values(margins, supports)
        floors = fisher.log_p_floors(margins)[supports.clip(max=min(first, second))]
        assert (floors <= least + 1e-9).all()
        assert (least <= np.log(found) + 1e-9).all()


def test_large_tables():
    rng = np.random.default_rng(0)
    for _ in range(100):
        first, second = rng.integers(100, 50_000, 2)
        chance = rng.random()
        a, b = rng.binomial(first, chance), rng.binomial(second, chance * rng.uniform(0.95, 1))
        expected = scipy_p(first, second, a + b, a)
        assert p_values(first, second, [a + b], [a])[0] == pytest.approx(
            expected, rel=1e-6, abs=1e-300
        )


@pytest.mark.parametrize(
    ("size", "first", "support", "a", "expected"),
    [(2000, 1000, 1000, 1000, -1381.574846), (100_000, 40_000, 10_000, 6000, -908.061494)],
)
def test_past_underflow(size, first, support, a, expected):
    found = fisher.log_p_values(Margins.of(first, size - first), np.array([support]), np.array([a]))
    assert found[0] == pytest.approx(expected, abs=1e-5)


def test_the_least_testable_support():
    sizes = [(8, 12), (12, 8), (20, 0), (2, 2)]
    assert [fisher.least_testable_support(Margins.of(*s), 0.05) for s in sizes] == [
        3,
        3,
        None,
        None,
    ]


def test_the_worked_example():
    margins, supports = Margins.of(8, 12), np.array([8, 5, 6, 9, 4, 10])
    log_p = fisher.log_p_values(margins, supports, np.array([7, 5, 5, 1, 3, 4]))
    least = fisher.least_log_p_values(margins, np.append(supports, 2))
    assert np.exp(log_p) == pytest.approx(
        [0.000770025, 0.00361197, 0.0180599, 0.0281019, 0.255315, 1], rel=1e-5
    )
    assert np.exp(least) == pytest.approx(
        [7.9384e-6, 0.00361197, 0.000722394, 7.14456e-5, 0.0144479, 0.000714456, 0.147368], rel=1e-5
    )
    assert np.exp(corrections.benjamini_hochberg(log_p)) == pytest.approx(
        [0.004620, 0.010836, 0.036120, 0.042153, 0.306378, 1], abs=1e-6
    )
    assert np.exp(corrections.benjamini_yekutieli(log_p)) == pytest.approx(
        [0.011319, 0.026548, 0.088493, 0.103275, 0.750625, 1], abs=1e-6
    )
    assert corrections.tarone(log_p, least[:6], 0.05)[:4] == pytest.approx(log_p[:4] + math.log(5))
    assert corrections.estimated_nulls(log_p) == pytest.approx(10 / 3)
    assert (np.exp(corrections.right_boundary(log_p)) <= 0.05).tolist() == [True] * 4 + [False] * 2


def test_step_up_matches_scipy():
    p = np.random.default_rng(0).random(500).round(2).clip(0.001) ** 3
    for method, ours in {
        "bh": corrections.benjamini_hochberg,
        "by": corrections.benjamini_yekutieli,
    }.items():
        assert np.exp(ours(np.log(p))) == pytest.approx(
            stats.false_discovery_control(p, method=method)
        )
