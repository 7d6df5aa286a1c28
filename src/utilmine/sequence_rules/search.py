"""The search for sequential rules. It grows the antecedent, then freezes it and grows the rest."""

import math
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from utilmine.data.overview import Overview
from utilmine.data.patterns import ITEM_BITS, SAME_PART, Occurrences, PatternArrays
from utilmine.data.runs import offsets_of, places_by_code, run_places, run_sums
from utilmine.data.sequences import Sequences
from utilmine.options.query import Query
from utilmine.options.rules import RuleOptions
from utilmine.runtime.jit import Codes, Ints, Record, Records, helper, kernel, signed
from utilmine.search.admission import Bar, Criteria, has_room, keep, least_utility, loses_tie
from utilmine.search.miner import Miner, Root
from utilmine.search.walk import (
    FINISHED,
    PAUSED,
    Branch,
    Stack,
    Walk,
    climb,
    descend,
    first_branch,
    free_place,
    lacks_room,
    pass_child,
)
from utilmine.sequence_rules.bounds import (
    COLUMN,
    CONSEQUENT,
    ENTRY,
    ROW,
    Growth,
    Nodes,
    Scratch,
    clear_tallies,
    copy_and_tally,
    index_children,
    list_children,
    prune,
)
from utilmine.sequence_rules.evaluate import (
    PurchaseIndex,
    best_cut,
    count_holding,
    find_runs,
    score_rules,
    start_runs,
    value_at,
)

# Pruning repeats while a round removes at least one entry for this many that were copied.
_WORTHWHILE_PRUNING = 4
_UNREACHABLE = 2**32 - 1  # A least support that keeps the empty rule from taking a consequent.


class RuleSettings(NamedTuple):
    codes: Codes  # Of the items, by rank.
    included: Codes
    max_antecedent: int
    max_consequent: int
    confident_supports: Ints  # The least support of a rule, by that of its antecedent.
    has_repeats: bool  # If not, a row's prefix is exact.


class RuleMiner(Miner[Sequences]):
    def __init__(self, data: Overview, query: Query, options: RuleOptions) -> None:
        super().__init__(data, query)
        self._options = options

    def root(self, rows: Sequences, bar: Bar) -> Root:
        index, supports, options = PurchaseIndex.of(rows), self.overview.supports, self._options
        is_live = supports >= self.criteria.min_support
        is_live[self.excluded] = False
        live = np.flatnonzero(is_live)
        codes = live[supports[live].argsort(kind="stable")].astype(np.uint32)  # Rarest first.
        share = options.min_confidence or Fraction(0)
        confident = [math.ceil(share * n) for n in range(supports.max() + 1)] if share else []
        settings = RuleSettings(
            codes,
            self.included,
            min(options.max_antecedent or rows.longest, rows.longest),
            min(options.max_consequent, rows.longest),
            np.array(confident, np.int64),
            has_repeats=len(index.steps) > len(index.owners),
        )
        branch = _whole_branch(index, codes, self.included, len(rows))
        return Root(partial(RuleWalk, branch, self.criteria, index, settings))

    def score(self, rows: Sequences, patterns: PatternArrays) -> tuple[Ints, Ints]:
        batches = score_rules(rows, PurchaseIndex.of(rows), patterns, threads=1)
        found = Occurrences.joined(batch.found for batch in batches)
        return run_sums(found.utilities, found.offsets), np.diff(found.offsets)


def _whole_branch(index: PurchaseIndex, codes: Codes, included: Codes, sequences: int) -> Branch:
    """The whole search, from the empty rule. Every item is a candidate for both sides."""
    counts = np.diff(index.item_starts)[codes]
    runs = run_places(index.item_starts[codes], offsets_of(counts))
    firsts, lasts = index.run_starts[runs], index.run_starts[runs + 1] - 1
    ranks, owners = np.arange(len(codes), dtype=np.uint32).repeat(counts), index.owners[runs]
    # Sorting by owner and side keeps the candidates of each in the order of their ranks.
    offsets, order = places_by_code(np.append(2 * owners, 2 * owners + 1), 2 * sequences)
    entries = np.empty(len(order), ENTRY)
    entries["candidate"] = np.append(2 * ranks, 2 * ranks + 1)[order]
    entries["step"] = index.steps[np.append(firsts, lasts)][order]
    entries["value"] = np.tile(index.best["after"][firsts], 2)[order]
    rows = np.zeros(sequences, ROW)
    rows["start"], rows["middle"], rows["stop"] = offsets[:-1:2], offsets[1::2], offsets[2::2]
    rows["owner"] = np.arange(sequences)
    for item in included:
        rows = rows[
            np.isin(rows["owner"], index.owners[slice(*index.item_starts[item : item + 2])])
        ]
    columns = np.array([(2**63 - 1, 0, 0, 0, len(rows))], COLUMN)
    return first_branch(
        Nodes(entries, rows, columns), len(entries), slice(0, 1), 2 * len(codes), codes[:0]
    )


class RuleWalk(Walk):
    def __init__(
        self, branch: Branch, criteria: Criteria, index: PurchaseIndex, settings: RuleSettings
    ) -> None:
        self.index, self.settings = index, settings
        super().__init__(branch, criteria)

    def make_scratch(self, places: int) -> None:
        self.scratch = Scratch.sized(self.items, places, self.criteria.max_length)

    def run_kernel(self, bar: Bar, found: PatternArrays) -> int:
        search = _Search(self.index, self.settings, self.criteria, bar)
        return _search(self.base, self.nodes, self.stack, self.scratch, search, found)


