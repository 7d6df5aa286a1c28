"""A paused walk as a few numbers, from which any machine that has the rows can go on.

Nodes are large, so they do not travel. Building one is deterministic given its parent and the
bar of the time, so a walk gets back to a bookmark by visiting the same children again.
"""

from copy import deepcopy
from typing import Any, NamedTuple

from utilmine.data.patterns import PatternArrays
from utilmine.runtime.jit import Records
from utilmine.search.admission import Bar
from utilmine.search.walk import Walk, halve, share_left


class Bookmark(NamedTuple):
    """A walk's stack, the bar that each node below the first was built with, and any listing."""

    frames: Records
    bars: list[Bar]
    listing: Any = None

    @classmethod
    def of(cls, walk: Walk) -> "Bookmark":
        frames = walk.frames().copy()
        return cls(frames, [walk.bars[n] for n in frames["bar"][1:]], deepcopy(walk.listing))

    def share_left(self) -> float:
        return share_left(self.frames)

    def split(self) -> "Bookmark | None":
        """Give away about half of the work, if it can be shared."""
        given = halve(self.frames)
        return None if given is None else Bookmark(given, self.bars[: len(given) - 1])

    def depth_shared_with(self, walk: Walk) -> int:
        """How many of the nodes that it needs are on the walk's stack already."""
        depth, wanted = 0, zip(self.frames[1:], self.bars, strict=True)
        for held, (frame, bar) in zip(walk.frames()[1:], wanted, strict=False):
            if held["origin"] != frame["origin"] or not bar.equals(walk.bars[held["bar"]]):
                break
            depth += 1
        return depth

    def restore(self, walk: Walk) -> None:
        """Move any walk of the same root here."""
        frames, state = walk.stack.frames, walk.stack.state[0]
        unwanted = PatternArrays.blank(1, walk.criteria.max_length, walk.payload)
        state["depth"] = self.depth_shared_with(walk)
        for depth in range(state["depth"], len(self.bars)):
            frames["next"][depth], frames["left"][depth] = self.frames["origin"][depth + 1], 1
            while frames["left"][depth]:  # The first try may only make room.
                walk.listing = None
                walk.advance(deepcopy(self.bars[depth]), unwanted, work=1)
        layout = ["start", "end", "items"]
        assert walk.frames()[layout].tolist() == self.frames[layout].tolist(), "Nodes differ."
        for field in ("next", "step", "left", "share"):
            frames[field][: len(self.frames)] = self.frames[field]
        # What has travelled may be read-only, and is copied so that kernels compile only once.
        walk.listing, walk.finished = deepcopy(self.listing), False
