"""Building every kernel ahead, by running each kind of job on a little made-up data."""

import io
import operator
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from multiprocessing import get_context

import numpy as np
import polars as pl

import utilmine as um
from utilmine.cluster.sharding import Sharding
from utilmine.cluster.shards import rehearse_shard
from utilmine.data.patterns import PatternArrays
from utilmine.itemsets.beam import itemset_beam
from utilmine.itemsets.miner import ItemsetMiner
from utilmine.options.jobs import JOBS
from utilmine.options.query import Query
from utilmine.runtime.threads import usable_cores
from utilmine.search.admission import Bar
from utilmine.search.ranking import distinct
from utilmine.search.sinks import TopK


def compile_all() -> None:
    """Numba compiles one kernel at a time in a process, so each core gets its own."""
    started, workers = time.monotonic(), min(usable_cores(), len(REHEARSALS))
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        list(pool.map(operator.call, REHEARSALS))
    print(f"Every kernel is ready, after {time.monotonic() - started:.0f} s.", file=sys.stderr)


def _sales(baskets: int = 400, items: int = 12) -> pl.DataFrame:
    """Each basket has a run of items, so that they go together. The groups buy different ones."""
    basket = np.arange(baskets).repeat(4)
    item = (basket * 7 + np.arange(len(basket)) % 4) % items
    lines = {"basket": basket, "item": item, "customer": basket % 50, "group": basket % 2}
    return pl.DataFrame(lines).with_columns(
        time=pl.date(2000, 1, 1) + pl.duration(days=pl.col("basket")),
        quantity=pl.when(pl.col("basket") == baskets - 1).then(-1).otherwise(1),
        price=pl.col("item") % 5 + 0.5,
    )


def _itemsets() -> None:
    um.mine_itemsets(_sales(), closed=True, min_lift=1, measure="average")
    um.mine_itemsets(_sales(), min_utility=1, maximal=True, include=0)
    um.mine_itemsets(_sales(), taxonomy={0: "a", 1: "a"})
    um.mine_itemsets(_sales(30_000, 1000), min_length=2)  # Large, sparse data has its own start.
    um.mine_itemsets(_sales(), min_utility=1, max_length=1, output=io.BytesIO(), unsorted=True)
    data = um.read_baskets(_sales())
    # Only a slow search, or a cluster's, comes to these.
    miner, bar = ItemsetMiner(data.overview, Query(top=1)), Bar.at(Fraction(0), average=False)
    distinct(PatternArrays.joined(list(itemset_beam(miner, data, TopK(bar, 1, False)))))
    rehearse_shard(Sharding.of(miner), data, bar)


def _sequences() -> None:
    found = um.mine_sequences(_sales(), max_gap=2, max_span="90d", include=0)
    um.explain(_sales(), patterns=found)
    um.mine_next_steps(_sales(), output=io.BytesIO())


def _sequence_rules() -> None:
    um.explain(_sales(), patterns=um.mine_sequence_rules(_sales(), first_purchases=True, include=0))


def _bundles() -> None:
    um.mine_bundles(_sales(), test_from="2000-12-01")
    rules = um.mine_rules(_sales(), per_item=1)
    um.explain(_sales(), patterns=rules)
    um.explain(_sales(), patterns=rules, by="month")
    um.mine_rules(_sales(), measure="total", min_confidence=1, max_consequent=2)
    um.mine_rules(_sales(), given=0, min_length=2, output=io.BytesIO())


def _follow_ups() -> None:
    """A few customers buy one item and then another, which nobody else tries."""
    basket = np.arange(400)
    item = np.where(basket % 16 < 2, basket % 2, 2 + basket % 2)
    lines = pl.DataFrame({"basket": basket, "item": item, "customer": basket // 2})
    sales = lines.with_columns(time=pl.date(2000, 1, 1) + pl.duration(days=pl.col("basket")))
    um.mine_follow_ups(sales, count=True, test_from="2001-01-01", min_utility=1)


def _statistics() -> None:
    for method in ("exact", "hupsampler"):
        um.sample_itemsets(_sales(), method=method, min_utility=1)
    um.contrast_itemsets(_sales(), min_utility=1, correction="westfall-young", permutations=2)
    # Dense baskets whose items have fixed values, and enough patterns to count their pairs.
    held = pl.DataFrame({"basket": np.arange(60).repeat(15), "item": np.tile(np.arange(15), 60)})
    um.contrast_itemsets(held.with_columns(group=pl.col("basket") % 2), count=True, min_utility=1)


def _reading() -> None:
    um.read_baskets(_sales().sample(fraction=1, shuffle=True), returns="net")
    um.read_sequences(io.StringIO("a[1] -1 b[2] -1 -2\n"))
    um.read_baskets(io.StringIO("1 a:3:1 2\n"))
    um.read_baskets(io.StringIO("a,b\nb\n"), layout="rows")
    um.read_baskets(io.StringIO('[{"basket": 1, "item": "a", "utility": 1}]'))


def _every_job() -> None:
    """With its defaults. A job needs a rehearsal above only for kernels that options bring in."""
    for job in JOBS.values():
        getattr(um, job.function)(
            _sales(), **({"pattern": "0"} if "pattern" in job.options else {})
        )


REHEARSALS = (
    _itemsets,
    _sequences,
    _sequence_rules,
    _statistics,
    _bundles,
    _follow_ups,
    _reading,
    _every_job,
)
