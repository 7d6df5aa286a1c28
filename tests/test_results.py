"""A result is a value, and every saved one reads back as the same patterns."""

import gc
import pickle
import random
import sqlite3
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import utilmine as um
from tests import generate, oracle
from utilmine.itemsets import evaluate

SHOP = Path(__file__).parents[1] / "examples" / "shop.csv"
VERSION_1 = Path(__file__).with_name("saved_v1")
FORMATS = ["csv", "tsv", "parquet", "jsonl", "txt", "xlsx"]
NAMES = [
    "{a",
    "a\u00a0+\u00a0b",
    "a\u00a0>\u00a0b",
    "a => b",
    "==>",
    "a,b",
    "x #UTIL: 1",
    "-1",
    "=1",
]
NAMES += ['"', "a +\u00a0b", "_x000D_", "<r>a</r>", "日本", "007", "a\tb", "a\u2028b", "pattern"]


@pytest.fixture(scope="module")
def shop():
    return um.read_baskets(SHOP, name="name", time="time")


@pytest.fixture(scope="module")
def best(shop):
    return um.mine_itemsets(shop, min_length=2)


@pytest.mark.parametrize(
    ("job", "options"),
    [
        (um.mine_itemsets, {}),
        (um.mine_bundles, {}),
        (um.mine_rules, {}),
        (um.sample_itemsets, {"max_length": 3}),
        (um.contrast_itemsets, {"min_share": "5%"}),
        (um.explain, {"pattern": ("0203", "0203 + 0401")}),
        (um.explain, {"pattern": "0203", "by": "group"}),
        (um.mine_sequences, {"max_length": 2}),
        (um.mine_next_steps, {"max_length": 2}),
        (um.mine_sequence_rules, {}),
    ],
)
def test_a_result_is_a_value(job, options, tmp_path):
    has_steps = job in (um.mine_sequences, um.mine_next_steps, um.mine_sequence_rules)
    data = (um.read_sequences if has_steps else um.read_baskets)(SHOP, name="name")
    found, alive = job(data, **options), weakref.ref(data)
    del data
    gc.collect()
    assert alive() is None
    copy, table = pickle.loads(pickle.dumps(found)), found.to_polars()
    assert (copy, copy.notes, copy.columns) == (found, found.notes, table.columns)
    assert copy[::-2].to_polars().equals(table[::-2])
    assert (list(copy), copy[-1]) == (table.to_dicts(), table.to_dicts()[-1])
    assert pl.DataFrame(pa.table(found)).equals(table)
    assert found.to_pandas(text=True).to_sql("found", sqlite3.connect(":memory:")) == len(found)
    for kind in [*FORMATS, "html"]:
        copy[:1].write(tmp_path / f"first.{kind}")
    assert pl.read_parquet(tmp_path / "first.parquet").equals(table[:1])
    with pytest.raises(AttributeError):
        found.complete = False


def test_choosing_rows(best):
    table = best.to_polars()
    expected = table.filter(pl.col("lift") > 10)
    assert 0 < len(expected) < len(best)
    mask = table["lift"] > 10
    for condition in (pl.col("lift") > 10, lambda row: row.lift > 10, mask, mask.to_numpy()):
        assert best.filter(condition).to_polars().equals(expected)
    assert best[mask].to_polars().equals(expected)
    assert best[[3, 0]].to_polars().equals(table[[3, 0]])
    assert len(best[[]]) == len(best[:0]) == 0
    assert best[:3] != best[1:4]
    with pytest.raises(IndexError):
        best[20]
    with pytest.raises(KeyError, match="'utility'"):
        best["profit"]


def test_the_matrix_holds_each_patterns_utility_in_each_row():
    rng = random.Random(1)
    baskets, others = (generate.random_baskets(rng) for _ in range(2))
    found = um.mine_itemsets(generate.encode([*baskets, {99: 10**6}]), top=30)
    matrix, ids = found.matrix(generate.encode(others))
    patterns = [row[0] for row in generate.rows(found)]
    assert ids == [str(row) for row in range(len(others))]
    assert matrix.toarray().tolist() == [
        [sum(map(basket.get, items)) if basket.keys() >= {*items} else 0 for items in patterns]
        for basket in others
    ]
    assert matrix.nnz


def test_the_matrix_of_sequences():
    data = um.read_sequences(SHOP, step="1d")
    found = um.mine_sequences(data, top=5, min_length=2, max_length=3, max_gap="7d")
    assert found.matrix(data)[0].sum(axis=0) == pytest.approx(found["utility"].to_numpy())


