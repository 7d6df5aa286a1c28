"""Chance within groups of baskets, such as months or stores.

Each grouping gives two terms of the expected support: one by basket size, and a plain one. A term
sorts baskets into cells, and sums a product of two counts over them. Most cells hold none of a
set's baskets, so a set is tallied in only those that do. docs/bundles.md gives the definition.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from utilmine.bundles.chance import REST, WHOLE, Bands
from utilmine.bundles.scores import DistinctItemsets
from utilmine.data.baskets import Baskets
from utilmine.data.patterns import PatternArrays
from utilmine.data.runs import places_by_code
from utilmine.itemsets.index import ItemIndex, index_all, list_containing
from utilmine.runtime.jit import Codes, Floats, Ints, Records, helper, kernel, record
from utilmine.runtime.threads import in_order

_TALLY = record(cell="u4", whole="u4", rest="u4")
_SUBSETS_AT_ONCE, _FIRST_TALLIES = 1 << 19, 1 << 21


class _Cells(NamedTuple):
    """Under term `t`, basket `b` is in the cell `table[groups[t, b], columns[sizes[b]]]`."""

    groups: Codes
    table: Codes
    columns: Ints  # By size. Size 0 has a column of its own.
    sizes: Ints
    shares: Floats  # 1 over the number of baskets in each cell. Cell 0 has none.


class _Scratch(NamedTuple):
    baskets: Codes
    sums: Ints
    counts: Codes  # By cell: WHOLE and REST.


class ChanceWithin:
    """The most that any of some groupings predicts. Each gives every basket's group, or -1."""

    def __init__(self, index: ItemIndex, bands: Bands, groupings: Sequence[Ints]) -> None:
        self._index, self._cells = index, _cells_of(bands, groupings)

    def in_batches(self, itemsets: Codes, threads: int) -> Iterator[Floats]:
        """The expected supports of sets of one length, each a row of the index's item numbers."""
        step = max(1, _SUBSETS_AT_ONCE >> itemsets.shape[1])
        batches = (itemsets[start : start + step] for start in range(0, len(itemsets), step))
        return in_order(self._expected, batches, threads)

    def _expected(self, itemsets: Codes) -> Floats:
        length, distinct = itemsets.shape[1], DistinctItemsets()
        picks = (mask >> np.arange(length) & 1 == 1 for mask in range(1, (1 << length) - 1))
        subsets = np.array([distinct.number(PatternArrays.of_rows(itemsets[:, p])) for p in picks])
        offsets, tallies = self._tallied(distinct.itemsets())
        # The masks in reverse are the complements. The side with more cells is spread out once,
        # for all the splits that have it.
        ones, others = (each[: len(subsets) // 2].ravel() for each in (subsets, subsets[::-1]))
        widths = np.diff(offsets[:: len(self._cells.groups)])
        wide = np.where(widths[ones] > widths[others], ones, others)
        starts, splits = places_by_code(wide.astype(np.uint32), len(distinct))
        spread, expected = np.zeros((len(self._cells.shares), 2)), np.empty(len(wide))
        narrow = ones + others - wide
        _expect(self._cells, offsets, tallies, starts, splits, narrow, spread, expected)
        return expected.reshape(-1, len(itemsets)).max(axis=0)

    def _tallied(self, itemsets: PatternArrays) -> tuple[Ints, Records]:
        """A run of tallies for each set under each term."""
        cells, most = self._cells, int(np.diff(self._index.starts).max())
        counts = np.zeros((len(cells.shares), 2), np.uint32)
        scratch = _Scratch(np.empty(most, np.uint32), np.empty(most, np.int64), counts)
        offsets = np.zeros(itemsets.size * len(cells.groups) + 1, np.int64)
        tallies, done = np.empty(_FIRST_TALLIES, _TALLY), 0
        while True:
            done = _tally(self._index, cells, itemsets, done, scratch, offsets, tallies)
            if done == itemsets.size:
                return offsets, tallies
            tallies = np.concatenate([tallies, np.empty(len(tallies) + len(counts), _TALLY)])


def expected_supports(
    data: Baskets, itemsets: PatternArrays, groupings: Sequence[Ints], threads: int
) -> Floats:
    """For itemsets of a few items each, which need not occur in this data."""
    everything = np.zeros(len(data), np.int64)
    chance = ChanceWithin(index_all(data), Bands.of(data), [everything, *groupings])
    expected, lengths = np.zeros(itemsets.size), itemsets.lengths
    for length in np.unique(lengths).tolist():
        rows = np.flatnonzero(lengths == length)
        items = itemsets.take(rows).tokens.reshape(-1, length)
        expected[rows] = np.concatenate([*chance.in_batches(items, threads)])
    return expected


def _cells_of(bands: Bands, groupings: Sequence[Ints]) -> _Cells:
    width, columns = len(bands.shares) + 1, np.append(0, bands.band_of_size[1:] + 1)
    groups, tables, counts = list[Codes](), list[Ints](), [np.array([np.inf])]
    for codes in groupings:
        own = (np.bincount(codes + 1) > 0).cumsum()[codes + 1] - 1
        by_band = np.bincount(own * width + columns[bands.sizes], minlength=(own.max() + 1) * width)
        # A band that a group lacks counts in its next larger one, which has the next number.
        by_size: Ints = (np.cumsum(by_band > 0) - (by_band > 0)).reshape(-1, width)
        by_size += sum(map(len, counts))
        by_size[:, 0] = 0
        counts.append(by_band[by_band > 0])
        plain = np.arange(len(by_size)).repeat(width).reshape(-1, width) + sum(map(len, counts))
        counts.append(np.bincount(own))
        for table in (by_size, plain):
            groups.append((own + sum(map(len, tables))).astype(np.uint32))
            tables.append(table.astype(np.uint32))
    shares = 1 / np.concatenate(counts)
    return _Cells(np.array(groups), np.concatenate(tables), columns, bands.sizes, shares)


@kernel
def _tally(
    index: ItemIndex,
    cells: _Cells,
    itemsets: PatternArrays,
    row: int,
    scratch: _Scratch,
    offsets: Ints,
    tallies: Records,
) -> int:
    """Tally sets from that row on while there is room, and return the next row."""
    terms, counts = len(cells.groups), scratch.counts
    while row < len(itemsets.utilities) and offsets[row * terms] + 2 * len(counts) < len(tallies):
        items = itemsets.tokens[itemsets.offsets[row] : itemsets.offsets[row + 1]]
        support = list_containing(index, items, scratch.baskets, scratch.sums)
        for term in range(terms):
            start = end = offsets[row * terms + term]
            for basket in scratch.baskets[:support]:
                by_band, size = cells.table[cells.groups[term, basket]], cells.sizes[basket]
                end = _count(by_band[cells.columns[size]], WHOLE, counts, tallies, end)
                end = _count(by_band[cells.columns[size - len(items)]], REST, counts, tallies, end)
            for tally in tallies[start:end]:
                tally.whole, tally.rest = counts[tally.cell, WHOLE], counts[tally.cell, REST]
                counts[tally.cell, WHOLE] = counts[tally.cell, REST] = 0
            offsets[row * terms + term + 1] = end
        row += 1
    return row


@helper
def _count(cell: int, side: int, counts: Codes, tallies: Records, end: int) -> int:
    """A cell that is met for the first time joins the tallies. Return their new end."""
    tallies[end].cell = cell
    end += counts[cell, WHOLE] + counts[cell, REST] == 0
    counts[cell, side] += 1
    return end


@kernel
def _expect(
    cells: _Cells,
    offsets: Ints,
    tallies: Records,
    starts: Ints,
    splits: Codes,
    narrow: Ints,
    spread: Floats,
    expected: Floats,
) -> None:
    """Set `i` is one side of `splits[starts[i]:starts[i + 1]]`, and `narrow` has their other."""
    terms = len(cells.groups)
    for wide in range(len(starts) - 1):
        if starts[wide] == starts[wide + 1]:
            continue
        own = tallies[offsets[wide * terms] : offsets[(wide + 1) * terms]]
        for tally in own:
            spread[tally.cell, WHOLE] = tally.whole * cells.shares[tally.cell]
            spread[tally.cell, REST] = tally.rest * cells.shares[tally.cell]
        for split in splits[starts[wide] : starts[wide + 1]]:
            most = 0.0
            for run in range(narrow[split] * terms, (narrow[split] + 1) * terms):
                one_way = other_way = 0.0
                for tally in tallies[offsets[run] : offsets[run + 1]]:
                    one_way += tally.rest * spread[tally.cell, WHOLE]
                    other_way += tally.whole * spread[tally.cell, REST]
                most = max(most, one_way, other_way)
            expected[split] = most
        for tally in own:
            spread[tally.cell, WHOLE] = spread[tally.cell, REST] = 0.0
