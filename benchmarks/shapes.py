"""The time that the same purchases take to read, in every shape and container.

With mlxtend installed, its encoder is timed too.
"""

import argparse
import tempfile
import timeit
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import utilmine as um
from tests.reading.shapes import SHAPES, repeated


def shopping(count, items):
    """Baskets of about five items, one of each, the popular ones more often."""
    rng = np.random.default_rng(0)
    names = np.array([f"product {n}" for n in range(items)], object)
    weights, sizes = 1 / np.arange(10, items + 10), 1 + rng.poisson(4.2, count)
    picks = names[rng.choice(items, sizes.sum(), p=weights / weights.sum())].tolist()
    ends = sizes.cumsum().tolist()
    return [dict.fromkeys(picks[a:b], 1) for a, b in zip([0, *ends], ends, strict=False)]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.shapes", description=__doc__)
    parser.add_argument("shapes", nargs="*", help="by default, all; or mlxtend")
    parser.add_argument("--baskets", type=int, default=200_000)
    parser.add_argument("--items", type=int, default=170)
    parser.add_argument("--repeats", type=int, default=3, help="each time is the best of these")
    settings = parser.parse_args()
    baskets, wanted = shopping(settings.baskets, settings.items), settings.shapes

    def best(work):
        return min(timeit.repeat(work, "gc.enable()", number=1, repeat=settings.repeats))

    print(f"{sum(map(len, baskets)):,} purchases\n\n| shape | seconds | times CSV |\n|---|--:|--:|")
    seconds = {}
    with tempfile.TemporaryDirectory() as scratch:
        for shape, (make, options) in SHAPES.items():
            if shape in ("csv", *wanted) or not wanted:
                if isinstance(source := make(baskets), bytes):
                    Path(scratch, "data").write_bytes(source)
                    source = Path(scratch, "data")
                seconds[shape] = best(partial(um.read_baskets, source, **options))
                ratio = seconds[shape] / seconds["csv"]
                print(f"| {shape} | {seconds[shape]:.2f} | {ratio:.1f} |", flush=True)
    if ("mlxtend" in wanted or not wanted) and find_spec("mlxtend"):
        from mlxtend.preprocessing import TransactionEncoder

        lists = repeated(baskets)
        print(f"\ntop 1,000 from lists: {best(partial(um.mine_itemsets, lists, top=1000)):.2f} s")
        for is_sparse in (False, True):
            encode = partial(TransactionEncoder().fit_transform, lists, sparse=is_sparse)
            print(f"TransactionEncoder, sparse={is_sparse}: {best(encode):.2f} s")


if __name__ == "__main__":
    main()