def test_explain_takes_a_result_a_slice_a_row_or_its_pattern(shop, best):
    frame = best.to_pandas()
    rows = [best[:1], best[0], best[0].pattern, best["pattern"][0], best["pattern"].to_list()[0]]
    rows += [
        frame["pattern"][0],
        np.array(frame["pattern"][0]),
        best.to_polars(text=True)["pattern"][0],
    ]
    for given in rows:
        assert um.explain(shop, pattern=given)["utility"].to_list() == [best[0].utility]
    for given in (best, list(best), best["pattern"], frame["pattern"], best["pattern"].to_list()):
        assert um.explain(shop, pattern=given)["utility"].equals(best["utility"])
    assert len(um.explain(shop, pattern=("0203", "0401"))) == 2
    assert len(um.explain(shop, pattern=["0203", "0203 + 0401"])) == 2


def test_explain_takes_the_row_of_a_sequence():
    found = um.mine_sequences(SHOP, top=3, min_length=2, max_length=2)
    assert um.explain(SHOP, pattern=found[0].pattern)["utility"].to_list() == [found[0].utility]
    plain = found["pattern"].to_list()[0]
    assert um.explain(um.read_sequences(SHOP), pattern=plain)[0].utility == found[0].utility


def test_explain_works_in_batches(monkeypatch):
    monkeypatch.setattr(evaluate, "_OCCURRENCES_AT_ONCE", 7)
    baskets = generate.random_baskets(random.Random(5), items=8)
    scored = oracle.score_itemsets(baskets)
    found = um.explain(generate.encode(baskets), patterns=[*map(list, scored)])
    assert generate.rows(found) == [(items, *scored[items]) for items in scored]
    for row, items in zip(found, scored, strict=True):
        spent = [sum(baskets[int(basket)][item] for item in items) for basket in row.baskets]
        assert row.basket_utilities == spent == sorted(spent, reverse=True)


def test_explain_scores_rules_as_they_were_mined(shop):
    rules = um.mine_rules(shop, max_consequent=2, top=60, overlap=True)
    of_chance = "expected", "extra", "capped_utility"
    columns = [name for name in rules.columns if name not in of_chance]
    for given in ({"patterns": rules}, {"pattern": rules["pattern"].to_list()}):
        assert um.explain(shop, **given).to_polars()[columns].equals(rules.to_polars()[columns])
    with pytest.raises(um.UsageError, match="no item is on both"):
        um.explain(shop, pattern="0203 => 0203")


@pytest.mark.parametrize(
    ("by", "label"),
    [
        ("group", pl.col("group")),
        ("hour", pl.col("time").dt.strftime("%H")),
        ("Weekday", pl.col("time").dt.strftime("%A")),
        ("month", pl.col("time").dt.strftime("%Y-%m")),
        ("quarter", pl.format("{}-Q{}", pl.col("time").dt.year(), pl.col("time").dt.quarter())),
        ("year", pl.col("time").dt.strftime("%Y")),
    ],
)
def test_explain_by_group(by, label):
    lines = pl.read_csv(SHOP, try_parse_dates=True, schema_overrides={"item": pl.String})
    is_wine = pl.col("item") == "0401"
    baskets = pl.col("basket").n_unique()
    holding = pl.col("basket").filter(is_wine).n_unique()
    earned = (pl.col("quantity") * pl.col("price")).filter(is_wine).sum()
    totals = lines.group_by(label.alias("label")).agg(
        support=holding, rate=holding / baskets, utility=earned
    )
    for data, options in ((SHOP, {"returns": "keep"}), (um.read_baskets(SHOP, returns="keep"), {})):
        found = um.explain(data, pattern="0401", by=by, **options)
        assert len(found) == len(totals)
        for row in found:
            _, *figures = totals.row(by_predicate=pl.col("label") == row.group)
            assert [row.support, row.rate, row.utility] == pytest.approx(figures)


def test_a_contrast_groups_by_a_part_of_the_time():
    days = pd.date_range("2026-01-01", periods=700)
    items = ["roast" if day.day_of_week == 6 else "soup" for day in days]
    table = pd.DataFrame({"basket": range(700), "time": days, "item": items, "utility": 1})
    found = um.contrast_itemsets(table, group="weekday", groups="sunday", min_utility=1)
    assert {row.pattern[0]: row.support_Sunday for row in found} == {"roast": 100, "soup": 0}


