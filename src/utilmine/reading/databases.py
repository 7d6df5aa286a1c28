"""From any source to an encoded database."""

from itertools import chain
from typing import TypeVar

from utilmine.data.baskets import Baskets
from utilmine.data.database import Database
from utilmine.data.sequences import Sequences
from utilmine.errors import InputError, UsageError
from utilmine.options.reading import ReadOptions
from utilmine.reading.headers import find_header
from utilmine.reading.roles import ColumnRequest
from utilmine.reading.sources import Source, Workbook, each_source, open_source, paths_of
from utilmine.reading.spmf import read_spmf
from utilmine.reading.spmf_forms import SpmfForm, spmf_form
from utilmine.reading.text import Text
from utilmine.runtime.threads import usable_cores

Kind = TypeVar("Kind", bound=Database)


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
    is_about_time = not options.basket and (options.time or options.time_format or options.step)
    wants_sequences = kind is Sequences or (kind is not Baskets and bool(is_about_time))
    request, sources = request_for(options, wants_sequences, needs, uses), each_source(source)
    threads = threads or usable_cores()
    first, others = open_source(sources[0]), map(open_source, sources[1:])
    if isinstance(first, Text) and (form := _form_to_read(first, request, options)):
        data = read_spmf(chain([first], others), form, threads)
    else:
        # Imported here because SPMF files need no Polars, which is slow to load.
        from utilmine.reading.lines import baskets_of, read_lines, sequences_of
        from utilmine.reading.parts import open_parts

        if (sheets := options.sheet) and not isinstance(first, Workbook):
            raise UsageError("`sheet` is for Excel workbooks.")
        opened = chain([first], others)
        parts = (part for each in opened for part in open_parts(each, request, sheets))
        table = read_lines(parts, request, options, max(len(sources), len(sheets)) > 1, threads)
        data = (sequences_of if wants_sequences else baskets_of)(table, options, threads)
    if not isinstance(data, kind):
        raise InputError(f"{sources[0]} holds {data.noun}s, not {kind.noun}s.")
    data.summary.files = paths_of(sources, options.items)
    return data


def request_for(
    options: ReadOptions,
    has_steps: bool,
    needs: tuple[str, ...] = (),
    uses: tuple[str, ...] = (),
) -> ColumnRequest:
    """Check the reading options, and say which columns they ask for."""
    keys = ("customer", "time") if has_steps else ("basket",)
    return ColumnRequest.of(options, (*keys, "item", *needs), uses)


def _form_to_read(text: Text, request: ColumnRequest, options: ReadOptions) -> SpmfForm | None:
    form = spmf_form(text)
    if not form or find_header(text.first_lines[:20], request).matches > 1:
        return None
    harmless = {"case_sensitive", *["count"] * (not form.has_values)}
    unused = [name for name in options.changed() if name not in harmless]
    if unused and (form.has_values or form.is_sequences):
        raise UsageError(f"`{unused[0]}` is for tables, but {text.path} holds {form}.")
    return None if unused else form
