"""Contrasts, from the table to the discoveries."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy import stats

import utilmine as um
from tests import oracle
from utilmine.data.database import Tags
from utilmine.significance import contrast, corrections, fisher, testability
from utilmine.significance.bitmaps import BitmapScorer
from utilmine.significance.groups import sides_of
from utilmine.significance.permutations import permuted_minima
from utilmine.significance.units import find_units


def shop(seed, customers=120, visits=3, effect=0.0, items=7):
    """Customers have lasting tastes, so their baskets are alike. Group "a" likes item 0 more."""
    rng = np.random.default_rng(seed)
    tastes = rng.beta(0.5, 1.2, (customers, 1)) * rng.uniform(0.5, 1.5, (customers, items))
    tastes[::2, 0] += effect
    baskets, codes = np.nonzero(rng.random((customers * visits, items)) < tastes.repeat(visits, 0))
    owners = baskets // visits
    return pl.DataFrame(
        {"basket": baskets, "item": codes, "utility": rng.integers(1, 9, len(codes))}
        | {"customer": owners, "group": np.array(["a", "b"])[owners % 2]}
    )


def brute_force(table, unit, minimum):
    """Each qualifying, testable pattern's p-value, and its figures in group a."""
    baskets = {
        key: dict(lines.select("item", "utility").rows())
        for key, lines in table.group_by("group", pl.col(unit).alias("unit"), "basket")
    }
    sizes, found = Counter(group for group, _ in {key[:2] for key in baskets}), {}

    def p_value(a, b):
        return stats.fisher_exact([[a, sizes["a"] - a], [b, sizes["b"] - b]]).pvalue

    for items, _, _ in oracle.answer(oracle.score_itemsets(baskets.values()), min_utility=minimum):
        holders = [key for key, basket in baskets.items() if basket.keys() >= {*items}]
        counts = Counter(group for group, _ in {key[:2] for key in holders})
        total = counts.total()
        extremes = min(total, sizes["a"]), max(0, total - sizes["b"])
        if min(p_value(a, total - a) for a in extremes) <= 0.05:
            utility = sum(baskets[key][item] for key in holders if key[0] == "a" for item in items)
            found[items] = p_value(counts["a"], counts["b"]), counts["a"], utility, len(holders)
    return found


@pytest.mark.parametrize("has_fixed_values", [False, True])
@pytest.mark.parametrize("unit", ["basket", "customer"])
@pytest.mark.parametrize("seed", range(4))
def test_discoveries_match_brute_force(seed, unit, has_fixed_values):
    table, method = shop(seed, customers=240, effect=0.8), ["by", "bh"][seed % 2]
    table = table if unit == "customer" else table.drop("customer")
    if has_fixed_values:
        table = table.with_columns(utility=5 - pl.col("item"))
    data = um.read_baskets(table)
    scorer = BitmapScorer.of(data, um.mine_itemsets(data).table().patterns, threads=1)
    assert (scorer is not None) == has_fixed_values
    family = brute_force(table, unit, minimum=30)
    adjusted = stats.false_discovery_control([row[0] for row in family.values()], method=method)
    expected = {p: (q, *family[p]) for p, q in zip(family, adjusted, strict=True) if q <= 0.05}
    found = um.contrast_itemsets(table, min_utility=30, holdout=False, correction=method)
    columns = "pattern", "adjusted_p", "p_value", "support_a", "utility_a", "support"
    rows = {
        tuple(map(int, p)): tuple(rest) for p, *rest in found.to_polars().select(columns).rows()
    }
    assert rows.keys() == expected.keys() != set()
    sizes = [table.filter(group=name)[unit].n_unique() for name in "ab"]
    assert [(row.rate_a, row.rate_b) for row in found] == [
        (row.support_a / sizes[0], row.support_b / sizes[1]) for row in found
    ]
    gaps = {
        tuple(map(int, row.pattern)): abs(row.support_a * sizes[1] - row.support_b * sizes[0])
        for row in found
    }
    assert list(rows) == sorted(expected, key=lambda pattern: -gaps[pattern])
    for pattern, figures in rows.items():
        assert figures == pytest.approx(expected[pattern], rel=1e-8)
    assert f"The unit is the {unit}" in found.notes[0]
    assert f"Tested {len(family)} patterns" in found.notes[1]


