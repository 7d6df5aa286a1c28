"""Sequential rules against brute force."""

import random
from fractions import Fraction

import pytest

import utilmine as um
from tests import generate, oracle
from tests.inline_cluster import InlineCluster
from tests.oracle_sequence_rules import only_first_purchases, score_rules
from utilmine.cluster import connection, driver

EXAMPLE = "1[2] -1 2[3] -1 1[5] -1 3[4] -1 -2\n1[1] 2[2] -1 3[6] -1 -2\n2[4] -1 1[3] -1 -2\n"


def rows(found):
    return [
        (
            tuple(tuple(map(int, side)) for side in (row.antecedent, row.consequent)),
            row.utility,
            row.support,
        )
        for row in found
    ]


def check(seed, **running):
    rng = random.Random(seed)
    histories = [history for _ in range(2) for history in generate.random_histories(rng)]
    sides = {"max_antecedent": rng.choice([1, 2, 9]), "max_consequent": rng.choice([1, 2, 9])}
    firsts, confidence = rng.random() < 0.3, rng.choice([0, 0, 0.25, 0.5, 1])
    scored = score_rules([*map(only_first_purchases, histories)] if firsts else histories, **sides)
    data, options = generate.encode_histories(histories), sides | {"first_purchases": firsts}
    if not scored:
        assert not len(um.mine_sequence_rules(data, min_utility=1, **options))
        return
    passing = {rule: each[:2] for rule, each in scored.items() if each[2] >= Fraction(confidence)}
    for _ in range(3):
        query = generate.random_query(rng, scored, oracle.sequence_length)
        query |= generate.random_items_asked(rng, scored, query) if rng.random() < 0.3 else {}
        shortest = max(2, query.get("min_length", 1), len(query.get("include", ())))
        if shortest > min(query.get("max_length", 99), sum(sides.values())):
            continue
        found = um.mine_sequence_rules(
            data, min_confidence=confidence, **options, **query, **running
        )
        assert rows(found) == oracle.answer(passing, oracle.sequence_length, **query)
        for (rule, *_), row in zip(rows(found), found, strict=True):
            assert (row.confidence, row.lift, row.median_delay) == pytest.approx(scored[rule][2:])
    given = rng.choices(list(scored), k=10)
    texts = [" => ".join(" + ".join(map(str, side)) for side in rule) for rule in given]
    explained = um.explain(data, pattern=texts, first_purchases=firsts)
    assert rows(explained) == [(rule, *scored[rule][:2]) for rule in given]


@pytest.mark.parametrize("seed", range(150))
def test_rules_match_brute_force(seed):
    check(seed, threads=1)


@pytest.mark.parametrize("seed", range(150, 190))
def test_paused_and_split_walks_match_brute_force(seed, tiny_slices):
    check(seed, threads=3)


@pytest.mark.parametrize("seed", range(190, 210))
def test_a_cluster_matches_brute_force(seed, tiny_slices, monkeypatch):
    monkeypatch.setattr(connection, "Cluster", InlineCluster)
    for seconds in ("_SHORT_TURN", "_TOP_K_TURN", "_FULL_TURN", "_SCHEDULING_SECONDS"):
        monkeypatch.setattr(driver, seconds, 0)
    check(seed, cluster="inline")


def test_known_answers(save, tmp_path):
    asked = {"min_utility": 8, "min_confidence": 0.5, "max_consequent": 4}
    found = um.mine_sequence_rules(save(EXAMPLE, "in.txt"), output=tmp_path / "out.txt", **asked)
    expected = {"1 + 2 => 3": 21, "1 => 3": 16, "2 => 1": 15, "2 => 3": 15}
    assert {row.pattern: row.utility for row in found} == expected
    assert (found[0].median_delay, found.notes[0]) == (1.5, "Delays are in steps.")
    assert (
        (tmp_path / "out.txt")
        .read_text()
        .startswith("1,2 ==> 3 #SUP: 2 #CONF: 0.666667 #UTIL: 21\n")
    )
    found = um.mine_sequence_rules(
        save("3[8] -1 6[8] -1 1[8] -1 -2\n", "in.txt"), min_utility=19, max_consequent=4
    )
    assert found["pattern"].to_list() == ["3 => 1 + 6", "3 + 6 => 1"]


def test_a_saved_rule_is_read_as_being_about_sequences(tmp_path):
    table = generate.history_table([[(0, {1: 2}), (3, {2: 5})]])
    found = um.mine_sequence_rules(table, output=tmp_path / "rules.csv")
    for given in (found, found[0], tmp_path / "rules.csv"):
        assert um.explain(table, patterns=given)[0].median_delay == 3
