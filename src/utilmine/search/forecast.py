"""Estimating the work that a paused search has left, by random dives as Knuth did.

A dive multiplies the work of each node that it builds by the inverse of its chance of building it,
so its total is unbiased. docs/top-k.md says what follows from that.
"""

import random
import time
from collections.abc import Iterator
from itertools import pairwise

from utilmine.search.admission import Bar
from utilmine.search.walk import Walk

_DIVES = 24
_FEWEST_NODES = 12  # Built however long they take, since large ones show nothing sooner.
_STRATUM_GROWTH = 32
# A look goes on past its time for this share of the search that it foresees, up to so many seconds.
_EXTRA_SHARE, _MOST_EXTRA_SECONDS = 0.02, 3
# About as much as the fastest kernel does on one thread, so that forecasts err on the short side.
_WORK_A_SECOND = 3e8


def outlasts(walks: list[Walk], bar: Bar, seconds: float, look_seconds: float) -> bool:
    """Whether one thread would need over that many seconds. Dives that get no time count as 0."""
    rng, foreseen = random.Random(0), 0.0
    branches = [(walk, branch) for walk in walks for branch in walk.open_branches()]
    drawn = rng.choices(branches, k=_DIVES) if branches else []
    dives = [(walk, branch, len(branches) / _DIVES) for walk, branch in drawn]
    # Of the nodes that a deep walk has put aside, the shallowest has most left, so it gets a dive.
    deepest = max(walks, key=lambda walk: len(walk.frames()))
    if hidden := deepest.first_hidden_branch():
        dives.insert(0, (deepest, hidden, 1))
    deadline = time.monotonic() + look_seconds
    nodes = (
        work * share
        for walk, branch, share in dives
        for work in _dive(walk.sibling(branch), bar, rng)
    )
    for built, work in enumerate(nodes, 1):
        foreseen += work / _WORK_A_SECOND
        if foreseen > seconds:
            return True
        extra = min(_EXTRA_SHARE * foreseen, _MOST_EXTRA_SECONDS)
        if built >= _FEWEST_NODES and time.monotonic() > deadline + extra:
            break
    return False


def _dive(walk: Walk, bar: Bar, rng: random.Random) -> Iterator[float]:
    """At each depth try a few children, and go on below one: the more it has, the likelier."""
    weight = 1.0
    while True:
        depth, frame = len(walk.frames()), walk.frames()[-1]
        last, step, left = (int(each) for each in (frame["next"], frame["step"], frame["left"]))
        places, sizes, appeals = [], [], []
        for stratum in _strata(left):
            place = last - step * rng.choice(stratum) - int(frame["start"])
            yield weight * len(stratum) * walk.enter(place, bar)
            if len(walk.frames()) > depth:
                places.append(place)
                sizes.append(len(stratum))
                appeals.append(len(stratum) * int(walk.frames()["left"][-1]) ** 4)
                walk.leave()
        if not places:
            return
        (chosen,) = rng.choices(range(len(places)), appeals)
        weight *= sizes[chosen] * sum(appeals) / appeals[chosen]
        walk.enter(places[chosen], bar)


def _strata(count: int) -> list[range]:
    """Children are sorted, so the hard ones are near either end. Ranges are narrowest there."""
    cuts, width = {0, count // 2, count}, 1
    while width < count // 2:
        cuts |= {width, count - width}
        width *= _STRATUM_GROWTH
    return [range(*pair) for pair in pairwise(sorted(cuts))]
