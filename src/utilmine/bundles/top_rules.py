"""The best rules by utility, among the splits of all itemsets. See docs/rules.md."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from utilmine.bundles.rules import Rules, Splitter, check_rule_count
from utilmine.bundles.scores import DistinctItemsets
from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.itemsets.plan import plan_itemsets
from utilmine.options.query import Query
from utilmine.options.rules import RuleOptions
from utilmine.search.admission import Bar
from utilmine.search.driver import Driver, Stop
from utilmine.search.ranking import distinct_rows, rank, shortest_first
from utilmine.search.sinks import Sink
from utilmine.search.top_k import search_under_caps

# Each round takes this many times more of the best itemsets, until they hold so many tokens.
_WIDENING, _TOKENS_HELD = 8, 1 << 20


class TopRules(Sink):
    """Splits the itemsets that it gets, keeps the best rules, and raises the bar to the last."""

    def __init__(self, data: Baskets, query: Query, options: RuleOptions) -> None:
        super().__init__(Bar.at(query.minimum(data.scale, data.positive_total), False))
        self._data, self._query, self._options, self._top = data, query, options, query.top or 0
        self._best, self._waiting = Rules.joined([]), list[PatternArrays]()

    def search(self, driver: Driver) -> tuple[Rules, Stop | None]:
        """The rules in order. If the search is slow, its last time goes to short rules."""
        shortest = self._query.shortest_set
        longest = min(self._query.max_length or self._data.longest, self._data.longest)
        if self._search_up_to(driver.before_reserve(), self._query.max_length):
            return self._best, None
        rest = replace(driver, reserve=0)
        stop = search_under_caps(shortest, longest, rest, partial(self._search_up_to, rest), "rule")
        return self._best, stop

    def accept(self, found: PatternArrays) -> None:
        with self._lock:  # Splitting a batch reads all the data, so small ones are gathered.
            self._waiting.append(PatternArrays.joined([found]))
            self._waiting_tokens += len(found.tokens)
            if self._waiting_tokens > _TOKENS_HELD // _WIDENING:
                self._split_waiting()

    def _search_up_to(self, driver: Driver, length: int | None) -> bool:
        """Find the best rules under that cap. False if time ran out."""
        query, wanted = replace(self._query, max_length=length, ties=False), self._top
        self._driver, self._is_whole = driver, True
        while True:
            plan = plan_itemsets(self._data, replace(query, top=wanted), driver)
            self._waiting = [itemsets := plan.collect()]
            own = self._split_waiting()
            if plan.stop or not self._is_whole or itemsets.size < wanted:
                return not plan.stop and self._is_whole
            # Other itemsets earn no more than these. If as much, only more confidence could win.
            is_sure = own.patterns.size >= self._top and own.confidences[-1] == 1
            if self.bar.whole > itemsets.utilities.min() or (is_sure and not self._query.ties):
                return True
            if self.count >= self._top or len(itemsets.tokens) >= _TOKENS_HELD:
                break
            wanted *= _WIDENING
        is_finished = driver.run(plan.miner, self._data, self)
        self._split_waiting()
        return is_finished and self._is_whole

    def _split_waiting(self) -> Rules:
        """Return the best rules of those itemsets alone, in order."""
        itemsets, ties = PatternArrays.joined(self._waiting), self._query.ties
        self._waiting, self._waiting_tokens = [], 0
        itemsets = itemsets.take(rank(itemsets, False))
        splitter = Splitter(self._data, itemsets, self._options, self._driver)
        rules = splitter.collect(self._top, ties)
        self._is_whole &= splitter.first_unsplit is None
        rules = best = rules.take(rules.top_by_utility(self._top, ties))
        if self.count:
            best = _renumbered(Rules.joined([self._best, rules]))
            best = best.take(best.top_by_utility(self._top, ties))
        self._best, self.count = best, best.patterns.size
        check_rule_count(self.count, self._driver.max_patterns)
        if self.count >= self._top:
            self.bar = Bar.at(Fraction(int(best.patterns.utilities[-1])), False)
        return rules


def _renumbered(rules: Rules) -> Rules:
    """Rules of several batches, each once, numbered and ordered as one splitter would have them."""
    rules = rules.take(distinct_rows(rules.patterns)[::-1].copy())
    itemsets, numbers = rules.patterns.as_itemsets(), np.empty(rules.patterns.size, np.int64)
    order = shortest_first(itemsets)
    numbers[order] = DistinctItemsets().number(itemsets.take(order))
    return rules._replace(itemsets=numbers)
