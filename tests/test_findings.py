"""What the shop jobs leave out, and what they find in invented shops with and without ties."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import utilmine as um
from utilmine.bundles.charges import find_charges
from utilmine.data.catalog import Catalog

START, DAYS, ITEMS, STORES = date(2025, 1, 1), 365, 80, 3
SEASONAL, LAUNCHED, LOCAL = range(10, 30), range(30, 42), range(42, 60)


def invented_shop(seed, has_ranges=False, is_planted=False, customers=700):
    """Seasons and launches that ignore the calendar's months, and customers of every appetite.

    Given those, items are independent. What is planted has a plain and a seasonal case.
    """
    rng = np.random.default_rng(seed)
    keenness, appetite = rng.lognormal(0, [[0.8], [0.6]], (2, customers))
    buyers = np.arange(customers).repeat(1 + rng.poisson(6 * keenness))
    days = rng.integers(DAYS, size=len(buyers))
    days = days[np.lexsort((days, buyers))]
    rates = np.tile(0.7 / np.arange(4, ITEMS + 4), (len(buyers), 1))
    peaks = rng.choice([100, 200, 340], len(SEASONAL)) + rng.integers(-10, 10, len(SEASONAL))
    rates[:, SEASONAL] *= 5 * np.exp(4 * (np.cos(2 * np.pi * (days[:, None] - peaks) / DAYS) - 1))
    rates[:, LAUNCHED] *= 3 * (days[:, None] >= rng.integers(120, 300, len(LAUNCHED)))
    if has_ranges:
        rates[:, LOCAL] *= 4 * (buyers[:, None] % STORES == np.array(LOCAL) % STORES)
    sizes = appetite[buyers, None] * rng.lognormal(0, 0.4, (len(buyers), 1))
    is_held = rng.random(rates.shape) < 1 - np.exp(-rates * sizes)
    if is_planted:
        is_december = days >= 334
        for items, chance in [((70, 71), 0.02), ((72, 73, 74), 0.15 * is_december)]:
            is_held[np.ix_(rng.random(len(buyers)) < chance, items)] = True
        is_summer = (days > 150) & (days < 240)
        is_held[:, 77] = is_summer & (rng.random(len(buyers)) < 0.05)
        is_held[:, 78] = is_summer & (rng.random(len(buyers)) < 0.01)
        comes_back = (buyers[1:] == buyers[:-1]) & (rng.random(len(buyers) - 1) < 0.8)
        is_held[1:, 76] |= is_held[:-1, 75] & comes_back
        is_held[1:, 78] |= is_held[:-1, 77] & comes_back & is_summer[1:]
    baskets, items = np.nonzero(is_held)
    lines = {
        "basket": baskets,
        "item": items,
        "utility": 1 + items % 7,
        "customer": buyers[baskets],
    }
    times = np.datetime64(START) + days[baskets]
    return pl.DataFrame(lines | {"time": times, "branch": buyers[baskets] % STORES})


@pytest.mark.parametrize("within", [(), ("branch",)])
def test_shops_without_associations_rarely_report_anything(within):
    shops = [um.read_baskets(invented_shop(seed, bool(within)), keep=within) for seed in range(60)]
    for job in (um.mine_bundles, um.mine_follow_ups):
        assert sum(bool(job(shop, within=within)) for shop in shops) <= 3


def test_those_shops_mislead_a_chance_that_ignores_months_or_stores():
    plain, local = (invented_shop(0, has_ranges, customers=2500) for has_ranges in (False, True))
    assert len(um.mine_bundles(plain.drop("time"))) > 0
    assert min(len(job(local)) for job in (um.mine_bundles, um.mine_follow_ups)) > 0


@pytest.mark.parametrize("seed", range(3))
def test_a_used_up_range_alone_gives_no_follow_ups(seed):
    found = um.mine_follow_ups(invented_shop(seed, customers=6000))
    assert len(found) == 0
    assert "have little else left to try" in " ".join(found.notes)


def test_follow_ups_that_come_of_a_used_up_range_are_pointed_out():
    """Many customers have tried most of these few items, which the cells do not allow for."""
    found = um.mine_follow_ups(invented_shop(0, is_planted=True, customers=6000))
    pairs = {(*row.antecedent, *row.consequent) for row in found}
    assert pairs - {*found.origin.facts.doubtful_pairs} == {("75", "76"), ("77", "78")} < pairs
    assert f"Take care: {len(pairs) - 2} of these" in " ".join(found.notes)


@pytest.mark.parametrize("seed", range(5))
def test_what_is_planted_is_found_in_season_too(seed):
    shop = um.read_baskets(invented_shop(seed, True, is_planted=True), keep="branch")
    bundles = um.mine_bundles(shop, within="branch")["pattern"].to_list()
    assert sorted(bundles) == [["70", "71"], ["72", "73", "74"]]
    assert {*um.mine_follow_ups(shop, within="branch")["pattern"]} == {"75 => 76", "77 => 78"}


def shop_of(*baskets):
    """Those baskets, each with its own customer, among many that have one other item."""
    baskets = [*baskets, *({f"other {n % 9}": 1, f"more {n % 7}": 1} for n in range(630))]
    lines = [(n, n, *line) for n, basket in enumerate(baskets) for line in basket.items()]
    return pl.DataFrame(lines, ["basket", "customer", "item", "utility"], orient="row")


def test_charges_are_told_by_their_names():
    charges = ["POSTAGE", "Dotcom postage", "AMAZON FEE", "shipping_fee", "Bottle deposit."]
    charges += ["Frais de port", "Versandkosten", "GASTOS DE ENVIO", "KARGO ÜCRETİ", "送料"]
    products = ["fromage frais", "Coffee", "Toffees", "Tax disc holder", "Porto", "123", "", "…"]
    names = charges + products
    assert find_charges(Catalog(names, names)) == [*range(len(charges))]


def test_charges_are_left_out_and_named_unless_they_are_asked_for():
    table = shop_of(*[{"tea": 2, "jam": 3, "Postage": 10}] * 30, {"Postage": 5})
    found = um.mine_bundles(table)
    assert found["pattern"].to_list() == [["jam", "tea"]]
    assert found == um.mine_bundles(table, exclude="Postage")
    assert "Left out as charges: 'Postage' (305)." in " ".join(found.notes)
    assert [(name, cell.value) for name, cell in found.origin.facts.charges] == [("Postage", 305)]
    for asked in ({"keep_charges": True}, {"include": "postage"}):
        assert "Postage" in um.mine_bundles(table, **asked)[0].pattern
    assert um.mine_rules(table, given="Postage")[0].pattern == "Postage => jam"
    assert "Postage" in um.mine_rules(table, measure="total")[0].pattern
    with pytest.raises(um.UsageError, match="`keep_charges=True`"):
        um.mine_bundles(table.filter(item="Postage"))


def test_one_customer_does_not_decide():
    lucky = [{"a": 1, "b": 1}] * 18 + [{"a": 500, "b": 500}, {"a": 90, "b": 1}]
    best, second = um.mine_bundles(shop_of(*lucky, *[{"c": 2, "d": 2}] * 20))
    assert (best.pattern, second.utility, second.capped_utility) == (["c", "d"], 1127, 40)


def test_an_item_with_nearly_all_of_a_bundles_money_is_named():
    found = um.mine_bundles(shop_of(*[{"loaf": 91, "slicing": 9}, {"c": 90, "d": 10}] * 20))
    assert found.origin.facts.dominant_items == ("loaf",)
    assert "over 90% of a bundle's money: 'loaf'." in " ".join(found.notes)


def test_across_takes_its_column_from_the_lines_or_the_product_table():
    table = shop_of(*[{"red": 9, "white": 9, "brie": 1}, {"x": 1, "y": 1}] * 30)
    kinds = pl.DataFrame({"item": ["red", "white", "brie"], "kind": ["Wine", "wine", "Cheese"]})
    lines, wanted = table.join(kinds, "item", "left"), [["brie", "red"], ["x", "y"]]
    read = um.read_baskets(lines, across="kind")
    for source, options in [(table, {"items": kinds}), (lines, {}), (read, {})]:
        assert um.mine_bundles(source, across="Kind", **options)["pattern"].to_list() == wanted
    assert um.mine_rules(lines, across="kind")[0].pattern == "brie => red"
    with pytest.raises(um.UsageError, match="Give `across` when reading"):
        um.mine_bundles(um.read_baskets(lines), across="kind")


def test_rules_have_the_ids_of_their_sides_where_names_differ():
    row = um.mine_rules("examples/shop.csv", given="Brie de Meaux")[0]
    assert (row.antecedent_ids, row.consequent_ids) == (["0203"], ["0401"])
    assert "antecedent_ids" not in um.mine_rules("examples/shop.csv", name="").columns


def test_weeks_are_those_of_iso_8601():
    days = [date(2020, 12, 20) + timedelta(3 * n) for n in range(700)]
    table = pl.DataFrame({"basket": range(700), "item": "a", "utility": 1, "time": days})
    weeks = pl.Series(days).dt.strftime("%G-W%V").value_counts().sort("").rows()
    found = um.explain(table, pattern="a", by="week").to_polars()
    assert found.select("group", "support").rows() == weeks


def test_two_later_baskets_are_too_few_and_a_tie_that_ended_did_not_hold():
    earlier = [{"a": 3, "b": 3}, {"c": 2, "d": 2}, {"e": 1, "f": 1}] * 40
    later = [{"a": 3, "b": 3}] * 20 + [{"c": 2, "d": 2}] * 2 + [{"e": 1, "g": 1}, {"f": 1}] * 40
    table = pl.concat(
        shop_of(*baskets).with_columns(pl.col("basket") + 1000 * n, time=START + timedelta(n))
        for n, baskets in enumerate([earlier, later])
    )
    found = um.mine_bundles(table, test_from=START + timedelta(1))
    assert found["held"].to_list() == ["yes", "too few", "no"]
    said = "1 of 3 held. 1 did not. For 1 there were too few later baskets to say."
    assert said in " ".join(found.notes)
