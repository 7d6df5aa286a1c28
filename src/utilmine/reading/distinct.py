"""Numbering the distinct values of a series, several times faster than grouping and joining."""

from itertools import count

import numpy as np
import polars as pl

from utilmine.runtime.jit import Codes, Ints, kernel, prefetch


def number_distinct(cells: pl.Series) -> tuple[Codes, Codes]:
    """The place where each value first appears, ascending; and each cell's number among those."""
    for seed in count():
        slots = np.zeros(2 << len(cells).bit_length(), np.uint32)
        firsts, codes = (np.empty(len(cells), np.uint32) for _ in range(2))
        hashes = cells.hash(seed).to_numpy(writable=True).view(np.int64)
        firsts = firsts[: _number_hashes(hashes, slots, firsts, codes)].copy()
        if cells.gather(firsts).gather(codes).equals(cells):  # Or else two hashes collided.
            break
    return firsts, codes


@kernel
def _number_hashes(hashes: Ints, slots: Codes, firsts: Codes, codes: Codes) -> int:
    """A slot holds a number plus 1. The distinct hashes move to the front as they are met."""
    distinct, mask, last, code = 0, len(slots) - 1, 0, 0
    for row in range(len(hashes)):
        prefetch(slots, hashes[min(row + 16, len(hashes) - 1)] & mask)
        if hashes[row] != last or not row:
            last = hashes[row]
            slot = last & mask
            while slots[slot] and hashes[slots[slot] - 1] != last:
                slot = (slot + 1) & mask
            if not slots[slot]:
                hashes[distinct], firsts[distinct], slots[slot] = last, row, distinct + 1
                distinct += 1
            code = slots[slot] - 1
        codes[row] = code
    return distinct
