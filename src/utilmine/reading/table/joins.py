"""Adding another table's columns to the lines: products on the item, or any on a shared key."""

import re
from pathlib import Path

import polars as pl

from utilmine.errors import InputError
from utilmine.reading.formats.cells import as_ids, as_text, concatenated, plain
from utilmine.reading.formats.opening import open_parts
from utilmine.reading.formats.part import ROW_NUMBERS, Joined, Part
from utilmine.reading.request import ColumnRequest, fold, place_of
from utilmine.reading.sources import Source, open_source
from utilmine.reading.table.labels import composed, match_keys
from utilmine.reading.words import proposed


class Join:
    def __init__(self, source: Source, lines: Part, request: ColumnRequest, is_product: bool):
        options, self._is_product = request.options, is_product
        places = request.places_of("item", lines.headers) or proposed("item", lines.headers)
        items = [lines.headers[place] for place in places] or [options.item or "item"]
        keys = [options.items_key] if options.items_key else [*items, "item"]
        opened, keys = open_source(source, options.encoding), keys if is_product else lines.headers
        self._part = part = next(open_parts(opened, request.for_other_table(keys), ()))
        if is_product:
            found = [n for key in keys if (n := place_of(key, part.headers)) is not None]
            if not (
                found := found or ([] if options.items_key else proposed("item", part.headers))
            ):
                raise InputError(
                    f"{part.name} has no column {keys[0]!r}. Name its item column with `items_key`."
                )
            shared = [each for each in items if fold(each) == fold(part.headers[found[0]])]
            self._key, self._line_key = found[0], (shared or items)[0]
        else:
            self._key, self._line_key = _shared_key(part, lines)
        self._ignores_case = self._line_key in items and not options.case_sensitive
        self._keys, self._columns = self._read()

    def onto(self, lines: Part) -> Part:
        """A header that the lines have too gets the table's name, as in products.name."""
        if (key := place_of(self._line_key, lines.headers)) is None:
            return lines
        taken, name = {*map(fold, lines.headers)}, Path(self._part.name)
        headers = [f"{name.stem}.{h}" if fold(h) in taken else h for h in self._part.headers]
        headers[self._key] = ""
        columns = (each._replace(key=lines.headers[key]) for each in self._columns)
        joined = {**lines.joined, **dict(enumerate(columns, len(lines.headers)))}
        remarks = [] if self._is_product else [f"{name.name} joined on {self._line_key!r}"]
        notes = [*lines.notes, remarks, *self._part.notes]
        return lines._replace(headers=lines.headers + headers, joined=joined, notes=notes)

    def _find(self, cells: pl.Series) -> pl.Series:
        keys, sought = self._keys, self._as_keys(plain(cells, self._line_key))
        found = keys.search_sorted(sought).clip(upper_bound=len(keys) - 1)
        return found.set(keys.gather(found).ne_missing(sought), None)

    def _as_keys(self, cells: pl.Series) -> pl.Series:
        return match_keys(composed(as_text(as_ids(cells))), self._ignores_case).alias("key")

    def _read(self) -> tuple[pl.Series, list[Joined]]:
        """The distinct keys, ascending, and the columns of their rows."""
        part, joined = self._part, []
        try:
            chunks = [*part.chunks(range(len(part.headers)))]
        except InputError as error:
            raise InputError(f"In {part.name}: {error}") from None
        if not any(chunk[str(self._key)].count() for chunk in chunks):
            raise InputError(f"{part.name} has no rows with a {part.headers[self._key]!r}.")
        names = chunks[0].columns
        table = pl.DataFrame(
            {n: concatenated([plain(c[n], n, False) for c in chunks]) for n in names}
        )
        table = table.with_columns(self._as_keys(table[str(self._key)]))
        table = table.sort("key", maintain_order=True).drop_nulls("key")
        is_repeat = table["key"].eq_missing(table["key"].shift())
        firsts = table.filter(~is_repeat)
        for place, header in enumerate(part.headers):
            cells = as_ids(table[str(place)]) if is_repeat.any() else is_repeat
            odd = table["key"].filter(is_repeat & cells.ne_missing(cells.shift())).first()
            conflict = f"{odd!r} is in {part.name} more than once, with different {header!r}."
            found = firsts[str(place)], firsts[ROW_NUMBERS], part, "", self._find
            joined.append(Joined(*found, self._is_product, conflict if odd else ""))
        return firsts["key"], joined


def _shared_key(table: Part, lines: Part) -> tuple[int, str]:
    """The key's place in the table, and its header in the lines.

    A bare `id` numbers its own table's rows. For products.csv, it pairs with product_id.
    """
    known = {fold(header): header for header in lines.headers if header.strip()}
    shared = [place for place, header in enumerate(table.headers) if fold(header) in known]
    own_id = place_of("id", table.headers)
    if own_id is not None and set(shared) <= {own_id}:
        ids = [header for header in known.values() if re.search(r"(?i).[_ ]?id$", header)]
        name = re.sub(r"(?i)^(sheet|table) '(.*)' of .*", r"\2", table.name)
        name = Path(name).name.casefold().replace("ies", "ys")
        if len(named := [h for h in ids if re.sub(r"[_ ]?id$", "", fold(h)) in name]) == 1:
            return own_id, named[0]
        own_ids = lines.sample([lines.headers.index(known["id"])]) if shared and ids else []
        if own_ids and not own_ids[0].is_duplicated().any():
            raise InputError(
                f"The lines and {table.name} both have an 'id', but each may number its own rows. "
                f"Give the table's key its header in the lines: {' or '.join(map(repr, ids))}."
            )
    if len(shared) > 1 and own_id in shared:
        shared.remove(own_id)
    if len(shared) != 1:
        listed = ", ".join(repr(table.headers[n]) for n in shared or range(len(table.headers))[:60])
        problem = f"shares {len(shared)}: {listed}" if shared else f"shares none of {listed}"
        raise InputError(
            f"`join` needs exactly one column name shared with the lines, and {table.name} "
            f"{problem}. Rename columns, or give a product table as `items`."
        )
    return shared[0], known[fold(table.headers[shared[0]])]
