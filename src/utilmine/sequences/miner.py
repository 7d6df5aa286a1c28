"""The sequence search, as the rest of the package calls it."""

from functools import partial

import numpy as np

from utilmine.data.database import Dataset
from utilmine.data.overview import Overview
from utilmine.data.patterns import PatternArrays
from utilmine.data.sequences import Sequences
from utilmine.options.query import Query
from utilmine.runtime.jit import Ints, Marks
from utilmine.search.admission import Bar
from utilmine.search.driver import Driver
from utilmine.search.miner import Miner, Root
from utilmine.search.plan import Plan
from utilmine.search.seeds import starting_bar
from utilmine.search.top_k import Beam
from utilmine.sequences.beam import sequence_beam
from utilmine.sequences.constraints import constraints_of
from utilmine.sequences.evaluate import score_sequences
from utilmine.sequences.search import SequenceWalk, sequence_branch

# Under such a cap the search already takes the most valuable children first, as a beam would.
_SHORT_CAP = 5


def plan_sequences(data: Dataset, query: Query, driver: Driver) -> Plan:
    miner = SequenceMiner(data.overview, query)
    return Plan(miner, data, driver, starting_bar(data, query), beam=_beam(miner, data))


def plan_next_steps(data: Dataset, query: Query, driver: Driver) -> Plan:
    miner = SequenceMiner(data.overview, query, query.utility_weight)
    return Plan(miner, data, driver, beam=_beam(miner, data))


def _beam(miner: "SequenceMiner", data: Dataset) -> Beam | None:
    criteria = miner.criteria
    is_greedy = criteria.is_capped and criteria.max_length <= _SHORT_CAP and not criteria.average
    if is_greedy or not isinstance(data, Sequences):
        return None
    return partial(sequence_beam, miner, data)


class SequenceMiner(Miner[Sequences]):
    """Given a `utility_weight`, it finds next steps."""

    def __init__(self, data: Overview, query: Query, utility_weight: float | None = None) -> None:
        super().__init__(data, query)
        self._weight, self.finds_next_steps = utility_weight, utility_weight is not None
        if self.finds_next_steps:
            self.criteria = self.criteria._replace(min_length=max(2, self.criteria.min_length))
        self._least_candidate = Bar.at(query.minimum(data.scale, data.positive_total), False).whole

    def root(self, rows: Sequences, bar: Bar) -> Root:
        if len(self.excluded):
            rows = rows.only_entries(~np.isin(rows.items, self.excluded))
        return self.root_from(rows, np.ones(len(rows.catalog), bool))

    def score(self, rows: Sequences, patterns: PatternArrays) -> tuple[Ints, Ints]:
        return score_sequences(rows, patterns, self.query)

    def least_bound(self, bar: Bar) -> int:
        # A next step below the bar may still win, and so keep the others out.
        return super().least_bound(bar) if self._weight is None else self._least_candidate

    def root_from(self, rows: Sequences, may_start: Marks) -> Root:
        """The search for the patterns that start with a marked item."""
        constraints = constraints_of(rows, self.query)._replace(
            included=self.included, may_start=may_start
        )
        if self._weight is not None:
            constraints = constraints._replace(
                item_supports=self.overview.supports,
                utility_weight=self._weight,
                least_candidate=self._least_candidate,
                same_step=self.query.same_step,
            )
        return Root(
            partial(SequenceWalk, sequence_branch(rows, self.included), self.criteria, constraints)
        )
