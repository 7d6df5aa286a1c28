"""Contrasts of times and places, where a customer shops in both groups."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import stats

import utilmine as um
from benchmarks import contrasts
from tests import oracle
from tests.oracle_contrast import clustered_score
from utilmine.significance import units
from utilmine.significance.clustered import log_normal_tails


def regulars(seed, customers=300, items=25, weekend_effect=0.0):
    """Customers differ widely in visits and tastes. At weekends, item 0 may sell more."""
    rng = np.random.default_rng(seed)
    owners = np.arange(customers).repeat(rng.lognormal(1.5, 1, customers).astype(int) + 1)
    chances = rng.beta(np.geomspace(0.5, 0.03, items), 1.2, (customers, items))[owners]
    days = rng.integers(0, 364, len(owners))
    chances[days % 7 >= 5, 0] += weekend_effect
    baskets, codes = np.nonzero(rng.random(chances.shape) < chances)
    lines = {"basket": baskets, "item": codes, "utility": rng.integers(1, 9, len(codes))}
    table = pl.DataFrame(lines | {"customer": owners[baskets], "time": days[baskets]})
    return table.with_columns(time=date(2024, 1, 1) + pl.duration(days="time"))


@pytest.mark.parametrize("seed", range(8))
def test_discoveries_match_the_definition(seed, monkeypatch):
    monkeypatch.setattr(units, "_OCCURRENCES_AT_ONCE", 200)
    table = regulars(seed, customers=70, items=5, weekend_effect=0.7)
    table = table.with_columns(pl.when(pl.col("customer") % 9 > 0).then("customer"))
    if seed % 2:  # An item in every basket has no variance, and fixed values are scored by bitmaps.
        bags = table.unique("basket").with_columns(item=pl.lit(9, pl.Int64))
        table = pl.concat([table, bags]).with_columns(utility=pl.col("item") + 1)
    baskets = [
        (-1 - number if customer is None else customer, int(day.weekday() < 5), dict(values))
        for (number, customer, day), lines in table.group_by("basket", "customer", "time")
        for values in [lines.select("item", "utility").rows()]
        if day.weekday() > 0
    ]
    scored = oracle.score_itemsets([held for *_, held in baskets])
    family = {items: clustered_score(baskets, items) for items in scored}
    family = {k: (2 * stats.norm.sf(z), *rates) for k, (n, rates, z) in family.items() if n >= 10}
    adjusted = stats.false_discovery_control([row[0] for row in family.values()], method="by")
    expected = {p: (q, *family[p]) for p, q in zip(family, adjusted, strict=True) if q <= 0.5}
    names = ["Saturday,Sunday", "Tuesday,Wednesday,Thursday,Friday"]
    found = um.contrast_itemsets(
        table, group="weekday", groups=names, min_utility=1, holdout=False, alpha=0.5
    )
    columns = "pattern", "adjusted_p", "p_value", *(f"rate_{name}" for name in names)
    rows = {tuple(map(int, p)): rest for p, *rest in found.to_polars().select(columns).rows()}
    assert rows.keys() == expected.keys() != set()
    for pattern, figures in rows.items():
        assert figures == pytest.approx(expected[pattern], rel=1e-8)
    assert f"Tested {len(family)} patterns" in found.notes[1]
    assert len(family) < len(scored)
    sides = [{c for c, side, _ in baskets if side == each and c >= 0} for each in (0, 1)]
    assert f"{len(sides[0] & sides[1])} of {len(sides[0] | sides[1])} customers" in found.notes[0]
    assert f"{sum(c < 0 for c, *_ in baskets)} anonymous baskets" in found.notes[0]


@pytest.mark.parametrize("score", [0, 1.96, 30, 36.7, 36.8, 500])
def test_normal_tails_do_not_underflow(score):
    assert log_normal_tails(score) == pytest.approx(np.log(2) + stats.norm.logsf(score), abs=1e-5)


@pytest.mark.parametrize("holdout", [True, False])
@pytest.mark.parametrize("split", contrasts.SPLITS)
def test_groups_that_do_not_differ_rarely_give_a_discovery(split, holdout):
    shops = (um.read_baskets(regulars(seed)) for seed in range(5))
    options = {"max_length": 2, "holdout": holdout, "threads": 1}
    assert sum(contrasts.false_runs(data, split, 20, **options) for data in shops) <= 5


@pytest.mark.parametrize("correction", ["by", "tarone"])
@pytest.mark.parametrize("seed", range(5))
def test_a_planted_difference_is_found_whatever_the_order_and_threads(seed, correction):
    table = regulars(seed, weekend_effect=0.3)
    asked = {"group": "weekday", "groups": "saturday,sunday", "correction": correction}
    found = um.contrast_itemsets(table, threads=1, **asked)
    assert ["0"] in found["pattern"].to_list()
    assert all("0" in row.pattern for row in found)
    weekends = table.filter(pl.col("time").dt.weekday() > 5)
    row = found.to_polars().filter(pl.col("pattern") == ["0"]).row(0, named=True)
    assert row["rate_Saturday,Sunday"] == len(weekends.filter(item=0)) / weekends.n_unique("basket")
    assert row["utility"] == table.filter(item=0)["utility"].sum()
    shuffled = table.sample(fraction=1, shuffle=True, seed=0)
    assert um.contrast_itemsets(shuffled, threads=3, **asked) == found


def test_the_holdout_keeps_each_customer_on_one_side():
    data = um.read_baskets(regulars(0).with_columns(group=pl.col("basket") % 2))
    whole = units.find_units(data, data.tags["group"], [])[0]
    halves = whole.halves(np.random.default_rng(0))
    first, second = ({*data.tags["customer"].codes[half.rows]} for half in halves)
    assert not first & second
    assert abs(len(first) - len(second)) <= 3
    assert sorted([*halves[0].rows, *halves[1].rows]) == list(range(len(data)))


def test_the_command_says_how_to_pick_months_and_to_name_customers(command, tmp_path):
    table = regulars(0, weekend_effect=0.3).rename({"customer": "CustomerID"})
    table.write_csv(path := tmp_path / "shop.csv")
    assert "rest with --groups 2024-12," in command("contrast", path, "--group", "month").stderr
    weekends = "contrast", path, "--group", "weekday", "--groups", "Saturday,Sunday"
    assert "name the column of customers with --customer" in command(*weekends).stderr
    named = command(*weekends, "--customer", "CustomerID")
    assert "customers in both groups" in named.stderr
    assert "name the column" not in named.stderr
    assert '"rate_Saturday,Sunday",rate_rest' in named.stdout
