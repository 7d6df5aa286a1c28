"""Setting up the itemset search for a query."""

from functools import partial

from utilmine.data.baskets import Baskets
from utilmine.data.database import Dataset
from utilmine.itemsets.beam import itemset_beam
from utilmine.itemsets.filters import only_maximal
from utilmine.itemsets.miner import UNWEIGHTED, ItemsetMiner
from utilmine.options.query import Query
from utilmine.runtime.jit import Codes
from utilmine.search.driver import Driver
from utilmine.search.plan import Plan
from utilmine.search.seeds import starting_bar


def plan_itemsets(data: Dataset, query: Query, driver: Driver, weights: Codes = UNWEIGHTED) -> Plan:
    """`weights` are what each basket adds to a pattern's support, in a query with no least one."""
    miner = ItemsetMiner(data.overview, query, weights)
    if query.maximal:
        maximal = partial(only_maximal, data.overview, threads=driver.threads)
        return Plan(miner, data, driver, reduce=maximal)
    seed = None if query.is_filtered else starting_bar(data, query)
    beam = partial(itemset_beam, miner, data) if isinstance(data, Baskets) else None
    return Plan(miner, data, driver, seed, beam=beam)
