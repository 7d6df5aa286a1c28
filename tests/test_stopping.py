"""Every job ends at its time limit and at Ctrl-C, and what it then claims is true."""

import math
import os
import random
import signal
import threading
import time
from functools import cache
from itertools import count, permutations

import pytest
from numba.core import event

import utilmine as um
from tests import generate, oracle
from tests.generate import TopCase, rows
from tests.oracle_bundles import Shop
from tests.oracle_sequence_rules import score_rules
from utilmine.itemsets.search import ItemsetWalk
from utilmine.options.jobs import JOBS
from utilmine.runtime import clock

pytestmark = pytest.mark.filterwarnings("ignore::utilmine.IncompleteResultWarning")

SHORT = 2  # On hard data, brute force reaches patterns of this many items.


def numbers(names):
    return tuple(map(int, names))


@cache
def dense():
    """No bound prunes these baskets. A rich pair follows them."""
    rng = random.Random(0)
    baskets = [{item: 1 for item in range(100) if rng.random() < 0.9} for _ in range(200)]
    return [*baskets, {100: 5000, 101: 1}]


@cache
def unsure():
    """The best itemsets have no rule of confidence 1. A poorer pair has two."""
    rich = [each for n in range(200, 260, 2) for each in ({n: 9000, n + 1: 1}, {n: 1}, {n + 1: 1})]
    return dense() + rich


@cache
def one_basket():
    return [dict.fromkeys(range(200), 1)]


@cache
def huge():
    small = [{n % 100: 1, 100 + n % 7: 1} for n in range(2000)]
    return [dict.fromkeys(range(60_000), 1)] * 3 + small


@cache
def kits():
    """Every subset of the first kit is a bundle."""
    others = [dict.fromkeys(range(100 + 40 * n, 140 + 40 * n), 1) for n in range(600)]
    return (
        [dict.fromkeys(range(40), 1)] * 3000
        + [{40 + n % 50: 1} for n in range(30_000)]
        + others * 15
    )


@cache
def histories():
    return [*generate.long_histories(), [(0, {7: 10_000}), (1, {8: 1})]]


@cache
def visits():
    return [[(0, basket), (1, {200 + n % 2: 1})] for n, basket in enumerate(dense())]


@cache
def courses():
    """Some customers buy one long list, and then another. The others end on a third."""
    both = [(0, dict.fromkeys(range(1500), 1)), (1, dict.fromkeys(range(1500, 3000), 1))]
    others = [(0, {3000: 1}), (1, dict.fromkeys(range(3001, 4501), 1))]
    return [both] * 150 + [others] * 300


@cache
def encoded(data):
    if data in (histories, visits, courses):
        return generate.encode_histories(data())
    table = generate.basket_table(data())
    return um.read_baskets(table.with_columns(group=table["basket"] % 2))


def figures(baskets, items):
    holding = [basket for basket in baskets if all(item in basket for item in items)]
    return sum(basket[item] for basket in holding for item in items), len(holding)


def check_figures(found, baskets):
    for row in found.head(30):
        items = row.antecedent + row.consequent if "antecedent" in row else row.pattern
        assert (row.utility, row.support) == figures(baskets, numbers(items))


def check_nothing_short_is_missing(found, listed, short, top=20):
    """`short` has the utilities of the patterns of up to SHORT items that pass the query."""
    assert found.exact_up_to >= SHORT
    last = found[-1].utility if len(found) >= top else 0
    wanted = {pattern for pattern, utility in short.items() if utility > last}
    assert set() < wanted <= set(listed)


def check_itemsets(found):
    check_figures(found, dense())
    short = {
        items: utility for items, (utility, _) in oracle.score_itemsets(dense(), SHORT).items()
    }
    check_nothing_short_is_missing(found, [numbers(row.pattern) for row in found], short)


def check_maximal(found):
    check_figures(found, dense())
    assert "may be part of a larger one" in found.stopped


def check_sure_rules(found):
    check_figures(found, unsure())
    assert set(found["confidence"]) == {1}
    scored = oracle.score_itemsets(unsure(), SHORT)
    pairs = (pair for items in scored if len(items) == 2 for pair in permutations(items))
    short = {
        ((a,), (b,)): utility
        for a, b in pairs
        for utility, support in [scored[min(a, b), max(a, b)]]
        if support == scored[a,][1]
    }
    listed = [(numbers(row.antecedent), numbers(row.consequent)) for row in found]
    check_nothing_short_is_missing(found, listed, short)


