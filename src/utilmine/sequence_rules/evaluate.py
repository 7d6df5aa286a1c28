"""Scoring given sequential rules exactly, from an index of each item's purchases.

A cut after step c fits a sequence if every antecedent item is at or before c, and every consequent
item after it. The rule is worth the items' best values on their sides, at the best such cut.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from utilmine.data.calendar import DAY
from utilmine.data.patterns import ITEM_BITS, SAME_PART, Occurrences, PatternArrays
from utilmine.data.runs import offsets_of, places_by_code, run_medians, stretches
from utilmine.data.sequences import Sequences
from utilmine.data.sorting import seek
from utilmine.runtime.jit import Codes, Floats, Ints, Records, helper, kernel, record, signed
from utilmine.runtime.threads import in_order

NO_CUT = -(2**63)
# `before` and `after` are the item's best values in that sequence up to here, and from here on.
_PURCHASE = record(before="i8", after="i8")
_OCCURRENCES_PER_TASK = 1 << 17


class PurchaseIndex(NamedTuple):
    """Item `i` is in the sequences `owners[item_starts[i]:item_starts[i + 1]]`, ascending.

    Each place there is a run: its purchases are `run_starts[run]:run_starts[run + 1]`, by step.
    """

    item_starts: Ints
    owners: Codes
    run_starts: Ints
    steps: Codes
    best: Records

    @classmethod
    def of(cls, data: Sequences) -> "PurchaseIndex":
        starts, entries = places_by_code(data.items, len(data.catalog))
        owners = np.arange(len(data), dtype=np.uint32).repeat(np.diff(data.offsets))[entries]
        is_first = np.ones(len(entries) + 1, bool)
        is_first[1:-1] = owners[1:] != owners[:-1]
        is_first[starts] = True
        run_starts, best = np.flatnonzero(is_first), np.empty(len(entries), _PURCHASE)
        _find_best_values(run_starts, data.values[entries], best)
        runs = run_starts.searchsorted(starts), owners[run_starts[:-1]], run_starts
        return cls(*runs, data.steps[entries], best)


class RuleScores(NamedTuple):
    """`delays` are medians: in days where steps have dates, or else in steps."""

    found: Occurrences
    antecedent_supports: Ints
    consequent_supports: Ints
    delays: Floats


def score_rules(
    data: Sequences, index: PurchaseIndex, rules: PatternArrays, threads: int
) -> Iterator[RuleScores]:
    """A batch of rules at a time."""
    supports = np.diff(index.item_starts)[rules.tokens & ITEM_BITS]
    most = offsets_of(np.minimum.reduceat(supports, rules.offsets[:-1]) + 1)
    clock = np.empty(0, np.int64) if data.times is None else data.times

    def score(cut: slice) -> RuleScores:
        batch, room = rules.between(cut.start, cut.stop), int(most[cut.stop] - most[cut.start])
        found = Occurrences(
            np.zeros(batch.size + 1, np.int64),
            np.empty(room, np.uint32),
            np.empty(room, np.int64),
            np.zeros(len(batch.tokens), np.int64),
        )
        sides, delays = np.empty((2, batch.size), np.int64), np.empty(room, np.int64)
        _score(
            index, clock, batch, np.empty(int(batch.lengths.max()), np.int64), found, sides, delays
        )
        used = slice(found.offsets[-1])
        found = found._replace(rows=found.rows[used], utilities=found.utilities[used])
        medians = run_medians(delays[used], found.offsets) / (1 if data.times is None else DAY)
        return RuleScores(found, sides[0], sides[1], medians)

    return in_order(score, stretches(most, _OCCURRENCES_PER_TASK), threads)


def rule_columns(
    data: Sequences, index: PurchaseIndex, rules: PatternArrays, threads: int
) -> dict[str, Floats]:
    """For rules whose supports are known. A ratio that is undefined is NaN."""
    batches = [batch[1:] for batch in score_rules(data, index, rules, threads)]
    antecedents, consequents, delays = np.hstack([np.empty((3, 0)), *batches])
    with np.errstate(invalid="ignore"):
        confidences = rules.supports / antecedents
        lifts = confidences * len(data) / consequents
    return {"confidence": confidences, "lift": lifts, "median_delay": delays}


def first_purchases(data: Sequences) -> Sequences:
    """Each sequence with only the first purchase of each item."""
    owners = np.arange(len(data)).repeat(np.diff(data.offsets))
    entries, is_first = places_by_code(data.items, len(data.catalog))[1], np.ones(len(owners), bool)
    is_first[entries[1:]] = (np.diff(owners[entries]) != 0) | (np.diff(data.items[entries]) != 0)
    return data.only_entries(is_first)


@kernel
def _find_best_values(run_starts: Ints, values: Ints, best: Records) -> None:
    for run in range(len(run_starts) - 1):
        start, last = run_starts[run], run_starts[run + 1] - 1
        before = after = NO_CUT
        for offset in range(last - start + 1):
            before, after = max(before, values[start + offset]), max(after, values[last - offset])
            best[start + offset].before, best[last - offset].after = before, after


@kernel
def _score(
    index: PurchaseIndex,
    clock: Ints,
    rules: PatternArrays,
    runs: Ints,
    found: Occurrences,
    side_supports: Ints,
    delays: Ints,
) -> None:
    count = 0
    for row in range(len(rules.utilities)):
        tokens, sides = rules.tokens[rules.offsets[row] : rules.offsets[row + 1]], 1
        while tokens[sides] >= SAME_PART:
            sides += 1
        side_supports[0, row] = count_holding(index, tokens[:sides], runs)
        side_supports[1, row] = count_holding(index, tokens[sides:], runs)
        own, (start, stop) = runs[: len(tokens)], _rarest(index, tokens)
        start_runs(index, tokens, own)
        for owner in index.owners[start:stop]:
            cut = best_cut(index, own, sides) if find_runs(index, tokens, owner, own) else 0
            if cut:
                found.rows[count], found.utilities[count] = owner, value_at(index, own, sides, cut)
                for place in range(len(own)):
                    part = value_at(index, own[place : place + 1], signed(place < sides), cut)
                    found.parts[rules.offsets[row] + place] += part
                delays[count] = _delay(index, clock, own, sides)
                count += 1
        found.offsets[row + 1] = count


@helper
def start_runs(index: PurchaseIndex, tokens: Codes, runs: Ints) -> None:
    for place in range(len(tokens)):
        runs[place] = index.item_starts[tokens[place] & ITEM_BITS]


@helper
def _rarest(index: PurchaseIndex, tokens: Codes) -> tuple[int, int]:
    """Where the runs of the rarest item start and stop."""
    rarest = 0, len(index.owners)
    for token in tokens:
        item = token & ITEM_BITS
        start, stop = index.item_starts[item], index.item_starts[item + 1]
        if stop - start < rarest[1] - rarest[0]:
            rarest = start, stop
    return rarest


@helper
def find_runs(index: PurchaseIndex, tokens: Codes, owner: int, runs: Ints) -> bool:
    """Move each item's run on to that sequence, and say whether it holds them all."""
    for place in range(len(tokens)):
        stop = index.item_starts[(tokens[place] & ITEM_BITS) + 1]
        runs[place] = seek(index.owners, runs[place], stop, signed(owner))
        if runs[place] == stop or index.owners[runs[place]] != owner:
            return False
    return True


