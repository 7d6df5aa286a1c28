"""Reading a taxonomy: from a table of children and parents, or from several level columns."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from utilmine.data.catalog import Catalog
from utilmine.data.taxonomy import Taxonomy
from utilmine.errors import InputError
from utilmine.options.reading import ReadOptions
from utilmine.reading.formats.cells import as_ids, as_text, plain
from utilmine.reading.formats.opening import explained, open_parts
from utilmine.reading.request import ColumnRequest, is_level
from utilmine.reading.sources import open_source
from utilmine.reading.table.labels import merge_spellings, number_pairs, some_lines
from utilmine.reading.table.table import Table
from utilmine.reading.text import Text
from utilmine.runtime.jit import Codes


def read_edges(items: Catalog, options: ReadOptions) -> Taxonomy:
    """A header in a text file does no harm: it is an edge between two nodes that nobody bought."""
    source = options.taxonomy
    if isinstance(source, Mapping):
        source = list(source.items())
    if isinstance(source, list | tuple) and all(isinstance(each, list | tuple) for each in source):
        if any(len(edge) != 2 for edge in source):
            raise InputError("Each edge of `taxonomy` is a child and its parent.")
        source = [{"child": child, "parent": parent} for child, parent in source]
    with explained():
        opened = open_source(source, options.encoding)
        request = ColumnRequest(
            ReadOptions(no_header=isinstance(opened, Text)), needs=("child", "parent")
        )
        part = next(open_parts(opened, request, ()))
        chunks = list(part.chunks(range(len(part.headers))))
        columns = [
            [cell for chunk in chunks for cell in as_text(as_ids(plain(chunk[str(place)], header)))]
            for place, header in enumerate(part.headers)
        ]
    columns = list(filter(any, columns))
    if len(columns) == 1 and all(len(cell.split()) == 2 for cell in columns[0] if cell):
        columns = [*map(list, zip(*(cell.split() for cell in columns[0] if cell), strict=True))]
    if len(columns) != 2:
        raise InputError(
            f"`taxonomy` takes two columns, a child and its parent, but {part.name} has "
            f"{len(columns)}. For a product table with categories, use `items` and repeat `level`."
        )
    edges: list[Any] = [edge for edge in zip(*columns, strict=True) if all(edge)]
    taxonomy = Taxonomy.from_edges(
        items, edges if options.case_sensitive else _respelled(edges, items)
    )
    if (taxonomy.parents < 0).all():
        raise InputError(f"No item of the data is in the first column of {part.name}.")
    return taxonomy


def _respelled(edges: list[Any], items: Catalog) -> list[Any]:
    """Each category under its commonest spelling. One that is an item too stays as it is."""
    known, parents = set(items.ids), Counter(parent for _, parent in edges)
    usual = {name.lower(): name for name, _ in reversed(parents.most_common())}
    return [
        tuple(name if name in known else usual.get(name.lower(), name) for name in edge)
        for edge in edges
    ]


def read_levels(
    table: Table, items: Catalog, codes: Codes, options: ReadOptions
) -> tuple[Catalog, Codes, Taxonomy]:
    """The items, each line's code and the taxonomy. An item with several paths becomes several."""
    roles = sorted(filter(is_level, table.columns))
    keeps_items = len(roles) < len(options.level)
    keys, labels, paths = [], {}, codes
    for role in roles:
        of_value, names = merge_spellings(table[role], not options.case_sensitive)
        of_line = of_value[table[role].codes]
        # A blank takes the label that its item has on other lines.
        of_item = np.full(len(items), -1)
        np.maximum.at(of_item, codes, of_line)
        keys.append(np.where(of_line < 0, of_item[codes], of_line))
        labels[table[role].header] = [*names, None]
        if (keys[-1] != of_item[codes]).any():
            paths = number_pairs(paths, (keys[-1] + 1).astype(np.uint32))
    lines = some_lines(paths)
    levels = {
        header: list(map(names.__getitem__, each[lines].tolist()))
        for (header, names), each in zip(labels.items(), keys, strict=True)
    }
    if len(lines) > len(items):
        items = _told_apart(items, codes[lines], levels)
    return items, paths, Taxonomy.from_paths(items, levels, keeps_items)


def _told_apart(items: Catalog, codes: Codes, levels: Mapping[str, list[str | None]]) -> Catalog:
    """An item for each code. Those that share one also show their path, as in "other (wine)"."""
    is_shared = np.bincount(codes)[codes] > 1
    paths = (", ".join(filter(None, path)) for path in zip(*levels.values(), strict=True))
    endings = [
        f" ({path})" if shared else "" for path, shared in zip(paths, is_shared, strict=True)
    ]
    ids, names = (
        [texts[code] + ending for code, ending in zip(codes, endings, strict=True)]
        for texts in (items.ids, items.names)
    )
    return Catalog(ids, names if items.named else ids)
