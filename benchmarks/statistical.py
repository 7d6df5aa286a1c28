"""Time sampling, approximate mining and contrasts, and count false discoveries on real data."""

import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import utilmine as um
from benchmarks import generated
from benchmarks.parts import run_parts

_JOURNEY = {"basket": "basket_id", "item": "product_id", "utility": "sales_value"}


def timed(job, data, **options):
    """The best of three runs, or of fewer once they have taken five seconds."""
    runs = []
    while len(runs) < 3 and sum(runs) < 5:
        started = time.perf_counter()
        result = job(data, **options)
        runs.append(time.perf_counter() - started)
    return result, min(runs)


def draws(folder: Path) -> None:
    for name in ("chess", "mushroom", "complete_journey"):
        _, seconds = timed(
            um.sample_itemsets, folder / f"baskets/{name}.txt", n=100_000, max_length=5
        )
        print(f"100,000 draws from {name}, reading included: {seconds:.2f} s")


def approximate(_: Path) -> None:
    print("| data | baskets | patterns | exact s | verified | recall | not | recall | precision |")
    kinds = {"dense": (generated.dense_lines, "7%"), "sparse": (generated.retail_lines, "0.2%")}
    for kind, (lines, share) in kinds.items():
        for size in (50_000, 200_000, 1_000_000, 5_000_000):
            data = generated.encoded(*lines(size, np.random.default_rng(1)))
            exact, seconds = timed(um.mine_itemsets, data, min_share=share)
            cells, truth = [kind, f"{size:,}", len(exact), f"{seconds:.2f}"], _spelled(exact)
            for verify in (True, False):
                found, took = timed(
                    um.mine_itemsets, data, min_share=share, approximate=True, verify=verify
                )
                hits = len(truth & _spelled(found))
                cells += [f"{seconds / took:.1f}×" if found.sampled_rows else "exact"]
                cells += [f"{hits / len(truth):.3f}"] + [f"{hits / len(found):.2f}"] * (not verify)
                assert not verify or hits == len(found)
            print("|", " | ".join(map(str, cells)), "|", flush=True)


def _spelled(patterns: um.Patterns) -> set[str]:
    return set(patterns.to_polars()["pattern"].list.join(" "))


def _households(folder: Path, seed: int) -> pl.DataFrame:
    lines = pl.read_parquet(folder / "tables/complete_journey_transactions.parquet")
    ids = lines["household_id"].unique().sort()
    sides = pl.DataFrame(
        {"household_id": ids, "group": np.random.default_rng(seed).permutation(len(ids)) % 2}
    )
    return lines.join(sides, "household_id").rename({"household_id": "customer"})


def contrast_cost(folder: Path) -> None:
    mushrooms = pl.read_csv(folder / "tables/mushroom_labelled.csv", has_header=False)
    mushrooms = mushrooms.rename({mushrooms.columns[0]: "group"}).with_row_index("basket")
    mushrooms = mushrooms.unpivot(index=["basket", "group"]).with_columns(
        item=pl.col("variable") + "=" + pl.col("value")
    )
    cases = [
        ("households", _households(folder, 0), _JOURNEY, {"min_utility": 1000}),
        ("households", _households(folder, 0), _JOURNEY, {"min_utility": 300, "min_support": 20}),
        ("mushrooms", mushrooms, {"count": True}, {"min_share": "10%"}),
        ("mushrooms", mushrooms, {"count": True}, {"min_share": "5%", "max_length": 4}),
        ("mushrooms", mushrooms, {"count": True}, {"min_share": "4%"}),
    ]
    for name, table, columns, query in cases:
        times = [
            timed(job, source, **options, **query)
            for source, options in ((table, columns), (um.read_baskets(table, **columns), {}))
            for job in (um.mine_itemsets, um.contrast_itemsets)
        ]
        print(
            f"{name} {query}: {len(times[0][0]):,} patterns; from the table {times[1][1]:.3f} s, "
            f"{times[1][1] / times[0][1]:.2f}× plain mining; "
            f"encoded {times[3][1]:.3f} s, {times[3][1] / times[2][1]:.2f}×"
        )


def false_discoveries(folder: Path) -> None:
    query = _JOURNEY | {"min_utility": 1000}
    alarms = Counter[str]()
    for seed in range(100):
        data = um.read_baskets(_households(folder, seed), **_JOURNEY)
        alarms["a minimum"] += len(um.contrast_itemsets(data, seed=seed, min_utility=1000)) > 0
        alarms["the top 1,000"] += len(um.contrast_itemsets(data, seed=seed)) > 0
    for family, count in alarms.items():
        print(f"Random splits of the households with any discovery, under {family}: {count} of 100")
    table = _households(folder, 0)
    product = table["product_id"].value_counts(sort=True)["product_id"][10]
    is_cut = (
        (pl.col("product_id") == product) & (pl.col("group") == 0) & (pl.col("customer") % 2 == 0)
    )
    found = um.contrast_itemsets(table.filter(~is_cut), **query).to_polars()["pattern"].to_list()
    print(f"With product {product} taken from half of one group, the discoveries are {found}")


if __name__ == "__main__":
    run_parts("statistical", __doc__, draws, approximate, contrast_cost, false_discoveries)
