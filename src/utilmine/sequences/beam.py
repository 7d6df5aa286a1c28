"""Guessing the best sequences: the search itself, but extending only the best of each length."""

from collections.abc import Iterator
from heapq import nlargest
from operator import itemgetter

import numpy as np

from utilmine.data.patterns import PatternArrays
from utilmine.data.sequences import Sequences
from utilmine.search.driver import buffer_for
from utilmine.search.miner import Miner
from utilmine.search.sinks import TopK
from utilmine.search.top_k import BEAM_PATIENCE, BEAM_WIDTH
from utilmine.search.walk import Branch, Walk

# Each pattern in the beam keeps its parent's node alive, so large nodes narrow the beam.
_PLACES_HELD = 1 << 20


def sequence_beam(miner: Miner[Sequences], rows: Sequences, best: TopK) -> Iterator[PatternArrays]:
    first = miner.root(rows, best.bar).start()
    buffer, criteria = buffer_for(first, best), first.criteria
    level, peak, idle_levels = first.open_branches(), -np.inf, 0
    while level and idle_levels < BEAM_PATIENCE:
        longer: list[tuple[int, Branch]] = []
        width, length = BEAM_WIDTH, int(level[0].frame["length"][0]) + 1
        for branch in level:
            walk = first.sibling(branch)
            walk.enter(int(branch.frame["next"][0] - branch.frame["start"][0]), best.bar)
            if len(walk.frames()) > 1:
                width = min(width, max(1, _PLACES_HELD // int(walk.frames()["end"][-1])))
                longer = nlargest(width, longer + _take_extensions(walk), key=itemgetter(0))
            while not walk.finished:
                yield walk.advance(best.bar, buffer)
            yield PatternArrays.blank()
        level = [branch for _, branch in longer]
        if level and length >= criteria.min_length:
            score = longer[0][0] / (length if criteria.average else 1)
            idle_levels = idle_levels + 1 if score <= peak and score < best.bar.whole else 0
            peak = max(peak, score)


def _take_extensions(walk: Walk) -> list[tuple[int, Branch]]:
    """The deepest node's best children to extend, with utilities. It keeps those to report."""
    (node,) = walk.open_branches()
    columns = node.nodes.columns[: node.frame["left"][0]]
    extensions = np.flatnonzero(columns["start"] < columns["stop"])
    walk.frames()["left"][-1] -= len(extensions)
    if (end := node.frame["end"][0]) <= _PLACES_HELD // 4:  # Frees the rest of the walk's block.
        node = node._replace(nodes=node.nodes._make(each[:end].copy() for each in node.nodes))
    taken = []
    for child in extensions[np.argsort(-columns["utility"][extensions])[:BEAM_WIDTH]]:
        frame = node.frame.copy()
        frame["next"], frame["left"] = child, 1
        taken.append((int(columns["utility"][child]), node._replace(frame=frame)))
    return taken
