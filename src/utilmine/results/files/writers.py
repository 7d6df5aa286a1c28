"""Writing patterns to files, a batch at a time."""

import contextlib
import io
import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from utilmine.data.money import Amounts, finest_scale
from utilmine.data.notation import quoted_for_spmf
from utilmine.data.runs import offsets_of, stretches
from utilmine.errors import StoppedError, UsageError
from utilmine.results.files.destination import check_destination, replacing
from utilmine.results.spelling import Spelling, spell
from utilmine.results.table import Column, PatternTable
from utilmine.runtime.jit import Ints
from utilmine.runtime.threads import in_order

# These are written whole, not in batches.
DOCUMENT_FORMATS = (".xlsx", ".html")
_BATCH_TOKENS = 1 << 19
# What SPMF's programs call our columns.
_SPMF_MARKS = {
    "utility": "UTIL",
    "support": "SUP",
    "average_utility": "AUTIL",
    "all_confidence": "ALLCONF",
    "antecedent_utility": "AUTIL",
    "utility_confidence": "UCONF",
    "confidence": "CONF",
}
_SPMF_DECIMALS = 6  # Of ratios and averages.


class Channel:
    """An output that hands tables to another thread. `closed` is set once nobody listens."""

    def __init__(self) -> None:
        self.closed = threading.Event()
        self.tables: queue.Queue[Any] = queue.Queue(maxsize=2)

    def write(self, table: Any) -> None:
        while not self.closed.is_set():
            with contextlib.suppress(queue.Full):
                return self.tables.put(table, timeout=0.05)
        raise StoppedError


@dataclass
class Writer:
    """Batches are rendered on any thread at once, and appended one at a time."""

    render: Callable[[PatternTable], Any]
    append: Callable[[Any], object]
    lock: Any = field(default_factory=threading.Lock)
    is_closed: bool = False

    def write_batch(self, table: PatternTable) -> None:
        rendered = self.render(table)
        with self.lock:
            if self.is_closed:
                raise StoppedError
            self.append(rendered)

    def close(self) -> None:
        """After Ctrl-C a search's threads still run, and must not write to a file as it closes."""
        with self.lock:
            self.is_closed = True

    def write_in_order(self, table: PatternTable, order: Ints | None, threads: int) -> None:
        """In the order given, or as they stand."""
        rows, weights = np.arange(len(table)) if order is None else order, table.weights()
        if order is not None and weights is not table.patterns.offsets:
            weights = offsets_of(np.diff(weights)[order])
        batches = (rows[cut] for cut in stretches(weights, _BATCH_TOKENS))
        for rendered in in_order(lambda batch: self.render(table.take(batch)), batches, threads):
            self.append(rendered)


def is_document(output: Any) -> bool:
    return isinstance(output, str | os.PathLike) and Path(output).suffix.lower() in DOCUMENT_FORMATS


def check_output(output: Any, inputs: Iterable[Path]) -> None:
    if isinstance(output, str | os.PathLike):
        path = Path(output).expanduser()
        if path.suffix.lower() not in (known := [*_FORMATS, *DOCUMENT_FORMATS]):
            raise UsageError(f"Cannot tell the format of {path}. End it in {', '.join(known)}.")
        check_destination(path, inputs)
    elif isinstance(output, io.TextIOBase) or not hasattr(output, "write"):
        raise UsageError("The output must be a path or a binary file.")


@contextlib.contextmanager
def open_writer(output: Any, like: PatternTable) -> Iterator[Writer]:
    """Write to a path in the format of its extension, or to an open file as CSV."""
    blank = like.first(0)
    with contextlib.ExitStack() as stack:
        if isinstance(output, Channel):
            from utilmine.results.frames import Tabulator

            yield Writer(Tabulator(blank, "typed"), output.write)
            return
        if isinstance(output, str | os.PathLike):
            path = Path(output).expanduser()
            file, suffix = stack.enter_context(replacing(path)), path.suffix.lower()
            writer = stack.enter_context(_FORMATS[suffix](file, blank, suffix))
        else:
            writer = stack.enter_context(_lines(output, blank, ".csv"))
        yield stack.enter_context(contextlib.closing(writer))


@contextlib.contextmanager
def _spmf(file: BinaryIO, blank: PatternTable, _: str) -> Iterator[Writer]:
    marks = [f" #{_SPMF_MARKS[name]}: " for name in blank.spmf_fields]
    spelling = Spelling.of(
        quoted_for_spmf(blank.data.catalog.ids), *blank.kind.spmf_joiners, *marks
    )

    def render(table: PatternTable) -> Any:
        fields = [Amounts(table.patterns.utilities, table.data.scale)]
        if table.spmf_fields != ("utility",):  # The usual case needs no other column worked out.
            fields = [*map(_as_decimals, map(table.columns().__getitem__, table.spmf_fields))]
        return spell(table.patterns, spelling, *fields)[0]

    yield Writer(render, file.write)


def _as_decimals(column: Column) -> Amounts:
    if isinstance(column, Amounts):
        return column
    assert isinstance(column, np.ndarray)
    if column.dtype.kind == "i":
        return Amounts(column, 0)
    numbers = np.nan_to_num(column)
    scale = finest_scale(float(np.abs(numbers).max(initial=0)), _SPMF_DECIMALS)
    return Amounts(np.rint(numbers * 10**scale).astype(np.int64), scale)


@contextlib.contextmanager
def _lines(file: BinaryIO, blank: PatternTable, suffix: str) -> Iterator[Writer]:
    from utilmine.results.frames import Tabulator, json_lines, without_formulas

    tabulate = Tabulator(blank, "exact" if suffix == ".jsonl" else "flat")

    def render(table: PatternTable) -> memoryview:
        frame, text = tabulate(table), io.BytesIO()
        if suffix == ".jsonl":
            json_lines(frame).write_csv(text, include_header=False, quote_style="never")
        else:
            frame, separator = without_formulas(frame, table), "," if suffix == ".csv" else "\t"
            frame.write_csv(text, include_header=table is blank, separator=separator)
        return text.getbuffer()

    file.write(render(blank))
    yield Writer(render, file.write)


@contextlib.contextmanager
def _parquet(file: BinaryIO, blank: PatternTable, _: str) -> Iterator[Writer]:
    from pyarrow.parquet import ParquetWriter

    from utilmine.results.frames import Tabulator

    tabulate = Tabulator(blank, "coded").arrow
    schema = tabulate(blank).schema
    # One thread encodes, so it is spared what gains little: dictionaries and statistics of numbers.
    names = [f"{column.name}{'.list.element' * depth}" for column in schema for depth in (1, 2)]
    settings = {"use_dictionary": names, "write_statistics": False, "store_schema": False}
    with ParquetWriter(file, schema, compression="snappy", **settings) as writer:
        yield Writer(tabulate, writer.write_table)


_FORMATS = {".csv": _lines, ".tsv": _lines, ".parquet": _parquet, ".jsonl": _lines, ".txt": _spmf}
