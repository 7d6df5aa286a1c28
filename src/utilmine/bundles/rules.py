"""Splitting itemsets into association rules, and measuring those."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from utilmine.bundles.scores import ItemsetScores
from utilmine.data.baskets import Baskets
from utilmine.data.money import MAX_TOTAL, Amounts
from utilmine.data.patterns import SAME_PART, PatternArrays
from utilmine.data.runs import entries_of, offsets_of, run_sums, stretches
from utilmine.errors import LimitError
from utilmine.options.rules import RuleOptions
from utilmine.runtime.jit import Codes, Floats, Ints, Marks, kernel
from utilmine.search.driver import Driver
from utilmine.search.ranking import top_rows

# A batch of splits ends at this much work. A unit is a token, or so many baskets to look at.
_WORK_AT_ONCE, _BASKETS_A_UNIT = 1 << 21, 256
_MOST_SPLITS = 200_000_000


class Rules(NamedTuple):
    """Rules with the utility and support of their whole itemset, and the figures of their sides."""

    patterns: PatternArrays
    itemsets: Ints  # The row of the itemset that each was split from.
    antecedent_supports: Ints
    antecedent_utilities: Ints  # In all the baskets of the antecedent.
    consequent_supports: Ints
    consequent_utilities: Ints  # Its part of the rule's utility.

    @classmethod
    def joined(cls, batches: list["Rules"]) -> "Rules":
        none = cls._make([PatternArrays.blank(), *np.empty((5, 0), np.int64)])
        patterns, *columns = zip(none, *batches, strict=True)
        return cls._make([PatternArrays.joined(patterns), *map(np.concatenate, columns)])

    @classmethod
    def scored(cls, data: Baskets, patterns: PatternArrays, parts: Ints, threads: int) -> "Rules":
        """Given rules, whose own figures and whose items' `parts` are known."""
        scores = ItemsetScores(data, patterns, threads)
        antecedents, consequents = patterns.sides()
        utilities, supports = scores(antecedents)
        consequent_parts = run_sums(parts, patterns.part_offsets())[1::2]
        rows = np.arange(patterns.size)
        return cls(patterns, rows, supports, utilities, scores(consequents)[1], consequent_parts)

    @property
    def confidences(self) -> Floats:
        return self.patterns.supports / self.antecedent_supports

    @property
    def consequent_lengths(self) -> Ints:
        return np.diff(self.patterns.part_offsets())[1::2].copy()

    def take(self, rows: Ints) -> "Rules":
        return Rules._make(each.take(rows) for each in self)

    def ranked(self, scores: Floats | Ints) -> Ints:
        """By score, confidence, itemset and shorter consequent, and then by antecedent.

        The splits of one itemset must be as a `Splitter` makes them: by descending antecedent.
        """
        keys = (self.consequent_lengths, self.itemsets, -self.confidences, -scores)
        return len(scores) - 1 - np.lexsort([key[::-1] for key in keys])

    def top_by_utility(self, top: int | None, ties: bool) -> Ints:
        return top_rows(self.ranked(self.patterns.utilities), top, ties, self.patterns.utilities)

    def columns(self, data: Baskets) -> dict[str, Floats | Amounts]:
        """A ratio that is undefined is NaN."""
        patterns, earned = self.patterns, self.antecedent_utilities
        with np.errstate(invalid="ignore", divide="ignore"):
            confidences = self.confidences
            shares = (patterns.utilities - self.consequent_utilities) / earned
            return {
                "confidence": confidences,
                "lift": confidences * len(data) / self.consequent_supports,
                "antecedent_utility": Amounts(earned, data.scale),
                "consequent_utility": Amounts(self.consequent_utilities, data.scale),
                "utility_confidence": np.where(earned > 0, shares, np.nan),
            }


class _Splits(NamedTuple):
    """Itemsets with some of their items as the consequent: those at ascending `places`."""

    itemsets: Ints
    places: Codes  # A row for each split.
    parts: Ints  # The consequent's part of the utility.
    confidences: Floats  # Until a split is tested, that of the one that it grew from.

    def only(self, is_kept: Marks) -> "_Splits":
        rows = np.flatnonzero(is_kept)
        return self if is_kept.all() else _Splits._make(each.take(rows, 0) for each in self)


