"""The itemset search, as the rest of the package calls it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.entries import DROPPED
from utilmine.data.overview import Overview
from utilmine.data.patterns import PatternArrays
from utilmine.data.taxonomy import NO_PARENT, preorder, refuse_relatives, relatives
from utilmine.data.twu import basket_twu
from utilmine.errors import UsageError
from utilmine.itemsets.evaluate import Evaluator
from utilmine.itemsets.filters import Filter, least_supports
from utilmine.itemsets.roots import UNREACHABLE, FirstNode, item_columns, whole_branch
from utilmine.itemsets.search import ItemsetWalk
from utilmine.options.query import Query
from utilmine.runtime.jit import Codes, Ints
from utilmine.search.admission import Bar
from utilmine.search.miner import Miner, Order, Root
from utilmine.search.walk import Branch

UNWEIGHTED = np.empty(0, np.uint32)
# With fewer items than this, enough baskets merge to pay for a first node built on one thread.
_SPARSE_ITEMS = 500
_FEW_ENTRIES, _MANY_ENTRIES, _MANY_BASKETS = 100_000, 30_000_000, 1000


class ItemsetMiner(Miner[Baskets]):
    def __init__(self, data: Overview, query: Query, weights: Codes = UNWEIGHTED) -> None:
        super().__init__(data, query)
        self._weights = weights
        self._least_supports = least_supports(data, query).clip(self.criteria.min_support)
        # A maximal pattern takes every free item too, if doing so cannot make it fail.
        may_fail = query.average or self.criteria.is_capped or query.min_all_confidence
        always_grows = not (may_fail or data.summary.negative_lines)
        if data.parents is not None:
            if query.closed:
                raise UsageError(
                    "`closed` does not go with a taxonomy: an item's category is in all of its "
                    "baskets, yet cannot join it. Try `top` or `maximal`."
                )
            refuse_relatives(data.parents, data.catalog, PatternArrays.unscored([[*self.included]]))
            always_grows = False
        takes_all_free = bool(query.closed or (query.maximal and always_grows))
        support = int(self._least_supports[self.included].max(initial=self.criteria.min_support))
        self.criteria = self.criteria._replace(takes_all_free=takes_all_free, min_support=support)
        self._least_supports[self.excluded] = UNREACHABLE
        if data.parents is not None:
            barred = np.setdiff1d(relatives(data.parents, self.included), self.included)
            self._least_supports[barred] = UNREACHABLE

    def root(self, rows: Baskets, bar: Bar, threads: int = 1) -> Root:
        if self.overview.parents is not None:
            branch = self._cross_level_branch(rows, self.overview.parents, threads)
            # Patterns from elsewhere may pair relatives, but the search's own never do.
            return self._root_of(branch, self.filter(rows) if self.query.is_filtered else None)
        if self._is_sparse(rows):
            node = self._pruned_first_node(rows, bar, threads)
            return self._root_of(self._branch(node, node.children, bar), self.filter(rows))
        codes = np.arange(len(rows.catalog), dtype=np.uint32)
        columns = item_columns(codes, self._least_supports)
        branch = whole_branch(rows, self._weights, columns, self.included)
        return self._root_of(branch, self.filter(rows))

    def roots(self, rows: Baskets, bar: Bar, threads: int) -> Iterator[Root]:
        if not self._is_sparse(rows):
            yield self.root(rows, bar, threads)
            return
        node, keep = self._pruned_first_node(rows, bar, threads), self.filter(rows)
        for children in node.batches():
            yield self._root_of(self._branch(node, children, bar), keep)

    def ranked(self, rows: Baskets, order: Order, threads: int = 1) -> Baskets:
        """Only the items of the order, numbered by their place in it."""
        ranks = np.full(len(rows.catalog), DROPPED, np.uint32)
        ranks[order.codes] = np.arange(len(order.codes))
        return rows.renumbered(ranks, threads)

    def ranked_root(self, ranked: Baskets, order: Order, bar: Bar) -> Root:
        """The search for the patterns that start with one of `order.firsts`."""
        keep = self.filter(ranked.renumbered(order.codes) if self.query.closed else None)
        return self._root_of(self._branch(self._first_node(ranked, order), order.firsts, bar), keep)

    def score(self, rows: Baskets, patterns: PatternArrays) -> tuple[Ints, Ints]:
        return Evaluator(rows, patterns).score(rows)

    def filter(self, rows: Baskets | None) -> Filter | None:
        may_reject = self.query.is_filtered or self.overview.parents is not None
        return Filter(self.overview, self.query, rows) if may_reject else None

    def _is_sparse(self, rows: Baskets) -> bool:
        entries = _FEW_ENTRIES if len(rows.catalog) >= _SPARSE_ITEMS else _MANY_ENTRIES
        # In a few huge baskets most items are free, which only the kernel's first node exploits.
        is_large = len(rows.items) >= entries and len(rows) >= _MANY_BASKETS
        return is_large and not len(self.included) and self.overview.parents is None

    def _cross_level_branch(self, rows: Baskets, parents: Ints, threads: int) -> Branch:
        """The whole search, on baskets whose nodes are renumbered in preorder."""
        codes, descendants = preorder(parents, self.overview.supports)
        ranks = codes.argsort().astype(np.uint32)
        columns = item_columns(codes, self._least_supports)
        columns["descendants"] = descendants
        columns["up"] = np.where(parents == NO_PARENT, 0, ranks - ranks[parents])[codes]
        ranked = rows.renumbered(ranks, threads)
        return whole_branch(ranked, self._weights, columns, ranks[self.included])

    def _pruned_first_node(self, rows: Baskets, bar: Bar, threads: int) -> FirstNode:
        order = self.order(partial(basket_twu, rows, threads=threads), bar)
        return self._first_node(self.ranked(rows, order, threads), order, threads)

    def _first_node(self, ranked: Baskets, order: Order, threads: int = 1) -> FirstNode:
        columns = item_columns(order.codes, self._least_supports)
        columns["bound"] = order.bounds
        return FirstNode(ranked, self._weights, columns, threads)

    def _branch(self, node: FirstNode, children: slice, bar: Bar) -> Branch:
        return node.branch(children, item_cost=bar.whole if self.criteria.average else 0)

    def _root_of(self, branch: Branch, keep: Filter | None) -> Root:
        return Root(partial(ItemsetWalk, branch, self.criteria), keep)
