"""Buckets, shards and bookmarks against brute force. test_cluster.py uses real workers."""

import itertools
import random

import polars as pl
import pytest

import utilmine as um
from tests import generate, oracle
from tests.generate import TopCase, as_folder, rows
from tests.inline_cluster import InlineCluster
from utilmine.cluster import buckets, connection, driver, shards, spread, turns


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch, tiny_slices):
    monkeypatch.setattr(connection, "Cluster", InlineCluster)
    monkeypatch.setattr(spread, "_FEWEST_LINES", 1)
    monkeypatch.setattr(spread, "_MOST_BUCKETS", 3)
    monkeypatch.setattr(turns, "_TIMES_RESTORING", 0)
    for seconds in ("_SHORT_TURN", "_TOP_K_TURN", "_FULL_TURN", "_SCHEDULING_SECONDS"):
        monkeypatch.setattr(driver, seconds, 0)


def source_of(table, tmp_path, monkeypatch, seed):
    """The table itself, or a folder: in many shards, a few or one, or mined part by part."""
    monkeypatch.setattr(shards, "_BYTES_AN_ENTRY", [1, 1, 1 / 30, 1e-9, 1][seed % 5])
    monkeypatch.setattr(shards, "_OVERSIZE", 0 if seed % 5 == 4 else 10**9)
    return as_folder(table, tmp_path / "sales") if seed % 5 else table


@pytest.mark.parametrize("seed", range(100))
def test_itemsets_match_brute_force(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    baskets = generate.random_baskets(rng, items=12 if seed % 6 == 0 else 8)
    source = source_of(generate.basket_table(baskets), tmp_path, monkeypatch, seed)
    scored = oracle.score_itemsets(baskets)
    for _ in range(3):
        query = generate.random_question(rng, scored)
        expected = oracle.answer(scored, baskets=len(baskets), **query)
        assert rows(um.mine_itemsets(source, cluster="inline", **query)) == expected, query


@pytest.mark.parametrize("seed", range(70))
def test_sequences_match_brute_force(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    histories, (order, limits) = generate.random_histories(rng), generate.random_order_limits(rng)
    table = generate.history_table(histories)
    source = source_of(table, tmp_path, monkeypatch, seed)
    scored = oracle.score_sequences(histories, **limits)
    for _ in range(2):
        query = generate.random_query(rng, scored, oracle.sequence_length)
        query |= generate.random_items_asked(rng, scored, query) if rng.random() < 0.3 else {}
        expected = oracle.answer(scored, oracle.sequence_length, **query)
        found = um.mine_sequences(source, cluster="inline", **query, **order)
        assert rows(found) == expected, (query, order)
    found = um.mine_next_steps(source, cluster="inline", top=4, **order)
    assert found.to_polars().equals(um.mine_next_steps(table, top=4, **order).to_polars())


@pytest.mark.parametrize("seed", range(40))
def test_pauses_and_dropped_nodes_change_nothing(seed, tmp_path, monkeypatch, ticking_clock):
    generate.drop_nodes_eagerly(monkeypatch)
    case = TopCase(seed)
    case.table = source_of(case.table, tmp_path, monkeypatch, seed)
    assert rows(case.mine(cluster="inline")) == case.answer()


def messy_lines(count=300):
    rng = random.Random(0)
    choices = {
        "Order": [*map(str, range(40)), " 7 ", None],
        "customer": [*"abcdefg", None],
        "time": [f"{day}/01/2024" for day in range(1, 29)],
        "item": ["tea", "Tea", "TEA ", "jam", "Käse", "Ka\u0308se", "007", "x", ""],
        "label": ["A", "B", "C", None],
        "quantity": [1, 2, 3, -1],
        "price": ["1,5", "2", "0,25", "1.000,5"],
    }
    table = pl.DataFrame({name: rng.choices(each, k=count) for name, each in choices.items()})
    return table.with_columns(table["price"].scatter(5, "0,125"))


@pytest.mark.parametrize(
    ("mine", "options"),
    [
        (um.mine_itemsets, {"basket": "order", "name": "label"}),
        (
            um.mine_itemsets,
            {"basket": ["order", "time"], "case_sensitive": True, "returns": "drop"},
        ),
        (um.mine_itemsets, {"basket": "order", "returns": "net"}),
        (um.mine_itemsets, {"basket": "order", "level": "kind", "items": "products"}),
        (um.mine_sequences, {"name": "label", "max_length": 2, "max_gap": "3d", "returns": "net"}),
        (um.mine_sequences, {"count": True, "step": "1w", "max_length": 2}),
    ],
)
def test_workers_read_as_one_machine_does(tmp_path, capsys, mine, options):
    folder, results = as_folder(messy_lines(), tmp_path / "sales"), []
    if "items" in options:
        options["items"] = pl.DataFrame({"item": ["tea", "jam", "7"], "kind": ["u", "v", "v"]})
    for cluster in (None, "inline"):
        found = mine(folder, cluster=cluster, progress=True, **options)
        said = [
            line for line in capsys.readouterr().err.splitlines() if line.startswith(("Read", "  "))
        ]
        results += [(found.to_polars().rows(), sorted(said), found.plot().to_dict()["datasets"])]
    assert results[0] == results[1]
    assert len(results[0][0]) > 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t.drop("basket"), "Name the basket column.*'item', 'utility', 'store'"),
        (lambda t: t.with_columns(item=None), "No usable rows: 30 lines skipped"),
        (lambda t: t.clear(), "no rows"),
        (lambda t: t.with_columns(t["utility"].scatter(17, "x")), r"Row \d+, column 'utility'"),
    ],
)
def test_a_folder_that_cannot_be_read_says_why(tmp_path, change, words):
    table = pl.DataFrame({"basket": range(30), "item": "a", "utility": "1.250"})
    folder = as_folder(change(table), tmp_path / "sales")
    with pytest.raises(um.InputError, match=words) as caught:
        um.mine_itemsets(folder, cluster="inline")
    if words.startswith("Row"):
        with pytest.raises(um.InputError, match=str(caught.value)):
            um.mine_itemsets(folder)