def check_some_rules(found):
    check_figures(found, one_basket())
    assert (len(found) > 0, found.exact_up_to) == (True, None)


def check_no_pair_is_claimed(found):
    check_figures(found, huge())
    assert found.exact_up_to == 1
    assert "missing" not in found.stopped


def check_kit(found):
    """By symmetry, brute force need only show that one pair of the kit beats chance."""
    check_figures(found, kits())
    assert figures(kits(), (0, 1))[1] > 2 * Shop(kits()).expected((0, 1))
    is_rule = "antecedent" in found.columns
    assert found.exact_up_to >= 1
    for length in range(2, found.exact_up_to + 1):
        listed = found.filter(found["support"] == 3000)["length"].eq(length).sum()
        assert listed == math.comb(40, length) * (length if is_rule else 1)


def sequence_figures(items):
    """In these histories each step has one item, and an item one value."""
    values = {item: value for h in histories() for _, step in h for item, value in step.items()}
    remainders = ((item for _, step in history for item in step) for history in histories())
    support = sum(all(item in remainder for item in items) for remainder in remainders)
    return support * sum(map(values.get, items)), support


def check_sequences(found):
    listed = [tuple(item for (item,) in pattern) for pattern, *_ in rows(found)]
    assert [row[1:] for row in rows(found)] == [*map(sequence_figures, listed)]
    items = [*range(6), 7, 8]
    short = {(a, b): sequence_figures((a, b))[0] for a in items for b in items}
    check_nothing_short_is_missing(found, listed, short)


def check_sequence_rules(found):
    check_figures(found, [first | later for (_, first), (_, later) in visits()])
    short = {rule: utility for rule, (utility, *_) in score_rules(visits(), 1, 1).items()}
    listed = [(numbers(row.antecedent), numbers(row.consequent)) for row in found]
    check_nothing_short_is_missing(found, listed, short)


def check_follow_ups(found):
    assert "may be missing" in found.stopped
    assert len(found) > 0
    for row in found:
        assert int(row.antecedent[0]) in range(1500) or row.antecedent == ["3000"]
        support = 300 if row.antecedent == ["3000"] else 150
        assert (row.support, row.expected) == (support, pytest.approx(support**2 / 450))


def check_draws(found):
    check_figures(found, dense())
    assert f"It has {len(found):,} of the" in found.stopped


def check_contrast(found):
    check_figures(found, dense())
    assert (found.exact_up_to, "missing" in found.stopped) == (None, False)


@cache
def many_patterns():
    return um.mine_itemsets(encoded(kits), min_utility=9000, max_length=4, exclude=range(36, 40))


def check_explained(found):
    by_group = "group" in found.columns
    check_figures(found[::2], kits()[::2] if by_group else kits())
    scored = len(found) // 2 if by_group else len(found)
    assert f"Only the first {scored:,} of {len(many_patterns()):,}" in found.stopped


def check_described(found):
    assert (found.minimums, found.unreached) == ({}, (10, 100, 1000))
    assert "took too long" in found.to_text()
    assert found.total_utility == sum(sum(basket.values()) for basket in dense())


EVERY = {"top": 10**8, "max_length": 8, "max_patterns": 10**8}
HARD = {
    "bundles of huge baskets": ("bundles", huge, {}, check_no_pair_is_claimed),
    "bundles": ("bundles", kits, EVERY | {"overlap": True}, check_kit),
    "rules": ("rules", kits, EVERY | {"overlap": True}, check_kit),
    "follow-ups": ("follow-ups", courses, {"threads": 1}, check_follow_ups),
    "sure rules": ("rules", unsure, {"measure": "total", "min_confidence": 1}, check_sure_rules),
    "all splits": (
        "rules",
        one_basket,
        {"measure": "total", "min_utility": 200, "max_consequent": 9},
        check_some_rules,
    ),
    "itemsets": ("itemsets", dense, {}, check_itemsets),
    "maximal": ("itemsets", dense, {"min_utility": 1150, "maximal": True}, check_maximal),
    "sequences": ("sequences", histories, {"top": 20}, check_sequences),
    "next steps": ("next-steps", histories, {"top": 20}, check_sequences),
    "sequence rules": ("sequence-rules", visits, {"top": 20}, check_sequence_rules),
    "exact draws": ("sample", dense, {"min_utility": 720, "min_length": 3}, check_draws),
    "first hits": (
        "sample",
        dense,
        {"min_utility": 990, "min_length": 3, "method": "hupsampler"},
        check_draws,
    ),
    "contrast": ("contrast", dense, {}, check_contrast),
    "explain": ("explain", kits, {}, check_explained),
    "explain by": ("explain", kits, {"by": "group"}, check_explained),
    "describe": ("describe", dense, {}, check_described),
}


