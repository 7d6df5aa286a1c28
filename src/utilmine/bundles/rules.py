"""Splitting itemsets into association rules, and measuring those."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from utilmine.bundles.scores import ItemsetScores
from utilmine.data.baskets import Baskets
from utilmine.data.money import MAX_TOTAL, Amounts
from utilmine.data.patterns import SAME_PART, PatternArrays
from utilmine.data.runs import offsets_of, run_places, run_sums, stretches
from utilmine.errors import LimitError
from utilmine.options.rules import RuleOptions
from utilmine.runtime.jit import Codes, Floats, Ints, Marks, kernel

_TOKENS_AT_ONCE = 1 << 21
_MOST_SPLITS = 200_000_000
_MOST_SCORED = 5_000_000  # Past this, the scores of sides are forgotten.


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
        scores, (antecedents, consequents) = (
            ItemsetScores(data, patterns, threads),
            patterns.sides(),
        )
        utilities, supports = scores(antecedents)
        consequent_parts = run_sums(parts, patterns.part_offsets())[1::2]
        rows = np.arange(patterns.size)
        return cls(patterns, rows, supports, utilities, scores(consequents)[1], consequent_parts)

    def columns(self, data: Baskets) -> dict[str, Floats | Amounts]:
        """A ratio that is undefined is NaN."""
        patterns, earned = self.patterns, self.antecedent_utilities
        with np.errstate(invalid="ignore", divide="ignore"):
            confidences = patterns.supports / self.antecedent_supports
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

    def only(self, is_kept: Marks) -> "_Splits":
        rows = np.flatnonzero(is_kept)
        return (
            self
            if len(rows) == len(is_kept)
            else _Splits._make(each.take(rows, 0) for each in self)
        )


class Splitter:
    """Grows consequents one item at a time, as long as a larger one could still pass."""

    def __init__(
        self, data: Baskets, itemsets: PatternArrays, options: RuleOptions, threads: int
    ) -> None:
        self._itemsets, self._options = itemsets, options
        self._scores, self._tried = ItemsetScores(data, itemsets, threads), 0
        self._least_utility = (options.min_antecedent_utility or Fraction(0)) * 10**data.scale
        # The antecedent's part must reach the product of its two limits. That part is at most the
        # itemset's gains less the consequent's part, however the consequent grows.
        least_part = self._least_utility * (options.min_utility_confidence or 0)
        self._least_part = min(math.ceil(least_part), MAX_TOTAL) if least_part else -MAX_TOTAL

    def rules(self, parts: Ints | None = None) -> Iterator[Rules]:
        """The rules that pass, in batches. `parts` are the items' parts, if those are known."""
        itemsets, rows = self._itemsets, np.arange(self._itemsets.size)
        self._parts = self._scores.parts(itemsets) if parts is None else parts
        self._gains = run_sums(np.maximum(self._parts, 0), itemsets.offsets)
        whole = _Splits(rows, np.empty((len(rows), 0), np.uint32), np.zeros(len(rows), np.int64))
        return self._grow(whole)

    def _grow(self, smaller: _Splits) -> Iterator[Rules]:
        itemsets, parts = self._itemsets, self._parts
        size, lengths = smaller.places.shape[1] + 1, itemsets.lengths[smaller.itemsets]
        firsts = smaller.places[:, -1].astype(np.int64) + 1 if size > 1 else np.zeros_like(lengths)
        counts = np.where(lengths > size, lengths - firsts, 0)
        for cut in stretches(offsets_of(counts * lengths), _TOKENS_AT_ONCE):
            rows = np.arange(cut.start, cut.stop).repeat(counts[cut])
            added, sources = (
                run_places(firsts[cut], offsets_of(counts[cut])),
                smaller.itemsets[rows],
            )
            self._count_tries(len(rows))
            consequent_parts = smaller.parts[rows] + parts[itemsets.offsets[sources] + added]
            kept = np.flatnonzero(self._gains[sources] - consequent_parts >= self._least_part)
            places = np.empty((len(kept), size), np.uint32)
            places[:, :-1], places[:, -1] = smaller.places.take(rows[kept], 0), added[kept]
            splits = _Splits(sources[kept], places, consequent_parts[kept])
            rules, hopeful = self._test(splits)
            yield rules
            if size < self._options.max_consequent:
                yield from self._grow(hopeful)

    def _test(self, splits: _Splits) -> tuple[Rules, _Splits]:
        """The rules that pass, and the splits whose consequent is worth growing."""
        itemsets, options = self._itemsets, self._options
        antecedents = _sides(itemsets, splits, with_consequent=False)
        utilities, supports = self._scores(antecedents)
        passes = np.ones(antecedents.size, bool)
        if options.min_confidence:  # A smaller antecedent is in more baskets, so this only falls.
            passes = at_least(antecedents.supports, supports, options.min_confidence)
        hopeful = splits.only(passes)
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

    def _count_tries(self, count: int) -> None:
        self._tried += count
        if self._tried > _MOST_SPLITS:
            raise LimitError(
                f"These itemsets have over {_MOST_SPLITS:,} splits to try. Lower `max_consequent` "
                "or `max_length`, or raise `min_confidence`."
            )
        if len(self._scores) > _MOST_SCORED:
            self._scores.forget()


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
