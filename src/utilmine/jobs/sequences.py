"""Which orders of purchase earn most, and what best follows each?"""

from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, Unpack

import numpy as np

from utilmine.data.patterns import SAME_STEP, PatternArrays
from utilmine.data.sequences import Sequences
from utilmine.errors import UsageError
from utilmine.jobs.job import Job
from utilmine.options import NextStepOptions, SequenceOptions
from utilmine.reading.sources import Source
from utilmine.results.legend import Legend
from utilmine.results.patterns import Patterns
from utilmine.search.admission import Bar
from utilmine.search.plan import Plan
from utilmine.search.query import Query, read_distance, read_share
from utilmine.sequences import next_steps
from utilmine.sequences.constraints import Constraints, horizons
from utilmine.sequences.search import SequenceWalk, sequence_branch

DEFAULT_UTILITY_WEIGHT = 0.01


def mine_sequences(data: Sequences | Source, **options: Unpack[SequenceOptions]) -> Patterns:
    """Find, exactly, the orders of purchase that earn most.

    `data` comes from `read_sequences`, or is anything that it reads, with its options. The query
    is that of `mine_itemsets`, with `max_gap`, `max_span` and `no_repeats`. A customer counts
    once, at the pattern's best occurrence. On long histories, give a `max_length`.
    """
    with Job(options, SequenceOptions) as job:
        query = Query.of(options)
        sequences = job.read(data, Sequences)
        return job.answer(sequences, plan_sequences(job, sequences, query))


def mine_next_steps(data: Sequences | Source, **options: Unpack[NextStepOptions]) -> Patterns:
    """Find each sequence's best next item, among those that raise its utility (CUASPM).

    The best has the highest `aug`: `utility_weight` times its `growth`, plus the rest times its
    `association`. The other options are those of `mine_sequences`.
    """
    with Job(options, NextStepOptions) as job:
        query = Query.of(options)
        if query.max_length == 1:
            raise UsageError("A next step has a parent, so --max-length must be 2 or more.")
        weight = job.options.get("utility_weight", DEFAULT_UTILITY_WEIGHT)
        weight = float(read_share("utility_weight", weight)) if weight != 0 else 0.0
        sequences = job.read(data, Sequences)
        minimum = query.minimum(sequences.scale, sequences.positive_total)
        limits = _constraints(sequences, query)._replace(
            item_supports=sequences.item_totals[1],
            utility_weight=weight,
            least_candidate=Bar.at(minimum, average=False).whole,
        )
        start = partial(SequenceWalk, sequence_branch(sequences), limits=limits)
        legend = replace(Legend.of(sequences), extra_columns=partial(_step_columns, limits))
        return job.answer(sequences, job.plan(sequences, query, start), legend)


def plan_sequences(job: Job, data: Sequences, query: Query) -> Plan:
    start = partial(SequenceWalk, sequence_branch(data), limits=_constraints(data, query))
    plan = job.plan(data, query, start)
    plan.seed(data)
    plan.minimum = max(plan.minimum, _whole_sequence_seed(data, query))
    return plan


def _constraints(data: Sequences, query: Query) -> Constraints:
    return Constraints(
        gap_horizons=horizons(data, read_distance("max_gap", query.max_gap)),
        span_horizons=horizons(data, read_distance("max_span", query.max_span)),
        no_repeats=bool(query.no_repeats),
        included=np.empty(0, np.uint32),
        item_supports=np.empty(0, np.int64),
        utility_weight=0.0,
        least_candidate=0,
    )


def _whole_sequence_seed(data: Sequences, query: Query) -> Fraction:
    """A score that the top k reach: the richest sequence's, less any one of k cheap entries."""
    plain = Query(top=query.top, ties=query.ties, min_length=query.min_length)
    if not query.top or query != plain or not len(data):
        return Fraction(0)
    richest = int(data.gains.argmax())
    entries = slice(data.offsets[richest], data.offsets[richest + 1])
    is_gain = data.values[entries] > 0
    items, values = data.items[entries][is_gain], data.values[entries][is_gain]
    # Leaving out either of two equal neighbours can give the same pattern.
    omissions = np.sort(values[np.diff(items.astype(np.int64), prepend=-1) != 0])
    if len(omissions) < query.top or len(values) <= query.min_length:
        return Fraction(0)
    return Fraction(int(values.sum() - omissions[query.top - 1]))


def _step_columns(limits: Constraints, steps: PatternArrays) -> dict[str, Any]:
    last_places = steps.offsets[1:] - 1
    parents = steps._replace(
        tokens=np.delete(steps.tokens, last_places),
        offsets=steps.offsets - np.arange(steps.size + 1),
    )
    item_supports = limits.item_supports[steps.tokens[last_places] & (SAME_STEP - 1)]
    parent_utilities, parent_supports = steps.notes.reshape(-1, 2).T
    growth = next_steps.growth(steps.utilities, parent_utilities)
    association = next_steps.association(steps.supports, parent_supports, item_supports)
    return {
        "parent": parents,
        "growth": growth,
        "association": association,
        "aug": next_steps.aug(growth, association, limits.utility_weight),
    }
