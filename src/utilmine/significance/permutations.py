"""The smallest p-value of a family of patterns, under each of many shuffles of the labels."""

from functools import partial

import numpy as np

from utilmine.data.patterns import Occurrences, PatternArrays
from utilmine.runtime.jit import Bytes, Codes, Floats, kernel, signed
from utilmine.runtime.threads import in_order
from utilmine.significance.fisher import Margins, log_p_value
from utilmine.significance.units import Units

_LABELS_AT_ONCE = 1 << 27


def permuted_minima(
    family: PatternArrays, units: Units, count: int, rng: np.random.Generator, threads: int
) -> Floats:
    """`family.supports` must count the baskets of `units`."""
    margins, labels = Margins.of(*units.sizes), units.in_first.astype(np.uint8)

    def minima_of(shuffles: Bytes, batch: PatternArrays) -> Floats:
        found = units.occurrences(batch)
        minima, counts = np.zeros(shuffles.shape[1]), np.empty(shuffles.shape[1], np.uint32)
        _lower_minima(
            found, units.owners, shuffles, margins, counts, np.empty(len(labels) + 1), minima
        )
        return minima

    parts, at_once = [], max(1, _LABELS_AT_ONCE // len(labels))
    for done in range(0, count, at_once):
        shuffles = rng.permuted(np.tile(labels, (min(at_once, count - done), 1)), axis=1).T.copy()
        minima = in_order(partial(minima_of, shuffles), units.batches(family), threads)
        parts.append(np.min([*minima], axis=0))
    return np.concatenate(parts)


@kernel
def _lower_minima(
    found: Occurrences,
    owners: Codes,
    shuffles: Bytes,
    margins: Margins,
    counts: Codes,
    log_p: Floats,
    minima: Floats,
) -> None:
    for row in range(len(found.offsets) - 1):
        counts[:] = 0
        support, last_owner = 0, len(shuffles)
        for basket in found.rows[found.offsets[row] : found.offsets[row + 1]]:
            if owners[basket] != last_owner:
                support, last_owner, labels = support + 1, owners[basket], shuffles[owners[basket]]
                for shuffle in range(len(counts)):
                    counts[shuffle] += labels[shuffle]
        for in_first in counts:
            log_p[in_first] = 1  # No logarithm of a p-value is, so this marks it as unknown.
        for shuffle in range(len(counts)):
            if log_p[counts[shuffle]] > 0:
                log_p[counts[shuffle]] = log_p_value(margins, support, signed(counts[shuffle]))
            minima[shuffle] = min(minima[shuffle], log_p[counts[shuffle]])