@pytest.mark.parametrize("correction", corrections.GUARANTEES)
def test_a_planted_difference_is_found_whatever_the_order_and_threads(correction):
    table = shop(1, customers=400, effect=0.7)
    query = {"min_share": "2%", "correction": correction, "permutations": 200}
    found = um.contrast_itemsets(table, threads=1, **query).to_polars()
    first = found.filter(pl.col("pattern") == ["0"]).row(0, named=True)
    lines = table.filter(item=0)
    assert (first["utility"], first["support"]) == (lines["utility"].sum(), lines.height)
    assert first["support_b"] == lines.filter(group="b")["customer"].n_unique()
    assert first["odds_ratio"] > 1
    shuffled = um.read_baskets(table.sample(fraction=1, shuffle=True, seed=0))
    assert um.contrast_itemsets(shuffled, threads=3, **query).to_polars().equals(found)


def test_shuffled_labels_rarely_give_a_discovery():
    data = um.read_baskets(shop(0, customers=200, visits=1, items=8))
    units, rng = find_units(data, data.tags["group"], [])[0], np.random.default_rng(0)
    family = um.mine_itemsets(units.data, min_utility=1, min_support=6).table().patterns
    holds = np.zeros((family.size, len(data)), np.int64)
    holders = contrast.Evaluator(units.data, family).occurrences(units.data, family.supports)
    holds[np.arange(family.size).repeat(family.supports), holders.rows] = 1
    margins = fisher.Margins.of(*units.sizes)
    least = fisher.least_log_p_values(margins, family.supports)
    minima, rejections = permuted_minima(family, units, 1000, rng, threads=2), Counter()
    for _ in range(2000):
        log_p = fisher.log_p_values(
            margins, family.supports, holds @ rng.permutation(units.in_first)
        )
        rejections["by"] += corrections.benjamini_yekutieli(log_p).min() <= np.log(0.05)
        rejections["tarone"] += corrections.tarone(log_p, least, 0.05).min() <= np.log(0.05)
        rejections["permuted"] += corrections.westfall_young(log_p, minima).min() <= np.log(0.05)
    assert max(rejections.values()) <= 0.065 * 2000
    assert rejections["permuted"] >= 0.03 * 2000


def test_the_holdout_resists_values_that_depend_on_the_group():
    """High utility picks items that are, by chance, commoner in the richer group."""
    rng, false_runs = np.random.default_rng(0), Counter()
    for _ in range(20):
        baskets, items = np.nonzero(rng.random((400, 500)) < 0.1)
        table = {
            "basket": baskets,
            "item": items,
            "group": baskets % 2,
            "price": 1 + 9 * (baskets % 2),
        }
        data = um.read_baskets(pl.DataFrame(table), price="price")
        for holdout in (True, False):
            found = um.contrast_itemsets(data, min_utility=320, max_length=1, holdout=holdout)
            false_runs[holdout] += len(found) > 0
    assert false_runs[True] <= 2 < false_runs[False]


@pytest.mark.parametrize("options", [{}, {"holdout": False}, {"closed": True}, {"include": "0"}])
@pytest.mark.parametrize("seed", range(3))
def test_ruling_out_rare_items_and_pairs_changes_nothing(seed, options, monkeypatch):
    rng, common = np.random.default_rng(seed), shop(seed, customers=400, effect=0.8, items=3)
    habits = [
        (9000 + 3 * owner + visit, item, 9, owner, "ab"[owner % 2])
        for owner in range(24)
        for items in [rng.choice(np.arange(2, 24), 8, replace=False, p=np.arange(1, 23) / 253)]
        for visit in range(3)
        for item in items.tolist()
    ]
    data = um.read_baskets(pl.concat([common, pl.DataFrame(habits, common.schema, orient="row")]))
    ruled_out = Counter()

    def count(step, size):
        def counted(before, *arguments):
            after = step(before, *arguments)
            ruled_out[step.__name__] += size(before) - size(after)
            return after

        monkeypatch.setattr(testability, step.__name__, counted)

    monkeypatch.setattr(testability, "_QUICK_TO_SCORE", 0)
    count(testability.without_rare_items, lambda baskets: len(baskets.items))
    count(testability.without_rare_pairs, lambda family: family.size)
    quick = um.contrast_itemsets(data, min_utility=20, seed=seed, **options)
    assert options or len(+ruled_out) == 2
    for step in ("without_rare_items", "without_rare_pairs"):
        monkeypatch.setattr(testability, step, lambda everything, *_: everything)
    plain = um.contrast_itemsets(data, min_utility=20, seed=seed, **options)
    assert (quick, quick.notes) == (plain, plain.notes)
    assert len(quick) > 0


