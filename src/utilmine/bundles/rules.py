"""Splitting itemsets into association rules, and measuring those."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from utilmine.data.baskets import Baskets
from utilmine.data.money import Amounts
from utilmine.data.patterns import SAME_PART, PatternArrays
from utilmine.data.runs import offsets_of, run_places, run_sums, stretches
from utilmine.errors import LimitError
from utilmine.itemsets.scores import ItemsetScores
from utilmine.options.rules import RuleOptions
from utilmine.runtime.jit import Codes, Floats, Ints, Marks, kernel

_TOKENS_AT_ONCE = 1 << 22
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
        scores, (antecedents, consequents) = ItemsetScores(data, threads), patterns.sides()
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

    def only(self, rows: Marks | slice) -> "_Splits":
        return _Splits(self.itemsets[rows], self.places[rows], self.parts[rows])


class Splitter:
    """Grows consequents one item at a time, as long as a larger one could still pass."""

    def __init__(self, data: Baskets, options: RuleOptions, threads: int) -> None:
        self._data, self._options, self._threads = data, options, threads
        self._scores, self._tried = ItemsetScores(data, threads), 0
        self._least_utility = (options.min_antecedent_utility or Fraction(0)) * 10**data.scale

    def rules(self, itemsets: PatternArrays, parts: Ints) -> Iterator[Rules]:
        """The rules that pass, in batches. `parts` are the items' parts of their utilities."""
        rows = np.arange(itemsets.size)
        whole = _Splits(rows, np.empty((len(rows), 0), np.uint32), np.zeros(len(rows), np.int64))
        return self._grow(itemsets, parts, whole)

    def _grow(self, itemsets: PatternArrays, parts: Ints, smaller: _Splits) -> Iterator[Rules]:
        size, lengths = smaller.places.shape[1] + 1, itemsets.lengths[smaller.itemsets]
        firsts = smaller.places[:, -1].astype(np.int64) + 1 if size > 1 else np.zeros_like(lengths)
        counts = np.where(lengths > size, lengths - firsts, 0)
        for cut in stretches(offsets_of(counts * lengths), _TOKENS_AT_ONCE):
            rows = np.arange(cut.start, cut.stop).repeat(counts[cut])
            added, sources = (
                run_places(firsts[cut], offsets_of(counts[cut])),
                smaller.itemsets[rows],
            )
            places = np.column_stack([smaller.places[rows], added.astype(np.uint32)])
            splits = _Splits(
                sources, places, smaller.parts[rows] + parts[itemsets.offsets[sources] + added]
            )
            self._count_tries(len(rows))
            rules, hopeful = self._test(itemsets, parts, splits)
            yield rules
            if size < self._options.max_consequent:
                yield from self._grow(itemsets, parts, hopeful)

    def _test(self, itemsets: PatternArrays, parts: Ints, splits: _Splits) -> tuple[Rules, _Splits]:
        """The rules that pass, and the splits whose consequent is worth growing."""
        options = self._options
        if options.min_utility_confidence and self._least_utility:
            # The antecedent's part must reach the product of the two limits. As the consequent
            # grows, that part rises by no more than the itemset's losses.
            losses = run_sums(np.minimum(parts, 0), itemsets.offsets)
            most = (itemsets.utilities - losses)[splits.itemsets] - splits.parts
            splits = splits.only(
                at_least(most, 1, options.min_utility_confidence * self._least_utility)
            )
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
            self._scores = ItemsetScores(self._data, self._threads)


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
