"""Time and memory of queries that have no quick exact answer. Each must still end."""

import argparse
import random
import tempfile
from pathlib import Path

from benchmarks.processes import module, run

_LIMIT = 60
_STATUSES = {0: "answer", 3: "stop or refusal"}
_RETAIL = "tables/online_retail.csv.gz --item StockCode"
_RETAIL_HISTORIES = (
    f"{_RETAIL} --quantity Quantity --price UnitPrice --customer CustomerID --time InvoiceDate"
)
_JOURNEY_HISTORIES = (
    "tables/complete_journey_transactions.parquet --item product_id --utility sales_value "
    "--customer household_id --time transaction_timestamp"
)
_CATEGORIES = "--items tables/complete_journey_products.parquet --level product_category"
_TOTAL = "--measure total"
QUERIES = {
    "retail-sequences": f"sequences {_RETAIL_HISTORIES}",
    "retail-next": f"next-steps {_RETAIL_HISTORIES}",
    "retail-count": f"itemsets {_RETAIL} --basket InvoiceNo --count",
    "journey-sequences": f"sequences {_JOURNEY_HISTORIES}",
    "journey-next": f"next-steps {_JOURNEY_HISTORIES}",
    "journey-uncapped": f"sequences {_JOURNEY_HISTORIES} {_CATEGORIES} --top 20",
    "retail-uncapped": f"sequences {_RETAIL_HISTORIES} --top 20",
    "journey-next-uncapped": f"next-steps {_JOURNEY_HISTORIES} --top 20",
    "sure-rules": f"rules dense.txt {_TOTAL} --min-confidence 1 --top 20",
    "many-splits": f"rules basket-200.txt {_TOTAL} --max-consequent 3 --top 5 --time-limit 2",
    "long-splits": f"rules basket-4000.txt {_TOTAL} --top 20",
    "huge-bundles": "bundles huge-baskets.txt",
    "kosarak-next": "next-steps sequences/kosarak10k.txt",
    "kosarak-uncapped": "next-steps sequences/kosarak10k.txt --top 20",
    "one-sequence-short": "sequences sequence-5000.txt",
    "one-sequence": "sequences sequence-5000.txt --top 20",
    "one-basket": "itemsets basket-5000.txt --min-utility 10",
    "huge-basket": "itemsets basket-100000.txt --top 5000",
}


def write_single_rows(folder: Path) -> None:
    """One row of distinct items, in SPMF text."""
    for size in (200, 4000, 5000, 100_000):
        items = range(1, size + 1)
        values = [1 + item * 7919 % 1000 for item in items]
        basket = f"{' '.join(map(str, items))}:{sum(values)}:{' '.join(map(str, values))}\n"
        steps = "".join(f"{item}[{value}] -1 " for item, value in zip(items, values, strict=True))
        (folder / f"basket-{size}.txt").write_text(basket)
        (folder / f"sequence-{size}.txt").write_text(f"{steps}-2 SUtility:{sum(values)}\n")


def write_hard_baskets(folder: Path) -> None:
    """Five huge baskets among small ones; and dense ones, whose only sure rules are rare pairs."""
    rng = random.Random(0)
    huge = [range(30_000)] * 5 + [(n % 30_000, 30_000 + n % 50) for n in range(100_000)]
    dense = [[item for item in range(100) if rng.random() < 0.9] for _ in range(3000)]
    dense += [(n, n + 1) for n in range(100, 130, 2)]
    for name, baskets in (("huge-baskets", huge), ("dense", dense)):
        text = "".join(" ".join(map(str, basket)) + "\n" for basket in baskets)
        (folder / f"{name}.txt").write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.endless", description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("queries", nargs="*", default=list(QUERIES), help=", ".join(QUERIES))
    settings = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_single_rows(scratch := Path(name))
        write_hard_baskets(scratch)
        print("| query | s | MB | outcome |")
        for query in settings.queries:
            words = QUERIES[query].split()
            job, file, *options = (settings.data / word if "/" in word else word for word in words)
            source = file if isinstance(file, Path) else scratch / file
            result = run(module("utilmine", job, source, *options, "-o", scratch / "a.csv"), _LIMIT)
            outcome = "no end" if result.timed_out else _STATUSES.get(result.status >> 8, "failed")
            print(
                f"| {query} | {result.seconds:.1f} | {result.megabytes:,.0f} | {outcome} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
