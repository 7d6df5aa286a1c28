"""From any source to an encoded database."""

import contextlib
import os
import sys
from itertools import chain
from pathlib import Path
from typing import TypeVar, cast

from utilmine.data.baskets import Baskets
from utilmine.data.database import Database
from utilmine.data.sequences import Sequences
from utilmine.data.taxonomy import with_taxonomy
from utilmine.errors import InputError, UsageError
from utilmine.options.reading import ReadOptions
from utilmine.reading.layouts import SpmfForm, find_header, is_json, refuse_foreign, spmf_form
from utilmine.reading.roles import ColumnRequest
from utilmine.reading.sources import Source, each_source, open_source, paths_of
from utilmine.reading.spmf import read_spmf
from utilmine.reading.text import Text
from utilmine.runtime.threads import usable_cores

Kind = TypeVar("Kind", bound=Database)

_ONLY_BASKETS = "A `taxonomy`, or more than one `level`, is for baskets and not sequences."
_POLARS_THREADS = ("polars-0", "async-executor", "tokio")
_forks = {"had threads": False, "lost threads": False}


def read_database(
    source: Source,
    options: ReadOptions,
    kind: type[Kind],
    needs: tuple[str, ...] = (),
    uses: tuple[str, ...] = (),
    threads: int | None = None,
) -> Kind:
    """Read, with the further columns that a job `needs`, and those it `uses` if they are there.

    Asked for any `Database`, a table gives sequences if it has a time or step but no basket option.
    """
    if isinstance(source, Database):
        if unused := [each for each in options.changed() if each != "group"]:
            raise UsageError(f"`{unused[0]}` is for data that is not read yet.")
        if not isinstance(source, kind):
            raise UsageError(f"This job needs {kind.noun}s: use read_{kind.noun}s.")
        return source
    wants_sequences = kind is Sequences or (
        kind is not Baskets and _suggests_steps(source, options)
    )
    if wants_sequences and options.mixes_levels:
        raise UsageError(_ONLY_BASKETS)
    request, sources = request_for(options, wants_sequences, needs, uses), each_source(source)
    threads = threads or usable_cores()
    others = (open_source(each, options.encoding) for each in sources)
    opened = chain([first := next(others)], others)
    if isinstance(first, Text) and (form := _form_to_read(first, request, options)):
        data = read_spmf(opened, form, threads)
    else:
        _refuse_after_fork()
        # Imported here because SPMF files need no Polars, which is slow to load.
        from utilmine.reading.lines import read_tables

        names_parts = max(len(sources), len(options.sheet)) > 1
        data = read_tables(opened, request, options, names_parts, threads)
    if not isinstance(data, kind):
        raise InputError(f"{sources[0]} holds {data.noun}s, not {kind.noun}s.")
    data.summary.files = paths_of(sources, *options.other_tables)
    if options.taxonomy is not None:
        from utilmine.reading.levels import read_edges

        if not isinstance(data, Baskets):
            raise UsageError(_ONLY_BASKETS)
        return cast(Kind, with_taxonomy(data, read_edges(data.catalog, options), threads))
    return data


def _suggests_steps(source: Source, options: ReadOptions) -> bool:
    if isinstance(source, list) and source and isinstance(source[0], list | tuple):
        return any(isinstance(step, list | tuple | set) for step in source[0])
    only_filters = (options.since or options.until) and not options.customer
    is_about_time = (options.time or options.time_format) and not only_filters
    return bool(options.step or (is_about_time and not options.basket))


def request_for(
    options: ReadOptions,
    has_steps: bool,
    needs: tuple[str, ...] = (),
    uses: tuple[str, ...] = (),
) -> ColumnRequest:
    """Check the reading options, and say which columns they ask for."""
    return ColumnRequest.of(options, has_steps, needs, uses)


def _form_to_read(text: Text, request: ColumnRequest, options: ReadOptions) -> SpmfForm | None:
    """None for a table, and for lists of items that are to be read as a table's rows."""
    refuse_foreign(text)
    form = None if is_json(text) or options.layout else spmf_form(text)
    if not form or find_header(text.first_lines[:20], request).matches > 1:
        return None
    harmless = {"case_sensitive", "encoding", "taxonomy", *["count"] * (not form.has_values)}
    unused = [name for name in options.changed() if name not in harmless]
    if not form.has_values and not form.is_sequences:
        return None if unused or request.has_steps else form
    if unused:
        raise UsageError(f"`{unused[0]}` is for tables, but {text.path} holds {form}.")
    return form


def _refuse_after_fork() -> None:
    """A forked process has none of its parent's threads, and Polars would wait for them."""
    if _forks["lost threads"]:
        raise UsageError(
            "A table cannot be read in a process that was forked after Polars had run. Start "
            'processes with multiprocessing.get_context("spawn"), or read the data before forking.'
        )
    _forks["had threads"] = True


def _look_for_threads() -> None:
    """The program may have used Polars itself. Linux shows the names of threads."""
    if "polars" in sys.modules and not _forks["had threads"]:
        with contextlib.suppress(OSError):
            names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
            _forks["had threads"] = any(name.startswith(_POLARS_THREADS) for name in names)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_look_for_threads,
        after_in_child=lambda: _forks.update({"lost threads": _forks["had threads"]}),
    )
