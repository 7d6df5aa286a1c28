"""Reading data once, to mine it many times."""

from utilmine.api.run import Run, public
from utilmine.data.baskets import Baskets
from utilmine.data.sequences import Sequences


@public
def read_baskets(run: Run) -> Baskets:
    """Read a sales table or an SPMF file into a database that can be mined many times.

    `summary` on the result counts what was skipped. Each basket keeps its customer and group, and
    its time if `time` is named, for the jobs that use them.

    >>> um.read_baskets("examples/shop.csv", name="name")
    <1,111 baskets of 24 items>
    """
    return run.read(Baskets, uses=("group", "customer", *(["time"] if run.reading.time else [])))


@public
def read_sequences(run: Run) -> Sequences:
    """Read customers' histories, from a table or an SPMF file, to mine them many times.

    A table needs `customer` and `time` columns. Lines at one time form a step, or with
    `step="1d"` the lines of one day.

    >>> len(um.read_sequences("examples/shop.csv", step="1d").catalog)
    24
    """
    return run.read(Sequences)
