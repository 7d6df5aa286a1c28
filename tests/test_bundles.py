"""Bundles and their rules, against the definition and on shops with and without associations."""

import random
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import utilmine as um
from tests import generate, oracle
from tests.oracle_bundles import Shop, each_item_once, verdict
from utilmine.api import bundles as bundles_job
from utilmine.bundles import rules, scores, search, within

START = date(2026, 1, 1)


def random_shop(rng):
    """Baskets of very different sizes, with a few sets that are bought together, or in season."""
    items, (low, high) = rng.choice([16, 24]), rng.choice([(1, 9), (1, 1), (-4, 9), (0, 2)])
    planted = [rng.sample(range(items - 1, items + 7), rng.randint(3, 5)) for _ in range(2)]
    baskets = []
    for number in range(700):
        held = set(rng.sample(range(items), rng.choice([1, 2, 3, 4, 5, 5, 6, 6, 7, items - 4])))
        if rng.random() < 0.13:
            held = {*sorted(held)[: rng.randint(1, 2)]}
            held |= {item for item in rng.choice(planted) if rng.random() < 0.9}
        if number < 120 or branch_of(number) == "c":
            held |= {item + 40 + 2 * (number < 120) for item in (0, 1) if rng.random() < 0.7}
        baskets.append({item: rng.randint(low, high) for item in held})
    return baskets, [rng.choice([None, *range(rng.choice([4, 40]))]) for _ in baskets]


