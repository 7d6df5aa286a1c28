"""Bundles, rules and follow-ups: their speed and growth, whether they hold later, and their peers.

The `mlxtend` part needs that library. The `spmf` part needs SPMF_JAR to name a jar with HGB_All and
HUSRM.
"""

import importlib.util
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import utilmine as um
from benchmarks.parts import run_parts
from benchmarks.processes import best_of, module, must, run
from benchmarks.tables import table

_RETAIL = {"basket": "InvoiceNo", "item": "StockCode", "quantity": "Quantity", "price": "UnitPrice"}
_JOURNEY = {"basket": "basket_id", "item": "product_id", "utility": "sales_value"}
_MOST_BASKETS = 200_000  # No shop here has more.
_PEER_SECONDS = 60


def _shops(data: Path, with_times: bool = False) -> dict[str, tuple[Path, dict]]:
    retail, journey = _RETAIL, _JOURNEY
    if with_times:
        retail = retail | {"customer": "CustomerID", "time": "InvoiceDate"}
        journey = journey | {"customer": "household_id", "time": "transaction_timestamp"}
    lines = data / "tables/complete_journey_transactions.parquet"
    products = {"items": str(data / "tables/complete_journey_products.parquet")}
    return {
        "Online Retail": (data / "tables/online_retail.csv.gz", retail),
        "Complete Journey's types": (lines, journey | products | {"level": "product_type"}),
        "its categories": (lines, journey | products | {"level": "product_category"}),
        "its products": (lines, journey),
    }


def _seconds(job, *arguments, **options) -> float:
    """The best of three calls, after one to warm up."""
    times = []
    for _ in range(4):
        started = time.perf_counter()
        job(*arguments, **options)
        times.append(time.perf_counter() - started)
    return min(times[1:])


def encoded(data: Path) -> None:
    rows, every = [], {"overlap": True, "top": 100_000}
    questions = {
        "bundles": (um.mine_bundles, {}),
        "1,000 bundles": (um.mine_bundles, {"overlap": True, "top": 1000}),
        "rules": (um.mine_rules, {}),
        "3 rules an item": (um.mine_rules, {"per_item": 3}),
        "follow-ups": (um.mine_follow_ups, {}),
        "all follow-ups": (um.mine_follow_ups, every),
    }
    for name, (path, options) in _shops(data, with_times=True).items():
        columns = ["Country"] if name == "Online Retail" else []
        baskets = um.read_baskets(path, keep=columns, **options)
        for within in [None, *columns]:
            times = (_seconds(job, baskets, within=within, **q) for job, q in questions.values())
            rows.append([f"within {within}" if within else name, *map("{:.2f}".format, times)])
    print(table("|".join(["Seconds", *questions]), rows))


def later(data: Path) -> None:
    """Mine the first 70% of the baskets, and judge the default 20 rows on the rest."""
    from scipy.stats import poisson

    rows, verdicts = [], ["yes", "no", "too few"]
    for name, (path, options) in _shops(data, with_times=True).items():
        baskets = um.read_baskets(path, **options)
        times = baskets.tags["time"]
        cut = str(times.names[int(np.quantile(times.codes, 0.7))].astype("datetime64[D]"))
        for job in (um.mine_bundles, um.mine_follow_ups):
            found = job(baskets, test_from=cut)
            tails = poisson.sf(found["later_support"] - 1, found["later_expected"])
            counts = map(found["held"].to_list().count, verdicts)
            rows.append([name, cut, found.origin.job, *counts, (tails <= 0.05).sum()])
    print(table("|".join(["Data|--test-from|Job", *verdicts, "Significant at 5%"]), rows))


