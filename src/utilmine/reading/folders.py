"""Reading a Parquet folder in buckets, each with all the lines of its baskets or customers.

This is the one door through which a cluster enters the reader.
"""

from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from utilmine.data.catalog import Catalog
from utilmine.data.database import Database
from utilmine.data.summary import Summary
from utilmine.errors import InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading.formats.cells import as_ids, as_text, plain
from utilmine.reading.formats.opening import explained
from utilmine.reading.formats.parquet import ParquetFiles
from utilmine.reading.formats.part import ROW_NUMBERS, Part
from utilmine.reading.request import ColumnRequest, fold, place_of
from utilmine.reading.shapes.lists import Shaping, holds_lists
from utilmine.reading.shapes.reshape import as_lines
from utilmine.reading.sources import Source, is_folder, paths_of
from utilmine.reading.table import labels
from utilmine.reading.table.checks import joiner_in_items
from utilmine.reading.table.choice import Choice
from utilmine.reading.table.column import AmbiguityError
from utilmine.reading.table.encode import encode
from utilmine.reading.table.read import joined, may_net, note_choice
from utilmine.reading.table.recognise.roles import choose_columns
from utilmine.reading.table.table import NoRowsError, read_table
from utilmine.reading.table.values import settle_numbers
from utilmine.runtime.jit import Codes

# What these do depends on the order of the rows, or on all of them.
_WHOLE_TABLE_OPTIONS = {"fill_down", "join", "no_header", "sheet", "split", "where"}


class Findings(NamedTuple):
    """What one bucket must agree on with the others. See `Table`."""

    summary: Summary
    labels: pl.DataFrame | None = None
    unlisted: frozenset[str] = frozenset()
    forms: frozenset[tuple[str, object]] = frozenset()
    is_unsure: bool = False  # Whether it takes all the lines to tell how some are read.
    needs_both: bool = False  # Whether a bucket needs whole baskets and whole customers.

    def plus(self, other: "Findings") -> "Findings":
        counts = [each for each in (self.labels, other.labels) if each is not None]
        forms = self.forms | other.forms
        return Findings(
            self.summary.plus(other.summary),
            pl.concat(counts).group_by("spelling", "name").sum() if counts else None,
            self.unlisted | other.unlisted,
            forms,
            self.is_unsure or other.is_unsure or len(dict(forms)) < len(forms),
            self.needs_both or other.needs_both,
        )


