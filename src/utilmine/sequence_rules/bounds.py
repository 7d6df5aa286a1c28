"""Building a node of the rule search, and bounding its children. docs/rules.md has the proofs.

A candidate is an item for one side: `2 * rank` for the antecedent, `2 * rank + 1` for the
consequent. A row lists a sequence's antecedent candidates and then its consequent ones, so a child
keeps just what follows its candidate. Values here are upper bounds: an item's best on that side.
"""

from typing import NamedTuple

import numpy as np

from utilmine.data.money import MAX_TOTAL
from utilmine.data.sorting import KEYED, replace_smallest, sort_keyed
from utilmine.runtime.jit import (
    Codes,
    Ints,
    Record,
    Records,
    helper,
    prefetch,
    record,
    signed,
    unsigned,
)

ANTECEDENT, CONSEQUENT = 0, 1
# `step` is the item's first for the antecedent, and its last for the consequent.
ENTRY = record(value="i8", candidate="u4", step="u4")
# Entries `start:middle` and `middle:stop` are the two sides' candidates. The rule so far is worth
# at most `prefix`, and its antecedent is complete at step `first_cut`.
ROW = record(prefix="i8", start="u4", middle="u4", stop="u4", owner="u4", first_cut="u4")
# A child, whose rows are `start:stop`. The rules from it on need `least_support`.
COLUMN = record(bound="i8", candidate="u4", least_support="u4", start="u4", stop="u4")
# Sums over the rows that have a candidate: of its bound, the prefixes' gains, and its own gains.
_TALLY = record(bound="i8", prefix="i8", gain="i8", support="u4", cursor="u4", state="u4")
_LIVE, _PRUNED, _CHILD = range(3)
_NEVER = 2**32


class Nodes(NamedTuple):
    entries: Records
    rows: Records
    columns: Records


class Scratch(NamedTuple):
    """Room to build one node."""

    tallies: Records  # By candidate.
    seen: Codes  # The candidates that have a tally.
    pruned: Codes
    order: Records
    largest: Ints
    rows: Records
    tokens: Codes  # The node's rule.
    runs: Ints

    @classmethod
    def sized(cls, candidates: int, rows: int, longest: int) -> "Scratch":
        lists = (np.empty(candidates + 1, kind) for kind in ("u4", "u4", KEYED))
        largest, tokens, runs = (np.empty(longest + 1, kind) for kind in ("i8", "u4", "i8"))
        return cls._make(
            [np.zeros(candidates, _TALLY), *lists, largest, np.empty(rows, ROW), tokens, runs]
        )


class Growth(NamedTuple):
    """How a node's rule may still grow, and what its descendants need."""

    antecedent_room: int
    consequent_room: int
    banned: int  # The consequent candidate for the item that the antecedent just took, or -1.
    least_utility: int
    least_support: int  # What any descendant needs.
    least_confident_support: int  # What those with this same antecedent need.


@helper
def copy_and_tally(
    source: Records, rows: Records, target: Records, end: int, scratch: Scratch, growth: Growth
) -> tuple[int, int, int]:
    """Copy what can still be added to `end` onwards, as `scratch.rows`, and tally it.

    The copy never overtakes its source, so it can run in place. Return the numbers of rows and of
    candidates seen, and the new end.
    """
    kept = seen = 0
    for place in range(len(rows)):
        row, start = rows[place], end
        prefetch(source, rows[min(place + 4, len(rows) - 1)].middle)
        if growth.antecedent_room:
            last_cut = 0
            for entry in source[row.middle : row.stop]:
                is_live = scratch.tallies[entry.candidate].state != _PRUNED
                last_cut = max(
                    last_cut, entry.step * (is_live & (entry.candidate != growth.banned))
                )
            if last_cut <= row.first_cut:
                continue
            end = _copy(source[row.start : row.middle], target, end, scratch, 0, last_cut, -1)
        middle = end
        end = _copy(
            source[row.middle : row.stop],
            target,
            end,
            scratch,
            row.first_cut,
            _NEVER,
            growth.banned,
        )
        if end == start:
            continue
        copy = scratch.rows[kept]
        copy.prefix, copy.owner, copy.first_cut = row.prefix, row.owner, row.first_cut
        copy.start, copy.middle, copy.stop, kept = start, middle, end, kept + 1
        left, right = target[start:middle], target[middle:end]
        left_gain, left_last = _best_values(left, growth.antecedent_room, scratch.largest)
        right_gain, right_last = _best_values(right, growth.consequent_room, scratch.largest)
        reach = copy.prefix + left_gain + right_gain
        seen = _tally(left, copy.prefix, reach, left_last, scratch, seen)
        seen = _tally(right, copy.prefix, reach, right_last, scratch, seen)
    return kept, seen, end


@helper
def _copy(
    entries: Records,
    target: Records,
    end: int,
    scratch: Scratch,
    after: int,
    before: int,
    banned: int,
) -> int:
    for entry in entries:
        value, candidate, step = entry.value, entry.candidate, entry.step
        copy = target[unsigned(end)]
        copy.value, copy.candidate, copy.step = value, candidate, step
        is_live = (scratch.tallies[candidate].state != _PRUNED) & (candidate != banned)
        end += is_live & (after < step) & (step < before)
    return end


