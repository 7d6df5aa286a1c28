"""Sum up a file of patterns, whatever the order of its lines and items. Prints JSON."""

import json
import sys

import polars as pl


def main(path: str) -> None:
    line = pl.col("line").str.extract_groups(
        r"^(?<items>[^#:]*)(?:#SUP: *\d+ *)?(?:#UTIL)?: *(?<utility>[\d.]+)"
    )
    rows = pl.scan_lines(path).select(line.struct.unnest()).drop_nulls()
    utility = pl.col("utility").cast(pl.Float64).cast(pl.Int64)
    items = pl.col("items").str.extract_all(r"\d+").list.eval(pl.element().hash() % 1009)
    digest = rows.select(
        count=pl.len(),
        utility=utility.sum(),
        items=(items.list.sum().cast(pl.Int64) * utility).sum(),
    )
    print(json.dumps(digest.collect(engine="streaming").row(0, named=True)))


if __name__ == "__main__":
    main(sys.argv[1])
