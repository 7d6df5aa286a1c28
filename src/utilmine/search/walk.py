"""A depth-first search that can be paused, resumed and split."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from utilmine.data.patterns import PatternArrays
from utilmine.errors import LimitError
from utilmine.runtime.jit import Codes, Record, Records, helper, record
from utilmine.search.admission import Bar, Criteria

# A node fills places `start:end` of every array in its bundle. Its unvisited children are
# `left` in number, at `next`, `next - step` and so on; each stands for `share` of the job
# and has `length` items. The node has `items` distinct items. It is child `origin` of its parent,
# and was built under `Walk.bars[bar]`.
FRAME = record(
    start="i8",
    end="i8",
    next="i8",
    step="i8",
    left="i8",
    length="i8",
    items="i8",
    share="f8",
    origin="i8",
    bar="i8",
)
# For one slice: the patterns found, the work still allowed, and the places that nodes lack.
STATE = record(depth="i8", found="i8", work="i8", room_wanted="i8", bar="i8")

PAUSED, FINISHED = 0, 1
# Entries that a kernel reads before it pauses: a millisecond or two.
_WORK_PER_SLICE = 400_000
_MAX_PLACES = 2**32 - 1


class Branch(NamedTuple):
    """Some children of one node, as plain data that any thread or machine can search.

    `path[1:]` is the node's pattern. Nothing here is written to, so branches share arrays.
    """

    nodes: Any
    frame: Records
    path: Codes


class Stack(NamedTuple):
    """The nodes from a branch (depth 0) down to the one being searched."""

    frames: Records
    path: Codes
    state: Records


def first_branch(nodes: Any, size: int, children: slice, items: int, pattern: Codes) -> Branch:
    """Children that need up to `size` places each, and have `pattern` but for its last item."""
    last, count = children.stop - 1, children.stop - children.start
    frame = np.array([(0, size, last, 1, count, len(pattern), items, 1.0, 0, 0)], FRAME)
    return Branch(nodes, frame, np.append(np.uint32(0), pattern))


class Walk(ABC):
    """The search of one branch. One thread at a time may use it, whichever that is."""

    listing: Any = None  # What is left to report of the node visited last, if anything.

    def __init__(self, branch: Branch, criteria: Criteria, payload: int = 0) -> None:
        self.base, self.criteria, self.payload = branch.nodes, criteria, payload
        self.items = int(branch.frame["items"][0])
        levels = criteria.max_length + len(branch.path) + 2
        self.stack = Stack(np.empty(levels, FRAME), np.empty(levels, np.uint32), np.zeros(1, STATE))
        self.stack.frames[:1] = branch.frame
        self.stack.path[: len(branch.path)] = branch.path
        self.nodes = type(self.base)(*(np.empty(0, array.dtype) for array in self.base))
        self._grow(int(branch.frame["end"][0] - branch.frame["start"][0]) + 1)
        self.bars: list[Bar] = []
        self.finished = False

    @abstractmethod
    def sibling(self, branch: Branch) -> "Walk":
        """The same search of another branch."""

    @abstractmethod
    def make_scratch(self, places: int) -> None:
        """Make room to build one node of up to that many places."""

    @abstractmethod
    def run_kernel(self, bar: Bar, found: PatternArrays) -> int:
        """Search until the slice's work is done or `found` is full; return the status."""

    def advance(self, bar: Bar, buffer: PatternArrays, work: int = 0) -> PatternArrays:
        """Search for one slice, and return the part of `buffer` that it filled."""
        state = self.stack.state[0]
        state["found"] = state["room_wanted"] = 0
        if not self.bars or bar is not self.bars[-1]:
            self.bars.append(bar)
        state["work"], state["bar"] = work or _WORK_PER_SLICE, len(self.bars) - 1
        self.finished = self.run_kernel(bar, buffer) == FINISHED
        if state["room_wanted"]:
            self._grow(int(state["room_wanted"]))
        return buffer.between(0, state["found"])

    def split(self) -> "Walk | None":
        """Give away about half of the work, if it can be shared."""
        if (given := halve(self.frames())) is None:
            return None
        # That node's ancestors have no children left, so this walk never overwrites it.
        nodes = self.nodes if len(given) > 1 else self.base
        return self.sibling(Branch(nodes, given[-1:], self.stack.path[: given["length"][-1]]))

    def share_left(self) -> float:
        return share_left(self.frames())

    def frames(self) -> Records:
        return self.stack.frames[: self.stack.state[0]["depth"] + 1]

    def _grow(self, places: int) -> None:
        if places > _MAX_PLACES:
            raise LimitError("The search needs over 4 billion entries. Raise the minimum.")
        frames = self.frames()
        used = frames["end"][-1] if len(frames) > 1 else 0
        # Pages that are never touched cost nothing, so be generous.
        size = min(3 * places, _MAX_PLACES)
        grown = [np.empty(size, array.dtype) for array in self.nodes]
        for new, old in zip(grown, self.nodes, strict=True):
            new[:used] = old[:used]
        self.nodes = type(self.nodes)(*grown)
        self.make_scratch(size)


def share_left(frames: Records) -> float:
    """A rough part of the whole job that lies in the unvisited children of a stack."""
    return float(frames["left"] @ frames["share"])


def halve(frames: Records) -> Records | None:
    """Take every other unvisited child of the shallowest node that has any, as a new stack."""
    open_depths = np.flatnonzero(frames["left"])
    if not len(open_depths) or (open_depths[0] == len(frames) - 1 and frames["left"][-1] == 1):
        return None  # Giving away all that is left would only move it.
    stack = frames[: open_depths[0] + 1].copy()
    kept, given = frames[open_depths[0]], stack[-1]
    kept["next"] -= kept["step"]
    kept["left"] //= 2
    given["left"] -= kept["left"]
    given["step"] = kept["step"] = 2 * kept["step"]
    return stack


@helper
def climb(stack: Stack) -> bool:
    """Go up to the deepest node with an unvisited child. If there is none, stay: return False."""
    depth = stack.state[0].depth
    while stack.frames[depth].left == 0:
        if depth == 0:
            return False
        depth -= 1
    stack.state[0].depth = depth
    return True


@helper
def free_place(stack: Stack) -> int:
    """Where the next node goes. The node at depth 0 lives in the branch's own arrays."""
    depth = stack.state[0].depth
    return int(stack.frames[depth].end) if depth else 0


@helper
def pass_child(frame: Record) -> None:
    frame.next -= frame.step
    frame.left -= 1


@helper
def descend(stack: Stack, start: int, end: int, children: int, items: int) -> None:
    """Enter the node just built, whose children are its first places, best last."""
    state = stack.state[0]
    parent, frame = stack.frames[state.depth], stack.frames[state.depth + 1]
    frame.start, frame.end, frame.items = start, end, items
    frame.next, frame.step, frame.left = start + children - 1, 1, children
    frame.length, frame.share = parent.length + 1, parent.share / children
    frame.origin, frame.bar = parent.next + parent.step, state.bar
    state.depth += 1