class _Search(NamedTuple):
    purchases: PurchaseIndex
    settings: RuleSettings
    criteria: Criteria
    bar: Bar


@kernel
def _search(
    base: Nodes, nodes: Nodes, stack: Stack, scratch: Scratch, search: _Search, found: PatternArrays
) -> int:
    state, criteria = stack.state[0], search.criteria
    while state.work > 0 and has_room(found, state, criteria.max_length):
        if not climb(stack):
            return FINISHED
        frame = stack.frames[state.depth]
        parent = nodes if state.depth else base
        column = parent.columns[frame.next]
        if lacks_room(
            stack, frame.end - frame.start + 1, len(nodes.entries)
        ):  # Copies write ahead.
            break
        pass_child(frame)
        if column.bound >= least_utility(
            search.bar, criteria, max(2, frame.length, criteria.min_length)
        ):
            stack.path[frame.length] = column.candidate
            rows, path = parent.rows[column.start : column.stop], stack.path[1 : frame.length + 1]
            antecedent = _spell(path, search.settings.codes, scratch.tokens)
            if antecedent < len(path):
                tokens = scratch.tokens[: len(path)]
                _report(rows, tokens, antecedent, scratch.runs, search, found, state)
            state.work -= 20 + len(rows) * len(path)
            growth = _growth(column, path, antecedent, scratch, search)
            _extend(parent, rows, nodes, stack, scratch, growth)
    return PAUSED


@helper
def _spell(path: Codes, codes: Codes, tokens: Codes) -> int:
    """Write the rule's tokens, each side in item order. Return the antecedent's length."""
    antecedent = 0
    for length, candidate in enumerate(path):
        is_consequent, code, place = candidate & 1 == CONSEQUENT, codes[candidate >> 1], length
        while place > antecedent * is_consequent and tokens[place - 1] > code:
            tokens[place], place = tokens[place - 1], place - 1
        tokens[place], antecedent = code, antecedent + (not is_consequent)
    for place in range(1, len(path)):
        tokens[place] |= SAME_PART * (place != antecedent)
    return antecedent


@helper
def _report(
    rows: Records,
    tokens: Codes,
    antecedent: int,
    runs: Ints,
    search: _Search,
    found: PatternArrays,
    state: Record,
) -> None:
    least, utility = least_utility(search.bar, search.criteria, len(tokens)), 0
    for row in rows:
        utility += row.prefix
    if utility < least or len(tokens) < search.criteria.min_length:
        return
    for item in search.settings.included:
        is_present = False
        for token in tokens:
            is_present |= token & ITEM_BITS == item
        if not is_present:
            return
    if search.settings.has_repeats:
        index, own = search.purchases, runs[: len(tokens)]
        start_runs(index, tokens, own)
        for row in rows:  # Each bound gives way to the exact value, while the sum may still pass.
            find_runs(index, tokens, row.owner, own)
            utility += (
                value_at(index, own, antecedent, best_cut(index, own, antecedent)) - row.prefix
            )
            if utility < least:
                return
    if utility > least or not loses_tie(search.bar, tokens):
        for place in range(len(tokens)):
            found.tokens[found.offsets[state.found] + place] = tokens[place]
        keep(found, state, len(tokens), utility, len(rows))


@helper
def _growth(
    column: Record, path: Codes, antecedent: int, scratch: Scratch, search: _Search
) -> Growth:
    settings, criteria, length = search.settings, search.criteria, len(path)
    room, shortest = criteria.max_length - length, max(2, length + 1, criteria.min_length)
    needed = least_utility(search.bar, criteria, shortest)
    right_room = min(settings.max_consequent - (length - antecedent), room)
    left_room, banned, support = 0, -1, signed(column.least_support)
    confident = support
    if antecedent == length:
        left_room = max(0, min(settings.max_antecedent - length, room - 1))
        confident = criteria.min_support if length else _UNREACHABLE
        banned = signed(path[-1]) + CONSEQUENT if length else -1
        if length and len(settings.confident_supports):
            holding = count_holding(search.purchases, scratch.tokens[:length], scratch.runs)
            confident = max(confident, settings.confident_supports[holding])
        support = criteria.min_support if left_room else confident
    return Growth(left_room, right_room, banned, needed, support, confident)


@helper
def _extend(
    parent: Nodes, rows: Records, nodes: Nodes, stack: Stack, scratch: Scratch, growth: Growth
) -> None:
    """Build the node of a child's rows, and descend into it if it has children of its own."""
    if growth.consequent_room <= 0 or len(rows) < growth.least_support:
        return
    state, source, start, pruned = stack.state[0], parent.entries, free_place(stack), 0
    is_last = growth.antecedent_room + growth.consequent_room == 1
    while True:
        kept, seen, end = copy_and_tally(source, rows, nodes.entries, start, scratch, growth)
        live, pruned, entries = prune(scratch, seen, pruned, growth)
        state.work -= 4 * (end - start)
        if not live or is_last or entries * _WORTHWHILE_PRUNING <= end - start:
            break
        # Fewer candidates lower every bound, so tally the copy and prune again.
        clear_tallies(scratch, scratch.seen[:live])
        source, rows = nodes.entries, scratch.rows[:kept]
    children = list_children(nodes, start, scratch, live, growth)
    if children:
        index_children(nodes, start, scratch, kept, children)
        descend(stack, start, end, children, stack.frames[state.depth].items)
    clear_tallies(scratch, scratch.seen[:live])
    clear_tallies(scratch, scratch.pruned[:pruned])
