"""A forest of categories over the items, and baskets that hold its nodes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from utilmine import limits
from utilmine.data.baskets import Baskets
from utilmine.data.catalog import Catalog, build_catalog
from utilmine.data.entries import sorted_runs
from utilmine.data.money import Amounts, finest_scale
from utilmine.data.overview import Overview, Row
from utilmine.data.patterns import ITEM_BITS, PatternArrays
from utilmine.data.runs import offsets_of, places_by_code, take_runs
from utilmine.errors import InputError, UsageError
from utilmine.runtime.jit import Codes, Ints

NO_PARENT = -1
MAX_LEVELS = 100  # A basket holds every node above its items, so its size grows with the depth.
_Path = tuple[tuple[str, str | None], ...]  # A category and those above it: headers and labels.


class Taxonomy(NamedTuple):
    """The catalog of the nodes, each node's parent, and the node of each item that was bought."""

    catalog: Catalog
    parents: Ints
    node_of_item: Codes

    @classmethod
    def from_edges(cls, items: Catalog, edges: Iterable[tuple[str, str]]) -> "Taxonomy":
        """From (child, parent) pairs. An item that they lack is a root; one may be a parent."""
        parent_of: dict[str, str] = {}
        edges, known = list(edges), set(items.ids)
        categories = {parent for _, parent in edges}
        for child, parent in edges:
            # Only a leaf may name items loosely: the category "Tea" is not the product "tea".
            is_exact = child in known or child in categories
            meant = [] if is_exact else [items.ids[code] for code in items.matches(child)]
            for each in meant or [child]:
                if parent_of.setdefault(each, parent) != parent:
                    raise InputError(
                        f"The taxonomy gives {child!r} two parents: {parent_of[each]!r} and "
                        f"{parent!r}. Each item or category may have one."
                    )
        _refuse_cycles(parent_of)
        return cls._above(items, items.ids, parent_of)

    @classmethod
    def from_paths(
        cls, items: Catalog, levels: Mapping[str, Sequence[str | None]], keep_items: bool = True
    ) -> "Taxonomy":
        """From columns, finest first, that each have a label or a blank for every item code.

        Without `keep_items`, an item counts only as its finest label, if it has any.
        """
        rows = list(zip(*levels.values(), strict=True))
        paths = {row: tuple(compress(zip(levels, row, strict=True), row)) for row in set(rows)}
        categories = {path[start:] for path in paths.values() for start in range(len(path))}
        labelled = dict(zip(items.ids, map(paths.__getitem__, rows), strict=True))
        kept = items.ids if keep_items else [item for item in items.ids if not labelled[item]]
        ids = _category_ids(categories, kept)
        parent_of = {ids[path]: ids[path[1:]] for path in categories if path[1:]}
        if not keep_items:
            return cls._above(items, [ids.get(p, item) for item, p in labelled.items()], parent_of)
        parent_of |= {item: ids[path] for item, path in labelled.items() if path}
        return cls._above(items, items.ids, parent_of)

    @classmethod
    def _above(cls, items: Catalog, bought: list[str], parent_of: dict[str, str]) -> "Taxonomy":
        """The nodes that stand for the items, and their ancestors. Others are in no basket."""
        nodes = dict.fromkeys(bought)
        for node in set(map(parent_of.get, bought)):
            while node is not None and node not in nodes:
                nodes[node], node = None, parent_of.get(node)
        named = zip(bought, items.ids, items.names, strict=True) if items.named else ()
        names = {node: name for node, item, name in named if node == item}
        catalog, codes = build_catalog(list(nodes), names)
        code_of: dict[str | None, int] = dict(zip(nodes, codes.tolist(), strict=True))
        parents = np.array([code_of.get(parent_of.get(node), NO_PARENT) for node in catalog.ids])
        advice = "Check that each line of it is a child and then its parent."
        for depth, _ in enumerate(_generations(parents, np.arange(len(parents))), 1):
            limits.check(depth, MAX_LEVELS, "The taxonomy has over {} levels", advice)
        return cls(catalog, parents, np.array([code_of[node] for node in bought], np.uint32))


def _refuse_cycles(parent_of: Mapping[str, str]) -> None:
    reached_from: dict[str, str] = {}
    for start in parent_of:
        node = start
        while node in parent_of and node not in reached_from:
            reached_from[node], node = start, parent_of[node]
        if reached_from.get(node) == start:
            raise InputError(f"The taxonomy has a cycle: {node!r} lies below itself.")


def _category_ids(paths: Iterable[_Path], taken: list[str]) -> dict[_Path, str]:
    """A category's label; or where that is not unique, with its column or the labels above it."""
    ids: dict[_Path, str] = {}
    unnamed, used = sorted(paths), set(taken)
    for spelling in ("{label}", "{label} ({header})", "{label} ({above})", "{label} ({number})"):
        spelt = {
            path: spelling.format(
                label=path[0][1],
                header=path[0][0],
                above=", ".join(str(label) for _, label in path[1:]) or path[0][0],
                number=number,
            )
            for number, path in enumerate(unnamed, 1)
        }
        counts = Counter(spelt.values())
        ids |= {path: id for path, id in spelt.items() if counts[id] == 1 and id not in used}
        unnamed, used = [path for path in unnamed if path not in ids], used | {*ids.values()}
    if unnamed:
        raise InputError(f"Too many items and categories are called {unnamed[0][0][1]!r}.")
    return ids