@pytest.mark.parametrize("seed", range(25))
def test_losses_match_brute_force(seed):
    rng = random.Random(seed)
    baskets = generate.random_baskets(rng, items=8)
    scored = oracle.score_itemsets([{item: -value for item, value in b.items()} for b in baskets])
    query = generate.random_question(rng, scored)
    found = um.mine_itemsets(generate.encode(baskets), losses=True, **query)
    expected = oracle.answer(scored, baskets=len(baskets), **query)
    assert generate.rows(found) == [(items, -loss, support) for items, loss, support in expected]
    assert [sum(row.item_utilities) for row in found] == found["utility"].to_list()


def test_a_least_support_as_a_percentage():
    data = generate.encode([{1: 1, 2: 2}, {1: 4}, {3: 8}, {1: 1, 3: 1}])
    for share, count in [("50%", 2), ("50.1%", 3), ("1%", 1), ("100%", 4)]:
        assert um.mine_itemsets(data, min_support=share) == um.mine_itemsets(
            data, min_support=count
        )


def test_money_is_shown_to_the_cent_and_kept_whole():
    table = pl.DataFrame(
        {"basket": [1, 2, 3], "item": [*"abc"], "utility": [65300.7, 1.125, 0.004]}
    )
    found = um.mine_itemsets(table)
    assert [line.split()[0] for line in found.to_text().splitlines()[1:]] == [
        "65,300.70",
        "1.12",
        "0.004",
    ]
    assert found["utility"].to_list() == [65300.7, 1.125, 0.004]


@pytest.mark.parametrize(
    ("options", "line"),
    [
        ({"measure": "average", "min_length": 2}, "1 2 #UTIL: 7 #AUTIL: 3.500000"),
        ({"closed": True}, "1 #UTIL: 10 #SUP: 2"),
        ({"min_support": 2}, "1 #UTIL: 10 #SUP: 2"),
        ({"min_all_confidence": 0.5, "min_length": 2}, "1 2 #UTIL: 7 #ALLCONF: 0.500000"),
    ],
)
def test_spmf_text_has_the_fields_of_the_program_it_replaces(options, line, tmp_path):
    data = generate.encode([{1: 4, 2: 3}, {1: 6}])
    found = um.mine_itemsets(data, top=1, output=(path := tmp_path / "out.txt"), **options)
    assert path.read_text() == line + "\n"
    assert generate.rows(um.explain(data, patterns=path)) == generate.rows(found)


def odd_sales(names=NAMES):
    """Each name is bought with the next, and a day before it."""
    lines = [
        (n, n, day, names[(n + day) % len(names)], 50 - n)
        for n in range(len(names))
        for day in (0, 1)
    ]
    return pl.DataFrame(lines, ["basket", "customer", "time", "item", "utility"], orient="row")


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("minimum", [1, 10**6])
@pytest.mark.parametrize("job", ["itemsets", "sequences", "rules", "sequence_rules"])
def test_a_saved_result_reads_back_as_the_same_patterns(job, minimum, kind, tmp_path):
    data = (um.read_sequences if "sequence" in job else um.read_baskets)(odd_sales())
    options = {"min_utility": minimum, "measure": "total"}
    found = getattr(um, f"mine_{job}")(data, **options)
    assert bool(len(found)) == (minimum == 1)
    for part in (found, found.filter(lambda row: "{a" in str(row.pattern)[:6])):
        part.write(path := tmp_path / f"saved.{kind}")
        again = um.explain(data, patterns=path)
        assert again["pattern"].to_list() == part["pattern"].to_list()
        assert again["utility"].to_list() == part["utility"].to_list()


def test_a_pattern_too_long_for_a_cell_reads_back(tmp_path):
    names = [f"🍵 product {n} of a very long basket" for n in range(1500)]
    data = um.read_baskets(pl.DataFrame({"basket": 1, "item": names, "utility": 1}))
    found = um.mine_itemsets(data, top=2, output=tmp_path / "long.xlsx")
    assert um.explain(data, patterns=tmp_path / "long.xlsx")["pattern"].equals(found["pattern"])


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("job", ["itemsets", "sequences"])
def test_results_in_format_version_1_open(job, kind):
    data = (um.read_sequences if job == "sequences" else um.read_baskets)(
        odd_sales(), case_sensitive=True
    )
    saved = um.explain(data, patterns=VERSION_1 / f"{job}.{kind}")
    found = getattr(um, f"mine_{job}")(data, min_utility=1)
    assert saved.to_polars()[:, :6].equals(found.to_polars()[:, :6])


def test_a_rule_with_names_that_look_like_joiners_is_explained():
    table = pl.DataFrame({"basket": 1, "item": ["a > b", "c => d"], "utility": 1})
    rules = um.mine_rules(table, measure="total")
    for given in (rules, rules["pattern"].to_list()):
        assert um.explain(table, pattern=given)["pattern"].equals(rules["pattern"])