def test_buckets_that_disagree_on_the_decimal_mark_are_read_as_one(tmp_path):
    table = pl.DataFrame({"basket": range(30), "item": "a", "utility": "1.250"})
    folder = as_folder(table.with_columns(table["utility"].scatter(17, "1,5")), tmp_path / "sales")
    assert um.mine_itemsets(folder, cluster="inline")[0].utility == 29 * 1250 + 1.5


def test_typed_columns_survive_the_dealing(tmp_path):
    table = messy_lines().select(
        pl.col("customer", "item").cast(pl.Categorical),
        pl.col("time").str.to_datetime("%d/%m/%Y", time_zone="Europe/Oslo"),
        utility=(pl.col("quantity") / 8).cast(pl.Decimal(9, 3)),
    )
    folder = as_folder(table, tmp_path / "sales")
    found = [
        um.mine_sequences(folder, max_length=2, max_gap="2d", cluster=c) for c in (None, "inline")
    ]
    assert found[0].to_polars().equals(found[1].to_polars())
    assert len(found[0]) == 20


def test_workers_that_hash_differently_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(buckets, "_hash_check", itertools.count().__next__)
    with pytest.raises(um.ClusterError, match="the same Polars"):
        um.mine_sequences(as_folder(messy_lines(), tmp_path / "sales"), cluster="inline")


def test_a_shard_holds_only_what_its_first_items_need(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_OVERSIZE", 10**9)
    sizes, ground = [], turns.Workload.__init__

    def measured(self, miner, data, *rest):
        sizes.append(len(data.items))
        ground(self, miner, data, *rest)

    monkeypatch.setattr(turns.Workload, "__init__", measured)
    baskets = [{n % 50: 5, 50 + n % 3: 1} for n in range(300)]
    folder = as_folder(generate.basket_table(baskets), tmp_path / "sales")
    assert len(um.mine_itemsets(folder, cluster="inline", min_utility=1)) == 53 + 150
    assert max(sizes) == 100  # Of 600 entries.
