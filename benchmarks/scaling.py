"""Time and memory of the whole command as generated sales tables grow tenfold."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import run

_JOBS = {
    "itemsets": ["--top", 1000],
    "sequences": ["--top", 100, "--min-length", 2, "--max-length", 3],
}


def write_table(lines: int, path: Path) -> None:
    """Customers have 20 baskets each."""
    import numpy as np
    import polars as pl

    from benchmarks.generated import retail_lines

    lengths, items, cents = retail_lines(lines // 10, np.random.default_rng(1))
    baskets = np.arange(len(lengths)).repeat(lengths)
    columns = {"basket": baskets, "customer": baskets // 20, "time": baskets % 20}
    table = pl.DataFrame(columns | {"item": items, "utility": cents / 100})
    (table.write_csv if path.suffix == ".csv" else table.write_parquet)(path)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("lines", nargs="*", type=int, default=[10**5, 10**6, 10**7])
    parser.add_argument("--write", type=Path, help="only write one table, to this file")
    settings = parser.parse_args()
    if settings.write:
        return write_table(settings.lines[0], settings.write)
    print("| lines | input | " + " | ".join(f"{job} s | MB" for job in _JOBS) + " |")
    with tempfile.TemporaryDirectory() as scratch:
        for lines in settings.lines:
            for kind in ("parquet", "csv"):
                source, output = Path(scratch, f"sales.{kind}"), Path(scratch, "best.csv")
                run([sys.executable, "-m", "benchmarks.scaling", lines, "--write", source], 600)
                cells = [f"{lines:,}", kind]
                for job, query in _JOBS.items():
                    command = [sys.executable, "-m", "utilmine", job, source, *query, "-o", output]
                    result = run(command, 600)
                    figures = f"{result.seconds:.1f}", f"{result.megabytes:,.0f}"
                    cells += ("failed", "") if result.status else figures
                print("|", " | ".join(cells), "|", flush=True)
    return None


if __name__ == "__main__":
    main()