@helper
def _best_values(entries: Records, room: int, largest: Ints) -> tuple[int, int]:
    """The sum of the best `room` gains, and the least of those if they fill the room."""
    total = 0
    if len(entries) <= room:
        for entry in entries:
            total += max(0, entry.value)
        return total, 0
    if room == 1:
        for entry in entries:
            total = max(total, entry.value)
        return total, total
    for place in range(room):
        largest[place] = 0
    for entry in entries:
        if entry.value > largest[0]:
            total += entry.value - largest[0]
            replace_smallest(largest, room, entry.value)
    return total, largest[0]


@helper
def _tally(
    entries: Records, prefix: int, reach: int, last: int, scratch: Scratch, seen: int
) -> int:
    """A candidate that is not among its side's best takes the place of the least of them."""
    for entry in entries:
        tally = scratch.tallies[entry.candidate]
        scratch.seen[unsigned(seen)] = entry.candidate
        seen += tally.support == 0
        tally.support += 1
        tally.bound += max(0, reach + min(0, entry.value - last))
        tally.prefix += max(0, prefix)
        tally.gain += max(0, entry.value)
    return seen


@helper
def prune(scratch: Scratch, seen: int, pruned: int, growth: Growth) -> tuple[int, int, int]:
    """List the live candidates first, and add the others to the `pruned` so far.

    Return the numbers of live candidates, of all the pruned, and of the entries just pruned.
    """
    left_gain = right_gain = 0
    for candidate in scratch.seen[:seen]:
        tally = scratch.tallies[candidate]
        if tally.support < growth.least_support:
            tally.bound = 0
        elif tally.bound >= growth.least_utility:
            left_gain = max(left_gain, tally.gain * (candidate & 1 == ANTECEDENT))
            right_gain = max(right_gain, tally.gain * (candidate & 1 == CONSEQUENT))
    live = entries = 0
    for candidate in scratch.seen[:seen]:
        tally, side = scratch.tallies[candidate], candidate & 1
        others = _times(growth.antecedent_room - (side == ANTECEDENT), left_gain)
        others += _times(growth.consequent_room - (side == CONSEQUENT), right_gain)
        if others < MAX_TOTAL // 2:
            tally.bound = min(tally.bound, tally.prefix + tally.gain + others)
        if tally.bound >= growth.least_utility:
            scratch.seen[live], live = candidate, live + 1
        else:
            scratch.pruned[pruned], pruned, entries = candidate, pruned + 1, entries + tally.support
            _clear(tally, _PRUNED)
    return live, pruned, entries


@helper
def _times(count: int, gain: int) -> int:
    return count * gain if count * float(gain) < MAX_TOTAL / 2 else MAX_TOTAL // 2


@helper
def list_children(nodes: Nodes, start: int, scratch: Scratch, live: int, growth: Growth) -> int:
    """Give the live candidates that may come next their columns, the most promising last."""
    right_gain = count = 0
    for candidate in scratch.seen[:live]:
        tally = scratch.tallies[candidate]
        if candidate & 1 == CONSEQUENT and tally.support >= growth.least_confident_support:
            right_gain = max(right_gain, tally.gain)
    others = _times(growth.consequent_room - 1, right_gain)
    for candidate in scratch.seen[:live]:
        tally = scratch.tallies[candidate]
        if candidate & 1 == CONSEQUENT:
            if tally.support < growth.least_confident_support:
                continue
            if others < MAX_TOTAL // 2:
                tally.bound = min(tally.bound, tally.prefix + tally.gain + others)
        if tally.bound >= growth.least_utility:
            scratch.order[count].key, scratch.order[count].tie = tally.bound, -signed(candidate)
            count += 1
    sort_keyed(scratch.order, count)
    first_row = start
    for place in range(count):
        column, candidate = nodes.columns[start + place], -scratch.order[place].tie
        tally = scratch.tallies[candidate]
        column.candidate, column.least_support = candidate, growth.least_confident_support
        column.start, column.stop = first_row, first_row + tally.support
        column.bound, tally.bound = tally.bound, 0
        tally.cursor, tally.state, first_row = first_row, _CHILD, column.stop
    return count


@helper
def index_children(nodes: Nodes, start: int, scratch: Scratch, rows: int, children: int) -> None:
    """Drop the pruned entries, and give each child its rows: what follows its candidate in them.

    A child is also worth no more than its prefixes and all that follows.
    """
    for row in scratch.rows[:rows]:
        middle = _copy(
            nodes.entries[row.start : row.middle],
            nodes.entries,
            signed(row.start),
            scratch,
            0,
            _NEVER,
            -1,
        )
        stop = _copy(
            nodes.entries[row.middle : row.stop], nodes.entries, middle, scratch, 0, _NEVER, -1
        )
        following = 0
        for place in range(stop - 1, signed(row.start) - 1, -1):
            entry = nodes.entries[place]
            tally = scratch.tallies[entry.candidate]
            if tally.state == _CHILD:
                child = nodes.rows[tally.cursor]
                child.prefix, child.owner = row.prefix + entry.value, row.owner
                child.start, child.middle, child.stop = place + 1, max(middle, place + 1), stop
                child.first_cut = max(row.first_cut, entry.step * (place < middle))
                tally.cursor += 1
                tally.bound += max(0, child.prefix + following)
            following += max(0, entry.value)
    for column in nodes.columns[start : start + children]:
        column.bound = min(column.bound, scratch.tallies[column.candidate].bound)


@helper
def clear_tallies(scratch: Scratch, candidates: Codes) -> None:
    for candidate in candidates:
        _clear(scratch.tallies[candidate], _LIVE)


@helper
def _clear(tally: Record, state: int) -> None:
    tally.bound = tally.prefix = tally.gain = tally.support = 0
    tally.state = state
