"""The evaluator of given itemsets against direct sums."""

import random

import numpy as np
import pytest

from tests.generate import encode
from utilmine.data.patterns import PatternArrays
from utilmine.itemsets import evaluate


@pytest.mark.parametrize("seed", range(12))
def test_scores_and_holders_match_direct_sums(seed, monkeypatch):
    monkeypatch.setattr(evaluate, "_BLOCK_BASKETS", [7, 700, 5000][seed % 3])
    monkeypatch.setattr(evaluate, "_PATTERNS_PER_TASK", 16)
    rng = random.Random(seed)
    chances = [0.9, 0.7, 0.5, 0.5, 0.2, 0.05, 0.004, 0.004, 0.003]
    baskets = [dict.fromkeys(range(9), 1)] + [
        {i: rng.randint(-5, 9) for i, chance in enumerate(chances) if rng.random() < chance}
        or {0: 0}
        for _ in range(1500)
    ]
    patterns = [sorted(rng.sample(range(9), rng.randint(1, 4))) for _ in range(60)]
    owners = np.sort(np.array(rng.choices(range(200), k=len(baskets)), np.uint32))
    arrays = PatternArrays.blank(len(patterns))._replace(
        tokens=np.concatenate(patterns).astype(np.uint32),
        offsets=np.cumsum([0, *map(len, patterns)]),
    )
    data = encode(baskets)
    evaluator = evaluate.Evaluator(data, arrays, threads=1 + seed % 2)
    utilities, supports = evaluator.score(data)
    holders = evaluator.occurrences(data, supports)
    owner_counts = evaluator.score_by_owner(data, owners)[2]
    for row, items in enumerate(patterns):
        worth = {n: sum(b[i] for i in items) for n, b in enumerate(baskets) if b.keys() >= {*items}}
        assert (utilities[row], supports[row]) == (sum(worth.values()), len(worth))
        assert owner_counts[row] == len({owners[n] for n in worth})
        part = slice(*holders.offsets[row : row + 2])
        assert list(zip(holders.rows[part], holders.utilities[part], strict=True)) == [
            *worth.items()
        ]
