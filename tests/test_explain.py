"""Scoring given patterns."""

import csv
import json
import random

import polars as pl
import pytest

import utilmine as um
from tests import generate, oracle
from tests.generate import rows

SALES = """basket,customer,time,item,label,utility
A1,ann,1,7,Tea,2.5
A1,ann,1,8,Jam,1
A2,bob,1,7,Tea,5
A2,bob,1,8,Jam,-0.5
A3,ann,2,7,Tea,0.5
A3,ann,2,8,Jam,1
A4,bob,2,9,a > b,4
"""


def test_parts_baskets_and_customers(save, tmp_path):
    output = tmp_path / "why.csv"
    found = um.explain(save(SALES), name="label", pattern=["jam + Tea", ["7", "9"]], output=output)
    columns = "pattern", "utility", "support", "item_utilities", "baskets", "customers"
    assert found.to_polars().select(columns).rows() == [
        (["Tea", "Jam"], 9.5, 3, [8, 1.5], ["A2", "A1", "A3"], ["ann", "bob"]),
        (["Tea", "a > b"], 0, 0, [0, 0], [], []),
    ]
    assert "Tea (8.0) + Jam (1.5)" in found.to_text()
    assert "baskets: A2, A1, A3" in found.to_text()
    assert json.loads(next(csv.DictReader(output.read_text().splitlines()))["customers"]) == [
        "ann",
        "bob",
    ]


def test_a_sequence(save, command):
    run = command("explain", save(SALES), "--pattern", "7 + 8 > 8")
    (row,) = csv.DictReader(run.stdout.splitlines())
    assert (row["utility"], row["item_utilities"], row["customers"]) == (
        "4.5",
        "[2.5,1.0,1.0]",
        '["ann"]',
    )


@pytest.mark.parametrize("kind", ["csv", "tsv", "parquet", "jsonl", "txt", "xlsx"])
@pytest.mark.parametrize("read", [um.read_baskets, um.read_sequences])
def test_a_saved_result_is_scored_on_other_data(save, tmp_path, kind, read):
    data = read(save(SALES), name="label")
    mine = um.mine_itemsets if read is um.read_baskets else um.mine_sequences
    found = mine(data, output=(saved := tmp_path / f"best.{kind}"))
    for given in (saved, found):
        assert um.explain(data, patterns=given).to_polars()[:, :7].equals(found.to_polars()[:, :7])
    later = um.explain(read(save("basket,customer,time,item,utility\n1,1,1,7,3\n")), patterns=saved)
    assert [row for row in rows(later) if row[1]] in ([((7,), 3, 1)], [(((7,),), 3, 1)])
    assert (len(later), later.notes) == (
        len(found),
        ["Not in this data: 2 items of these patterns."],
    )


@pytest.mark.parametrize("seed", range(60))
def test_sequences_match_brute_force(seed):
    rng = random.Random(seed)
    histories, (order, limits) = generate.random_histories(rng), generate.random_order_limits(rng)
    order.pop("no_repeats", None), limits.pop("no_repeats", None)
    scored = oracle.score_sequences(histories, **limits)
    given = rng.choices(list(oracle.score_sequences(histories)), k=40)
    found = um.explain(generate.encode_histories(histories), pattern=given, **order)
    assert rows(found) == [(pattern, *scored.get(pattern, (0, 0))) for pattern in given]


@pytest.mark.parametrize(
    ("options", "words"),
    [({}, "`pattern`"), ({"pattern": "Tee"}, "Did you mean 'Tea'"), ({"pattern": "Tea > "}, "Tea")],
)
def test_bad_patterns_are_named(save, options, words):
    with pytest.raises(um.UtilmineError, match=words):
        um.explain(save(SALES), name="label", **options)


def test_a_file_that_is_no_result_is_refused(save):
    with pytest.raises(um.InputError, match="not a saved result"):
        um.explain(pl.read_csv(SALES.encode()), patterns=save(SALES))


def test_the_saved_patterns_are_never_written_over(tmp_path):
    um.mine_itemsets("examples/shop.csv", output=(saved := tmp_path / "saved.csv"))
    before = saved.read_bytes()
    with pytest.raises(um.UsageError, match="is the input file"):
        um.explain("examples/shop.csv", patterns=saved, output=saved)
    with pytest.raises(um.UsageError, match="is the input file"):
        um.explain("examples/shop.csv", patterns=saved).write(saved)
    with saved.open("rb") as file, pytest.raises(um.UsageError, match="is the input file"):
        um.explain("examples/shop.csv", patterns=file, output=saved)
    assert saved.read_bytes() == before
    assert um.explain("examples/shop.csv", patterns=["x" * 5000], output=saved)[0].support == 0


def test_a_rule_that_is_never_in_one_basket_points_to_later_visits():
    asked = {"name": "name", "pattern": "Pour-over kit => Hand grinder"}
    found = um.explain("examples/shop.csv", **asked)
    assert found[0].support == 0
    assert 'never in one basket. To ask about later visits, add `step="1d"`' in found.notes[0]
    assert "is never in one basket. To ask about later visits" in found._repr_html_()
    assert um.explain("examples/shop.csv", basket="basket", step="1d", **asked)[0].support == 23