@dataclass(frozen=True, repr=False, eq=False)
class CrossLevelBaskets(Baskets):
    """Baskets whose items are a taxonomy's nodes. A node is worth the sum of all below it.

    `bought_gains` is the positive utility of each basket's own lines, which shares refer to.
    """

    parents: Ints = field(kw_only=True)
    bought_gains: Ints = field(kw_only=True)

    @cached_property
    def positive_total(self) -> int:
        return int(self.bought_gains.sum())

    @cached_property
    def overview(self) -> Overview:
        """The richest basket has only its roots, so that each part of it is a pattern."""
        flat = super().overview
        _, items, values = flat.richest
        is_root = self.parents[items] == NO_PARENT
        richest = Row(int(values[is_root].clip(0).sum()), items[is_root], values[is_root])
        return replace(flat, richest=richest, parents=self.parents)

    def _with_rows(self, rows: Ints | slice, offsets: Ints, items: Codes, values: Ints) -> Self:
        taken = super()._with_rows(rows, offsets, items, values)
        return replace(taken, bought_gains=self.bought_gains[rows])


def with_taxonomy(data: Baskets, taxonomy: Taxonomy, threads: int = 1) -> CrossLevelBaskets:
    """The same baskets, each with every node that is or lies above one of its items."""
    if isinstance(data, CrossLevelBaskets):
        raise UsageError("These baskets have a taxonomy already.")
    owners, nodes = lineages(taxonomy.parents, taxonomy.node_of_item)
    starts, places = places_by_code(owners.astype(np.uint32), len(data.catalog))
    levels = np.diff(starts)[data.items]
    limits.check_lines(int(levels.sum()))
    # A value counts once on each level, and all of them together must still add up exactly.
    scale = finest_scale(np.abs(data.values, dtype=float) @ levels / 10**data.scale, data.scale)
    if scale < data.scale:
        units = Amounts(data.values, data.scale).at_scale(scale).units
        summary = replace(data.summary, rounded_to=scale)
        data = replace(data, values=units, scale=scale, summary=summary)
    items = take_runs(starts, data.items.astype(np.int64), nodes[places].astype(np.uint32))[1]
    offsets = offsets_of(levels)[data.offsets]
    same = np.arange(len(taxonomy.catalog), dtype=np.uint32)  # Renumbering sorts long rows faster.
    return CrossLevelBaskets(
        *sorted_runs(offsets, items, data.values.repeat(levels), same, threads),
        data.scale,
        taxonomy.catalog,
        data.summary,
        tags=data.tags,
        parents=taxonomy.parents,
        bought_gains=data.gains,
    )


def lineages(parents: Ints, nodes: Codes | Ints) -> tuple[Ints, Ints]:
    """Pairs of a place in `nodes`, and that node or one of its ancestors. The nodes come first."""
    places, found = zip(*_generations(parents, nodes), strict=True)
    return np.concatenate(places), np.concatenate(found)


def _generations(parents: Ints, nodes: Codes | Ints) -> Iterator[tuple[Ints, Ints]]:
    places, above = np.arange(len(nodes)), nodes.astype(np.int64)
    while True:
        yield places, above
        has_parent = parents[above] != NO_PARENT
        if not has_parent.any():
            return
        places, above = places[has_parent], parents[above[has_parent]]


def preorder(parents: Ints, keys: Ints) -> tuple[Codes, Ints]:
    """All nodes, each right before its descendants and siblings by key; and how many those are."""
    nodes = np.arange(len(parents))
    sizes = np.bincount(lineages(parents, nodes)[1])
    # Past its parent's place, a node skips the trees of its earlier siblings.
    by_family = np.lexsort((keys, parents))
    before, families = offsets_of(sizes[by_family]), parents[by_family]
    steps = (parents != NO_PARENT).astype(np.int64)
    steps[by_family] += before[:-1] - before[families.searchsorted(families)]
    places = np.zeros(len(parents), np.int64)
    for below, above in _generations(parents, nodes):
        places[below] += steps[above]
    order = places.argsort().astype(np.uint32)
    return order, sizes[order] - 1


def relatives(parents: Ints, nodes: Codes) -> Ints:
    """The nodes themselves, their ancestors and their descendants."""
    below, above = lineages(parents, np.arange(len(parents)))
    return np.union1d(above[np.isin(below, nodes)], below[np.isin(above, nodes)])


def related_pairs(parents: Ints, patterns: PatternArrays) -> tuple[Ints, Ints, Ints]:
    """Each case of a pattern with a node and its ancestor: the pattern's row, and those two."""
    nodes = (patterns.tokens & ITEM_BITS).astype(np.int64)
    rows = np.arange(patterns.size).repeat(patterns.lengths)
    places, above = (each[len(nodes) :] for each in lineages(parents, nodes))
    clashes = np.isin(rows[places] * len(parents) + above, rows * len(parents) + nodes)
    return rows[places[clashes]], nodes[places[clashes]], above[clashes]


def refuse_relatives(parents: Ints, catalog: Catalog, patterns: PatternArrays) -> None:
    """A pattern with a node and its ancestor would count the same lines twice."""
    # Patterns from other data may have added items to the catalog.
    parents = np.pad(parents, (0, len(catalog) - len(parents)), constant_values=NO_PARENT)
    _, nodes, ancestors = related_pairs(parents, patterns)
    if len(nodes):
        node, ancestor = catalog.label(nodes[0]), catalog.label(ancestors[0])
        raise UsageError(f"{node!r} lies below {ancestor!r}, so no pattern has both.")
