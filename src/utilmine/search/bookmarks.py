"""A paused walk as a few numbers, from which any machine that has the rows can go on.

Nodes are large, so they do not travel. Building one is deterministic given its parent and the
bar of the time, so a walk gets back to a bookmark by visiting the same children again.
"""

from copy import deepcopy
from typing import Any, NamedTuple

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
        """How many of this bookmark's nodes are on the walk's stack already."""
        depth = 0
        pairs = zip(_children_taken(walk.frames()), _children_taken(self.frames), strict=False)
        for (held, wanted), bar in zip(pairs, self.bars, strict=False):
            if held != wanted or not bar.equals(walk.bars[walk.frames()["bar"][depth + 1]]):
                break
            depth += 1
        return depth

    def restore(self, walk: Walk) -> None:
        """Move any walk of the same root here."""
        # What has travelled may be read-only, and is copied so that kernels compile only once.
        walk.retrace(self.frames, deepcopy(self.bars), self.depth_shared_with(walk))
        walk.listing = deepcopy(self.listing)


def _children_taken(frames: Records) -> list[int]:
    return list(frames["origin"][1:] - frames["start"][:-1])