class Splitter:
    """Grows consequents one item at a time, as long as a larger one could still pass.

    `parts` are the items' parts of their itemsets' utilities, if those are known. If time runs
    out, `first_unsplit` becomes the first itemset whose rules may not all have been made.
    """

    def __init__(
        self,
        data: Baskets,
        itemsets: PatternArrays,
        options: RuleOptions,
        driver: Driver,
        parts: Ints | None = None,
    ) -> None:
        self._itemsets, self._options, self._driver = itemsets, options, driver
        self._scores, self._tried = ItemsetScores(data, itemsets, driver.threads), 0
        self._knows_parts, self._lengths = parts is not None, itemsets.lengths
        self._parts = np.empty(len(itemsets.tokens), np.int64) if parts is None else parts
        self._gains = np.empty(itemsets.size, np.int64)
        self._work = self._lengths + itemsets.supports // _BASKETS_A_UNIT  # Of one split.
        self._least_utility = (options.min_antecedent_utility or Fraction(0)) * 10**data.scale
        # The antecedent's part must reach the product of its two limits. That part is at most the
        # itemset's gains less the consequent's part, however the consequent grows.
        least_part = self._least_utility * (options.min_utility_confidence or 0)
        self._least_part = min(math.ceil(least_part), MAX_TOTAL) if least_part else -MAX_TOTAL
        # The utility, confidence, itemset and consequent's length of the last rule still wanted.
        self._last: tuple[int, float, int, int] = (-MAX_TOTAL, 0, 0, 0)
        self.first_unsplit: int | None = None

    def collect(self, top: int | None = None, ties: bool = False) -> Rules:
        """The rules that pass, in the order made. With a `top`, only the best by utility."""
        held, count, cut_at, limit = [], 0, top or math.inf, self._driver.max_patterns
        for rules in self.batches():
            held.append(rules)
            if (count := count + rules.patterns.size) >= min(cut_at, limit + 1) and top:
                rows = (rules := Rules.joined(held)).top_by_utility(top, ties)
                held, count, cut_at = [rules.take(np.sort(rows))], len(rows), 2 * len(rows)
                last = rules.take(rows[-1:])
                confidence = 0 if ties else last.confidences[0]
                size = last.patterns.sides()[1].lengths
                self._last = last.patterns.utilities[0], confidence, last.itemsets[0], size[0]
            check_rule_count(count, limit)
        return Rules.joined(held)

    def batches(self) -> Iterator[Rules]:
        """The rules that pass. At least one batch is made, however late it is."""
        for cut in stretches(offsets_of(self._lengths * self._work), _WORK_AT_ONCE):
            rows = np.arange(cut.start, cut.stop)
            no_places, no_parts = np.empty((len(rows), 0), np.uint32), np.zeros_like(rows)
            whole = self._still_wanted(_Splits(rows, no_places, no_parts, np.ones(len(rows))))
            if len(whole.itemsets):
                itemsets = self._itemsets.between(cut.start, cut.stop)
                parts = self._parts[entries_of(self._itemsets.offsets, cut)]
                if not self._knows_parts:
                    parts[:] = self._scores.parts(itemsets)
                self._gains[cut] = run_sums(np.maximum(parts, 0), itemsets.offsets)
            for rules in self._grow(whole):
                if rules is None:
                    self.first_unsplit = cut.start
                    return
                yield rules

    def _grow(self, smaller: _Splits) -> Iterator[Rules | None]:
        """The rules that grow from these splits, depth first. None means that time is up."""
        for splits in self._one_larger(smaller):
            if self._tried and self._driver.is_out_of_time():
                yield None
            self._tried += len(splits.itemsets)
            if self._tried > _MOST_SPLITS:
                raise LimitError(
                    f"These itemsets have over {_MOST_SPLITS:,} splits to try. Lower "
                    "`max_consequent` or `max_length`, or raise `min_confidence`."
                )
            rules, hopeful = self._test(splits)
            yield rules
            del rules  # A deep recursion would hold a batch at each level.
            if splits.places.shape[1] < self._options.max_consequent:
                yield from self._grow(self._still_wanted(hopeful))

    def _one_larger(self, smaller: _Splits) -> Iterator[_Splits]:
        """In batches, each split with each later item added to its consequent."""
        size, lengths = smaller.places.shape[1] + 1, self._lengths[smaller.itemsets]
        firsts = smaller.places[:, -1].astype(np.int64) + 1 if size > 1 else np.zeros_like(lengths)
        counts = np.where(lengths > size, lengths - firsts, 0)
        # Batches are cut by work, even within the splits of one long itemset.
        starts, work = offsets_of(counts), offsets_of(counts * self._work[smaller.itemsets])
        cuts = np.interp(np.arange(0, work[-1], _WORK_AT_ONCE), work, starts).astype(np.int64)
        for first, stop in pairwise([*np.unique(cuts), starts[-1]]):
            rows = starts.searchsorted(numbers := np.arange(first, stop), "right") - 1
            added, sources = firsts[rows] + numbers - starts[rows], smaller.itemsets[rows]
            places = np.column_stack([smaller.places.take(rows, 0), added.astype(np.uint32)])
            parts = smaller.parts[rows] + self._parts[self._itemsets.offsets[sources] + added]
            splits = _Splits(sources, places, parts, smaller.confidences[rows])
            yield splits.only(self._gains[sources] - parts >= self._least_part)

    def _still_wanted(self, splits: _Splits) -> _Splits:
        """Those that could grow into a rule that ranks with or above the last one wanted."""
        (utility, confidence, itemset, size), rows = self._last, splits.itemsets
        is_earlier = (rows < itemset) | (rows == itemset) & (splits.places.shape[1] < size)
        ours = splits.confidences
        wins_tie = (ours > confidence) | (ours == confidence) & is_earlier
        utilities = self._itemsets.utilities[rows]
        return splits.only((utilities > utility) | (utilities == utility) & wins_tie)

    def _test(self, splits: _Splits) -> tuple[Rules, _Splits]:
        """The rules that pass, and the splits whose consequent is worth growing."""
        itemsets, options = self._itemsets, self._options
        antecedents = _sides(itemsets, splits, with_consequent=False)
        utilities, supports = self._scores(antecedents)
        passes = np.ones(antecedents.size, bool)
        if options.min_confidence:  # A smaller antecedent is in more baskets, so this only falls.
            passes = at_least(antecedents.supports, supports, options.min_confidence)
        hopeful = splits._replace(confidences=antecedents.supports / supports).only(passes)
        if options.max_antecedent:
            passes &= antecedents.lengths <= options.max_antecedent
        if self._least_utility:
            passes &= at_least(utilities, 1, self._least_utility)
        if (least := options.min_utility_confidence) is not None:
            part = antecedents.utilities - splits.parts
            passes &= (utilities > 0) & at_least(part, np.maximum(utilities, 1), least)
        kept = splits.only(passes)
        consequents = itemsets.tokens[itemsets.offsets[kept.itemsets, None] + kept.places]
        consequent_supports = self._scores(PatternArrays.of_rows(consequents))[1]
        figures = supports[passes], utilities[passes], consequent_supports, kept.parts
        return Rules(_sides(itemsets, kept, with_consequent=True), kept.itemsets, *figures), hopeful


