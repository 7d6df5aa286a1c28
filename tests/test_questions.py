"""Including, excluding, closed, maximal, lift and all-confidence, against brute force."""

import random

import polars as pl
import pytest

import utilmine as um
from tests import generate, oracle
from tests.generate import encode, rows, utilities
from utilmine.data import runs
from utilmine.itemsets import miner, roots


@pytest.mark.parametrize("seed", range(150))
def test_itemset_questions_match_brute_force(seed):
    check_questions(seed)


@pytest.mark.parametrize("seed", range(500, 620))
def test_a_first_node_built_in_batches_matches_brute_force(seed, monkeypatch):
    for threshold in ("_SPARSE_ITEMS", "_FEW_ENTRIES", "_MANY_BASKETS"):
        monkeypatch.setattr(miner, threshold, 0)
    monkeypatch.setattr(roots, "_SPANS_AT_ONCE", 1 + seed % 2 * 1000)
    monkeypatch.setattr(runs, "_STRETCH", 5)
    check_questions(seed)


def check_questions(seed):
    rng = random.Random(seed)
    baskets = generate.random_baskets(rng, items=11)
    data, scored = encode(baskets), oracle.score_itemsets(baskets)
    for _ in range(6):
        query = generate.random_question(rng, scored)
        expected = oracle.answer(scored, baskets=len(baskets), **query)
        assert rows(um.mine_itemsets(data, **query)) == expected, query


@pytest.mark.parametrize("seed", range(80))
def test_sequence_questions_match_brute_force(seed):
    rng = random.Random(seed)
    histories, (order, limits) = generate.random_histories(rng), generate.random_order_limits(rng)
    data, scored = generate.encode_histories(histories), oracle.score_sequences(histories, **limits)
    for _ in range(5):
        query = generate.random_query(rng, scored, oracle.sequence_length)
        query |= generate.random_items_asked(rng, scored, query)
        expected = oracle.answer(scored, oracle.sequence_length, **query)
        assert rows(um.mine_sequences(data, **query, **order)) == expected, (query, order)


def test_known_answers(save):
    path = save("basket,item,utility\n1,a,9\n1,b,1\n2,a,9\n2,c,2\n3,b,2\n3,c,1\n")
    assert utilities(um.mine_itemsets(path, top=1, include="b")) == {"a b": 10}
    with pytest.raises(um.UsageError, match="`include` and `exclude`"):
        um.mine_itemsets(path, top=3, include="a", exclude="a")
    path = save("basket,item,utility\n1,a,1\n1,b,2\n2,a,3\n2,b,1\n2,c,1\n")
    assert utilities(um.mine_itemsets(path, min_utility=1, closed=True)) == {"a b": 7, "a b c": 5}
    with pytest.raises(um.UsageError, match="`maximal` needs"):
        um.mine_itemsets(path, maximal=True)


def test_closed_and_maximal_do_not_enumerate_a_wide_basket():
    data = encode([dict.fromkeys(range(200), 1), dict.fromkeys(range(100), 1)])
    assert len(um.mine_itemsets(data, min_utility=1, closed=True)) == 2
    assert len(um.mine_itemsets(data, min_utility=1, maximal=True)) == 1


def test_lift_and_all_confidence_columns():
    baskets = generate.random_baskets(random.Random(5))
    scored, found = oracle.score_itemsets(baskets), um.mine_itemsets(encode(baskets), top=50)
    measures = found.to_polars().select("lift", "all_confidence").rows()
    for (pattern, _, support), (lift, confidence) in zip(rows(found), measures, strict=True):
        assert lift == pytest.approx(oracle.lift(scored, pattern, len(baskets)))
        assert confidence == support / max(scored[(item,)][1] for item in pattern)


def test_items_are_found_by_id_or_name():
    labels = ["Green tea", "Milk", "Milk"]
    table = pl.DataFrame({"basket": 1, "item": ["T1", "M1", "M2"], "label": labels, "utility": 1})
    data = um.read_baskets(table, name="label")
    for item in ("T1", "t1", " green TEA"):
        assert utilities(um.mine_itemsets(data, include=item, exclude="milk")) == {"Green tea": 1}
    for item, words in [
        ("gren tea", "mean 'Green tea'"),
        ("tea", "mean 'Green tea'"),
        ("Milk", "M1, M2"),
    ]:
        with pytest.raises(um.UsageError, match=words):
            um.mine_itemsets(data, include=item)


def test_results_from_one_basket_are_pointed_out():
    data = encode([dict.fromkeys(range(8), 100), {0: 1, 1: 1}])
    assert "just one basket" in um.mine_itemsets(data).notes[0]
    assert um.mine_itemsets(data, min_support=2).notes == []


def test_results_from_one_customer_are_pointed_out():
    table = generate.basket_table([dict.fromkeys(range(8), 100)] * 3 + [{0: 1}])
    table = table.with_columns(customer=pl.col("basket") // 3)
    assert "just one customer" in um.mine_itemsets(table, customer="customer").notes[0]


def test_items_that_share_a_name_are_told_apart_on_screen():
    table = pl.DataFrame({"basket": 1, "item": [7, 8], "label": "Milk", "utility": 1})
    assert "Milk [7] + Milk [8]" in um.mine_itemsets(table, name="label").to_text()


@pytest.mark.parametrize("seed", range(10))
def test_closed_with_rare_and_common_items(seed):
    """Among many baskets, only common items have bitmaps."""
    rng = random.Random(seed)
    shapes = [rng.sample(range(14), rng.randint(1, 6)) for _ in range(12)] + [[0], [1, 2], [3]] * 20
    baskets = [dict.fromkeys(shape, 1) for shape in shapes + rng.choices(shapes[10:], k=600)]
    expected = oracle.answer(oracle.score_itemsets(baskets), closed=True)
    assert rows(um.mine_itemsets(encode(baskets), min_utility=1, closed=True)) == expected
