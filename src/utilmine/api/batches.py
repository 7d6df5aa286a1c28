"""Any job as a stream of tables."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from utilmine.errors import LimitError, StoppedError, UsageError
from utilmine.options.jobs import CALLS
from utilmine.reading.sources import Source
from utilmine.results.files.writers import Channel

if TYPE_CHECKING:
    import polars as pl


def batches(job: Callable[..., Any], data: Source, **options: Any) -> "Iterator[pl.DataFrame]":
    """Yield the rows of `job(data, **options)` as Polars tables, while it is still searching.

    Those of a search come in no particular order, and any number fit in bounded memory. The search
    waits for the caller, and stops when the iterator is closed. A time limit that is reached
    raises `LimitError` after the last table.

    >>> sum(map(len, um.batches(um.mine_itemsets, "examples/shop.csv", top=50)))
    50
    """
    if "output" in options:
        raise UsageError("The batches are the output, so there cannot be another.")
    if "unsorted" in CALLS[job.__name__].options:
        options.setdefault("unsorted", True)
    channel, outcome = Channel(), Future[Any]()

    def run() -> None:
        try:
            outcome.set_result(job(data, output=channel, **options))
        except BaseException as error:
            outcome.set_exception(error)
        with contextlib.suppress(StoppedError):
            channel.write(None)

    threading.Thread(target=run, daemon=True).start()
    try:
        while (table := channel.tables.get()) is not None:
            yield table
    finally:
        channel.closed.set()
    if stopped := getattr(outcome.result(), "stopped", ""):
        raise LimitError(stopped)