@helper
def count_holding(index: PurchaseIndex, tokens: Codes, runs: Ints) -> int:
    """The number of sequences that hold all the items, anywhere."""
    (start, stop), count = _rarest(index, tokens), 0
    if len(tokens) == 1:
        return stop - start
    start_runs(index, tokens, runs)
    for owner in index.owners[start:stop]:
        count += find_runs(index, tokens, owner, runs)
    return count


@helper
def best_cut(index: PurchaseIndex, runs: Ints, antecedent: int) -> int:
    """The earliest of the best fitting cuts, or 0. The first `antecedent` runs are that side's.

    Moving a cut later only loses on the consequent, unless it passes a new best value of an
    antecedent item. So only the first fitting cut and those steps are tried.
    """
    first, stop = _first_cut(index, runs[:antecedent]), 2**32
    for run in runs[antecedent:]:
        stop = min(stop, signed(index.steps[index.run_starts[run + 1] - 1]))
    if first >= stop:
        return 0
    best, most = first, NO_CUT
    for run in runs[:antecedent]:
        for purchase in range(index.run_starts[run] + 1, index.run_starts[run + 1]):
            cut = signed(index.steps[purchase])
            if first < cut < stop and index.best[purchase].before > index.best[purchase - 1].before:
                most = value_at(index, runs, antecedent, first) if most == NO_CUT else most
                value = value_at(index, runs, antecedent, cut)
                if value > most or (value == most and cut < best):
                    best, most = cut, value
    return best


@helper
def value_at(index: PurchaseIndex, runs: Ints, antecedent: int, cut: int) -> int:
    value = 0
    for place, run in enumerate(runs):
        later = seek(index.steps, index.run_starts[run], index.run_starts[run + 1], cut + 1)
        value += index.best[later - 1].before if place < antecedent else index.best[later].after
    return value


@helper
def _first_cut(index: PurchaseIndex, runs: Ints) -> int:
    step = 0
    for run in runs:
        step = max(step, signed(index.steps[index.run_starts[run]]))
    return step


@helper
def _delay(index: PurchaseIndex, clock: Ints, runs: Ints, antecedent: int) -> int:
    """From the step that first completes the antecedent to the one that then completes the rest."""
    first = last = _first_cut(index, runs[:antecedent])
    for run in runs[antecedent:]:
        later = seek(index.steps, index.run_starts[run], index.run_starts[run + 1], first + 1)
        last = max(last, signed(index.steps[later]))
    return clock[last - 1] - clock[first - 1] if len(clock) else last - first
