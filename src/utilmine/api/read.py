"""Reading data once, to mine it many times."""

from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.data.sequences import Sequences


@public
def read_baskets(run: Run) -> Baskets:
    """Read a sales table or an SPMF file into a database that can be mined many times.

    `summary` on the result has the `columns` that were read, and counts what was skipped. Each
    basket keeps its customer, time and group, and any column named in `keep`. So jobs can still
    take `where`, `since` and `until`, and can mine the baskets as sequences.

    >>> um.read_baskets("examples/shop.csv")
    <1,087 baskets of 24 items>
    """
    return run.read(Baskets, uses=("group", "customer", "time"))


@public
def read_sequences(run: Run) -> Sequences:
    """Read customers' histories, from a table or an SPMF file, to mine them many times.

    A table needs `customer` and `time` columns. Lines at one time form a step, or with
    `step="1d"` the lines of one day.

    >>> len(um.read_sequences("examples/shop.csv", step="1d").catalog)
    24
    """
    return run.read(Sequences)
