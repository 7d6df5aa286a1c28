"""Corrections for testing many patterns. Each takes and gives logarithms of p-values."""

import numpy as np

from utilmine.runtime.jit import Floats
from utilmine.significance.fisher import LOG_TOLERANCE

GUARANTEES = {
    "by": "the false discovery rate is at most {alpha}, under any dependence between patterns",
    "bh": "the false discovery rate is at most {alpha} if patterns depend positively on each "
    "other, which is not proven",
    "tarone": "the chance of any false discovery is at most {alpha}",
    "westfall-young": "if the groups do not differ at all, the chance of any discovery is at "
    "most {alpha}",
    "rb20": "no guarantee, since it assumes independent patterns; it aims at a false discovery "
    "rate of {alpha}",
}
_BINS = 20
_RB20_CAP = 0.05


def benjamini_hochberg(log_p: Floats) -> Floats:
    return _step_up(log_p, len(log_p))


def benjamini_yekutieli(log_p: Floats) -> Floats:
    return _step_up(log_p, len(log_p) * float((1 / np.arange(1, len(log_p) + 1)).sum()))


def right_boundary(log_p: Floats) -> Floats:
    """Liang and Nettleton's procedure: step up with an estimate of the number of true nulls."""
    adjusted, is_small = np.zeros(len(log_p)), log_p <= np.log(_RB20_CAP)
    adjusted[is_small] = _step_up(log_p[is_small], estimated_nulls(log_p))
    return adjusted


def estimated_nulls(log_p: Floats) -> float:
    edges = np.arange(1, _BINS) / _BINS
    above = len(log_p) - np.sort(log_p).searchsorted(np.log(edges) + LOG_TOLERANCE)
    estimates = (above + 1) / (1 - edges)
    rises = np.flatnonzero(np.diff(estimates) >= -LOG_TOLERANCE)
    return float(estimates[rises[0] + 1 if len(rises) else -1])


def tarone(log_p: Floats, least_log_p: Floats, alpha: float) -> Floats:
    """Bonferroni's, by the least k for which at most k patterns could reach alpha / k."""
    factors = np.arange(1, len(log_p) + 1)
    reachable = np.sort(least_log_p).searchsorted(np.log(alpha / factors) + LOG_TOLERANCE)
    return (log_p + np.log(factors[(reachable <= factors).argmax()])).clip(max=0)


def westfall_young(log_p: Floats, permuted_minima: Floats) -> Floats:
    at_most = np.sort(permuted_minima).searchsorted(log_p + LOG_TOLERANCE)
    return np.log((1 + at_most) / (len(permuted_minima) + 1))


def _step_up(log_p: Floats, tests: float) -> Floats:
    order = log_p.argsort()
    scaled = log_p[order] + np.log(tests / np.arange(1, len(order) + 1))
    adjusted = np.empty_like(log_p)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1].clip(max=0)
    return adjusted
