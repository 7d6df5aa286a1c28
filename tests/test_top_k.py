"""Beams, seeds, stopping, forecasts and limits, against brute force."""

import math
import random

import pytest

import utilmine as um
from tests import generate, oracle
from tests.generate import rows
from utilmine.search import driver, forecast, sinks, top_k, walk
from utilmine.sequences import miner as sequence_miner


class Case:
    """A random database and top-k query for one of the three jobs."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.job = [um.mine_itemsets, um.mine_sequences, um.mine_next_steps][seed % 4 % 3]
        if self.job is um.mine_itemsets:
            baskets = generate.random_baskets(rng, items=10)
            self.table, self.scored = generate.basket_table(baskets), oracle.score_itemsets(baskets)
            self.query, self.length, self.order = (
                generate.random_question(rng, self.scored),
                len,
                {},
            )
            self.query.pop("maximal", None)
            self.known = {"baskets": len(baskets)}
        else:
            histories = generate.random_histories(rng)
            self.order, limits = generate.random_order_limits(rng)
            self.table, self.length = generate.history_table(histories), oracle.sequence_length
            self.scored, self.known = oracle.score_sequences(histories, **limits), {}
            self.query = generate.random_query(rng, self.scored, self.length)
            if self.job is um.mine_next_steps:
                self._keep_next_steps()
            elif rng.random() < 0.3:
                self.query |= generate.random_items_asked(rng, self.scored, self.query)
        self.query |= {"top": rng.choice([1, 3, 10, 40]), "ties": False}

    def _keep_next_steps(self):
        self.query = {k: v for k, v in self.query.items() if k not in ("measure", "max_length")}
        least = self.query.get("min_utility", 0), self.query.get("min_support", 1)
        self.scored = {p: self.scored[p] for p in oracle.best_next_steps(self.scored, 0.01, *least)}

    def mine(self, **options):
        return self.job(self.table, **self.query, **self.order, **options)

    def answer(self, **changes):
        return oracle.answer(self.scored, self.length, **self.known, **self.query | changes)


@pytest.fixture
def pause_at_once(monkeypatch, tiny_slices):
    monkeypatch.setattr(top_k, "_SLOW_SECONDS", 1e-9)
    monkeypatch.setattr(top_k, "_SLOW_SECONDS_AN_ENTRY", 0)


def before_searching(monkeypatch, action):
    """Have each top-k search act first, and then go on only if the action returns True."""
    monkeypatch.setattr(sequence_miner, "_SHORT_CAP", 0)
    run = driver.Driver.run

    def patched(self, miner, data, sink, pauses=None):
        if pauses is None or action(pauses):
            run(self, miner, data, sink)
        else:
            self.timed_out = True

    monkeypatch.setattr(driver.Driver, "run", patched)


@pytest.mark.parametrize("seed", range(300))
def test_a_beam_finds_only_what_qualifies_and_changes_no_answer(seed, monkeypatch):
    case, guesses = Case(seed), []
    before_searching(monkeypatch, lambda search: search._guess(60) or guesses)
    assert set(rows(case.mine())) <= set(case.answer(top=None))
    guesses.append("go on")
    assert rows(case.mine()) == case.answer()


@pytest.mark.parametrize("job", range(3))
def test_a_beam_finds_most_answers(job, monkeypatch):
    before_searching(monkeypatch, lambda search: search._guess(60))
    answers = [(rows(c.mine()), c.answer()) for c in map(Case, range(job, 120, 4))]
    hits = sum(len(set(found) & set(answer)) for found, answer in answers)
    assert hits > 0.8 * sum(len(answer) for _, answer in answers) > 0


@pytest.mark.parametrize("seed", range(300, 340))
def test_pausing_for_forecasts_and_salvage_changes_no_answer(seed, pause_at_once, monkeypatch):
    monkeypatch.setattr(top_k, "_SECONDS_BEFORE_DOUBT", 0)
    monkeypatch.setattr(top_k, "_HOPELESS_SECONDS", 0)
    monkeypatch.setattr(top_k, "_FORECAST_SHARE", 5)
    monkeypatch.setattr(top_k, "_NOTABLE_RISE", 0)
    if seed % 2:
        monkeypatch.setattr(top_k, "_HOPELESS_SECONDS", 1e-5)
        generate.drop_nodes_eagerly(monkeypatch)
    found = (case := Case(seed)).mine(threads=1 + seed % 3)
    assert (rows(found), found.complete, found.exact_up_to) == (case.answer(), True, None)


def stop_after_caps(monkeypatch, caps):
    """Stop each top-k search after that many caps are searched, on a clock that counts them."""
    ticks, capped = [0], top_k.Miner.capped

    def counted(self, length):
        ticks[0] += 1
        return capped(self, length)

    monkeypatch.setattr(top_k.Miner, "capped", counted)
    monkeypatch.setattr(top_k, "time", type("Clock", (), {"monotonic": lambda: 1000 * ticks[0]}))
    return lambda search: search._salvage(1000 * caps)


def check_stopped(case, found):
    everything, listed = case.answer(top=None), rows(found)
    assert not found.complete
    assert listed == [row for row in everything if row in listed]
    considered = everything[: everything.index(listed[-1])] if listed else []
    if len(listed) < case.query["top"]:
        considered = everything
    assert {row for row in considered if case.length(row[0]) <= found.exact_up_to} <= set(listed)


@pytest.mark.parametrize("seed", range(400, 520))
def test_a_stopped_search_misses_nothing_short(seed, monkeypatch):
    before_searching(monkeypatch, stop_after_caps(monkeypatch, 1 + seed % 3))
    monkeypatch.setattr(top_k.TopKSearch, "_guess", lambda *_: None)
    check_stopped(case := Case(seed), case.mine())


@pytest.fixture(scope="module")
def long_histories():
    return generate.encode_histories(generate.long_histories())


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(top_k, "_SECONDS_BEFORE_DOUBT", 0)
    monkeypatch.setattr(top_k, "_SALVAGE_SECONDS", 0.3)
    monkeypatch.setattr(top_k, "_FORECAST_SHARE", 10)


@pytest.mark.parametrize("limit", [None, 0.5])
def test_a_hopeless_search_stops_and_names_an_exact_length(long_histories, impatient, limit):
    found = um.mine_sequences(long_histories, top=5, time_limit=limit)
    assert (len(found), found.complete) == (5, False)
    assert ("time limit" if limit else "`time_limit=inf`") in found.stopped
    assert f"`max_length={found.exact_up_to}`" in found.stopped
    short = um.mine_sequences(long_histories, top=5, max_length=found.exact_up_to)
    assert short.complete
    assert found[-1].utility > short[0].utility


@pytest.mark.parametrize("limit", [None, math.inf])
def test_a_time_limit_overrides_giving_up(limit, pause_at_once, monkeypatch):
    monkeypatch.setattr(top_k, "_SECONDS_BEFORE_DOUBT", 0)
    monkeypatch.setattr(driver, "outlasts", lambda *_: True)
    data = generate.encode_histories([[(day, {day % 3: 1 + day % 5}) for day in range(12)]] * 2)
    found = um.mine_sequences(data, top=2000, time_limit=limit)
    assert found.complete == (limit is not None)


def test_a_forecast_is_near_the_true_work(monkeypatch):
    monkeypatch.setattr(forecast, "_WORK_A_SECOND", 1)
    monkeypatch.setattr(forecast, "_DIVES", 300)
    rng, verdicts = random.Random(1), []

    def run(self, miner, data, sink, pauses=None):
        root = miner.root(data, sink.bar)
        whole, work = root.start(), 0
        while not whole.finished:
            whole.advance(sink.bar, driver.buffer_for(whole, sink), work=10**9)
            work += 10**9 - int(whole.stack.state[0]["work"])
        verdicts.extend(forecast.outlasts([root.start()], sink.bar, work * f, 60) for f in (0.5, 2))

    monkeypatch.setattr(driver.Driver, "run", run)
    histories = [[(day, {rng.randrange(9): 1}) for day in range(14)] for _ in range(20)]
    um.mine_sequences(generate.encode_histories(histories), min_utility=9)
    assert verdicts == [True, False]


@pytest.mark.parametrize("seed", range(600, 680))
def test_nodes_that_are_dropped_come_back_the_same(seed, tiny_slices, monkeypatch):
    generate.drop_nodes_eagerly(monkeypatch)
    assert rows((case := Case(seed)).mine(threads=1 + seed % 3)) == case.answer()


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
