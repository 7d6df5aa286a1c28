"""Follow-ups against their definition, and their way to files, screens and `explain`."""

import io
import random
from datetime import datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import utilmine as um
from tests.oracle_bundles import each_item_once, verdict
from tests.oracle_follow_ups import Histories
from utilmine.follow_ups import screen, search

START, SHOP = datetime(2026, 1, 1), "examples/shop.csv"


def random_baskets(rng):
    """In time order: customer, day, store, values. Some items lead to others; some are local."""
    common, (low, high) = rng.choice([6, 14]), rng.choice([(1, 9), (1, 1), (-4, 9), (0, 50)])
    leads = {item: [item + 5, rng.randrange(22, 28)] for item in rng.sample(range(17, 23), 4)}
    baskets = []
    for customer in range(rng.choice([300, 450])):
        wanted, store = [], rng.choice("aab")
        for day in sorted(rng.choices(range(90), k=rng.choice([1, 2, 4, 6]))):
            held = {*rng.sample(range(common), rng.choice([0, 1, 1, 2, 3, common - 2]))}
            held |= {item for item in wanted if rng.random() < 0.9}
            held |= {rng.randrange(17, 23)} if rng.random() < 0.2 else set()
            held |= {rng.randint(30, 31)} if store == "b" and rng.random() < 0.5 else set()
            wanted = [each for item in held for each in leads.get(item, [])[: 1 + customer % 2]]
            values = {item: rng.randint(low, high) for item in held or [0]}
            where = store if rng.random() < 0.9 else rng.choice(["a", None])
            baskets.append((customer if rng.random() < 0.97 else None, day, where, values))
    return sorted(baskets, key=lambda basket: basket[1])


def table_of(baskets, has_dates=True):
    lines = [
        (n, customer, START + timedelta(day, n) if has_dates else day, store, item, value, item % 3)
        for n, (customer, day, store, values) in enumerate(baskets)
        for item, value in values.items()
    ]
    names = ["basket", "customer", "time", "branch", "item", "utility", "aisle"]
    return pl.DataFrame(lines[::-1], names, orient="row", infer_schema_length=None)


def histories_of(baskets, within=(), exclude=(), has_dates=True):
    kept = []
    for customer, day, store, values in baskets:
        date = START + timedelta(day)
        known = {"branch": store, "weekday": date.weekday(), "week": date.isocalendar()[:2]}
        groups = date.month if has_dates else 0, *map(known.get, within)
        if values := {item: value for item, value in values.items() if item not in exclude}:
            kept.append((customer, day, groups, values))
    return Histories(kept)


def random_case(seed):
    rng = random.Random(seed)
    baskets, has_dates = random_baskets(rng), seed % 4 != 3
    chance = {"alpha": rng.choice([0.05, 0.9]), "min_customers": rng.choice([1, 3, 3, 20])}
    within = rng.sample(["branch", "weekday", "week"] if has_dates else ["branch"], seed % 2)
    data = {"within": within, "exclude": rng.choice([[], [0, 1]])}
    histories = histories_of(baskets, has_dates=has_dates, **data)
    found = histories.follow_ups(unit="day" if has_dates else "number", **chance)
    found = {pair: row for pair, row in found.items() if row["extra"] > 0}
    options = chance | data | {"threads": 1 + seed % 3}
    return rng, table_of(baskets, has_dates), options, histories, found


def pair_of(row):
    return int(row.antecedent[0]), int(row.consequent[0])


@pytest.fixture
def tiny_tasks(monkeypatch):
    monkeypatch.setattr(search, "_WORK_PER_TASK", 4000)
    monkeypatch.setattr(screen, "_PAIRS_AT_ONCE", 1)
    monkeypatch.setattr(screen, "_SKETCHED_AT_ONCE", 3)
    monkeypatch.setattr(search, "_COUNTS_HELD", 200)


def test_the_random_shops_have_follow_ups():
    assert sum(len(random_case(seed)[-1]) >= 4 for seed in range(8)) >= 6


@pytest.mark.parametrize("seed", range(24))
def test_follow_ups_match_the_definition(seed, tiny_tasks):
    rng, table, options, histories, wanted = random_case(seed)
    found = um.mine_follow_ups(table, overlap=True, top=10**6, **options)
    ranked = [*map(pair_of, found)]
    assert sorted(ranked) == sorted(wanted)
    assert found["extra"].is_sorted(descending=True)
    for row, pair in zip(found, ranked, strict=True):
        assert {name: row[name] for name in wanted[pair]} == pytest.approx(wanted[pair])
        assert [*map(int, row.prospects)] == histories.prospects(*pair)

    def listed(**asked):
        return [*map(pair_of, um.mine_follow_ups(table, **options, **asked))]

    assert listed(top=3) == each_item_once(ranked)[:3]
    item, cart = rng.randint(20, 22), rng.sample(range(17, 23), 2)
    assert listed(include=item) == each_item_once([p for p in ranked if item in p], [item])
    assert listed(across="aisle") == each_item_once([p for p in ranked if (p[0] - p[1]) % 3])
    firsts = {first: (first, second) for first, second in reversed(ranked)}
    assert listed(per_item=1) == [pair for pair in ranked if pair in firsts.values()]
    offers = {b: (a, b) for a, b in reversed(ranked) if a in cart and b not in cart}
    assert listed(given=cart) == [pair for pair in ranked if pair in offers.values()]
    name, least = rng.choice([("support", 20), ("utility", 60), ("confidence", 0.5)])
    passing = [pair for pair in ranked if wanted[pair][name] >= least]
    assert listed(overlap=True, top=99, **{f"min_{name}": least}) == passing