def test_bitmaps_score_both_halves_as_the_evaluator_does(monkeypatch):
    data = um.read_baskets(
        shop(1, customers=400, effect=0.7).drop("customer", "utility"), count=True
    )
    quick = um.contrast_itemsets(data)
    monkeypatch.setattr(BitmapScorer, "of", lambda *_: None)
    assert quick == um.contrast_itemsets(data)
    assert len(quick) > 0


def test_without_a_minimum_the_top_thousand_are_tested():
    table = shop(0, customers=600, effect=0.6, items=11).drop("customer")
    table = table.with_columns(pl.col("utility") * 1000 + pl.col("basket"))
    best = um.mine_itemsets(table, top=1001)["utility"]
    assert best[999] > best[1000]
    found = um.contrast_itemsets(table, holdout=False, min_length=1)
    assert found == um.contrast_itemsets(table, holdout=False, min_utility=best[999])
    assert "Tested 1,000 patterns" in found.notes[1]
    assert "top 1,000" in found.notes[3]
    assert um.contrast_itemsets(table, holdout=False, min_length=1, top=3) == found[:3]


def test_one_huge_basket_does_not_crowd_out_single_items():
    table = shop(0, customers=600, effect=0.6).drop("customer")
    huge = [(9000 + n, item, 10**6, "ab"[n % 2]) for n in range(80) for item in range(10, 22)]
    table = pl.concat([table, pl.DataFrame(huge, table.schema, orient="row")])
    assert len(um.contrast_itemsets(table, min_length=1)) == 0
    found = um.contrast_itemsets(table)
    assert found["pattern"].to_list() == [["0"]]
    assert "and the top 1,000 single items" in found.notes[3]


def test_ties_are_equal_gaps():
    lines = [(n, item, value, "a") for n in range(9) for item, value in [("x", 1), ("y", 2)]]
    lines += [(n, "z", 1, "b") for n in range(9, 17)] + [(17, "w", 1, "b")]
    table = pl.DataFrame(lines, ["basket", "item", "utility", "group"], orient="row")
    found = um.contrast_itemsets(table, holdout=False, top=1, ties=True)
    assert found["pattern"].to_list() == [["x", "y"], ["y"], ["x"]]


def test_an_empty_result_says_how_near_the_best_came():
    table = shop(3, effect=0.2)
    family = brute_force(table, "customer", minimum=30)
    nearest = min(family, key=lambda pattern: family[pattern][0])
    adjusted = stats.false_discovery_control([row[0] for row in family.values()], method="by")
    found = um.contrast_itemsets(table, min_utility=30, holdout=False)
    assert len(found) == 0
    assert f"nearest was {' + '.join(repr(str(item)) for item in nearest)}, in" in found.notes[3]
    assert f"of {family[nearest][0]:.2g} is {min(adjusted):.2g} once" in found.notes[3]
    assert "holdout" not in found.notes[4]
    assert "`holdout=False` tests on all" in " ".join(um.contrast_itemsets(table).notes)
    assert "enough customers" in um.contrast_itemsets(table, min_utility=10**6).notes[3]


