"""A depth-first search that can be paused, resumed and split."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from utilmine.data.patterns import PatternArrays
from utilmine.errors import LimitError
from utilmine.runtime.jit import Codes, Ints, Record, Records, helper, record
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
_LARGE_BLOCK = 1 << 19
# A block of nodes is full once it has the places and the number of nodes of either pair.
_FULL_BLOCKS = (1 << 18, 32), (_LARGE_BLOCK, 1)
_SHALLOW = 8  # Under such a cap on length, a stack is small enough for one block.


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
    """The search of one branch. One thread at a time may use it, whichever that is.

    Each node copies what is left of its rows, so a deep stack would take quadratic memory. A walk
    therefore keeps two blocks of nodes, `base` and `nodes`, and builds older ones again when it
    climbs back to them. The kernel sees the stack from a node of `base` down.
    """

    listing: Any = None  # What is left to report of the node visited last, if anything.

    def __init__(self, branch: Branch, criteria: Criteria, payload: int = 0) -> None:
        self.criteria, self.payload = criteria, payload
        self.begin(branch)

    def begin(self, branch: Branch) -> None:
        """Set up all that belongs to one branch."""
        self.base, criteria = branch.nodes, self.criteria
        self.items = int(branch.frame["items"][0])
        levels = criteria.max_length + len(branch.path) + 2
        self.stack = Stack(np.empty(levels, FRAME), np.empty(levels, np.uint32), np.zeros(1, STATE))
        self.stack.frames[:1] = branch.frame
        self.stack.path[: len(branch.path)] = branch.path
        self._first_block, self._all_frames = branch.nodes, self.stack.frames
        # The depths of the kernel's first node, and of the first that is stored in `base`.
        self._kernel_depth = self._base_depth = 0
        self.nodes = self.base
        self._is_shallow = criteria.max_length <= _SHALLOW
        self._allocate(_room_below(branch.frame[0]) * (3 if self._is_shallow else 1))
        self.bars: list[Bar] = []
        self.finished = False

    def sibling(self, branch: Branch) -> "Walk":
        """The same search of another branch."""
        (walk := copy(self)).begin(branch)
        return walk

    @abstractmethod
    def make_scratch(self, places: int) -> None:
        """Make room to build one node of up to that many places."""

    @abstractmethod
    def run_kernel(self, bar: Bar, found: PatternArrays) -> int:
        """Search until the slice's work is done or `found` is full; return the status."""

    def advance(self, bar: Bar, buffer: PatternArrays, work: int = 0) -> PatternArrays:
        """Search for one slice, and return the part of `buffer` that it filled."""
        state = self.stack.state[0]
        state["found"] = 0
        if not self.bars or bar is not self.bars[-1]:
            self.bars.append(bar)
        state["work"], state["bar"] = work or _WORK_PER_SLICE, len(self.bars) - 1
        self.finished = self.run_kernel(bar, buffer) == FINISHED
        while state["room_wanted"]:
            self._make_room(int(state["room_wanted"]))
            state["room_wanted"] = 0
            self.finished = self.run_kernel(bar, buffer) == FINISHED
        filled = buffer.between(0, state["found"])
        if self.finished and self._kernel_depth:
            self._climb_past_kernel()
        return filled

    def split(self) -> "Walk | None":
        """Give away about half of the work, if it can be shared."""
        if (given := halve(self.frames()[self._kernel_depth :])) is None:
            return None
        # That node's ancestors in its block have no children left, so it is never overwritten.
        return self.sibling(self._branch(given[-1:], len(given) - 1))

    def open_branches(self) -> list[Branch]:
        """The unvisited children of each node that the kernel sees. Valid until it runs again."""
        frames = self.frames()[self._kernel_depth :].copy()
        return [self._branch(frames[d : d + 1], d) for d in np.flatnonzero(frames["left"]).tolist()]

    def enter(self, child: int, bar: Bar) -> None:
        """Build the node of one child of the deepest node, counted from that node's start.

        Its other children are given up, and no ancestor may have any left.
        """
        frame = self.frames()[-1]
        frame["next"], frame["left"], self.listing = frame["start"] + child, 1, None
        self.advance(bar, PatternArrays.blank(1, self.criteria.max_length, self.payload), work=1)
        self.listing = None

    def retrace(self, frames: Records, bars: Sequence[Bar], shared: int = 0) -> None:
        """Rebuild another stack of the same branch. Its nodes to depth `shared` are here already.

        Node `d + 1` is built under `bars[d]`, as it was the first time, so it comes out the same.
        """
        if self._kernel_depth:
            self._base_depth = shared = 0
            self._start_kernel_at(0, self._first_block)
        self.stack.state[0]["depth"] = shared
        self._all_frames["left"][:shared] = 0
        for depth in range(shared, len(bars)):
            self.enter(frames["origin"][depth + 1] - frames["start"][depth], bars[depth])
        built = self.frames()
        assert np.array_equal(_sizes(built), _sizes(frames)), "Nodes differ."
        built["next"] = frames["next"] - frames["start"] + built["start"]
        for field in ("step", "left", "share"):
            built[field] = frames[field]
        self.finished = False

    def share_left(self) -> float:
        return share_left(self.frames())

    def frames(self) -> Records:
        return self._all_frames[: self._kernel_depth + self.stack.state[0]["depth"] + 1]

    def _branch(self, frame: Records, kernel_depth: int) -> Branch:
        nodes = self.nodes if kernel_depth else self.base
        return Branch(nodes, frame, self.stack.path[: frame["length"][0]])

    def _make_room(self, places: int) -> None:
        depth = int(self.stack.state[0]["depth"])
        is_full = any(places > most and depth >= nodes for most, nodes in _FULL_BLOCKS)
        if is_full and not self._is_shallow:
            self._base_depth = self._kernel_depth + 1
            self._start_kernel_at(self._kernel_depth + depth, self.nodes)
        else:
            self._grow(places)

    def _climb_past_kernel(self) -> None:
        open_depths = np.flatnonzero(self.frames()["left"])
        if not len(open_depths):
            return
        depth, self.finished = int(open_depths[-1]), False
        if depth >= self._base_depth:
            self._start_kernel_at(depth, self.base)
        else:
            frames = self.frames()[: depth + 1].copy()
            self.retrace(frames, [self.bars[n] for n in frames["bar"][1:]])

    def _start_kernel_at(self, depth: int, base: Any) -> None:
        """Deeper nodes get a new block, since other walks may be reading the last one."""
        self.base, self._kernel_depth = base, depth
        self.stack = self.stack._replace(frames=self._all_frames[depth:])
        self.stack.state[0]["depth"] = 0
        self._allocate(max(_room_below(self._all_frames[depth]), 3 * _FULL_BLOCKS[0][0]))

    def _grow(self, places: int) -> None:
        if places > _MAX_PLACES:
            raise LimitError("The search needs over 4 billion entries. Raise the minimum.")
        # A deep walk fills whatever room it has, so its large blocks get none to spare.
        self._allocate(places if places > _LARGE_BLOCK and not self._is_shallow else 3 * places)

    def _allocate(self, places: int) -> None:
        places = min(places, _MAX_PLACES)
        used = self.frames()["end"][-1] if self.stack.state[0]["depth"] else 0
        block = [empty_places(places, array.dtype) for array in self.nodes]
        for new, old in zip(block, self.nodes, strict=True):
            new[:used] = old[:used]
        self.nodes = type(self.nodes)(*block)
        self.make_scratch(places)


def empty_places(count: int, kind: Any) -> Any:
    """A large array is padded to 32 MB, past which glibc returns freed memory to the system."""
    padded = 2**25 // np.dtype(kind).itemsize + 1 if count > _LARGE_BLOCK else 0
    return np.empty(max(count, padded), kind)[:count]


def _room_below(frame: Record) -> int:
    """About the most places that building one child of that node may take."""
    return int(2 * (frame["end"] - frame["start"]) + 5 * frame["items"] + 1)


def _sizes(frames: Records) -> Ints:
    return np.array([frames["end"] - frames["start"], frames["items"]])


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
def lacks_room(stack: Stack, places: int, capacity: int) -> bool:
    """Whether a new node may not fit. If so the kernel must return, and `advance` makes room."""
    wanted = free_place(stack) + places
    if wanted > capacity:
        stack.state[0].room_wanted = wanted
    return wanted > capacity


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