@dataclass(frozen=True)
class Folder:
    path: Path
    request: ColumnRequest
    headers: list[str]
    choice: Choice
    role: str  # A bucket has all the lines of its ids in this role: "basket" or "customer".

    @classmethod
    def of(cls, source: Source, options: ReadOptions, has_steps: bool) -> "Folder | None":
        """None unless it is a folder with a line for each purchase, which buckets can share."""
        needs_all = _WHOLE_TABLE_OPTIONS & set(options.changed()) or options.mixes_levels
        if not is_folder(source) or needs_all:
            return None
        # Workers have working folders of their own.
        path, *products = (each.resolve() for each in paths_of(source, options.items))
        options = replace(options, items=products[0]) if products else options
        request = ColumnRequest.of(options, has_steps, (), ())
        with explained():
            part = (files := ParquetFiles(path)).part()
            if as_lines(part, Shaping(request)).headers != part.headers:
                return None
            choice = choose_columns(joined(part, [], request), request)
            folder = cls(path, request, part.headers, choice, request.row_role)
            files.check_columns(folder._places(*choice.headers.keys() - choice.optional))
            has_lists = holds_lists(*part.sample(folder._places("item")))
            return folder if folder._places(folder.role) and not has_lists else None

    def count_lines(self) -> int:
        if not self.path.is_dir():
            raise InputError(f"A worker has no folder {self.path}. All must see it at that path.")
        with explained():
            return int(ParquetFiles(self.path).table.select(pl.len()).collect().item())

    def lines(self, start: int, stop: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Those lines; and ids that are equal for the lines which must share a bucket."""
        with explained():
            columns = (pl.nth(n).alias(str(n)) for n in self._places(*self.choice.headers))
            table = ParquetFiles(self.path).table
            lines = table.slice(start, stop - start).select(columns).collect()
            ids = self._ids(lines, self.role)
            if self.role != self.request.row_role:  # A guest's basket stays whole.
                baskets = self._ids(lines, "basket").hash_rows().cast(pl.String)
                ids = as_text(ids.to_series()).fill_null(baskets).to_frame()
        return lines.with_columns(pl.int_range(start + 1, stop + 1).alias(ROW_NUMBERS)), ids

    def would_tear(self, lines: pl.DataFrame) -> bool:
        """Whether dealing by customer would part the lines of one of these whole baskets."""
        baskets, customers = self._ids(lines, "basket"), self._ids(lines, "customer")
        facts = customers.with_columns(self._ids(lines, "time").select(pl.all().is_null()))
        pieces = baskets.with_columns(facts).drop_nulls(baskets.columns).unique()
        return len(pieces) > len(baskets.drop_nulls().unique())

    def encode(self, lines: pl.DataFrame) -> tuple[Database | None, Findings]:
        """One bucket's rows, unless no line of it is usable."""
        request, choice = self.request, replace(deepcopy(self.choice), doubts_basket=True)
        part = Part(
            self.headers, lambda places, _: iter([lines.select(*map(str, places), ROW_NUMBERS)])
        )
        needs_both = is_unsure = False
        try:
            with explained():
                part = joined(part, [], request)
                table = read_table([part], choice, [*choice.headers], 1, names_parts=False)
                settle_numbers(table, request.options.decimal)
                statuses = (each.values for each in table.columns.get("status", []))
                is_unsure = any(0 < each.count() < len(each) for each in statuses)
                if {"basket", "customer", "time"} <= table.columns.keys():
                    has_blanks = table.has_blanks("customer") or table.has_blanks("time")
                    nets = may_net(table, request.options)
                    needs_both = has_blanks if request.has_steps else nets
                data = encode(table, part, choice, request, threads=1)
        except NoRowsError as error:
            return None, Findings(error.summary, is_unsure=is_unsure, needs_both=needs_both)
        except AmbiguityError:
            return None, Findings(Summary("table"), is_unsure=True)
        forms = table.forms | {("basket ids", (*choice.headers.get("basket", []), choice.has_day))}
        return data, Findings(
            data.summary, table.labels, table.unlisted, forms, is_unsure, needs_both
        )

    def catalog(self, found: Findings, rows: int) -> Catalog | None:
        """The items of all the buckets; or None if only one machine can tell how to read them."""
        summary, choice, has_steps = found.summary, deepcopy(self.choice), self.request.has_steps
        if found.is_unsure:
            return None
        if found.labels is None:
            raise NoRowsError(summary)
        *ids, choice.has_day = dict[str, Any](found.forms)["basket ids"]
        # With one line a basket, one machine may regroup or refuse what the buckets have read.
        is_one_each = has_steps or rows == summary.lines - sum(summary.skipped.values())
        lacks_ids = any(f"blank {fold(each)}" in map(fold, summary.skipped) for each in ids)
        is_guessed = "basket" in choice.recognised and not has_steps
        if ids[:1] != choice.headers.get("basket", [])[:1] or (
            is_one_each and (lacks_ids or is_guessed or joiner_in_items(found.labels))
        ):
            return None
        choice.headers["basket"] = ids
        note_choice(summary, choice, has_headers=True, baskets=0 if has_steps else rows)
        case_sensitive = self.request.options.case_sensitive
        catalog, summary.merged_spellings = labels.catalog_of(found.labels, case_sensitive)
        summary.unlisted_items = len(found.unlisted)
        return catalog

    def item_codes(self, ids: pl.Series, bucket_ids: pl.Series) -> Codes:
        """The place of each of a bucket's items among those of the whole folder."""
        return labels.item_codes(ids, bucket_ids, self.request.options.case_sensitive)

    def _ids(self, lines: pl.DataFrame, role: str) -> pl.DataFrame:
        return pl.DataFrame(
            {str(n): as_ids(plain(lines[str(n)], role)) for n in self._places(role)}
        )

    def _places(self, *roles: str) -> list[int]:
        headers = (header for role in roles for header in self.choice.headers.get(role, []))
        return sorted(
            {n for header in headers if (n := place_of(header, self.headers)) is not None}
        )