def day_of(number):
    return None if number % 50 == 49 else START + timedelta(number // 4)


def branch_of(number):
    return ["a", "a", "b", "c", "a", "b", None][number % 7]


def shop_of(baskets, customers, numbers, columns=()):
    """The oracle's shop of those baskets, by month and by those columns."""
    labels = {
        "month": lambda number: day_of(number) and day_of(number).month,
        "weekday": lambda number: day_of(number) and day_of(number).weekday(),
        "branch": branch_of,
    }
    groupings = [[*map(labels[name], numbers)] for name in ("month", *columns)]
    return Shop([baskets[n] for n in numbers], [customers[n] for n in numbers], groupings)


def table_of(baskets, customers):
    table = generate.basket_table(baskets)
    return table.with_columns(
        customer=pl.Series(customers, dtype=pl.Int64).gather(table["basket"]),
        time=pl.Series([*map(day_of, range(len(baskets)))]).gather(table["basket"]),
        branch=pl.Series([*map(branch_of, range(len(baskets)))]).gather(table["basket"]),
        aisle=pl.col("item") % 4,
    )


def random_case(seed):
    """The data, the options, the oracle's shop, and the bundles that pass the options."""
    rng = random.Random(seed)
    baskets, customers = random_shop(rng)
    table, present = table_of(baskets, customers), sorted({item for b in baskets for item in b})
    chance = {"max_length": rng.choice([2, 3, 4, 4, 5]), "alpha": rng.choice([0.05, 0.9])}
    chance["min_customers"] = rng.choice([1, 3, 3, 22])
    limits = {"min_support": rng.randint(1, 30), "min_utility": rng.randint(1, 300)}
    limits |= {"min_length": min(3, chance["max_length"]), "include": [present[-6]]}
    limits = dict(rng.sample([*limits.items(), ("exclude", [present[-8]])], rng.randint(0, 2)))
    kept = [{i: v for i, v in b.items() if i not in limits.get("exclude", ())} for b in baskets]
    columns = rng.sample(["branch", "weekday"], rng.choice([0, 1, 2]))
    shop = shop_of(kept, customers, [n for n, basket in enumerate(kept) if basket], columns)
    bundles = {
        items: expected
        for items, expected in shop.bundles(**chance).items()
        if shop.support(items) >= limits.get("min_support", 1)
        and shop.utility(items) >= limits.get("min_utility", -(10**9))
        and len(items) >= limits.get("min_length", 1)
        and {*items} >= {*limits.get("include", ())}
    }
    return rng, table, chance | limits | {"within": columns, "threads": 1 + seed % 3}, shop, bundles


def codes(names):
    return tuple(map(int, names))


@pytest.fixture
def tiny_tasks(monkeypatch):
    monkeypatch.setattr(search, "_WORK_PER_TASK", 3000)
    monkeypatch.setattr(search, "_BUNDLES_AT_ONCE", 1)
    monkeypatch.setattr(rules, "_WORK_AT_ONCE", 40)
    monkeypatch.setattr(scores, "_MOST_REMEMBERED", 50)
    monkeypatch.setattr(within, "_SUBSETS_AT_ONCE", 64)
    monkeypatch.setattr(within, "_FIRST_TALLIES", 1)
    monkeypatch.setattr(bundles_job, "_BASKETS_AT_ONCE", 200)


def test_the_random_shops_have_long_bundles():
    lengths = [max(map(len, random_case(seed)[-1]), default=0) for seed in range(12)]
    assert sum(length >= 3 for length in lengths) >= 6
    assert max(lengths) >= 4


@pytest.mark.parametrize("seed", range(30))
def test_bundles_match_the_definition(seed, tiny_tasks):
    _, table, options, shop, bundles = random_case(seed)
    extra = {s: shop.capped_utility(s) * (1 - bundles[s] / shop.support(s)) for s in bundles}
    ranked = sorted((s for s in extra if extra[s] > 0), key=lambda s: (-extra[s], len(s), s))
    found = um.mine_bundles(table, top=10**6, overlap=True, **options)
    assert [codes(row.pattern) for row in found] == ranked
    for row, items in zip(found, ranked, strict=True):
        figures = shop.utility(items), shop.support(items), shop.buyers(items)
        assert (row.utility, row.support, row.customers) == figures
        assert (row.expected, row.extra) == pytest.approx((bundles[items], extra[items]))
        assert row.capped_utility == shop.capped_utility(items)
        assert row.item_utilities == [shop.utility(items, [item]) for item in items]
    for asked, passing in [
        ({}, ranked),
        ({"across": "aisle"}, [s for s in ranked if len({item % 4 for item in s}) == len(s)]),
    ]:
        listed = [codes(row.pattern) for row in um.mine_bundles(table, top=3, **options, **asked)]
        assert listed == each_item_once(passing, options.get("include", ()))[:3]


def random_rule_options(rng):
    options = {
        "max_antecedent": rng.randint(1, 2),
        "min_confidence": rng.choice([0, 0.25, 0.5, 1]),
        "min_utility_confidence": rng.choice([0, 0.25, 0.5]),
        "min_antecedent_utility": rng.choice([1, 20, 200]),
    }
    chosen = dict(rng.sample(sorted(options.items()), rng.randint(0, 3)))
    return chosen | {"max_consequent": rng.choice([1, 2, 9])}


def assert_same_rules(found, expected, score):
    """Rules of one score may come in any order, and differ where a `top` cuts them."""
    assert [row[score] for row in found] == pytest.approx(
        [rule[score] for rule in expected[: len(found)]]
    )
    by_sides = {(rule["antecedent"], rule["consequent"]): rule for rule in expected}
    for row in found:
        rule = by_sides.pop((codes(row.antecedent), codes(row.consequent)))
        for name in rule.keys() - {"antecedent", "consequent"}:
            assert row[name] == pytest.approx(rule[name]), name


@pytest.mark.parametrize("seed", range(30))
def test_rules_of_bundles_match_the_definition(seed, tiny_tasks):
    rng, table, options, shop, bundles = random_case(seed)
    asked, expected = random_rule_options(rng), []
    for items, rule in shop.rules(bundles, **asked):
        rule["capped_utility"] = shop.capped_utility(items, rule["consequent"])
        extra = rule["capped_utility"] * (1 - bundles[items] / rule["support"])
        expected += [rule | {"expected": bundles[items], "extra": extra}] * (extra > 0)
    expected.sort(key=lambda rule: -rule["extra"])
    found = um.mine_rules(table, top=10**6, overlap=True, **options, **asked)
    assert len(found) == len(expected)
    assert_same_rules(found, expected, "extra")
    once = each_item_once(
        map(sides_of, found), options.get("include", ()), lambda r: {*r[0], *r[1]}
    )
    assert [*map(sides_of, um.mine_rules(table, **options, **asked))] == once

    alone = [rule for rule in expected if len(rule["antecedent"]) == 1]
    firsts = [
        r
        for n, r in enumerate(alone)
        if [e["antecedent"] for e in alone[:n]].count(r["antecedent"]) < 2
    ]
    found = um.mine_rules(table, per_item=2, **options, **asked)
    assert found["extra"].to_list() == pytest.approx([rule["extra"] for rule in firsts])

    cart, best = set(rng.sample(shop.items, 4)), {}
    for rule in expected:
        if cart >= {*rule["antecedent"]} and not cart & {*rule["consequent"]}:
            worth = rule["extra"] / shop.support(rule["antecedent"])
            best[rule["consequent"]] = max(worth, best.get(rule["consequent"], 0))
    found = um.mine_rules(table, given=cart, top=10**6, **options, **asked)
    assert {codes(row.consequent): row.extra_per_basket for row in found} == pytest.approx(best)
    assert found["extra_per_basket"].is_sorted(descending=True)


@pytest.mark.parametrize("seed", range(80))
def test_rules_of_itemsets_match_brute_force(seed, tiny_tasks):
    rng = random.Random(seed)
    baskets = generate.random_baskets(rng, items=7)
    scored, asked = oracle.score_itemsets(baskets), random_rule_options(rng)
    query = generate.random_query(rng, scored)
    for keyword in ("measure", "ties", "min_length"):
        query.pop(keyword, None)
    if query.get("max_length") == 1:
        query["max_length"] = 2
    if rng.random() < 0.3:
        query |= generate.random_items_asked(rng, scored, query)
    itemsets = [row[0] for row in oracle.answer(scored, **query | {"top": None})]
    expected = [rule for _, rule in Shop(baskets).rules(itemsets, **asked)]
    expected.sort(key=lambda rule: (-rule["utility"], -rule["confidence"]))
    found = um.mine_rules(generate.encode(baskets), measure="total", **query, **asked)
    assert len(found) == len(expected[: query.get("top")])
    assert_same_rules(found, expected, "utility")
    assert_same_rules(found, expected, "confidence")


def test_utility_confidence_can_rise_as_the_antecedent_shrinks():
    data = generate.encode([{1: 9, 2: 1, 3: 1}, {1: 1, 2: 9}])
    asked = {"min_utility": 1, "min_length": 3, "max_consequent": 2, "min_utility_confidence": 0.9}
    found = um.mine_rules(data, measure="total", **asked)
    assert found.filter(pl.col("pattern") == "1 => 2 + 3")["utility_confidence"].to_list() == [0.9]
    assert "1 + 2 => 3" not in found["pattern"]


@pytest.mark.parametrize("seed", range(12))
def test_later_baskets_are_measured_by_the_same_definition(seed):
    baskets, customers = random_shop(random.Random(seed))
    cut, columns = 460, ["branch"] * (seed % 2)
    table = table_of(baskets, customers)
    later = shop_of(baskets, customers, [*filter(day_of, range(cut, len(baskets)))], columns)
    for job in (um.mine_bundles, um.mine_rules):
        found = job(table, test_from=day_of(cut), within=columns)
        earlier = job(table.filter(pl.col("time") < day_of(cut)), within=columns).to_polars()
        assert found.to_polars().select(earlier.columns).equals(earlier)
        for row in found:
            items = tuple(
                sorted(codes(row.get("antecedent", []) + row.get("consequent", row.pattern)))
            )
            assert (row.later_support, row.later_utility) == (
                later.support(items),
                later.utility(items),
            )
            assert row.later_expected == pytest.approx(later.expected(items))
            assert row.held == verdict(
                row.later_support, row.later_expected, row.support / row.expected
            )
        held = found["held"].eq("yes").sum()
        assert not len(found) or any(f"{held} of {len(found)} held." in n for n in found.notes)


def independent_shop(rng, baskets=3000, items=60):
    """Shoppers differ in how much they buy, and items in how well they sell."""
    appetite, popularity = rng.lognormal(0, 0.8, (baskets, 1)), 0.5 / np.arange(2, items + 2)
    return rng.random((baskets, items)) < 1 - np.exp(-appetite * popularity * 2)


def shuffled(held, rng):
    """Swap items between baskets, which keeps every basket's size and every item's support."""
    held = held.copy()
    for one, other in rng.integers(len(held), size=(8 * len(held), 2)):
        differing = np.flatnonzero(held[one] != held[other])
        held[one, differing] = rng.permutation(held[one, differing])
        held[other, differing] = ~held[one, differing]
    return held


def mined(held):
    baskets, items = np.nonzero(held)
    found = um.mine_bundles(pl.DataFrame({"basket": baskets, "item": items}), count=True)
    return {codes(row.pattern) for row in found}, found


def planted_shop(rng, baskets=3000):
    held = independent_shop(rng, baskets)
    for items in [(20, 31), (12, 40, 55), (25, 26, 44, 50)]:
        held[np.ix_(rng.random(baskets) < 0.04, items)] = True
    return held


def test_shops_without_associations_rarely_report_anything():
    results = [mined(independent_shop(np.random.default_rng(seed)))[1] for seed in range(60)]
    assert sum(map(bool, results)) <= 3
    assert "Nothing beats chance" in " ".join(min(results, key=len).notes)


def test_shuffles_rarely_report_anything():
    rng = np.random.default_rng(0)
    held = planted_shop(rng, baskets=1000)
    assert mined(held)[0]
    assert sum(bool(mined(shuffled(held, rng))[0]) for _ in range(20)) <= 1


@pytest.mark.parametrize("seed", range(5))
def test_planted_bundles_are_found_whole(seed):
    found, _ = mined(planted_shop(np.random.default_rng(seed)))
    assert found == {(20, 31), (12, 40, 55), (25, 26, 44, 50)}


@pytest.fixture(scope="module")
def kits():
    """Forty items that always sell together, so that every subset of them is a bundle."""
    baskets = [dict.fromkeys(range(40), 1)] * 60 + [{40 + n % 50: 1} for n in range(3000)]
    baskets += [dict.fromkeys(range(100 + 40 * n, 140 + 40 * n), 1) for n in range(600)]
    return generate.encode(baskets)


def test_an_explosion_is_refused(kits):
    with pytest.raises(um.LimitError, match=r"More than 5,000 bundles.*`max_length=2`"):
        um.mine_bundles(kits, max_patterns=5000)


@pytest.mark.filterwarnings("ignore::utilmine.IncompleteResultWarning")
@pytest.mark.parametrize("seed", range(12))
def test_stopped_bundles_and_their_rules_miss_nothing_short(seed, tiny_tasks, ticking_clock):
    _, table, options, shop, bundles = random_case(seed)
    data, options = um.read_baskets(table, keep="branch"), options | {"top": 10**6, "threads": 1}
    earning = {s for s in bundles if shop.capped_utility(s) > 0}
    splits = {
        (r["antecedent"], r["consequent"])
        for items, r in shop.rules(bundles)
        if shop.capped_utility(items, r["consequent"]) > 0
    }
    for limit in (1, 3, 8, 20, 30, 50, 150):
        found = um.mine_bundles(data, overlap=True, time_limit=limit, **options)
        listed, exact = {codes(row.pattern) for row in found}, found.exact_up_to or 99
        assert {items for items in earning if len(items) <= exact} <= listed <= earning
        found = um.mine_rules(data, overlap=True, time_limit=limit, **options)
        listed, exact = {sides_of(row) for row in found}, found.exact_up_to or 99
        assert {rule for rule in splits if len(rule[0] + rule[1]) <= exact} <= listed <= splits


def sides_of(row):
    return codes(row.antecedent), codes(row.consequent)


@pytest.mark.filterwarnings("ignore::utilmine.IncompleteResultWarning")
@pytest.mark.parametrize("seed", range(60))
def test_the_top_rules_are_exact_or_miss_nothing_short(
    seed, tiny_tasks, tiny_slices, ticking_clock
):
    rng = random.Random(seed)
    baskets, asked = generate.random_baskets(rng, items=7), random_rule_options(rng)
    itemsets = [items for items, *_ in oracle.answer(oracle.score_itemsets(baskets), min_length=2)]
    ranked = sorted(
        (
            -r["utility"],
            -r["confidence"],
            len(s),
            s,
            len(r["consequent"]),
            r["antecedent"],
            r["consequent"],
        )
        for s, r in Shop(baskets).rules(itemsets, **asked)
    )
    everything, top, ties = [key[-2:] for key in ranked], rng.choice([1, 3, 20]), seed % 3 == 0
    size = sum(key[0] <= ranked[:top][-1][0] for key in ranked) if ties else top
    asked |= {"measure": "total", "top": top, "ties": ties, "threads": 1 + seed % 2}
    for limit in (5, 20, 80, 300, 1000, float("inf")):
        found = um.mine_rules(generate.encode(baskets), time_limit=limit, **asked)
        listed = [*map(sides_of, found)]
        if found.complete:
            assert listed == everything[:size]
        else:
            oracle.check_partial(
                listed, everything, top, lambda r: len(r[0] + r[1]), found.exact_up_to
            )
    assert found.complete


def test_one_huge_basket_is_split_no_further_than_the_top_needs():
    data = generate.encode([{item: 1 + item for item in range(200)}])
    found = um.mine_rules(data, measure="total", max_consequent=99, top=5)
    assert found.complete
    assert [codes(row.consequent) for row in found] == [(199,), (198,), (197,), (196,), (195,)]


@pytest.mark.parametrize(
    ("job", "options", "words"),
    [
        (um.mine_bundles, {"max_length": 9}, "2 to 8"),
        (um.mine_rules, {"cluster": "local"}, "one machine"),
        (um.mine_bundles, {"test_from": "2030-01-01"}, "from 2026-01-01 to 2026-01-01"),
        (um.mine_bundles, {"test_from": "soon"}, "`test_from` must be a date"),
        (um.mine_bundles, {"exclude": [1, 2]}, "nothing to mine"),
        (um.mine_rules, {"per_item": 1, "given": 1}, "not both"),
        (um.mine_rules, {"per_item": 1, "measure": "total"}, "rules of bundles"),
        (um.mine_rules, {"within": "branch", "measure": "total"}, "rules of bundles"),
        (um.mine_rules, {"given": 3}, "no item '3'"),
    ],
)
def test_what_cannot_be_asked_is_named(job, options, words):
    with pytest.raises(um.UsageError, match=words):
        job(table_of([{1: 1}, {1: 1, 2: 1}], [1, 2]), **options)


def test_rules_stream_and_are_limited(tmp_path):
    data, asked = (
        generate.encode([dict.fromkeys(range(8), 1)]),
        {"measure": "total", "min_utility": 1},
    )
    with pytest.raises(um.LimitError, match="More than 500 rules"):
        um.mine_rules(data, max_patterns=500, **asked)
    streamed = um.mine_rules(
        data, max_patterns=500, unsorted=True, output=tmp_path / "r.parquet", **asked
    )
    assert len(streamed) == 8 * 2**7 - 8
    assert (
        pl.read_parquet(tmp_path / "r.parquet")
        .sort("pattern")
        .equals(um.mine_rules(data, **asked).to_polars().sort("pattern"))
    )


def test_rules_are_written_as_spmf_writes_them(save, tmp_path):
    source = save("1 2:7:4 3\n1 2 3:8:2 1 5\n1:6:6\n2 3:6:2 4\n", "in.txt")
    um.mine_rules(source, measure="total", top=1, output=tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == "3 ==> 2 #UTIL: 12 #AUTIL: 9 #UCONF: 1.000000\n"


def test_near_copies_point_to_bundles():
    baskets = [{0: 50, n: 1} for n in range(1, 9)] * 3
    assert (
        "'0' is in 8 of these 8. The bundles"
        in um.mine_itemsets(generate.encode(baskets), min_length=2).notes[0]
    )
