"""Beams, seeds, pauses and limits, against brute force."""

import math

import pytest

import utilmine as um
from tests import generate, oracle
from tests.generate import TopCase, rows
from utilmine.search import driver, sinks, walk
from utilmine.sequences import miner as sequence_miner

pytestmark = pytest.mark.filterwarnings("ignore::utilmine.IncompleteResultWarning")


def before_searching(monkeypatch, action):
    """Have each top-k search act first, and then go on only if the action returns True."""
    monkeypatch.setattr(sequence_miner, "_SHORT_CAP", 0)
    run = driver.Driver.run

    def patched(self, miner, data, sink, pauses=None):
        return bool(pauses and action(pauses)) and run(self, miner, data, sink)

    monkeypatch.setattr(driver.Driver, "run", patched)


@pytest.mark.parametrize("seed", range(300))
def test_a_beam_finds_only_what_qualifies_and_changes_no_answer(seed, monkeypatch):
    case, guesses = TopCase(seed), []
    before_searching(monkeypatch, lambda search: search._guess(driver.Driver(1)) or guesses)
    assert set(rows(case.mine())) <= set(case.answer(top=None))
    guesses.append("go on")
    assert rows(case.mine()) == case.answer()


@pytest.mark.parametrize("job", range(3))
def test_a_beam_finds_most_answers(job, monkeypatch):
    before_searching(monkeypatch, lambda search: search._guess(driver.Driver(1)))
    answers = [(rows(c.mine()), c.answer()) for c in map(TopCase, range(job, 120, 4))]
    hits = sum(len(set(found) & set(answer)) for found, answer in answers)
    assert hits > 0.8 * sum(len(answer) for _, answer in answers) > 0


@pytest.mark.parametrize("seed", range(300, 340))
def test_pausing_changes_no_answer(seed, tiny_slices, ticking_clock, monkeypatch):
    if seed % 2:
        generate.drop_nodes_eagerly(monkeypatch)
    found = (case := TopCase(seed)).mine(threads=1 + seed % 3, time_limit=math.inf)
    assert (rows(found), found.complete, found.exact_up_to) == (case.answer(), True, None)


@pytest.mark.parametrize("seed", range(600, 680))
def test_nodes_that_are_dropped_come_back_the_same(seed, tiny_slices, monkeypatch):
    generate.drop_nodes_eagerly(monkeypatch)
    assert rows((case := TopCase(seed)).mine(threads=1 + seed % 3)) == case.answer()


def test_a_deep_stack_takes_little_memory(monkeypatch):
    monkeypatch.setattr(walk, "_FULL_BLOCKS", [(0, 32)])
    sizes, allocate = [], walk.Walk._allocate
    monkeypatch.setattr(
        walk.Walk, "_allocate", lambda self, places: sizes.append(places) or allocate(self, places)
    )
    data = generate.encode_histories([[(day, {day: 1 + day}) for day in range(1000)]])
    total = sum(range(1001))
    assert [row[1] for row in rows(um.mine_sequences(data, top=2))] == [total, total - 1]
    assert max(sizes) < 200 * 1000  # The whole stack has 500,000 entries.


@pytest.mark.parametrize("options", [{}, {"exclude": [0]}])
def test_an_unrelated_return_leaves_a_large_order_its_seed(options, monkeypatch):
    bars = []
    before_searching(monkeypatch, lambda search: bars.append(search._best.bar.whole))
    order = {item: 10 + item for item in range(50)}
    um.mine_itemsets(generate.encode([order, {3: -(10**6), 99: -5}]), top=5, **options)
    assert bars == [sum(order.values()) - (10 + 15 if options else 14)]


def test_a_return_of_the_whole_order_counts_against_its_seed():
    baskets = [dict.fromkeys(range(8), 10), dict.fromkeys(range(8), -9), {20: 30}]
    expected = oracle.answer(oracle.score_itemsets(baskets), top=3)
    assert rows(um.mine_itemsets(generate.encode(baskets), top=3)) == expected


@pytest.mark.parametrize("query", [{"top": 500}, {"min_utility": 398}])
def test_limits_count_the_items_held(query, monkeypatch):
    monkeypatch.setattr(sinks, "DEFAULT_MAX_PATTERNS", 1)
    data = generate.encode([dict.fromkeys(range(400), 1)])
    with pytest.raises(um.LimitError, match=r"hold over [\d,]+ items.*`max_patterns`"):
        um.mine_itemsets(data, max_patterns=50_000, **query)
    assert len(um.mine_itemsets(data, max_patterns=10**6, **query)) >= 500
