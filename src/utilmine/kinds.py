"""The kinds of pattern. Each has its own notation, measures and scoring."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.database import Database
from utilmine.data.notation import RULE_JOINER, STEP_JOINER
from utilmine.data.overview import Overview
from utilmine.data.patterns import Occurrences, PatternArrays
from utilmine.data.sequences import Sequences
from utilmine.errors import UsageError
from utilmine.itemsets.evaluate import association_measures, itemset_occurrences
from utilmine.options.query import Query
from utilmine.runtime.jit import Floats, Ints


@dataclass(frozen=True)
class Kind(ABC):
    """A pattern is one or more parts, with a joiner between them: steps, or a rule's two sides."""

    database: ClassVar[type[Database]]
    joiner: ClassVar[str] = ""
    # In SPMF text: between items, between parts, and after the last part.
    spmf_joiners: ClassVar[tuple[str, str, str]] = " ", "", ""
    spmf_fields: ClassVar[tuple[str, ...]] = ("utility",)

    @property
    def is_rule(self) -> bool:
        return self.joiner == RULE_JOINER

    def measures(self, patterns: PatternArrays, data: Overview) -> dict[str, Floats]:
        """The columns that follow from the patterns' figures and their items' totals."""
        return {}

    @abstractmethod
    def occurrences(
        self, data: Any, patterns: PatternArrays, query: Query, threads: int
    ) -> Iterator[Occurrences]:
        """Score the patterns in order, a batch at a time, under the query's gap and span."""

    def scored_columns(
        self, data: Any, patterns: PatternArrays, parts: Ints, threads: int
    ) -> dict[str, Any]:
        """The further columns of given patterns, once their figures and items' parts are known."""
        return {}

    def item_utilities(
        self, data: Any, patterns: PatternArrays, query: Query, threads: int = 1
    ) -> Any:
        """Each token's part of its pattern's utility."""
        batches = self.occurrences(data, patterns, query, threads)
        return np.concatenate([np.empty(0, np.int64), *(batch.parts for batch in batches)])


class Itemset(Kind):
    database = Baskets

    def measures(self, patterns: PatternArrays, data: Overview) -> dict[str, Floats]:
        return {} if self.is_rule else association_measures(patterns, data)

    def occurrences(
        self, data: Baskets, patterns: PatternArrays, query: Query, threads: int
    ) -> Iterator[Occurrences]:
        return itemset_occurrences(data, patterns, threads)


class Rule(Itemset):
    """An association rule. It occurs, and earns, as the set of all its items does."""

    joiner = RULE_JOINER
    spmf_joiners = " ", " ==> ", ""
    spmf_fields = "utility", "antecedent_utility", "utility_confidence"

    def scored_columns(
        self, data: Baskets, patterns: PatternArrays, parts: Ints, threads: int
    ) -> dict[str, Any]:
        from utilmine.bundles.rules import Rules

        return Rules.scored(data, patterns, parts, threads).columns(data)


class Sequence(Kind):
    database, joiner = Sequences, STEP_JOINER
    spmf_joiners = " ", " -1 ", " -1"

    def occurrences(
        self, data: Sequences, patterns: PatternArrays, query: Query, threads: int
    ) -> Iterator[Occurrences]:
        from utilmine.sequences.evaluate import sequence_occurrences

        return sequence_occurrences(data, patterns, query, threads)


class SequenceRule(Kind):
    """The antecedent is bought in any order, and the consequent after it."""

    database, joiner = Sequences, RULE_JOINER
    spmf_joiners, spmf_fields = (",", " ==> ", ""), ("support", "confidence", "utility")

    def occurrences(
        self, data: Sequences, patterns: PatternArrays, query: Query, threads: int
    ) -> Iterator[Occurrences]:
        from utilmine.sequence_rules.evaluate import PurchaseIndex, score_rules

        if query.max_gap or query.max_span:
            raise UsageError("A sequential rule has no `max_gap` or `max_span`.")
        return (each.found for each in score_rules(data, PurchaseIndex.of(data), patterns, threads))

    def scored_columns(
        self, data: Sequences, patterns: PatternArrays, parts: Ints, threads: int
    ) -> dict[str, Any]:
        from utilmine.sequence_rules.evaluate import PurchaseIndex, rule_columns

        return rule_columns(data, PurchaseIndex.of(data), patterns, threads)


def plain_kind(data: Database, is_rule: bool = False) -> Kind:
    """The kind of pattern, or of rule, that such data holds."""
    if isinstance(data, Baskets):
        return Rule() if is_rule else Itemset()
    return SequenceRule() if is_rule else Sequence()