def _write_shop(path: str, size: str, customers: str) -> None:
    """Three years of 40,000 items of falling popularity, in baskets of 10 on average.

    Customers differ widely in how often they come. There are 2,000 planted kits, and a tenth of
    their buyers go on to try another item.
    """
    rng, count, popularity = np.random.default_rng(0), int(size), 1 / np.arange(20, 40_020)
    baskets = np.arange(count).repeat(rng.geometric(1 / 9.4, count))
    items = rng.choice(40_000, len(baskets), p=popularity / popularity.sum())
    kits, keenness = rng.integers(40_000, size=(2000, 4)), rng.lognormal(0, 1, int(customers))
    owners = rng.choice(len(keenness), count, p=keenness / keenness.sum())
    buyers = rng.choice(count, count // 5, replace=False)
    bought, order = kits[rng.integers(2000, size=len(buyers))], owners.argsort(kind="stable")
    next_baskets = np.roll(order, -1)[order.argsort()][buyers[::10]]
    lines = {
        "basket": np.concatenate([baskets, buyers.repeat(3), next_baskets]),
        "item": np.concatenate([items, bought[:, :3].ravel(), bought[::10, 3]]),
    }
    frame = pl.DataFrame(lines).sort("basket")
    frame.with_columns(
        utility=pl.col("item") % 9 + 1,
        customer=owners[frame["basket"].to_numpy()],
        time=pl.datetime(2021, 1, 1) + pl.duration(seconds=frame["basket"] * 94_608_000 // count),
    ).write_parquet(path)


def growth(_: Path) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for count, customers in ((100_000, 5000), (1_000_000, 50_000), (1_000_000, 5000)):
            path, output = Path(scratch, "lines.parquet"), Path(scratch, "best.csv")
            must(run(module("benchmarks.rules", "--shop", path, count, customers), _PEER_SECONDS))
            for job in ("bundles", "follow-ups"):
                best = must(run(module("utilmine", job, path, "-o", output), _PEER_SECONDS))
                figures = f"{best.seconds:.1f}", f"{best.megabytes:,.0f}"
                rows.append([f"{10 * count:,}", f"{customers:,}", job, *figures])
    print(table("Lines|Customers|Job|Whole command s|Peak MB", rows))


def mlxtend(data: Path) -> None:
    """From the table to all our pair rules. It gets their least support, doubled until it ends."""
    if not importlib.util.find_spec("mlxtend"):
        print("Lacking: mlxtend")
        return
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, (path, options) in list(_shops(data).items())[:2]:
            asked, output = options | {"max_length": 2, "top": 10**6}, Path(scratch, "rules.csv")
            ours = must(
                run(module("benchmarks.warm", "rules", path, output, json.dumps(asked), 3), 600)
            )
            seconds = json.loads(ours.stdout)["seconds"]
            flags = (f"--{key.replace('_', '-')}={value}" for key, value in asked.items())
            whole = must(
                best_of(2, module("utilmine", "rules", path, *flags, "-o", output), 600, output)
            )
            support = pl.read_csv(output, columns=["support"]).min().item()
            while True:
                line = module("benchmarks.rules", "--mlxtend", path, json.dumps(options), support)
                if not (peer := run(line, _PEER_SECONDS)).status and not peer.timed_out:
                    break
                if (support := 2 * support) > _MOST_BASKETS:
                    sys.exit("mlxtend fails at any support.")
            figures = seconds, whole.seconds, float(peer.stdout), whole.megabytes, peer.megabytes
            rows.append([name, support, *(f"{each:,.2f}" for each in figures)])
    print(table("Data|Its support|Ours s|Our command s|mlxtend s|Our MB|mlxtend MB", rows))


def _mine_with_mlxtend(path: str, columns: str, support: str) -> None:
    """Prints the seconds, without those of importing. The one-hot frame is sparse."""
    import pandas as pd
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    started, options = time.perf_counter(), json.loads(columns)
    lines = pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path, dtype=str)
    if "level" in options:
        lines = lines.merge(pd.read_parquet(options["items"]), on=options["item"])
    item = options.get("level", options["item"])
    baskets = lines.dropna(subset=item).groupby(options["basket"])[item].agg(list).tolist()
    encoder = TransactionEncoder().fit(baskets)
    held = pd.DataFrame.sparse.from_spmatrix(
        encoder.transform(baskets, sparse=True), columns=encoder.columns_
    )
    itemsets = fpgrowth(held, int(support) / len(held), use_colnames=True, max_len=2)
    association_rules(itemsets, len(held), metric="lift", min_threshold=1)
    print(time.perf_counter() - started)


def spmf(data: Path) -> None:
    """File to file: our warm call against the peer's process."""
    cases = {
        f"{name} {least:,}": (
            "rules",
            f"baskets/{name}.txt",
            {"measure": "total", "min_utility": least, "min_antecedent_utility": least}
            | {"min_utility_confidence": 0.8, "max_consequent": 99},
            ["HGB_All", least, 0.8],
        )
        for name, least in [("chess", 600_000), ("mushroom", 380_000), ("mushroom", 300_000)]
    }
    for name, least, confidence, most in [
        ("leviathan", 15_000, 0.3, 4),
        ("kosarak10k", 17_000, 0.6, 4),
        ("sign", 20_000, 0.6, 2),
    ]:
        asked = {"min_utility": least, "min_confidence": confidence, "first_purchases": True}
        asked |= {"max_antecedent": most, "max_consequent": most}
        peer = ["HUSRM", least, confidence, most, most]
        cases[f"{name} {least:,}"] = "sequence-rules", f"sequences/{name}.txt", asked, peer
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, (job, file, asked, (algorithm, *settings)) in cases.items():
            source, output = data / file, Path(scratch, "rules.txt")
            ours = must(
                run(module("benchmarks.warm", job, source, output, json.dumps(asked), 3), 600)
            )
            warm, java = json.loads(ours.stdout), ["java", "-jar", os.environ["SPMF_JAR"], "run"]
            output.unlink()
            peer = run([*java, algorithm, source, output, *settings], _PEER_SECONDS)
            theirs = output.read_bytes().count(b"\n") if output.exists() else 0
            over = ">" * peer.timed_out
            times = f"{warm['seconds']:.2f}", f"{over}{peer.seconds:.1f}"
            lead, memory = peer.seconds / warm["seconds"], (ours.megabytes, peer.megabytes)
            counts = f"{warm['patterns']:,}", f"{theirs:,}"
            rows.append(
                [
                    name,
                    algorithm,
                    *counts,
                    *times,
                    f"{over}{lead:.0f}",
                    *(f"{m:,.0f}" for m in memory),
                ]
            )
    print(table("Data, minimum|Peer|Rules|Its rules|Ours s|Peer s|Lead|Our MB|Peer MB", rows))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--mlxtend"]:
        _mine_with_mlxtend(*sys.argv[2:])
    elif sys.argv[1:2] == ["--shop"]:
        _write_shop(*sys.argv[2:])
    else:
        # The parts that measure memory go first, while this process is still small.
        run_parts("rules", __doc__, growth, mlxtend, spmf, encoded, later)