def test_the_hard_cases_cover_every_job():
    assert {command for command, *_ in HARD.values()} == JOBS.keys()


@pytest.mark.parametrize("case", HARD)
def test_a_job_ends_at_its_limit_and_at_ctrl_c(case):
    command, data, options, check = HARD[case]
    job, data = getattr(um, JOBS[command].function), encoded(data)
    options = options | ({"patterns": many_patterns()} if command == "explain" else {})
    seconds = {"explain": 0.3, "bundles": 0.3, "follow-ups": 0.5}.get(command, 2)
    found = job(data, time_limit=seconds, **options)
    assert command == "describe" or not found.complete
    check(found)

    threads = set(threading.enumerate())
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        job(data, time_limit=math.inf, **options)
    for thread in set(threading.enumerate()) - threads:
        thread.join(timeout=60)
        assert not thread.is_alive()


def stops_of(case):
    """Its results under ever longer limits, until one is complete."""
    for limit in (1.5**power for power in count(3)):
        if (found := case.mine(time_limit=limit, threads=1)).complete:
            assert rows(found) == case.answer()
            return
        yield found


@pytest.mark.parametrize("seed", range(400, 480))
def test_a_search_that_stops_at_any_step_misses_nothing_short(seed, tiny_slices, ticking_clock):
    case = TopCase(seed)
    for found in stops_of(case):
        everything, top = case.answer(top=None), case.query["top"]
        oracle.check_partial(
            rows(found), everything, top, lambda row: case.length(row[0]), found.exact_up_to
        )


def test_those_stops_make_claims(tiny_slices, ticking_clock):
    stops = [found for seed in range(400, 440) for found in stops_of(TopCase(seed))]
    assert sum("is missing" in found.stopped for found in stops) >= 10


@pytest.fixture
def slow_search(tiny_slices, ticking_clock):
    """Data whose search reads the clock over 40 times."""
    return generate.encode_histories([[(day, {day % 5: 1 + day % 3}) for day in range(9)]] * 2)


@pytest.mark.parametrize(("lines", "seconds"), [(18, 30), (2_000_000, 40)])
def test_a_question_with_no_minimum_has_a_limit_and_warns(slow_search, lines, seconds):
    slow_search.summary.lines = lines
    with pytest.warns(um.IncompleteResultWarning, match=f"limit of {seconds} s") as warned:
        found = um.mine_sequences(slow_search, top=200)
    assert (found.complete, str(warned[0].message)) == (False, found.stopped)
    assert (warned[0].filename, "`time_limit=inf`" in found.stopped) == (__file__, True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options", [{"min_utility": 1}, {"time_limit": math.inf}, {"cluster": "inline"}]
)
def test_other_questions_have_none(slow_search, options, inline_cluster):
    assert um.mine_sequences(slow_search, top=200, **options).complete


def test_a_stopped_sample_claims_no_confidence(tiny_slices, ticking_clock):
    data = generate.encode([dict.fromkeys(range(n % 3, 12), 1) for n in range(20_000)])
    asked = {"min_share": "30%", "approximate": True}
    assert um.mine_itemsets(data, **asked).confidence == 0.95
    found = um.mine_itemsets(data, time_limit=2, **asked)
    assert (found.complete, found.confidence) == (False, None)
    assert "no qualifying pattern is missing" not in " ".join(found.notes)


def test_compiling_takes_none_of_the_time_and_is_no_long_search(monkeypatch, capsys):
    """While the search waits for its first kernel, the machine's time jumps by an hour."""
    lost, run_kernel = [0], ItemsetWalk.run_kernel

    def compile_first(*arguments):
        if not lost[0]:
            with event.trigger_event("numba:compile"):
                lost[0] = 3600
                time.sleep(0.3)  # Long enough for progress to be shown.
        return run_kernel(*arguments)

    monkeypatch.setattr(clock, "monotonic", lambda: time.monotonic() + lost[0])
    monkeypatch.setattr(ItemsetWalk, "run_kernel", compile_first)
    found = um.mine_itemsets(encoded(dense), max_length=3, top=5, progress=True)
    said = capsys.readouterr().err
    assert (found.complete, "Compiling" in said, "Still searching" in said) == (True, True, False)
