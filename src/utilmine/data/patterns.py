"""Patterns in columnar form, as searches produce them and writers consume them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from utilmine.data.runs import joined_offsets, offsets_of, take_runs
from utilmine.runtime.jit import Codes, Ints, kernel, prefetch
from utilmine.runtime.threads import in_order

# A part is a sequence's step or a rule's side. This bit marks an item that joins the part before
# it, so comparing tokens gives the same order as comparing nested tuples. Itemsets do not use it.
SAME_PART = 1 << 31
ITEM_BITS = SAME_PART - 1


class PatternArrays(NamedTuple):
    """Pattern `i` is `tokens[offsets[i]:offsets[i + 1]]`: item codes, ascending in each part.

    `payload` has a row for each pattern, with whatever a job needs to make its own columns.
    """

    tokens: Codes
    offsets: Ints
    utilities: Ints
    supports: Ints
    payload: Ints

    @classmethod
    def blank(cls, patterns: int = 0, tokens: int = 0, payload: int = 0) -> "PatternArrays":
        """Unfilled room for that many patterns and tokens."""
        offsets, utilities, supports = (np.empty(patterns + n, np.int64) for n in (1, 0, 0))
        offsets[0] = 0
        columns = offsets, utilities, supports, np.empty((patterns, payload), np.int64)
        return cls(np.empty(tokens, np.uint32), *columns)

    @classmethod
    def unscored(cls, patterns: Sequence[Sequence[int]]) -> "PatternArrays":
        """Those lists of tokens, with unfilled room for their figures."""
        return cls.blank(len(patterns))._replace(
            tokens=np.array([token for tokens in patterns for token in tokens], np.uint32),
            offsets=offsets_of(np.array([len(tokens) for tokens in patterns], np.int64)),
        )

    @classmethod
    def of_rows(cls, items: Codes) -> "PatternArrays":
        """Unscored patterns, one from each row of a matrix."""
        offsets = np.arange(len(items) + 1) * items.shape[1]
        return cls.blank(len(items))._replace(tokens=items.flatten(), offsets=offsets)

    @classmethod
    def of_parts(cls, patterns: Iterable[list[list[int]]], has_parts: bool) -> "PatternArrays":
        """Unscored patterns, each from the lists of item codes of its steps or sides."""
        mark = SAME_PART if has_parts else 0
        marked = (
            [[first, *(code | mark for code in rest)] for first, *rest in p] for p in patterns
        )
        return cls.unscored([[token for part in parts for token in part] for parts in marked])

    @classmethod
    def joined(cls, parts: Sequence["PatternArrays"], threads: int = 1) -> "PatternArrays":
        """A copy of all the parts, one after another."""
        parts = [part for part in parts if part.size] or [cls.blank()]
        starts = np.cumsum([0, *(len(part.tokens) for part in parts)])
        ends = [part.offsets[1:] + start for part, start in zip(parts, starts, strict=False)]
        tokens, _, *figures = zip(*parts, strict=True)
        columns = [tokens, [starts[:1], *ends], *figures]
        return cls._make(in_order(np.concatenate, columns, threads if len(parts) > 16 else 1))

    @property
    def size(self) -> int:
        return len(self.utilities)

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    def tokens_of(self, row: int) -> Codes:
        return self.tokens[self.offsets[row] : self.offsets[row + 1]]

    def part_offsets(self) -> Ints:
        """Where each part starts among the tokens, and where the last ends."""
        return np.flatnonzero(np.append(self.tokens < SAME_PART, True))

    def sides(self) -> list["PatternArrays"]:
        """Of rules: their antecedents, and their consequents, each as patterns of one part."""
        starts = self.part_offsets()
        sides = (
            take_runs(starts, np.arange(side, len(starts) - 1, 2), self.tokens) for side in (0, 1)
        )
        return [self._replace(offsets=offsets, tokens=tokens) for offsets, tokens in sides]

    def as_itemsets(self) -> "PatternArrays":
        """Of rules or itemsets: all the items of each, ascending."""
        keys = np.arange(self.size).repeat(self.lengths) << 32 | self.tokens & ITEM_BITS
        return self._replace(tokens=np.sort(keys).astype(np.uint32))

    def take_with(self, rows: Ints, parts: Ints) -> tuple["PatternArrays", Ints]:
        """`take`, together with an array that has an element for each token."""
        return self.take(rows), take_runs(self.offsets, rows, parts)[1]

    def between(self, start: int, stop: int) -> "PatternArrays":
        """A run of the patterns, sharing their memory."""
        offsets = self.offsets[start : stop + 1]
        return PatternArrays(
            self.tokens[offsets[0] : offsets[-1]],
            offsets - offsets[0],
            self.utilities[start:stop],
            self.supports[start:stop],
            self.payload[start:stop],
        )

    def take(self, rows: Ints) -> "PatternArrays":
        """A copy of the given patterns, in the given order."""
        offsets, tokens = take_runs(self.offsets, rows, self.tokens)
        taken = PatternArrays.blank(len(rows))._replace(tokens=tokens, offsets=offsets)
        _take_figures(self.utilities, self.supports, rows, taken.utilities, taken.supports)
        return taken._replace(payload=self.payload[rows]) if self.payload.shape[1] else taken


@kernel
def _take_figures(
    utilities: Ints, supports: Ints, rows: Ints, to_utilities: Ints, to_supports: Ints
) -> None:
    for place, row in enumerate(rows):
        upcoming = rows[min(place + 32, len(rows) - 1)]
        prefetch(utilities, upcoming)
        prefetch(supports, upcoming)
        to_utilities[place], to_supports[place] = utilities[row], supports[row]


class Occurrences(NamedTuple):
    """A sparse table of patterns by the rows of a database, which are baskets or sequences.

    Pattern `i` is in `rows[offsets[i]:offsets[i + 1]]`, ascending, and is worth `utilities` there.
    `parts` has each token's part of its pattern's utility.
    """

    offsets: Ints
    rows: Codes
    utilities: Ints
    parts: Ints

    @classmethod
    def joined(cls, batches: Iterable["Occurrences"]) -> "Occurrences":
        none = cls(np.zeros(1, np.int64), *(np.empty(0, kind) for kind in ("u4", "i8", "i8")))
        offsets, *columns = zip(none, *batches, strict=True)
        return cls(joined_offsets(offsets), *map(np.concatenate, columns))

    def patterns(self) -> Ints:
        """The pattern of each occurrence."""
        return np.arange(len(self.offsets) - 1).repeat(np.diff(self.offsets))