def check_rule_count(count: int, limit: int) -> None:
    if count > limit:
        raise LimitError(
            f"More than {limit:,} rules qualify. Try `min_confidence`, `max_consequent`, "
            "`max_length` or a higher minimum, or raise `max_patterns`."
        )


def at_least(numerators: Ints, denominators: Ints | int, least: Fraction) -> Marks:
    """Compare ratios exactly. Denominators are positive."""
    terms = numerators, np.asarray(denominators)
    largest = max(int(np.abs(each).max(initial=1)) for each in terms)
    if largest * max(least.as_integer_ratio()) >= 2**63:
        terms = terms[0].astype(object), terms[1].astype(object)
    return np.asarray(terms[0] * least.denominator >= terms[1] * least.numerator, bool)


def _sides(itemsets: PatternArrays, splits: _Splits, with_consequent: bool) -> PatternArrays:
    """The antecedents as itemsets, or else the whole rules; each with its itemset's figures."""
    rows = splits.itemsets
    offsets = offsets_of(
        itemsets.lengths[rows] - (0 if with_consequent else splits.places.shape[1])
    )
    figures = itemsets.utilities[rows], itemsets.supports[rows], np.empty((len(rows), 0), np.int64)
    sides = PatternArrays(np.empty(offsets[-1] + 1, np.uint32), offsets, *figures)
    _write_sides(itemsets, splits, with_consequent, sides)
    return sides._replace(tokens=sides.tokens[:-1])


@kernel
def _write_sides(
    itemsets: PatternArrays, splits: _Splits, with_consequent: bool, sides: PatternArrays
) -> None:
    mark = SAME_PART if with_consequent else 0
    for row, itemset in enumerate(splits.itemsets):
        items = itemsets.tokens[itemsets.offsets[itemset] : itemsets.offsets[itemset + 1]]
        tokens, places, end, taken = sides.tokens[sides.offsets[row] :], splits.places[row], 0, 0
        for place in range(len(items)):
            tokens[end] = items[place] | (mark if end else 0)
            is_consequent = taken < len(places) and places[taken] == place
            end, taken = end + (not is_consequent), taken + is_consequent
        if with_consequent:
            for taken in range(len(places)):
                tokens[end + taken] = items[places[taken]] | (mark if taken else 0)
