"""From any source to an encoded database."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TypeVar, cast

from utilmine.data.baskets import Baskets
from utilmine.data.database import Database
from utilmine.data.sequences import Sequences
from utilmine.data.taxonomy import with_taxonomy
from utilmine.errors import InputError, UsageError
from utilmine.options.reading import ReadOptions
from utilmine.reading.forks import refuse_after_fork
from utilmine.reading.request import ColumnRequest
from utilmine.reading.sources import Opened, Source, can_reopen, each_source, open_source, paths_of
from utilmine.reading.spmf.detect import SpmfForm, spmf_form
from utilmine.reading.spmf.read import read_spmf
from utilmine.reading.text import Text
from utilmine.runtime.threads import usable_cores

Kind = TypeVar("Kind", bound=Database)

_ONLY_BASKETS = "A `taxonomy`, or more than one `level`, is for baskets and not sequences."


def read_database(
    source: Source,
    options: ReadOptions,
    kind: type[Kind],
    needs: tuple[str, ...] = (),
    uses: tuple[str, ...] = (),
    threads: int | None = None,
) -> Kind:
    """Read, with the further columns that a job `needs`, and those it `uses` if they are there.

    A job whose unit is the customer uses only a "named customer", and none that is recognised.
    Asked for any `Database`, a table gives sequences if it has a time or step but no basket option.
    Modules that need Polars are imported late, since SPMF files need none and it is slow to load.
    """
    threads = threads or usable_cores()
    if isinstance(source, Database):
        data = source
        if not isinstance(source, kind) or set(options.changed()) - {"group", "keep"}:
            from utilmine.reading.reuse import reused

            data = reused(source, options, kind, threads)
    else:
        data = _read(source, options, kind, needs, uses, threads)
    if "named customer" in uses and "customer" in data.summary.recognised:
        columns = {key: value for key, value in data.summary.columns.items() if key != "customer"}
        tags = {role: each for role, each in data.tags.items() if role != "customer"}
        data = replace(data, tags=tags, summary=replace(data.summary, columns=columns))
    return cast(Kind, data)


def _read(
    source: Source,
    options: ReadOptions,
    kind: type[Database],
    needs: tuple[str, ...],
    uses: tuple[str, ...],
    threads: int,
) -> Database:
    uses = tuple(each.removeprefix("named ") for each in uses)
    has_steps = kind is Sequences or (kind is not Baskets and _suggests_steps(source, options))
    if has_steps and options.mixes_levels:
        raise UsageError(_ONLY_BASKETS)
    request, sources = ColumnRequest.of(options, has_steps, needs, uses), each_source(source)

    def open_all() -> Iterator[Opened]:
        return (open_source(each, options.encoding) for each in sources)

    opened = chain([first := next(others := open_all())], others)
    if isinstance(first, Text) and (form := _form_to_read(first, request)):
        data = read_spmf(opened, form, threads)
    else:
        refuse_after_fork()
        from utilmine.reading.table.read import read_tables

        reopen = open_all if all(map(can_reopen, sources)) else None
        names_parts = max(len(sources), len(options.sheet)) > 1
        data = read_tables(opened, reopen, request, names_parts, threads)
    if not isinstance(data, kind):
        raise InputError(f"{sources[0]} holds {data.noun}s, not {kind.noun}s.")
    data.summary.files = paths_of(sources, *options.other_tables)
    if options.taxonomy is not None:
        from utilmine.reading.table.levels import read_edges

        if not isinstance(data, Baskets):
            raise UsageError(_ONLY_BASKETS)
        return with_taxonomy(data, read_edges(data.catalog, options), threads)
    return data


def _suggests_steps(source: Source, options: ReadOptions) -> bool:
    if isinstance(source, list) and source and isinstance(source[0], list | tuple):
        return any(isinstance(step, list | tuple | set) for step in source[0])
    only_filters = (options.since or options.until) and not options.customer
    is_about_time = (any(options.time) or options.time_format) and not only_filters
    return bool(options.step or (is_about_time and not options.basket))


def _form_to_read(text: Text, request: ColumnRequest) -> SpmfForm | None:
    """None for a table, and for lists of items that are to be read as a table's rows."""
    options = request.options
    if text.is_json or options.layout or options.no_header or not (form := spmf_form(text)):
        return None
    harmless = {"case_sensitive", "encoding", "taxonomy", *([] if form.has_values else ["count"])}
    harmless |= {"returns"} if options.returns == "keep" else set()
    unused = [name for name in options.changed() if name not in harmless]
    if not form.has_values and not form.is_sequences:
        has_header = request.matches(text.first_lines[0].split()) > 1
        return None if unused or request.has_steps or has_header else form
    if unused:
        raise UsageError(f"`{unused[0]}` is for tables, but {text.path} holds {form}.")
    return form