def test_picking_groups(command, tmp_path):
    table = shop(1, customers=400, effect=0.7).with_columns(
        group=pl.when(pl.col("customer") % 4 == 1).then(pl.lit("C")).otherwise("group")
    )
    with pytest.raises(um.UsageError, match=r"3 groups: 'a', 'b', 'C'.*`groups="):
        um.contrast_itemsets(table, min_share="2%")
    assert "support_rest" in um.contrast_itemsets(table, min_share="2%", groups="a").to_polars()
    table.write_csv(path := tmp_path / "shop.csv")
    run = command("contrast", "--groups", "c", "a", path, "--min-share", "2%", "--no-holdout")
    assert (
        "support_C,support_a,utility_C,utility_a,odds_ratio,p_value,log_p,adjusted_p" in run.stdout
    )


@pytest.mark.parametrize(
    ("wanted", "first", "second"),
    [
        (["x,y"], {"x,y"}, {"x", "y", "z"}),
        (["Y, x"], {"x", "y"}, {"x,y", "z"}),
        (["x,y,z", "x"], {"x,y", "z"}, {"x"}),
        (["z,z", "y,x,y"], {"z"}, {"y", "x,y"}),
    ],
)
def test_commas_join_values_unless_a_value_holds_them(wanted, first, second):
    values = ["x", "y", "x,y", "z"]
    sides, _ = sides_of(Tags(values, np.array([0, 1, 2, 3, -1])), wanted)
    assert sides.tolist() == [0 if v in first else 1 if v in second else -1 for v in [*values, ""]]


def test_anonymous_baskets_are_counted_apart_from_customers():
    known = pl.when(pl.col("customer") >= 5).then("customer")
    table = shop(1, customers=400, effect=0.7).with_columns(known)
    notes = um.contrast_itemsets(table).notes
    for name in "ab":
        lines = table.filter(group=name)
        customers = lines["customer"].drop_nulls().n_unique()
        baskets = lines.filter(pl.col("customer").is_null())["basket"].n_unique()
        assert f"{customers} customers and {baskets} anonymous baskets in '{name}'" in notes[0]
    assert "customers and anonymous baskets held out" in notes[1]


@pytest.mark.parametrize(
    ("lines", "options", "words"),
    [
        ("1,x,1,a,c1\n2,x,1,A,c2\n3,x,1,,c3", {}, "only 'A'"),
        ("1,x,1,a,c1\n1,y,1,b,c1\n2,x,1,b,c2", {}, "Basket '1' has more than one group"),
        ("1,x,1,a,c1\n2,x,1,b,c1", {"correction": "westfall-young"}, "some are in both"),
        ("1,x,1,a,c1\n2,x,1,b,c2", {"groups": "a,b"}, "leaves none to compare"),
        ("1,x,1,a,c1\n2,x,1,b,c2", {"groups": ["a,b", "b"]}, "share no value"),
        ("1,x,1,a,c1\n2,x,1,b,c2", {"groups": "a,z"}, "no group 'z'"),
        ("1,x,1,a,c1\n2,x,1,b,c2", {"groups": ["a", "z"]}, "no group 'z'"),
        ("1,x,1,a,c1\n2,x,1,b,c2", {"groups": ["a", "a"]}, "different"),
        ("1,x,1,a,c1\n2,x,1,b,c2", {"min_utility": None, "approximate": True}, "needs `min_u"),
        ("1,x,1,a,c1\n2,x,1,b,c2", {"correction": "holm"}, "`correction`"),
    ],
)
def test_what_cannot_be_compared_is_explained(save, lines, options, words):
    path = save(f"basket,item,utility,group,customer\n{lines}\n")
    with pytest.raises(um.UtilmineError, match=words):
        um.contrast_itemsets(path, **{"min_utility": 1} | options)
    assert len(um.mine_itemsets(um.read_baskets(path))) > 0


def test_too_few_units_give_an_empty_result(save, tmp_path):
    path = save("basket,item,utility,group,customer\n1,x,1.5,a,\n2,x,1,b,c\n")
    assert len(um.contrast_itemsets(path, min_utility=1, output=tmp_path / "none.jsonl")) == 0


def test_the_family_can_come_from_a_sample():
    table = shop(2, customers=30_000, effect=0.1).drop("customer")
    found = um.contrast_itemsets(table, min_share="10%", approximate=True)
    assert found.sampled_rows
    assert found.to_polars().equals(um.contrast_itemsets(table, min_share="10%").to_polars())
    assert len(found) > 0
