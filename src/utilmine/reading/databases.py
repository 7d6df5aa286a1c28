"""From any source to an encoded database."""

from collections.abc import Mapping
from typing import Any, Unpack

from utilmine.data.baskets import Baskets, from_runs, group_lines
from utilmine.errors import InputError, UsageError
from utilmine.options import BasketOptions, check_known, flag
from utilmine.reading.columns import ColumnRequest
from utilmine.reading.headers import find_header
from utilmine.reading.sources import Frame, Parquet, Source, Text, open_source
from utilmine.reading.spmf import read_spmf
from utilmine.reading.spmf_forms import SpmfForm, spmf_form


def read_baskets(source: Source, **options: Unpack[BasketOptions]) -> Baskets:
    """Read a sales table or an SPMF file into a database that can be mined many times.

    `source` is a path, or a Polars, pandas or Arrow table with one line per purchase. Name its
    columns with `basket`, `item` and `name`, and give the value as `utility`, as `quantity` with
    `price` and `cost`, or as `count=True`. `summary` on the result counts what was skipped.
    """
    check_known(options, BasketOptions)
    if options.get("decimal") not in (None, ".", ","):
        raise UsageError("--decimal is . or ,")
    request = ColumnRequest.of(options, required=("basket", "item"))
    opened = open_source(source)
    if isinstance(opened, Text) and (form := _form_to_read(opened, request)):
        if form.is_sequences:
            raise InputError(f"{opened.path} holds sequences, not baskets.")
        return read_spmf(opened, form)
    return _baskets_of_table(opened, request, options)


def _form_to_read(text: Text, request: ColumnRequest) -> SpmfForm | None:
    form = spmf_form(text)
    if form and not form.has_values and find_header(text.first_lines(), request).matches > 1:
        return None
    if form and (unused := [*request.named, *["count"] * (request.count and form.has_values)]):
        if not form.has_values:
            return None
        raise UsageError(f"{flag(unused[0])} is for tables, but {text.path} holds {form}.")
    return form


def _baskets_of_table(
    source: Text | Parquet | Frame, request: ColumnRequest, options: Mapping[str, Any]
) -> Baskets:
    # Imported here because SPMF files need no Polars, which takes a fifth of a second to load.
    from utilmine.reading.labels import number_groups, read_items
    from utilmine.reading.numbers import line_values
    from utilmine.reading.table import read_table

    table = read_table(source, request)
    table.skip_blanks([role for role in table.columns if role != "name"])
    amounts = line_values(table, options.get("decimal"))
    catalog, items = read_items(table, bool(options.get("case_sensitive")))
    baskets = number_groups(table.columns["basket"])
    offsets, items, values = group_lines(baskets, items, amounts.units)
    return from_runs(offsets, items, amounts._replace(units=values), catalog, table.summary)
