"""Estimating the work that a paused search has left, by random dives as Knuth did.

A dive multiplies the work of each node that it builds by the inverse of its chance of building it,
so its total is unbiased. docs/top-k.md says what follows from that.
"""

import random
import time
from collections.abc import Iterator

from utilmine.search.admission import Bar
from utilmine.search.walk import Walk

_DIVES = 24
_CHILDREN_TRIED = 6
# About as much as the fastest kernel does on one thread, so that forecasts err on the short side.
_WORK_A_SECOND = 3e8


def outlasts(walks: list[Walk], bar: Bar, seconds: float, look_seconds: float) -> bool:
    """Whether one thread would need over that many seconds. Dives that get no time count as 0."""
    rng, deadline = random.Random(0), time.monotonic() + look_seconds
    branches = [(walk, branch) for walk in walks for branch in walk.open_branches()]
    work = 0.0
    for walk, branch in rng.choices(branches, k=_DIVES) if branches else []:
        for weighted in _dive(walk.sibling(branch), bar, rng):
            work += weighted * len(branches) / _DIVES
            if work > seconds * _WORK_A_SECOND:
                return True
            if time.monotonic() > deadline:
                return False
    return False


def _dive(walk: Walk, bar: Bar, rng: random.Random) -> Iterator[float]:
    """At each depth try a few children, and go on below one: the more it has, the likelier."""
    weight = 1.0
    while True:
        depth, frame = len(walk.frames()), walk.frames()[-1]
        last, step, left = (int(each) for each in (frame["next"], frame["step"], frame["left"]))
        tried = rng.sample(range(left), min(left, _CHILDREN_TRIED))
        weight *= left / len(tried)
        appeals = {}
        for child in (last - step * rank - int(frame["start"]) for rank in tried):
            yield weight * walk.enter(child, bar)
            if len(walk.frames()) > depth:
                appeals[child] = int(walk.frames()["left"][-1]) ** 2
                walk.leave()
        if not appeals:
            return
        (chosen,) = rng.choices(list(appeals), list(appeals.values()))
        weight *= sum(appeals.values()) / appeals[chosen]
        walk.enter(chosen, bar)
