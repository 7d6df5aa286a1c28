"""Cross-level itemsets against brute force, and the making of a taxonomy."""

import pickle
import random

import polars as pl
import pytest

import utilmine as um
from tests import oracle
from tests.generate import VALUE_RANGES, encode, random_question, rows, utilities
from tests.inline_cluster import InlineCluster
from tests.oracle_levels import related_pairs, score_cross_level
from utilmine.cluster import connection
from utilmine.data.patterns import PatternArrays
from utilmine.data.taxonomy import Taxonomy, with_taxonomy
from utilmine.itemsets.miner import ItemsetMiner
from utilmine.options.query import Query

EXAMPLE = [{1: 4, 2: 3}, {1: 2, 2: 1, 3: 5}, {1: 6}, {2: 2, 3: 4}]
EXAMPLE_EDGES = [(1, 10), (2, 10), (10, 20), (3, 20)]


def with_edges(data, edges):
    texts = [(str(child), str(parent)) for child, parent in edges]
    return with_taxonomy(data, Taxonomy.from_edges(data.catalog, texts))


def random_case(rng, nodes, baskets, longest):
    """Deep or shallow trees whose numbers are in no order. Any node may be bought."""
    order, roots = rng.sample(range(nodes), nodes), rng.choice([0, 0.2, 0.5])
    parent_of = {
        node: rng.choice(order[: place if rng.random() < 0.5 else place // 3 + 1])
        for place, node in enumerate(order)
        if place and rng.random() > roots
    }
    sold = [node for node in order if node not in parent_of.values() or rng.random() < 0.2]
    common, (low, high) = (
        rng.sample(sold, min(len(sold), rng.randint(0, 2))),
        rng.choice(VALUE_RANGES),
    )
    shapes = [
        {*common, *rng.choices(sold, k=rng.randint(1, longest))}
        for _ in range(rng.randint(1, baskets))
    ]
    return [{item: rng.randint(low, high) for item in shape} for shape in shapes], parent_of


def check_random_questions(seed, questions, size=(18, 20, 9), **options):
    rng = random.Random(seed)
    baskets, parent_of = random_case(rng, *size)
    data, scored = (
        with_edges(encode(baskets), parent_of.items()),
        score_cross_level(baskets, parent_of),
    )
    for _ in range(questions):
        query = random_question(rng, scored)
        if query.get("closed") or related_pairs(parent_of, query.get("include", [])):
            with pytest.raises(um.UsageError, match=r"`closed`|lies below"):
                um.mine_itemsets(data, **query)
        else:
            expected = oracle.answer(scored, **query, baskets=len(baskets))
            assert rows(um.mine_itemsets(data, **query, **options)) == expected, query


@pytest.mark.parametrize("seed", range(100))
def test_every_setting_matches_brute_force(seed):
    check_random_questions(seed, 8, threads=1)


@pytest.mark.parametrize("seed", range(200, 215))
def test_many_nodes_match_brute_force(seed):
    """Enough for the sieve, and for merging rows by hashing."""
    check_random_questions(seed, 6, size=(120, 150, 2))


@pytest.mark.parametrize("seed", range(300, 315))
def test_pausing_and_splitting_change_nothing(seed, tiny_slices):
    check_random_questions(seed, 3, threads=3)


@pytest.mark.parametrize("seed", range(400, 415))
def test_a_cluster_takes_the_data_whole(seed, tiny_slices, monkeypatch):
    monkeypatch.setattr(connection, "Cluster", InlineCluster)
    check_random_questions(seed, 2, cluster="stand-in")


def test_the_example():
    data = pickle.loads(pickle.dumps(with_edges(encode(EXAMPLE), EXAMPLE_EDGES * 2)))
    found = um.mine_itemsets(data, min_utility=10)
    assert utilities(found) == {"1": 12, "10": 18, "20": 27, "1 2": 10, "2 3": 12, "3 10": 14}
    assert found[0].share == 1
    assert len(um.mine_itemsets(data, min_share="50%")) == 3
    assert data.between(1, 3).positive_total == 14


def test_the_starting_bar_counts_no_line_twice():
    data = with_edges(encode([dict.fromkeys(range(5), 1)]), [(item, 9) for item in range(5)])
    assert [utility for _, utility, _ in rows(um.mine_itemsets(data, top=3))] == [5, 5, 4]


def test_the_filter_of_guessed_patterns_drops_relatives():
    data = with_edges(encode(EXAMPLE), EXAMPLE_EDGES)
    guesses = PatternArrays.unscored([[0, 4], [0, 2], [1, 2, 3], [2, 3]])  # Of 1, 2, 3, 10, 20.
    kept = ItemsetMiner(data.overview, Query()).filter(data)(guesses)
    assert kept.tokens.tolist() == [0, 2, 2, 3]


def test_explain_scores_nodes():
    data = with_edges(encode(EXAMPLE), EXAMPLE_EDGES)
    [row] = um.explain(data, pattern="10 + 3")
    assert (row.utility, row.support, row.item_utilities) == (14, 2, [9, 5])
    with pytest.raises(um.UsageError, match="'1' lies below '20'"):
        um.explain(data, pattern="20 + 1")
    elsewhere = um.mine_itemsets(encode([{3: 1, 77: 1}]), top=1)
    assert um.explain(data, patterns=elsewhere)[0].support == 0


def test_an_approximate_search_pairs_no_relatives():
    data = with_edges(encode(EXAMPLE * 5000), EXAMPLE_EDGES)
    sampled = um.mine_itemsets(data, min_share="40%", approximate=True, seed=1)
    assert sampled.sampled_rows and rows(sampled) == rows(um.mine_itemsets(data, min_share="40%"))


@pytest.mark.parametrize(
    ("edges", "words"),
    [
        ([(1, 10), (10, 20), (20, 10)], "cycle"),
        ([(1, 1)], "cycle"),
        ([(1, 10), (50, 51), (51, 50)], "cycle"),
        ([(1, 10), (1, 20)], "'1' two parents: '10' and '20'"),
        ([(node, node + 1) for node in range(3, 200)], "over 100 levels"),
    ],
)
def test_what_is_no_forest_is_refused(edges, words):
    with pytest.raises((um.InputError, um.LimitError), match=words):
        with_edges(encode(EXAMPLE), edges)


def shop(*items):
    lines = {"basket": 1, "item": items, "utility": [2**place for place in range(len(items))]}
    return um.read_baskets(pl.DataFrame(lines))


def nodes_of(data, levels, **options):
    taxonomy = Taxonomy.from_paths(data.catalog, levels, **options)
    return utilities(um.mine_itemsets(with_taxonomy(data, taxonomy), min_utility=1, max_length=1))


def test_edges_name_leaves_in_any_case():
    data = with_edges(shop("jam", "tea"), [("TEA", "Tea"), ("Tea", "Drinks"), ("beer", "Bar")])
    assert data.catalog.ids == ["Drinks", "Tea", "jam", "tea"]
    assert utilities(um.mine_itemsets(data, top=1)) == {"Drinks jam": 3}


def test_equal_labels_are_different_nodes():
    levels = {"type": ["other", "other", "soup", None], "aisle": ["wine", "soup", "soup", ""]}
    categories = {"other (wine)": 1, "other (soup)": 2, "soup (type)": 4, "soup (aisle)": 6}
    data = shop("a", "b", "c", "wine")
    assert nodes_of(data, levels) == categories | {
        "wine (aisle)": 1,
        "a": 1,
        "b": 2,
        "c": 4,
        "wine": 8,
    }
    assert nodes_of(data, levels, keep_items=False) == categories | {"wine (aisle)": 1, "wine": 8}


def test_a_blank_level_is_passed_over():
    levels = {"type": [None, "red"], "aisle": ["wine", "wine"]}
    assert nodes_of(shop("a", "b"), levels, keep_items=False) == {"wine": 3, "red": 2}


def test_sums_over_all_levels_stay_in_range():
    amounts = ["2000000000.000000001", "1000000000"]
    data = um.read_baskets(pl.DataFrame({"basket": 1, "item": [1, 2], "utility": amounts}))
    levelled = with_edges(data, EXAMPLE_EDGES)
    assert (data.scale, levelled.scale, levelled.summary.rounded_to) == (9, 8, 8)
    assert [row.utility for row in um.mine_itemsets(levelled, top=4)] == [3e9, 3e9, 3e9, 2e9]