@pytest.mark.parametrize("seed", range(6))
def test_later_visits_count_alone_but_know_the_earlier(seed):
    baskets, within = random_baskets(random.Random(seed)), ["branch"] * (seed % 2)
    table, whole = table_of(baskets), histories_of(baskets, within)
    earlier = histories_of([each for each in baskets if each[1] < 65], within).follow_ups(0.9)
    asked = {"within": within, "overlap": True, "alpha": 0.9}
    found = um.mine_follow_ups(table, test_from=START + timedelta(65), **asked)
    assert (
        {*map(pair_of, found)} == {pair for pair in earlier if earlier[pair]["extra"] > 0} != set()
    )
    for row in found:
        later = whole.figures(*(pair := pair_of(row)), start=65)
        assert {name: row[name] for name in earlier[pair]} == pytest.approx(earlier[pair])
        for name in ("support", "expected", "utility"):
            assert row[f"later_{name}"] == pytest.approx(later[name])
        assert row.later_confidence == pytest.approx(later["support"] / later["exposed"])
        assert row.held == verdict(later["support"], later["expected"], row.support / row.expected)
        assert [*map(int, row.prospects)] == whole.prospects(*pair)


@pytest.mark.filterwarnings("ignore::utilmine.IncompleteResultWarning")
@pytest.mark.parametrize("seed", range(3))
def test_a_stopped_search_lists_only_true_follow_ups(seed, tiny_tasks, ticking_clock):
    _, table, options, _, wanted = random_case(seed)
    data, sizes = um.read_baskets(table, keep="branch"), set()
    for limit in (1, 5, 10, 20, 30, 45, 70, 100, 1000):
        found = um.mine_follow_ups(data, overlap=True, top=99, time_limit=limit, **options)
        assert {*map(pair_of, found)} <= wanted.keys()
        assert len(found) == len(wanted) or "may be missing" in found.stopped
        sizes.add(len(found))
    assert {0, len(wanted)} <= sizes


@pytest.mark.parametrize("has_dates", [True, False])
def test_sequences_and_tables_without_baskets_serve_too(has_dates, save):
    table = table_of(random_baskets(random.Random(0)), has_dates).drop_nulls("customer")
    found, lines = um.mine_follow_ups(table), table.drop("basket", "branch", "aisle")
    assert len(found) > 0
    assert f"Delays are in {'days' if has_dates else 'steps'}." in found.notes
    for source in (lines, um.read_sequences(lines)):
        same = um.mine_follow_ups(source).to_polars()
        in_any_order = pl.col("prospects").list.sort()
        assert_frame_equal(*(each.with_columns(in_any_order) for each in (same, found.to_polars())))


def test_an_spmf_file_of_sequences(save):
    lines = ["1[1] -1 2[5] -1 -2"] * 20 + ["3[1] -1 4[1] -1 -2"] * 200 + ["1[1] -1 -2"]
    (row,) = um.mine_follow_ups(save("\n".join(lines), "in.txt"))
    assert (row.pattern, row.utility, row.median_delay, row.prospects) == (
        "1 => 2",
        100,
        1,
        ["221"],
    )


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "jsonl", "xlsx", "txt"])
def test_explain_opens_what_is_saved(suffix, tmp_path):
    table = table_of(random_baskets(random.Random(1)))
    found = um.mine_follow_ups(table, overlap=True, output=(path := tmp_path / f"best.{suffix}"))
    names = ["pattern"] if suffix == "txt" else ["pattern", "support", "median_delay"]
    for given in (path, found):
        why = um.explain(table, patterns=given).to_polars()
        assert why.select(names).rows() == found.to_polars().select(names).rows() != []


def test_files_name_the_prospects_and_screens_only_count_them(tmp_path):
    found = um.mine_follow_ups(SHOP, output=(piped := io.BytesIO()))
    ids = found[0].prospects
    assert all(each.encode() in piped.getvalue() for each in ids)
    found.write(page := tmp_path / "best.html")
    for shown in (
        page.read_text("utf-8"),
        repr(found),
        found._repr_html_(),
        found.plot().to_json(),
    ):
        assert not [each for each in ids if each in shown]
    assert f"<b>{len(ids)} customers</b> have bought the one" in found._repr_html_()
    assert found.to_text().splitlines()[1].split()[5] == str(len(ids))


def test_what_the_data_lacks_is_named():
    table = table_of([(1, 0, "a", {1: 1, 2: 1}), (2, 1, "a", {1: 1})])
    assert "no customer came back" in um.mine_follow_ups(table).notes[0]
    with pytest.raises(um.InputError, match="`customer`"):
        um.mine_follow_ups(table.select("basket", "item", "utility", "time"))
    with pytest.raises(um.UsageError, match="`customer` and `time`"):
        um.mine_follow_ups(um.read_baskets(table.select("basket", "item", "utility")))
    with pytest.raises(um.InputError, match="no column 'till' for `within`"):
        um.mine_follow_ups(table, within="till")
    with pytest.raises(um.LimitError, match="More than 1 follow-ups"):
        um.mine_follow_ups(SHOP, max_patterns=1)
